"""Reads of one item by its key, whichever operation carries them."""

from typing import Self

from msgspec import Struct

from storeengine.expressions import Projection
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item
from storeengine.operations.legacy.parameters import EitherParameters
from storeengine.operations.metering.meter import Meter
from storeengine.operations.requests.keys import exact_key
from storeengine.operations.requests.parameters import ExpressionParameters
from storeengine.operations.requests.shapes import Boolean, Shape
from storeengine.operations.storage.store import ItemStore

_PROJECTION = ExpressionParameters("ProjectionExpression")

VIEW_MEMBERS: dict[str, Shape] = {"ConsistentRead": Boolean(), **_PROJECTION.shapes}

# Transactions are newer than AttributesToGet, and do not take it.
ANY_PROJECTION = EitherParameters("ProjectionExpression")
ANY_VIEW_MEMBERS = VIEW_MEMBERS | ANY_PROJECTION.shapes


class View(Struct, frozen=True):
    """How items are read and which of their parts are shown. A batch has one for each table."""

    consistent: bool
    projection: Projection | None

    @classmethod
    def parse(cls, request: Document, parameters: ExpressionParameters = _PROJECTION) -> Self:
        return cls(bool(request.get("ConsistentRead")), parameters.parse(request).projection)

    def show(self, item: Item) -> Item:
        return item if self.projection is None else self.projection.apply(item)


class GetPlan(Struct, frozen=True):
    table: Table
    key: ItemKey
    consistent: bool

    async def run(self, store: ItemStore, meter: Meter) -> StoredItem | None:
        stored = await self.fetch(store, meter)
        self.charge(meter, stored)
        return stored

    async def fetch(self, store: ItemStore, meter: Meter) -> StoredItem | None:
        meter.admit_read(self.table, None, self.key.partition)
        return await store.get(self.table, self.key, consistent=self.consistent)

    def charge(self, meter: Meter, stored: StoredItem | None) -> None:
        size_bytes = 0 if stored is None else stored.size
        meter.read(self.table, size_bytes, consistent=self.consistent, partition=self.key.partition)


class GetSpec(Struct, frozen=True):
    table_name: str
    key: Item
    view: View

    def plan(self, table: Table) -> GetPlan:
        return GetPlan(table, exact_key(table.definition.keys, self.key), self.view.consistent)
