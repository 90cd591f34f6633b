"""Items of leaderless tables, for clients that carry no context.

A read gives one item and discards nothing. A write reads first and replaces what it saw, or else every
PutItem would leave one more sibling.
"""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from storeengine.errors import ValidationError
from storeengine.items.keys import ItemKey, prefix_end
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.coordinator import Caller
from storeengine.leaderless.coordinator import Piece, QuorumCoordinator
from storeengine.leaderless.merging import Reading
from storeengine.leaderless.replicas import settings_of
from storeengine.nodes.records import END_OF_KEYS, Span
from storeengine.nodes.versioned_rows import Shelf
from storeengine.operations.storage.leader_store import MAX_READ_BYTES, rows_to_read
from storeengine.operations.storage.peeks import PEEK_BYTES, Peeks
from storeengine.operations.storage.rows import row_id
from storeengine.operations.storage.store import Decide, Segment, SortInterval, Written
from storeengine.ring.tokens import TOKEN_BYTES, first_token, token_bound

Items = AsyncGenerator[StoredItem, None]


class LeaderlessStore:
    def __init__(self, coordinator: QuorumCoordinator, caller: Caller, peeks: Peeks) -> None:
        self._peeks = peeks
        self._coordinator = coordinator
        self._caller = caller

    async def get(self, table: Table, key: ItemKey) -> StoredItem | None:
        return (await self._coordinator.get(self._caller, table, row_key(table, key))).item

    async def replace(self, table: Table, key: ItemKey, item: StoredItem | None) -> Written:
        reading = await self._read_to_write(table, key)
        return await self._write(table, key, reading, item)

    async def change(self, table: Table, key: ItemKey, decide: Decide, *, by_expiry: bool) -> Written:
        """Not atomic: a write that this one did not see becomes its sibling."""
        reading = await self._read_to_write(table, key)
        items = reading.items
        old = items[0] if items else None
        if by_expiry:
            has_expired = old is not None and all(decide(item) is None for item in items)
            return await self._write(table, key, reading, None) if has_expired else Written(old, old)
        if len(items) > 1:
            raise ValidationError(
                f"The item has {len(items)} concurrent versions, and an update would discard all but one. "
                "Replace it with PutItem, or resolve the conflict in the console."
            )
        new = decide(old)
        return Written(None, None) if old is new is None else await self._write(table, key, reading, new)

    def query(
        self, table: Table, partition: bytes, interval: SortInterval, forward: bool, wanted: int | None
    ) -> Items:
        prefix = row_key(table, ItemKey(partition))
        high = (prefix_end(prefix) or END_OF_KEYS) if interval.high is None else prefix + interval.high
        span = Span(table.id, prefix + interval.low, high, forward, rows_to_read(wanted), MAX_READ_BYTES)
        return self._items(table, self._coordinator.replicas.shelf_of(table, prefix), Piece([], span))

    async def scan(self, table: Table, after: ItemKey | None, wanted: int | None, segment: Segment) -> Items:
        low = token_bound(segment.number, segment.total) or END_OF_KEYS
        high = token_bound(segment.number + 1, segment.total) or END_OF_KEYS
        span = Span(table.id, low, high, True, rows_to_read(wanted), PEEK_BYTES)
        if after is not None:
            span = span.past(row_key(table, after))
        last_token = (first_token(segment.number + 1, segment.total) - 1).to_bytes(TOKEN_BYTES)
        first, last = (self._coordinator.replicas.shelf_of(table, key) for key in (span.low, last_token))
        shelves = [Shelf(table.id, range_id) for range_id in range(first.range_id, last.range_id + 1)]
        read = partial(self._coordinator.read, self._caller, table, span=span)
        async for shelf, peek in self._peeks.into(table.id, shelves, read, _size_of):
            async with aclosing(self._items(table, shelf, peek)) as items:
                async for item in items:
                    yield item

    async def _items(self, table: Table, shelf: Shelf, piece: Piece) -> Items:
        rule = settings_of(table).merge
        while True:
            for row in piece.rows:
                if item := Reading.of(rule, row).item:
                    yield item
            if piece.rest is None:
                return
            # Tombstones use up a read's rows, so ask for more each time.
            max_rows = rows_to_read(piece.rest.max_rows * (4 if piece.rows else 1))
            span = piece.rest._replace(max_rows=max_rows, max_bytes=MAX_READ_BYTES)
            piece = await self._coordinator.read(self._caller, table, shelf, span)

    async def _read_to_write(self, table: Table, key: ItemKey) -> Reading:
        return await self._coordinator.get(self._caller, table, row_key(table, key), to_write=True)

    async def _write(self, table: Table, key: ItemKey, reading: Reading, item: StoredItem | None) -> Written:
        await self._coordinator.put(self._caller, table, row_key(table, key), item, reading.context)
        return Written(reading.item, item)


def row_key(table: Table, key: ItemKey) -> bytes:
    return row_id(table, None, key).key


def _size_of(piece: Piece) -> int:
    return sum(len(value) for row in piece.rows for value in row.siblings.values())
