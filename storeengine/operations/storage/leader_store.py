"""Items of leader tables, kept as rows of the replicated ranges."""

import os
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from hashlib import blake2b

from msgspec.structs import replace

from storeengine import authors, traces
from storeengine.errors import CollectionTooLargeError, IndexBehindError
from storeengine.items.keys import ItemKey, prefix_end
from storeengine.items.schema import Index, Stream, Table
from storeengine.items.stored import StoredItem
from storeengine.items.stream_records import StreamRecord
from storeengine.leader.coordinator import Caller, Coordinator, all_of
from storeengine.leader.cursors import Backlog
from storeengine.leader.decisions import KEPT_S, Attempt, Decisions
from storeengine.leader.intents import Intents, intents_of
from storeengine.leader.item_rows import ItemRows
from storeengine.leader.joint_reads import read_together
from storeengine.leader.past import Past
from storeengine.leader.schemas import is_deleted, schema_row
from storeengine.leader.transactions import Place, Transaction
from storeengine.nodes.records import ANY_SCHEMA, END_OF_KEYS, Row, RowId, SchemaVersion, Span, Writes
from storeengine.operations.storage import rows, stamps
from storeengine.operations.storage.collection_sizes import GIGABYTE, MAX_COLLECTION_GB, CollectionSizes
from storeengine.operations.storage.floors import read_from_floor
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.history_rows import Note, keeping_unread, series_of
from storeengine.operations.storage.layouts import tell_before_writing
from storeengine.operations.storage.own_writes import OwnWrites
from storeengine.operations.storage.peeks import PEEK_BYTES, Peeks
from storeengine.operations.storage.rows import item_of, row_id, schema_of
from storeengine.operations.storage.store import (
    WHOLE_RING,
    ClientToken,
    Decide,
    DecideAll,
    ItemStore,
    Segment,
    ShardPage,
    SortInterval,
    TransactionPart,
    Written,
)
from storeengine.operations.storage.strong import StrongItems
from storeengine.ring.tokens import TOKEN_BYTES, first_token, token_bound

MAX_READ_ROWS = 4000
MAX_READ_BYTES = 1200 << 10

_ID_BYTES = 16


@dataclass(frozen=True, slots=True)
class StoreOptions:
    """Simulations bring their own time and chance, and make the limits small."""

    max_unfed_entries: int = 20_000
    gigabyte: int = GIGABYTE
    decisions_kept_s: float = KEPT_S
    clock: Callable[[], float] = time.time
    random_bytes: Callable[[int], bytes] = os.urandom
    globe: Globe = field(default_factory=Globe)


class LeaderStores:
    """`fed_from(range_id)` is told of each write that a global index or another Region has yet to take.

    With `own_writes`, reads of a global index wait for them. With `past`, a sandbox can have stale reads.
    """

    def __init__(
        self,
        coordinator: Coordinator,
        fed_from: Callable[[int], None],
        options: StoreOptions,
        own_writes: OwnWrites | None = None,
        past: Past | None = None,
    ) -> None:
        self.own_writes = own_writes
        self.past = past
        self.coordinator = coordinator
        self.fed_from = fed_from
        self.random_bytes = options.random_bytes
        self.clock = options.clock
        self.intents = Intents(coordinator, Decisions(coordinator, options.clock, options.decisions_kept_s))
        self.rows = ItemRows(self.intents)
        self.globe = options.globe
        self.strong = StrongItems(self.intents, options.globe, options.random_bytes)
        self.peeks = Peeks()
        self.backlog = Backlog(coordinator, options.max_unfed_entries)
        self.collections = CollectionSizes(coordinator, options.gigabyte)

    @property
    def zones(self) -> tuple[str, ...]:
        return self.coordinator.topology.zones

    def acting_from(self, zone: str | None) -> ItemStore:
        return LeaderStore(self, self.coordinator.caller(zone))


@dataclass(slots=True)
class _Revision:
    """Turns a decision about an item into writes of rows, and remembers the last one."""

    table: Table
    key: ItemKey
    place: Place
    decide: Decide
    may_grow: bool
    by_expiry: bool
    globe: Globe
    is_blind: bool = False
    """Such a write counts in a global table even if it deletes nothing: another Region may have the item."""
    trace: traces.Trace | None = field(default_factory=traces.current)
    """Its own request's. It may be called in the task of another that writes the same item."""
    note: Note | None = None
    written: Written = field(init=False)

    def __call__(self, value: bytes | None, number: int, *beside: bytes | None) -> Writes:
        old = item_of(value)
        new = self.decide(old)
        if not self.may_grow and new is not None and (old is None or new.size > old.size):
            raise CollectionTooLargeError("Collection size exceeded.")
        self.written = Written(old, new)
        writes = rows.item_writes(
            self.table, self.place.row, old, new, number, by_expiry=self.by_expiry, note=self.note
        )
        if beside and (old is not new or self.is_blind):
            stamp, floor = beside
            write = self.globe.stamped(
                self.table,
                self.key,
                self.written,
                stamp,
                floor,
                by_expiry=self.by_expiry,
                trace=self.trace,
                author=self.note.author if self.note else authors.UNKNOWN,
            )
            held_s = self.trace.held_s if self.trace else 0.0
            writes |= self.globe.sending(self.table, self.place.row, value, write, number, held_s=held_s)
        return writes


class LeaderStore:
    def __init__(self, shared: LeaderStores, caller: Caller) -> None:
        self._shared = shared
        self._coordinator = shared.coordinator
        self._caller = caller

    async def get(self, table: Table, key: ItemKey, *, consistent: bool) -> StoredItem | None:
        row = row_id(table, None, key)
        if consistent and table.definition.is_strong:
            await self._shared.strong.catch_up(self._caller, table, key.partition)
        found = await self._read(table, self._coordinator.range_of(row.key), Span(*row), consistent)
        return StoredItem(found[0].value) if found else None

    async def replace(self, table: Table, key: ItemKey, item: StoredItem | None) -> Written:
        if table.definition.local_indexes or table.definition.stream or table.definition.membership:
            # What else it writes depends on what was there.
            return await self._change(table, key, lambda _: item, is_blind=True)
        place = self._place(table, key)
        if table.definition.global_indexes or table.committed_version < table.version:
            await self._before_write(table, place)
        writes: Writes = {place.row: item.encoded if item else None}
        if table.definition.recovery:
            writes |= keeping_unread(table, place.row, self._note())
        old = await self._shared.rows.put(self._caller, place.range_id, place.schema, place.row, writes)
        self._announce(table, place)
        return Written(item_of(old), item)

    async def change(self, table: Table, key: ItemKey, decide: Decide, *, by_expiry: bool = False) -> Written:
        return await self._change(table, key, decide, by_expiry=by_expiry)

    async def _change(
        self, table: Table, key: ItemKey, decide: Decide, *, by_expiry: bool = False, is_blind: bool = False
    ) -> Written:
        revision = await self._revision(table, key, decide, by_expiry)
        place, revision.is_blind = revision.place, is_blind
        if table.definition.is_strong:
            written, places = await self._shared.strong.change(self._caller, table, key, decide)
            for one in places:
                self._shared.fed_from(one.range_id)
            return written
        await self._shared.rows.change(
            self._caller, place.range_id, place.schema, place.row, revision, *place.beside
        )
        self._announce(table, place)
        return revision.written

    async def change_partition(
        self, table: Table, keys: Sequence[ItemKey], decide: DecideAll
    ) -> list[Written]:
        place, item_rows = self._place(table, keys[0]), [row_id(table, None, key) for key in keys]
        written: list[Written] = []
        note = self._note() if table.definition.recovery else None

        def revise(values: list[bytes | None]) -> Writes:
            found = list(map(item_of, values))
            written[:] = map(Written, found, decide(found))
            writes: Writes = {}
            for number, (row, one) in enumerate(zip(item_rows, written, strict=True)):
                writes |= rows.item_writes(table, row, one.old, one.new, number, by_expiry=False, note=note)
            return writes

        await self._before_write(table, place)
        await self._shared.rows.change_several(self._caller, place.range_id, place.schema, item_rows, revise)
        self._announce(table, place)
        return written

    async def transact(
        self, parts: Sequence[TransactionPart], token: ClientToken | None
    ) -> list[Written] | None:
        revisions = await all_of(self._revision(part.table, part.key, part.decide) for part in parts)
        seed = self._shared.random_bytes(_ID_BYTES) if token is None else token.text.encode()
        attempt = Attempt(self._shared.random_bytes(_ID_BYTES), blake2b(seed, digest_size=_ID_BYTES).digest())
        places = [replace(one.place, series=series_of(one.table, one.place.row)) for one in revisions]
        transaction = Transaction(self._shared.intents, attempt, places, revisions)
        if not await transaction.run(self._caller, b"" if token is None else token.digest):
            return None
        for revision in revisions:
            self._announce(revision.table, revision.place)
        return [revision.written for revision in revisions]

    async def get_together(self, keys: Sequence[tuple[Table, ItemKey]]) -> list[StoredItem | None]:
        places = [self._place(table, key) for table, key in keys]
        return list(map(item_of, await read_together(self._shared.intents, self._caller, places)))

    def query(
        self,
        table: Table,
        partition: bytes,
        interval: SortInterval,
        *,
        forward: bool,
        consistent: bool,
        wanted: int | None,
        index: Index | None = None,
    ) -> AsyncGenerator[StoredItem, None]:
        table_id, prefix = row_id(table, index, ItemKey(partition))
        high = (prefix_end(prefix) or END_OF_KEYS) if interval.high is None else prefix + interval.high
        span = Span(table_id, prefix + interval.low, high, forward, rows_to_read(wanted), MAX_READ_BYTES)
        items = self._items(table, self._coordinator.range_of(prefix), span, consistent, index, prefix)
        return (
            self._caught_up(table, partition, items) if consistent and table.definition.is_strong else items
        )

    async def scan(
        self,
        table: Table,
        after: ItemKey | None,
        *,
        consistent: bool,
        wanted: int | None,
        index: Index | None = None,
        segment: Segment = WHOLE_RING,
    ) -> AsyncGenerator[StoredItem, None]:
        await self._await_feed(table, index, None)
        if consistent and table.definition.is_strong:
            await self._shared.strong.catch_up(self._caller, table, None)
        low = token_bound(segment.number, segment.total) or END_OF_KEYS
        high = token_bound(segment.number + 1, segment.total) or END_OF_KEYS
        whole = Span(table.storage_id(index), low, high, True, rows_to_read(wanted), MAX_READ_BYTES)
        last_token = (first_token(segment.number + 1, segment.total) - 1).to_bytes(TOKEN_BYTES)
        next_range = self._coordinator.range_of(low)
        if after is not None:
            key = row_id(table, index, after).key
            next_range = self._coordinator.range_of(key) + 1
            async with aclosing(self._items(table, next_range - 1, whole.past(key), consistent)) as items:
                async for item in items:
                    yield item
        range_ids = range(next_range, self._coordinator.range_of(last_token) + 1)
        peek = whole._replace(max_bytes=PEEK_BYTES)
        read = partial(self._read, table, span=peek, consistent=consistent)
        async for range_id, found in self._shared.peeks.into(peek.table_id, range_ids, read, _size_of):
            for row in found:
                yield StoredItem(row.value)
            if peek.is_cut_short(found):
                rest = whole.past(found[-1].key)
                async with aclosing(self._items(table, range_id, rest, consistent)) as items:
                    async for item in items:
                        yield item

    async def totals(self, table: Table, index: Index | None = None) -> tuple[int, int]:
        return await self._coordinator.totals(self._caller, table.storage_id(index))

    async def collection_gb(self, table: Table, partition: bytes) -> int:
        return self._shared.collections.gigabytes(self._caller, table, partition)

    @property
    def node_count(self) -> int:
        return len(self._coordinator.topology.zone_of)

    @property
    def shard_count(self) -> int:
        return len(self._coordinator.topology.routes)

    async def read_shard(
        self,
        table: Table,
        stream: Stream,
        shard: int,
        start: int,
        limit: int,
        *,
        end: int | None = None,
        consistent: bool = False,
    ) -> ShardPage:
        high = END_OF_KEYS if end is None else rows.record_key(end)
        span = Span.piece(table.part_id(stream.serial), rows.record_key(start), high)._replace(max_rows=limit)
        # A transaction that began before the stream was disabled still has its record to add.
        is_closed = stream.disabled_at is not None
        may_grow = is_closed and await self._shared.intents.settle_span(
            self._caller, shard, intents_of(table.id)
        )
        (found,) = await self._coordinator.read(
            self._caller, shard, _stream_schema(table, stream), [span], consistent=consistent or is_closed
        )
        traces.note_replica(*self._caller.served_by)
        records = [(rows.sequence_number(row.key), StreamRecord.decode(row.value)) for row in found]
        return ShardPage(records, not may_grow and not span.is_cut_short(found))

    async def shard_end(self, table: Table, stream: Stream, shard: int) -> int:
        reply = await self._coordinator.read_latest(self._caller, shard, _stream_schema(table, stream), [])
        return (reply.state.last.position + 1) * rows.RECORDS_PER_ENTRY

    async def stream_bytes(self, table: Table, stream: Stream) -> int:
        return (await self._coordinator.totals(self._caller, table.part_id(stream.serial)))[1]

    async def cut_shard(self, table: Table, stream: Stream, shard: int, positions: Sequence[int]) -> None:
        stream_id = table.part_id(stream.serial)
        *gone, last = (RowId(stream_id, rows.record_key(one)) for one in positions)
        writes: Writes = {**dict.fromkeys(gone), last: StreamRecord.stub().encode()}

        def decide(found: list[Row | None]) -> Writes:
            # Rows of what has been deleted are cleared outside the log, so no entry may touch them.
            return {} if is_deleted(found[0]) else writes

        # As the engine's own work, which a nearly full disk does not refuse.
        await self._coordinator.update(
            self._caller, shard, ANY_SCHEMA, [schema_row(stream_id)], decide, [None]
        )

    def _place(self, table: Table, key: ItemKey) -> Place:
        row = row_id(table, None, key)
        beside = (
            (stamps.stamp_row(table, row), stamps.floor_row(table)) if table.definition.membership else ()
        )
        return Place(self._coordinator.range_of(row.key), schema_of(table), row, beside)

    async def _caught_up(
        self, table: Table, partition: bytes, items: AsyncGenerator[StoredItem, None]
    ) -> AsyncGenerator[StoredItem, None]:
        await self._shared.strong.catch_up(self._caller, table, partition)
        async with aclosing(items):
            async for item in items:
                yield item

    async def _revision(
        self, table: Table, key: ItemKey, decide: Decide, by_expiry: bool = False
    ) -> _Revision:
        place = self._place(table, key)
        await self._before_write(table, place)
        may_grow = (
            not table.definition.local_indexes
            or await self.collection_gb(table, key.partition) < MAX_COLLECTION_GB
        )
        # Another Region's replica may keep a history, even if this one does not.
        note = self._note(by_expiry) if table.definition.recovery or table.definition.membership else None
        return _Revision(table, key, place, decide, may_grow, by_expiry, self._shared.globe, note=note)

    def _note(self, by_expiry: bool = False) -> Note:
        return Note(int(self._shared.clock() * 1e6), authors.EXPIRY if by_expiry else authors.current())

    async def _before_write(self, table: Table, place: Place) -> None:
        if table.committed_version < table.version:
            await tell_before_writing(self._coordinator, table, place.range_id)
        if table.definition.global_indexes and self._shared.own_writes:
            self._shared.own_writes.expect(table)
        for index in table.definition.global_indexes:
            if await self._shared.backlog.is_too_long(self._caller, place.range_id, table.storage_id(index)):
                raise IndexBehindError(index.name)

    def _announce(self, table: Table, place: Place) -> None:
        if table.definition.global_indexes or table.definition.membership:
            self._shared.fed_from(place.range_id)

    async def _await_feed(self, table: Table, index: Index | None, prefix: bytes | None) -> None:
        own_writes, past = self._shared.own_writes, self._shared.past
        if own_writes and index and index.is_global and not (past and past.age_s):
            await own_writes.wait(self._caller, table.id, table.storage_id(index), prefix)

    async def _items(
        self,
        table: Table,
        range_id: int,
        span: Span,
        consistent: bool,
        awaited: Index | None = None,
        prefix: bytes | None = None,
    ) -> AsyncGenerator[StoredItem, None]:
        if awaited:
            await self._await_feed(table, awaited, prefix)
        while True:
            found = await self._read(table, range_id, span, consistent)
            for row in found:
                yield StoredItem(row.value)
            if not span.is_cut_short(found):
                return
            span = span.past(found[-1].key)

    async def _read(self, table: Table, range_id: int, span: Span, consistent: bool) -> list[Row]:
        if not consistent and (past := self._shared.past) and past.age_s:
            return await past.read(self._caller, range_id, schema_of(table), span)
        if table.floors and not consistent:
            return await read_from_floor(self._coordinator, self._caller, table, range_id, span)
        found = await self._shared.rows.read(
            self._caller, range_id, schema_of(table), span, consistent=consistent
        )
        traces.note_replica(*self._caller.served_by)
        return found


def _stream_schema(table: Table, stream: Stream) -> SchemaVersion:
    """A stream outlives its table, whose schema then refuses everything."""
    return SchemaVersion(table.part_id(stream.serial), 0) if table.deleting else schema_of(table)


def _size_of(found: list[Row]) -> int:
    return sum(len(row.value) for row in found)


def rows_to_read(wanted: int | None) -> int:
    return min(wanted or MAX_READ_ROWS, MAX_READ_ROWS)
