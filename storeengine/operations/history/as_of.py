"""Storage as it was at a moment, so that GetItem, Query and Scan can run against the past unchanged."""

import asyncio
from bisect import bisect_left
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from storeengine.errors import ValidationError
from storeengine.items.indexes import index_changes
from storeengine.items.keys import prefix_end
from storeengine.items.schema import Index, Table
from storeengine.items.stored import StoredItem
from storeengine.nodes.records import END_OF_KEYS, Row, Span
from storeengine.operations.history.reading import History
from storeengine.operations.history.window import checked_us
from storeengine.operations.storage.either_store import EitherStores
from storeengine.operations.storage.leader_store import LeaderStore, LeaderStores
from storeengine.operations.storage.rows import index_writes
from storeengine.operations.storage.store import ItemStore
from storeengine.ring.tokens import PREFIX_BYTES

READS = ("GetItem", "Query", "Scan")
MAX_INDEXED_BYTES = 32 << 20
"""Indexes have no history, so each read of one makes it again: from its table, or from one partition."""


@dataclass(frozen=True, slots=True)
class StoresAsOf:
    """Only for READS. `at` is in Unix seconds."""

    stores: EitherStores
    at: float

    @property
    def zones(self) -> tuple[str, ...]:
        return self.stores.zones

    def acting_from(self, zone: str | None) -> ItemStore:
        return _StoreAsOf(self.stores.leaders, zone, self.at)


class _StoreAsOf(LeaderStore):
    def __init__(self, shared: LeaderStores, zone: str | None, at: float) -> None:
        super().__init__(shared, shared.coordinator.caller(zone))
        self._zone = zone
        self._at = at
        self._indexes: dict[int, asyncio.Task[dict[int, list[Row]]]] = {}
        """A scan asks many ranges at once. They share the making of a global index, and its failure."""

    async def _read(self, table: Table, range_id: int, span: Span, consistent: bool) -> list[Row]:
        if span.table_id == table.id:
            found = self._rows(table, range_id, span)
        else:
            index = next(one for one in table.definition.indexes if table.storage_id(one) == span.table_id)
            found = (self._global_rows if index.is_global else self._local_rows)(table, index, range_id, span)
        rows, size_bytes = [], 0
        async with aclosing(found):
            async for row in found:
                rows.append(row)
                size_bytes += len(row.value)
                if len(rows) >= span.max_rows or size_bytes >= span.max_bytes:
                    break
        return rows

    async def _rows(self, table: Table, range_id: int, span: Span) -> AsyncGenerator[Row, None]:
        at_us = checked_us(table, self._at)
        history = History(self._shared.intents, table, self._zone)
        rest: Span | None = span
        while rest is not None:
            values, rest = await history.read(at_us, range_id, rest)
            for key, value in values.items():
                yield Row(key, 0, value)
            # Items that are younger than the moment fill no page, so many may have to be passed.
            rest = rest and Span.piece(table.id, rest.low, rest.high or b"")._replace(forward=span.forward)

    async def _local_rows(
        self, table: Table, index: Index, range_id: int, span: Span
    ) -> AsyncGenerator[Row, None]:
        """A partition at a time, because its entries are in another order than its items."""
        high = prefix_end((span.high or span.low)[:PREFIX_BYTES]) or END_OF_KEYS
        partitions = Span.piece(table.id, span.low[:PREFIX_BYTES], high)._replace(forward=span.forward)
        prefix, entries = b"", _Entries(table, index)
        async for row in self._rows(table, range_id, partitions):
            if not row.key.startswith(prefix):
                for entry in _within(sorted(entries.rows), span):
                    yield entry
                entries = _Entries(table, index)
            prefix = row.key[:PREFIX_BYTES]
            entries.add(row)
        for entry in _within(sorted(entries.rows), span):
            yield entry

    async def _global_rows(
        self, table: Table, index: Index, range_id: int, span: Span
    ) -> AsyncGenerator[Row, None]:
        if span.table_id not in self._indexes:
            self._indexes[span.table_id] = asyncio.create_task(self._global_index(table, index))
        for row in _within((await self._indexes[span.table_id])[range_id], span):
            yield row

    async def _global_index(self, table: Table, index: Index) -> dict[int, list[Row]]:
        """Its entries in order, by range."""
        entries = _Entries(table, index)
        shares: dict[int, list[Row]] = {range_id: [] for range_id in self._coordinator.topology.routes}
        for range_id in shares:
            async for row in self._rows(table, range_id, Span.piece(table.id)):
                entries.add(row)
        for entry in sorted(entries.rows):
            shares[self._coordinator.range_of(entry.key)].append(entry)
        return shares


class _Entries:
    """Of an index, made from its table's rows."""

    def __init__(self, table: Table, index: Index) -> None:
        self.rows: list[Row] = []
        self._table = table
        self._index = index
        self._room_bytes = MAX_INDEXED_BYTES

    def add(self, row: Row) -> None:
        self._room_bytes -= len(row.value)
        if self._room_bytes < 0:
            raise ValidationError(
                f"A past index is made from at most {MAX_INDEXED_BYTES >> 20} MB of items. "
                "Read the table itself, or restore it to that moment."
            )
        changes = index_changes(self._table.definition.keys, [self._index], None, StoredItem(row.value))
        self.rows += (
            Row(to.key, 0, value) for to, value in index_writes(self._table, changes).items() if value
        )


def _within(rows: list[Row], span: Span) -> list[Row]:
    """Of rows in order, those of the span, in its direction."""
    ends = span.low, span.high or span.low + b"\0"
    start, end = (bisect_left(rows, key, key=lambda row: row.key) for key in ends)
    return rows[start:end] if span.forward else rows[start:end][::-1]
