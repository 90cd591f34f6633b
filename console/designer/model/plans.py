"""A pattern fitted to its table: the entities that it touches, and where and how it reads them."""

from dataclasses import dataclass
from typing import Self

from console.designer.model.blueprints import Blueprint
from console.designer.model.conditions import attributes_in
from console.designer.model.design import Design, Part, Pattern
from console.designer.model.specimens import Specimen, key_types
from storeengine.errors import ValidationError
from storeengine.operations.items import batches
from storeengine.operations.queries.sources import Source
from storeengine.operations.transactions import parts as transaction

MAX_ITEMS = {
    "GetItem": 1,
    "PutItem": 1,
    "UpdateItem": 1,
    "DeleteItem": 1,
    "BatchGetItem": batches.MAX_GET_KEYS,
    "BatchWriteItem": batches.MAX_WRITES,
    "TransactGetItems": transaction.MAX_ITEMS,
    "TransactWriteItems": transaction.MAX_ITEMS,
}


@dataclass(frozen=True, slots=True)
class Plan:
    pattern: Pattern
    blueprint: Blueprint
    source: Source
    parts: tuple[tuple[Part, Specimen], ...]

    @classmethod
    def of(cls, pattern: Pattern, blueprint: Blueprint) -> Self:
        """Raises ValidationError if the pattern names what is not there."""
        name = pattern.index_name
        if any(index.name == name for index in blueprint.design.indexes) and not any(
            index.name == name for index in blueprint.engine_table.definition.indexes
        ):
            raise ValidationError(f"The index {name} has an error.")
        source = Source.of(blueprint.engine_table, name)
        parts = tuple((part, blueprint.specimen_of(part)) for part in pattern.items or (Part(),))
        return cls(pattern, blueprint, source, parts)

    @property
    def named(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.pattern.attributes)))

    @property
    def needed(self) -> set[str]:
        """What a read shows or filters on."""
        whole = (name for _, specimen in self.parts for name in specimen.sizes)
        return {*(self.named or whole), *attributes_in(self.pattern.filter)}

    @property
    def fetches(self) -> bool:
        index = self.source.index
        if index is None or index.is_global:
            return False
        shown = self.named or self.needed
        return self.source.must_fetch(whole=False, shown=shown, filtered=attributes_in(self.pattern.filter))

    @property
    def types(self) -> dict[str, str]:
        declared = {
            name: each.type for _, specimen in self.parts for name, each in specimen.attributes.items()
        }
        return {**declared, **key_types(self.source.table.definition)}

    def check_sendable(self) -> None:
        """What can still be priced, but not sent as one request."""
        operation, count = self.pattern.operation, sum(part.count for part, _ in self.parts)
        if operation in MAX_ITEMS and not 1 <= count <= MAX_ITEMS[operation]:
            allowed = "one item" if MAX_ITEMS[operation] == 1 else f"1 to {MAX_ITEMS[operation]} items"
            raise ValidationError(f"{operation} takes {allowed} a call, not {count:,}.")
        if operation == "BatchWriteItem" and any(
            part.action in ("update", "check") for part, _ in self.parts
        ):
            raise ValidationError("BatchWriteItem can only put and delete.")
        if operation == "Query" and not self.pattern.key_condition.strip():
            key = self.source.keys.partition[0].name
            raise ValidationError(f"A Query needs a key condition, such as {key} = {{value}}.")


def blueprint_for(pattern: Pattern, blueprints: list[Blueprint]) -> Blueprint:
    for blueprint in blueprints:
        if pattern.table in (blueprint.design.name, ""):
            return blueprint
    raise ValidationError(
        f"There is no table named {pattern.table}." if pattern.table else "There is no table yet."
    )


def plan_of(design: Design, pattern: Pattern) -> Plan:
    table = design.table_of(pattern)
    return Plan.of(pattern, blueprint_for(pattern, [Blueprint.of(table)] if table else []))
