"""GetItem, PutItem and DeleteItem for clients that carry contexts, on a leaderless table.

They are parsed, planned and metered by the same code as the plain operations. Only the store's call differs.
"""

from dataclasses import dataclass

from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document
from storeengine.items.values import parse_item
from storeengine.leaderless.merging import Reading
from storeengine.operations.context import Context
from storeengine.operations.items import single_items
from storeengine.operations.plans import writes
from storeengine.operations.plans.reads import ANY_PROJECTION, GetSpec, View
from storeengine.operations.storage.store import Written
from storeengine.operations.storage.versioned_items import VersionedItems


@dataclass(frozen=True, slots=True)
class Versions:
    """`reply` holds the context, and the consumed capacity if that was asked for."""

    reading: Reading
    view: View
    reply: Document


@dataclass(frozen=True, slots=True)
class VersionedRequests:
    items: VersionedItems
    table_name: str
    zone: str | None

    async def get(self, context: Context, request: Document) -> Versions:
        single_items.OPERATIONS["GetItem"].shape.validate(request)
        spec = GetSpec(self.table_name, parse_item(request["Key"]), View.parse(request, ANY_PROJECTION))
        plan = await context.plan(spec)
        table, key = _leaderless(plan.table), plan.key
        context.meter.admit_read(table, None, key.partition)
        reading = await self.items.get(table, key, self.zone)
        size_bytes = sum(version.item.size for version in reading.versions if version.item)
        context.meter.read(table, size_bytes, consistent=plan.consistent, partition=key.partition)
        reply = {"context": self.items.seal(table, key, reading.context)}
        return Versions(reading, spec.view, context.meter.report(request, reply))

    async def put(self, context: Context, request: Document, seen: str | None) -> Document:
        """Without `seen` it replaces nothing, and so becomes a sibling of whatever is there."""
        _check(request, "PutItem")
        spec = writes.PutSpec.parse(self.table_name, request, writes.ANY_CONDITION)
        return await self._write(context, request, await context.plan(spec), spec.stored, seen)

    async def delete(self, context: Context, request: Document, seen: str | None) -> Document:
        """Without `seen` it would remove nothing, so it then takes what a read finds."""
        _check(request, "DeleteItem")
        spec = writes.DeleteSpec.parse(self.table_name, request, writes.ANY_CONDITION)
        return await self._write(context, request, await context.plan(spec), None, seen)

    async def _write(
        self,
        context: Context,
        request: Document,
        plan: writes.WritePlan,
        item: StoredItem | None,
        seen: str | None,
    ) -> Document:
        table, key = _leaderless(plan.table), plan.key
        context.meter.admit_write(table, key, item)
        if item is None and seen is None:
            seen = self.items.seal(table, key, (await self.items.get(table, key, self.zone)).context)
        reply = {"context": await self.items.put(table, key, item, seen, self.zone)}
        context.meter.write(table, key, Written(None, item))
        return context.meter.report(request, reply)


def _check(request: Document, operation: str) -> None:
    single_items.OPERATIONS[operation].shape.validate(request)
    if request.get("ReturnValues") not in (None, "NONE"):
        raise ValidationError(
            "ReturnValues can only be NONE: on a leaderless table this write does not read the item."
        )


def _leaderless(table: Table) -> Table:
    if table.definition.replication is None:
        raise ResourceNotFoundError(f"The leaderless table {table.name} was deleted.")
    return table
