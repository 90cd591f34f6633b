"""A table's sample items, checked as PutItem would check them and laid out as the table and its indexes."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

from console.designer.model.blueprints import Blueprint
from console.designer.model.design import TableDesign
from console.designer.model.problems import Problem
from console.designer.model.specimens import templates_of, unstored_names, with_keys, without
from storeengine.errors import RequestError
from storeengine.items.indexes import index_changes, partition_values
from storeengine.items.keys import ItemKey
from storeengine.items.schema import TableDefinition, kind_of
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item
from storeengine.items.values import parse_item
from storeengine.operations.plans.writes import PutSpec
from storeengine.operations.queries.sources import Source

MAX_SHOWN = 200


@dataclass(frozen=True, slots=True)
class Row:
    """A sample as the table, or one index, holds it. `position` is its place among the table's samples."""

    position: int
    entity: str
    key: ItemKey
    stored: StoredItem


@dataclass(frozen=True, slots=True)
class Samples:
    items: dict[ItemKey, tuple[Row, Item]] = field(default_factory=dict)
    """In the design's order."""
    rows: defaultdict[str | None, list[Row]] = field(default_factory=lambda: defaultdict(list))
    """By the name of the index, or None for the table, in key order."""
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def of(cls, blueprint: Blueprint) -> Self:
        samples = cls()
        if blueprint.table is None:
            return samples
        definition = blueprint.table.definition
        templates = {entity.name: templates_of(entity, definition) for entity in blueprint.design.entities}
        unstored = {entity.name: unstored_names(entity, definition) for entity in blueprint.design.entities}
        for position, sample in enumerate(blueprint.design.samples):
            try:
                item = with_keys(parse_item(sample.item), templates.get(sample.entity, {}), definition)
                item = without(item, unstored.get(sample.entity, ()))
                spec = PutSpec.of(definition.name, item)
                row = Row(position, sample.entity, spec.plan(blueprint.table).key, spec.stored)
            except RequestError as error:
                samples._leave_out(position, error.message)
                continue
            if earlier := samples.items.pop(row.key, None):
                samples._leave_out(earlier[0].position, f"Sample {position + 1} has the same key.")
            samples.items[row.key] = row, item
        samples._lay_out(definition)
        return samples

    def of_entity(self, name: str) -> list[Item]:
        """Failing that, the samples that belong to no entity."""
        own = [item for row, item in self.items.values() if row.entity == name]
        return own or [item for row, item in self.items.values() if not row.entity]

    def _leave_out(self, position: int, cause: str) -> None:
        self.problems.append(Problem(("samples", position), f"Sample {position + 1} is left out. {cause}"))

    def _lay_out(self, definition: TableDefinition) -> None:
        for row, _ in self.items.values():
            self.rows[None].append(row)
            for change in index_changes(definition.keys, definition.indexes, None, row.stored):
                if entry := change.new:
                    self.rows[change.index.name].append(Row(row.position, row.entity, entry.key, entry.item))
        for rows in self.rows.values():
            rows.sort(key=lambda row: (row.key.partition, row.key.sort))


def items_of(table: TableDesign) -> list[Item]:
    """The samples that the table would take, with their keys filled in."""
    return [item for _, item in Samples.of(Blueprint.of(table)).items.values()]


def views_of(blueprint: Blueprint, samples: Samples) -> list[Document]:
    """The table's view, then that of each valid index in the design's order."""
    if blueprint.table is None:
        return []
    indexes = {index.name: index for index in blueprint.table.definition.indexes}
    ordered = [indexes.pop(each.name) for each in blueprint.design.indexes if each.name in indexes]
    return [_view(Source(blueprint.table, index), samples) for index in (None, *ordered)]


def _view(source: Source, samples: Samples) -> Document:
    index = source.index
    rows = samples.rows[index.name if index else None]
    partitions: list[Document] = [
        {
            "key": partition_values(source.table.definition.keys, index, partition),
            "items": [_shown(row) for row in group],
        }
        for partition, group in groupby(rows[:MAX_SHOWN], lambda row: row.key.partition)
    ]
    names = dict.fromkeys(name for each in partitions for row in each["items"] for name in row["item"])
    key_names = {key.name for key in source.keys.attributes}
    return {
        "index": index and index.name,
        "kind": kind_of(index),
        "partition_keys": [key.name for key in source.keys.partition],
        "sort_keys": [key.name for key in source.keys.sort],
        "projection": index.projection if index else "ALL",
        "attributes": [name for name in names if name not in key_names],
        "count": len(rows),
        "absent": len(samples.items) - len(rows),
        "entities": list(dict.fromkeys(row.entity for row in rows if row.entity)),
        "partitions": partitions,
    }


def _shown(row: Row) -> Document:
    stored = row.stored
    return {"sample": row.position, "entity": row.entity, "size_bytes": stored.size, "item": stored.decode()}
