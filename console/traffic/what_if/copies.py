"""A recording's tables in a scratch sandbox, served by the engine's own operations.

Calls do not pass the endpoint, so they meet no API fault and are in nobody's traffic.
"""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count

from django.conf import settings

from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from console.common.database import in_control_database
from console.common.notifications import Topic, notify
from console.common.sandboxed import subject
from console.data.sandboxes.copying import start_feeds
from storeengine import sandboxes, traces
from storeengine.capacity.units import billed_total_bytes
from storeengine.errors import RequestError, UnavailableError
from storeengine.items.indexes import index_changes
from storeengine.items.schema import THROTTLING_TAG, Index, Table, TableDefinition
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document
from storeengine.nodes.records import SchemaVersion, Writes
from storeengine.operations.backups.storage import STEP_ROWS, write_across_ranges
from storeengine.operations.context import Context
from storeengine.operations.dispatch import Operations
from storeengine.operations.requests.keys import exact_key, key_attributes
from storeengine.operations.storage.leader_store import LeaderStores, StoreOptions
from storeengine.operations.storage.own_writes import OwnWrites
from storeengine.operations.storage.rows import index_writes, row_id
from storeengine.traces import Trace
from storeengine.wire import putting_off

PATIENCE_S = 60.0

_PAUSE_S = 0.1
_STEP_BYTES = 1 << 20


@contextmanager
def own_operations(cluster: ClusterClient) -> Iterator[Operations]:
    """Their index reads see every earlier write, and their units reach no chart."""
    # It outwaits a call's patience, so that a late index is an error and never an old answer.
    own_writes = OwnWrites(cluster.coordinator, lambda _: False, 2 * PATIENCE_S)
    stores = LeaderStores(cluster.coordinator, cluster.stores.leaders.fed_from, StoreOptions(), own_writes)
    try:
        yield Operations(cluster.catalog, stores, region=settings.RINGSIDE_REGION)
    finally:
        own_writes.close()


class Copy:
    def __init__(self, cluster: ClusterClient, operations: Operations, sandbox: int) -> None:
        self._cluster = cluster
        self._operations = operations
        self._sandbox = sandbox
        self.tables: dict[str, TableDefinition] = {}
        """As the user would have them. One that was deleted stays, as it last was."""
        self.stored_bytes: dict[tuple[str, str], int] = {}
        """As billed, by table and index."""
        self.mean_bytes: dict[tuple[str, str], int] = {}
        self._live: set[str] = set()

    async def create(self, definition: TableDefinition, items: Sequence[StoredItem] = ()) -> None:
        """Indexes are written with the items, as a backfill would: an item with an unfit key is left out."""
        with sandboxes.entered(self._sandbox):
            table = await in_control_database(_enter, _for_scratch(definition))
        for writes in _rows(table, items):
            await write_across_ranges(self._cluster.coordinator, SchemaVersion(table.id, 0), writes)
        await start_feeds(self._cluster, [table])
        await self._table(table.name)
        self.tables[table.name] = definition
        self._live.add(table.name)

    async def delete(self, name: str) -> None:
        await self.weigh(name)
        await self._demand("DeleteTable", {"TableName": name})
        await self._until(name, lambda table: table is None)
        self._live.discard(name)

    async def update(self, request: Document) -> None:
        """Of an UpdateTable, only the indexes that come and go bear on units."""
        name = request["TableName"]
        for update in request.get("GlobalSecondaryIndexUpdates") or ():
            for kind in ("Create", "Delete"):
                if index := update.get(kind):
                    index = {
                        key: index[key] for key in ("IndexName", "KeySchema", "Projection") if key in index
                    }
                    change = {"TableName": name, "GlobalSecondaryIndexUpdates": [{kind: index}]}
                    if kind == "Create":
                        change["AttributeDefinitions"] = request.get("AttributeDefinitions")
                    await self._demand("UpdateTable", change)
                    await self._until(name, _is_settled)
        if table := await self._table(name):
            known = {one.name: one for one in self.tables[name].indexes}
            indexes = tuple(known.get(one.name, one) for one in table.definition.indexes)
            self.tables[name] = replace(self.tables[name], indexes=indexes)

    async def call(self, operation: str, request: Document) -> Trace:
        """What a retry would mend is retried. Raises UnavailableError if the cluster gives no answer."""
        try:
            async with asyncio.timeout(PATIENCE_S):
                while True:
                    trace = await self._attempt(operation, request)
                    failure = trace.failure
                    if not (
                        isinstance(failure, UnavailableError) or putting_off.by_error(operation, failure)
                    ):
                        break
                    await asyncio.sleep(_PAUSE_S)
        except TimeoutError as error:
            raise UnavailableError(f"A {operation} was not answered in {PATIENCE_S:.0f} s.") from error
        if failure is not None and failure.status >= 500:
            raise UnavailableError(f"The outcome of a {operation} is unknown. {failure.message}")
        return trace

    async def weigh_all(self) -> None:
        for name in self._live:
            await self.weigh(name)

    async def weigh(self, name: str) -> None:
        for index in self.tables[name].global_indexes:
            # The read waits until the index has taken every write.
            await self._demand("Scan", {"TableName": name, "IndexName": index.name, "Limit": 1})
        if (table := await self._table(name)) is None or table.deleting:
            raise UnavailableError("The scratch sandbox was deleted.")
        for part in (None, *table.definition.live_indexes):
            items, size_bytes = await self._operations.serve(partial(_totals, table, part))
            place = name, part.name if part else ""
            self.stored_bytes[place] = billed_total_bytes(size_bytes, items)
            self.mean_bytes[place] = size_bytes // max(1, items)

    def has(self, name: str) -> bool:
        return name in self._live

    async def _attempt(self, operation: str, request: Document) -> Trace:
        trace = Trace(b"", operation, {}, is_sqs=False, request=request)
        traces.begin(trace)
        try:
            with sandboxes.entered(self._sandbox):
                trace.reply = await self._operations.call(operation, request)
        except RequestError as error:
            trace.failure = error
        finally:
            traces.begin(None)
        return trace

    async def _demand(self, operation: str, request: Document) -> None:
        if failure := (await self.call(operation, request)).failure:
            raise failure

    async def _table(self, name: str) -> Table | None:
        with sandboxes.entered(self._sandbox):
            return await self._cluster.catalog.table(name, fresh=True)

    async def _until(self, name: str, is_done: Callable[[Table | None], bool]) -> None:
        for tries in count():
            if is_done(await self._table(name)):
                return
            if tries * _PAUSE_S > PATIENCE_S:
                raise UnavailableError(f"The copy of {name} did not change in {PATIENCE_S:.0f} s.")
            await asyncio.sleep(_PAUSE_S)


async def _totals(table: Table, index: Index | None, context: Context) -> tuple[int, int]:
    return await context.store.totals(table, index)


def _is_settled(table: Table | None) -> bool:
    return bool(
        table and table.status == "ACTIVE" and all(i.state == "active" for i in table.definition.indexes)
    )


def _for_scratch(table: TableDefinition) -> TableDefinition:
    """Nothing throttles it, expires from it or protects it, and each item has one version."""
    indexes = tuple(
        Index(one.name, one.serial, one.is_global, one.keys, one.projection, one.included)
        for one in table.live_indexes
    )
    return TableDefinition(
        table.name, table.keys, indexes=indexes, last_serial=table.last_serial, tags={THROTTLING_TAG: "off"}
    )


def _enter(definition: TableDefinition) -> Table:
    """Nodes learn of it only once it is filled, as with the tables of a reset."""
    entry = CatalogEntry(name=definition.name, revision=1)
    entry.define(definition)
    entry.save()
    notify(Topic.TABLES, subject(entry.name))
    return entries.load(entry.name)[0]


def _rows(table: Table, items: Sequence[StoredItem]) -> Iterator[Writes]:
    keys, indexes = table.definition.keys, table.definition.indexes
    writes: Writes = {}
    size_bytes = 0
    for item in items:
        writes[row_id(table, None, exact_key(keys, key_attributes(keys, item.decode())))] = item.encoded
        writes |= index_writes(table, index_changes(keys, indexes, None, item))
        size_bytes += item.size * (1 + len(indexes))
        if len(writes) >= 4 * STEP_ROWS or size_bytes >= _STEP_BYTES:
            yield writes
            writes, size_bytes = {}, 0
    yield writes
