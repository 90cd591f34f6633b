"""Entities guessed from a table's samples, for a design that was imported or taken from a live table."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from statistics import mean
from typing import cast

from console.designer.model.design import (
    MAX_ATTRIBUTES,
    MAX_ENTITIES,
    MAX_NAME_CHARACTERS,
    Attribute,
    Entity,
    Sample,
    TableDesign,
    ValueType,
)
from console.designer.model.tables import key_attributes, keys_of
from storeengine.errors import RequestError
from storeengine.items.sizes import value_size
from storeengine.items.types import Item
from storeengine.items.values import parse_item, type_of

_UNNAMED = "Item"


def with_entities(table: TableDesign, item_count: int | None = None) -> TableDesign:
    """`item_count` is shared out among the entities as the samples are. Without it, samples are counted.

    Samples that name no entity are told apart by the indexes that they are in.
    """
    if table.entities:
        return table
    samples = tuple(replace(each, entity=each.entity or _name_for(table, each)) for each in table.samples)
    groups: defaultdict[str, list[Item]] = defaultdict(list)
    for sample in samples:
        with suppress(RequestError):
            item = parse_item(sample.item)
            groups[sample.entity].append(item)
    scale = (item_count or len(samples)) / (len(samples) or 1)
    entities = [
        Entity(name, round(len(items) * scale), _attributes(table, items)) for name, items in groups.items()
    ]
    # Nothing says that these are different kinds of item.
    guessed = [each.name for each in entities if all(one.entity != each.name for one in table.samples)]
    entities = [
        replace(each, variant_of=guessed[0]) if each.name in guessed[1:] else each for each in entities
    ]
    keys = tuple(Attribute(key.name, key.type) for key in dict.fromkeys(key_attributes(table)))
    bare = Entity(_UNNAMED, item_count or 0, keys)
    return replace(table, samples=samples, entities=tuple(entities[:MAX_ENTITIES]) or (bare,))


def indexes_holding(table: TableDesign, item: Item) -> tuple[str, ...]:
    return tuple(
        index.name
        for index in table.indexes
        if all(key.name in item for part in keys_of(table, index) for key in part)
    )


def _name_for(table: TableDesign, sample: Sample) -> str:
    holding = indexes_holding(table, sample.item)
    lacking = [index.name for index in table.indexes if index.name not in holding]
    return (f"{_UNNAMED} not in {', '.join(lacking)}" if lacking else _UNNAMED)[:MAX_NAME_CHARACTERS]


def _attributes(table: TableDesign, items: list[Item]) -> tuple[Attribute, ...]:
    """An attribute that only some items have is spread over all, so that the mean size is right."""
    keys = {key.name for key in key_attributes(table)}
    names = dict.fromkeys(name for item in items for name in item if len(name) <= MAX_NAME_CHARACTERS)
    attributes = []
    for name in sorted(names, key=lambda name: name not in keys)[:MAX_ATTRIBUTES]:
        values = [item[name] for item in items if name in item]
        size = mean(map(value_size, values)) * (1 if name in keys else len(values) / len(items))
        attributes.append(Attribute(name, cast("ValueType", type_of(values[0])), max(1, round(size))))
    return tuple(attributes)
