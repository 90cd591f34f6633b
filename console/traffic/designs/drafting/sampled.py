"""A table's entities, found in a sample of its items by their type attribute and their keys' templates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import mean
from typing import NamedTuple

from console.designer.model import key_templates
from console.designer.model.design import MAX_ATTRIBUTES, Attribute, Entity, Sample, TableDesign
from console.designer.model.inference import indexes_holding, with_entities
from console.designer.model.tables import key_attributes, keys_of
from console.traffic.designs.drafting import names
from console.traffic.model.patterns import Part
from console.traffic.model.templates import BLANK, template_of
from console.traffic.model.vocabulary import Vocabulary
from storeengine.items.sizes import text_size
from storeengine.items.types import Item

TYPE_ATTRIBUTES = ("__edb_e__", "_et", "Type", "_type", "entityType", "EntityType", "type")
MAX_SAMPLED_ENTITIES = 60
"""The rest of a table's entities are left for those that only its traffic shows."""

_MAX_TYPES = 40
_KEPT_SAMPLES = 50
_LEAST_KEPT_OF_ENTITY = 3
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")
_FIELD_NAME = re.compile(r"\w{1,100}")


class _Kind(NamedTuple):
    type: str
    templates: tuple[str, ...]
    indexes: tuple[str, ...]


def with_sampled_entities(
    table: TableDesign, items: Sequence[Item], item_count: int, parts: Iterable[Part]
) -> tuple[TableDesign, int]:
    """Also gives the number of kinds of item that were too many to become entities."""
    if not items:
        return table, 0
    shapes, groups = _shapes(table, items, parts), defaultdict[_Kind, list[int]](list)
    type_name = _type_attribute(items)
    own_keys = [key.name for keys in keys_of(table) for key in keys]
    for place, item in enumerate(items):
        templates = tuple(shapes[place][name] for name in own_keys)
        kind = _Kind(item.get(type_name, {}).get("S", ""), templates, indexes_holding(table, item))
        groups[kind].append(place)
    common = sorted(groups, key=lambda kind: -len(groups[kind]))[:MAX_SAMPLED_ENTITIES]
    named = _named(sorted(common, key=lambda kind: (kind.templates, kind.type, -len(kind.indexes), kind)))
    samples = tuple(Sample(name, items[place]) for kind, name in named.items() for place in groups[kind])
    item_count = max(item_count, len(items))
    measured = with_entities(replace(table, samples=samples), item_count).entities
    entities, kept, families = [], [], dict[tuple[str, ...], str]()
    for kind, entity in zip(named, measured, strict=True):
        own = [dict(items[place]) for place in groups[kind]]
        entity = _with_templates(table, entity, own, [shapes[place] for place in groups[kind]])
        family = families.setdefault(kind.templates, entity.name)
        entity = replace(entity, variant_of="" if family == entity.name else family)
        entities.append(_with_distinct(table, entity, own))
        kept += [Sample(entity.name, item) for item in own[: _kept_of_each(len(named))]]
    return replace(table, entities=tuple(entities), samples=tuple(kept)), len(groups) - len(common)


def _kept_of_each(entity_count: int) -> int:
    return max(_LEAST_KEPT_OF_ENTITY, _KEPT_SAMPLES // entity_count)


def _shapes(table: TableDesign, items: Sequence[Item], parts: Iterable[Part]) -> list[dict[str, str]]:
    """The template of each key of each item, as the traffic's patterns have them."""
    keys, vocabulary = dict.fromkeys(key.name for key in key_attributes(table)), Vocabulary()

    def as_part(item: Item) -> Part:
        texts = {name: item[name].get("S") for name in keys if name in item}
        terms = ((name, "=", template_of(name, text) if text else BLANK) for name, text in texts.items())
        return Part("get", table.name, tuple(terms))

    own = list(map(as_part, items))
    for part in (*own, *parts):
        vocabulary.learn(part)
    return [{name: template for name, _, template in vocabulary.blanked(part).key} for part in own]


def _type_attribute(items: Sequence[Item]) -> str:
    for name in TYPE_ATTRIBUTES:
        types = [item[name]["S"] for item in items if "S" in item.get(name, ())]
        if len(types) * 2 >= len(items) and len(set(types)) <= _MAX_TYPES:
            return name
    return ""


def _named(kinds: list[_Kind]) -> dict[_Kind, str]:
    named: dict[_Kind, str] = {}
    for kind in kinds:
        first = next(one for one in kinds if one[:2] == kind[:2])
        name = names.words(kind.type).capitalize() or names.entity_name(kind.templates)
        if lacking := [index for index in first.indexes if index not in kind.indexes]:
            name += f" not in {', '.join(lacking)}"
        named[kind] = names.free(name, named.values())
    return named


def _with_templates(
    table: TableDesign, entity: Entity, items: list[Item], shapes: list[dict[str, str]]
) -> Entity:
    """The items gain the fields that only their keys hold, so that they follow a change of a template."""
    keys = dict.fromkeys(key.name for key in key_attributes(table))
    attributes, templates = {each.name: each for each in entity.attributes}, {}

    def field_for(stem: str, texts: list[str]) -> str:
        for name, each in attributes.items():
            # One value may be equal by chance, as an id of 1 is to a version.
            is_likely = len(set(texts)) > 2 or name.lower() in ("id", stem.lower(), f"{stem.lower()}id")
            is_usable = name not in keys and _FIELD_NAME.fullmatch(name) and (is_likely or each.only_in_keys)
            if is_usable and texts == [name in item and key_templates.text_of(item[name]) for item in items]:
                return name
        suffix = "Date" if all(map(_DATE.fullmatch, texts)) else "Id"
        name = names.field_name(stem, {*keys, *attributes}, suffix)
        attributes[name] = Attribute(name, "S", round(mean(map(text_size, texts))), only_in_keys=True)
        for item, text in zip(items, texts, strict=True):
            item[name] = {"S": text}
        return name

    for key in keys:
        shape, *others = {each.get(key, BLANK) for each in shapes}
        if others or shape == BLANK or len(attributes) + shape.count(BLANK) > MAX_ATTRIBUTES:
            continue
        if (columns := _columns(shape, [item[key]["S"] for item in items])) is not None:
            fields = list(map(field_for, names.field_stems(shape), columns))
            templates[key] = names.with_fields(shape, fields)
            del attributes[key]
    return replace(entity, attributes=tuple(attributes.values()), keys=templates)


def _columns(shape: str, texts: list[str]) -> list[list[str]] | None:
    """What stood in each blank. None if the template would not give these keys back."""
    places = [str(place) for place in range(shape.count(BLANK))]
    template = names.with_fields(shape, places)
    rows = [key_templates.read_back(template, text) for text in texts]
    for row, text in zip(rows, texts, strict=True):
        if len(row) < len(places) or key_templates.fill(template, row) != text:
            return None
    return [[row[place] for row in rows] for place in places]


def _with_distinct(table: TableDesign, entity: Entity, items: list[Item]) -> Entity:
    partition = key_templates.names_in(entity.keys.get(table.partition_key.name, "")) or [
        table.partition_key.name
    ]

    def counted(attribute: Attribute) -> Attribute:
        texts = [key_templates.text_of(item[attribute.name]) for item in items if attribute.name in item]
        if None in texts or (seen := len(set(texts))) == len(texts):
            return attribute
        # A Scan reads whole partitions, so their keys repeat however many there are.
        has_more = attribute.name in partition or seen * 2 > len(texts)
        return replace(attribute, distinct=round(seen * entity.count / len(items)) if has_more else seen)

    return replace(entity, attributes=tuple(map(counted, entity.attributes)))
