"""The changes that a what-if tries. These types are stored, so they may only gain fields."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from storeengine.errors import ValidationError
from storeengine.items.schema import IndexKeys, KeyAttribute, ProjectionType, TableDefinition, Throughput
from storeengine.items.types import Document
from storeengine.operations.plans.leader_only import check_definition
from storeengine.operations.tables import indexes
from storeengine.operations.tables.key_schemas import attributes_in_use, describe_keys


class NewIndex(Struct, frozen=True):
    table: str
    name: str
    partition: tuple[KeyAttribute, ...]
    sort: tuple[KeyAttribute, ...] = ()
    projection: ProjectionType = "ALL"
    included: tuple[str, ...] = ()

    @classmethod
    def made_by(cls, request: Document, table: TableDefinition) -> Iterator["NewIndex"]:
        """Those of an UpdateTable that succeeded."""
        known = attributes_in_use(table.keys, table.live_indexes)
        for one in request.get("AttributeDefinitions") or ():
            known[one["AttributeName"]] = KeyAttribute(one["AttributeName"], one["AttributeType"])
        for index in _created(request):
            keys: dict[str, tuple[KeyAttribute, ...]] = {"HASH": (), "RANGE": ()}
            for key in index["KeySchema"]:
                keys[key["KeyType"]] += (known[key["AttributeName"]],)
            held = index["Projection"]
            kind, included = held["ProjectionType"], tuple(held.get("NonKeyAttributes") or ())
            yield cls(table.name, index["IndexName"], keys["HASH"], keys["RANGE"], kind, included)

    @property
    def keys(self) -> IndexKeys:
        return IndexKeys(self.partition, self.sort)

    def as_created(self) -> Document:
        """As CreateTable and UpdateTable take it."""
        projection = _projection(self.projection, self.included)
        return {"IndexName": self.name, "KeySchema": describe_keys(self.keys), "Projection": projection}

    def as_update(self, units: Throughput | None) -> Document:
        """`units` are the table's. An index of a provisioned table must have some too."""
        created = self.as_created()
        if units:
            created["ProvisionedThroughput"] = {
                "ReadCapacityUnits": units.read_units,
                "WriteCapacityUnits": units.write_units,
            }
        attributes = [{"AttributeName": key.name, "AttributeType": key.type} for key in self.keys.attributes]
        return {
            "TableName": self.table,
            "AttributeDefinitions": attributes,
            "GlobalSecondaryIndexUpdates": [{"Create": created}],
        }


class NewProjection(Struct, frozen=True):
    table: str
    index: str
    projection: ProjectionType
    included: tuple[str, ...] = ()


class Rewrite(Struct, frozen=True):
    """The reads of these recorded patterns become Queries of `index`, or of their table if it is empty."""

    patterns: tuple[str, ...]
    index: str


class Billing(Struct, frozen=True):
    """Provisioned units are those of each table and global index. Without them, its busiest second counts."""

    mode: Literal["on_demand", "provisioned"]
    read_units: int | None = None
    write_units: int | None = None


class Rate(Struct, frozen=True):
    """How often live traffic calls what these recorded patterns stand for."""

    patterns: tuple[str, ...]
    calls_a_month: float
    writes_a_month: dict[str, float] = {}
    """The items that those calls write, by table."""


class Changes(Struct, frozen=True):
    indexes: tuple[NewIndex, ...] = ()
    projections: tuple[NewProjection, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    billing: Billing | None = None
    runs_a_month: float | None = None
    """How often a month all of the recording happens. Without it, it goes on at its own rate."""
    rates: tuple[Rate, ...] = ()
    """A recording of a few seconds has a rare call too often, or too seldom. These correct that."""

    @property
    def tables(self) -> set[str]:
        return {one.table for one in self.indexes} | {one.table for one in self.projections}

    def index_for(self, pattern: str) -> str | None:
        return next((one.index for one in self.rewrites if pattern in one.patterns), None)

    def alters(self, table: str, index: str) -> bool:
        return any((one.table, one.index) == (table, index) for one in self.projections)

    def applied_to(self, table: TableDefinition) -> TableDefinition:
        """Raises ValidationError as DynamoDB would. An index that is made later gets its projection then."""
        for old in table.live_indexes:
            for change in self.projections:
                if (change.table, change.index) == (table.name, old.name):
                    table = _reprojected(table, change)
        for new in self.indexes:
            if new.table == table.name:
                table = _with_index(table, new)
        check_definition(table)
        return table

    def applied_to_update(self, request: Document) -> Document:
        request = deepcopy(request)
        for index in _created(request):
            for change in self.projections:
                if (change.table, change.index) == (request["TableName"], index["IndexName"]):
                    index["Projection"] = _projection(change.projection, change.included)
        return request


def _created(update_table: Document) -> list[Document]:
    return [
        one["Create"] for one in update_table.get("GlobalSecondaryIndexUpdates") or () if one.get("Create")
    ]


def _projection(kind: ProjectionType, included: tuple[str, ...]) -> Document:
    return {"ProjectionType": kind} | ({"NonKeyAttributes": list(included)} if included else {})


def _with_index(table: TableDefinition, new: NewIndex) -> TableDefinition:
    attributes = attributes_in_use(table.keys, table.live_indexes)
    for key in new.keys.attributes:
        if (known := attributes.setdefault(key.name, key)) != key:
            raise ValidationError(f"{key.name} is already a key of type {known.type} in {table.name}.")
    request = new.as_created()
    indexes.GLOBAL_INDEX.validate(request)
    if len(table.global_indexes) >= indexes.MAX_GLOBAL_INDEXES:
        raise ValidationError(f"{table.name} has {indexes.MAX_GLOBAL_INDEXES} global indexes already.")
    index = indexes.parse_global_index(replace(table, throughput=None), request, attributes)
    return indexes.with_index(table, index)


def _reprojected(table: TableDefinition, change: NewProjection) -> TableDefinition:
    old = next(one for one in table.live_indexes if one.name == change.index)
    request = NewIndex(
        table.name, old.name, old.keys.partition, old.keys.sort, change.projection, change.included
    ).as_created()
    indexes.GLOBAL_INDEX.validate(request)
    attributes = attributes_in_use(table.keys, table.live_indexes)
    parsed = indexes.parse_global_index(replace(table, throughput=None), request, attributes)
    new = replace(old, projection=parsed.projection, included=parsed.included)
    return replace(table, indexes=tuple(new if one is old else one for one in table.indexes))
