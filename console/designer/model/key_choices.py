"""Chooses the keys, and the key condition, that find one entity's items by what the caller knows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import cast

from console.designer.model import key_templates
from console.designer.model.blueprints import Blueprint
from console.designer.model.conditions import quoted, spelled
from console.designer.model.design import Design, IndexDesign, Key, Part, Pattern, TableDesign
from console.designer.model.edits import Edit
from console.designer.model.key_shapes import SEPARATOR, shape_of
from console.designer.model.number_order import numbers_sorted_as_text
from console.designer.model.overlaps import strays_of
from console.designer.model.plans import Plan, plan_of
from console.designer.model.specimens import Specimen
from console.designer.model.tables import key_attributes
from storeengine.errors import ValidationError
from storeengine.items.schema import Index, KeyAttribute, KeyType
from storeengine.operations.queries.sources import Source


@dataclass(frozen=True, slots=True)
class Lookup:
    entity: str
    by: Sequence[str] = ()
    order: str = ""


@dataclass(frozen=True, slots=True)
class Choice:
    words: str
    edits: tuple[Edit, ...]


def choose_keys(design: Design, position: int, lookup: Lookup) -> Choice:
    """Takes the first candidate that finds only the entity, and puts nothing in another pattern's way."""
    if position >= len(design.patterns):
        raise ValidationError(f"The design has no pattern {position + 1}.")
    pattern = design.patterns[position]
    part = replace(pattern.items[0] if pattern.items else Part(), entity=lookup.entity)
    pattern = replace(pattern, operation="Query", index=None, items=(part,))
    plan = plan_of(design, pattern)
    table, specimen = plan.blueprint.design, plan.parts[0][1]
    _check(specimen, lookup)
    others = [
        each
        for place, each in enumerate(design.patterns)
        if place != position and design.table_of(each) is table
    ]
    strays = _strays(plan.blueprint, others)
    for words, candidate, index_name in _candidates(plan.blueprint, specimen, lookup):
        blueprint = plan.blueprint if candidate is table else Blueprint.of(candidate)
        served = _served(blueprint, replace(pattern, index=index_name), lookup)
        if served and (candidate is table or _strays(blueprint, others) <= strays):
            place = next(place for place, each in enumerate(design.tables) if each is table)
            return Choice(words, (Edit(("tables", place), candidate), Edit(("patterns", position), served)))
    causes = [*(fault.message for fault in blueprint.faults), *blueprint.unfit.values()]
    raise ValidationError(" ".join(["No keys fit, and no index can be added for this.", *causes[-1:]]))


def sort_condition(specimen: Specimen, key: KeyAttribute) -> str | None:
    """What tells the entity's items from others in their partition, as far as its template does."""
    if key.type != "S" or key.name not in specimen.templates:
        return None
    shape = shape_of(specimen.templates[key.name])
    if shape.is_constant:
        return f"{spelled(key.name)} = {quoted(shape.lead)}"
    return f"begins_with({spelled(key.name)}, {quoted(shape.lead)})" if shape.lead else None


def _check(specimen: Specimen, lookup: Lookup) -> None:
    for name in filter(None, (*lookup.by, lookup.order)):
        if name not in specimen.attributes or specimen.attributes[name].type not in ("S", "N", "B"):
            raise ValidationError(f"{specimen.name} has no attribute {name} of type S, N or B.")
        if key_templates.sole_name(f"{{{name}}}") != name:
            raise ValidationError(f"A key template cannot name {name}. Take out its braces and colons.")


def _strays(blueprint: Blueprint, patterns: list[Pattern]) -> set[tuple[int, str]]:
    found = set()
    for place, pattern in enumerate(patterns):
        with suppress(ValidationError):
            found |= {(place, each.name) for each in strays_of(Plan.of(pattern, blueprint))}
    return found


def _served(blueprint: Blueprint, pattern: Pattern, lookup: Lookup) -> Pattern | None:
    """The pattern with its key condition, if its table or index answers the lookup."""
    try:
        plan = Plan.of(pattern, blueprint)
    except ValidationError:
        return None
    specimen, keys = plan.parts[0][1], plan.source.keys
    if not all(each.is_in(plan.source.index) for each in _members(blueprint, specimen, lookup)):
        return None
    fields = {name for key in keys.partition for name in specimen.fields_of(key.name)}
    if fields != set(lookup.by) or not _is_ordered(blueprint, specimen, plan.source, lookup):
        return None
    terms = []
    for key in keys.partition:
        template = specimen.template_of(key.name)
        if key.type != "S" and not key_templates.sole_name(template):
            return None
        terms.append(f"{spelled(key.name)} = {quoted(template) if key.type == 'S' else template}")
    terms += filter(None, (sort_condition(specimen, key) for key in keys.sort[:1]))
    served = replace(pattern, key_condition=" AND ".join(terms))
    return None if strays_of(replace(plan, pattern=served)) else served


def _is_ordered(blueprint: Blueprint, specimen: Specimen, source: Source, lookup: Lookup) -> bool:
    if not lookup.order or lookup.order in lookup.by:
        return True
    if not source.keys.sort:
        return False
    key = source.keys.sort[0]
    varying = [name for name in specimen.fields_of(key.name) if name not in lookup.by]
    kind = specimen.attributes[lookup.order].type
    misread = {each.name for each in numbers_sorted_as_text(blueprint, specimen, source.keys)}
    if not _keeps_text_order(blueprint, specimen, key.name, lookup.order):
        return False
    # In text, bytes are base64, which has another order.
    return varying[:1] == [lookup.order] and lookup.order not in misread and (kind != "B" or key.type == "B")


def _keeps_text_order(blueprint: Blueprint, specimen: Specimen, key: str, name: str) -> bool:
    """What follows a value can misplace it: Ann#1 comes after Ann Lee#2. Only the samples can tell."""
    parts = key_templates.parts_of(specimen.template_of(key))
    after = next((text for (_, field, _), (text, _, _) in pairwise(parts) if field == name), "")
    values = sorted(blueprint.sampled(specimen, name, "S"))
    return values == sorted(values, key=lambda value: value + after)


def _members(blueprint: Blueprint, specimen: Specimen, lookup: Lookup) -> list[Specimen]:
    """The entity, and those of its variants that have what is asked for."""
    asked = set(filter(None, (*lookup.by, lookup.order)))
    return [
        each
        for each in blueprint.specimens.values()
        if specimen.name in (each.name, each.entity.family) and asked <= each.attributes.keys()
    ]


def _candidates(
    blueprint: Blueprint, specimen: Specimen, lookup: Lookup
) -> Iterator[tuple[str, TableDesign, str | None]]:
    """The keys that there are, then global indexes that other entities fill by template, then a new one."""
    table, definition = blueprint.design, specimen.definition
    yield "The table already has the keys for this.", table, None
    for each in definition.indexes:
        yield f"The index {each.name} already has the keys for this.", table, each.name
    members = {each.name for each in _members(blueprint, specimen, lookup)}
    label = _own_label(blueprint, specimen)
    partition = SEPARATOR.join(f"{_label(name)}{SEPARATOR}{{{name}}}" for name in lookup.by) or label
    sort = label + SEPARATOR + (f"{{{lookup.order}}}" if lookup.order else "")
    kind = cast("KeyType", specimen.attributes[lookup.order].type) if lookup.order else "S"

    def keyed(verb: str, indexes: tuple[IndexDesign, ...], keys: dict[str, str]) -> tuple[str, TableDesign]:
        entities = (
            replace(each, keys=each.keys | keys) if each.name in members else each for each in table.entities
        )
        settings = " and ".join(f"{name} = {template}" for name, template in keys.items())
        return f"{verb}, with {settings}.", replace(table, entities=tuple(entities), indexes=indexes)

    for each in definition.global_indexes if kind == "S" else ():
        if _is_vacant(blueprint, each, members):
            templates = {each.keys.partition[0].name: partition, each.keys.sort[0].name: sort}
            yield (
                *keyed(f"Puts {specimen.name} into the index {each.name}", table.indexes, templates),
                each.name,
            )
    name = _free_index_name(table)
    sort_key, templates = Key(f"{name}SK", kind), {f"{name}PK": partition}
    # As text, 10 would sort before 9. So a number gets a sort key of its own type, and no other entity joins.
    if kind != "S" and _can_be_key(table, lookup.order, kind):
        sort_key = Key(lookup.order, kind)
    else:
        templates[sort_key.name] = sort if kind == "S" else f"{{{lookup.order}}}"
    index = IndexDesign(name, "global", (Key(f"{name}PK"),), (sort_key,))
    yield *keyed(f"Adds the global index {name}", (*table.indexes, index), templates), name


def _is_vacant(blueprint: Blueprint, index: Index, members: set[str]) -> bool:
    """Keys that another index shares would put the entity into that one too."""
    table, names = blueprint.design, {key.name for key in index.keys.attributes}
    return (
        [key.type for key in index.keys.partition] == [key.type for key in index.keys.sort] == ["S"]
        and sum(key.name in names for key in key_attributes(table)) == len(names)
        and not any(each.name in names for entity in table.entities for each in entity.attributes)
        and not any(each.keys.get(name) for each in table.entities if each.name in members for name in names)
    )


def _can_be_key(table: TableDesign, name: str, kind: str) -> bool:
    """Not if some entity means something else by the name."""
    kinds = {each.type for entity in table.entities for each in entity.attributes if each.name == name}
    kinds |= {key.type for key in key_attributes(table) if key.name == name}
    return kinds == {kind} and not any(entity.keys.get(name) for entity in table.entities)


def _free_index_name(table: TableDesign) -> str:
    """A renamed index keeps its keys, and a removed one leaves its templates behind."""
    taken = {each.name for each in table.indexes} | {key.name for key in key_attributes(table)}
    for entity in table.entities:
        taken |= {*filter(entity.keys.get, entity.keys), *(each.name for each in entity.attributes)}
    names = (f"GSI{number}" for number in count(1))
    return next(name for name in names if not taken & {name, f"{name}PK", f"{name}SK"})


def _label(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.upper()).strip("_") or "ITEM"


def _own_label(blueprint: Blueprint, specimen: Specimen) -> str:
    """Two names may give one label, as Order item and order-item do. The later entity's gets a number."""
    taken = set()
    for each in blueprint.specimens.values():
        stem = _label(each.name)
        labels = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        label = next(one for one in labels if one not in taken)
        if each is specimen:
            break
        taken.add(label)
    return label
