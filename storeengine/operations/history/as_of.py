"""Storage as it was at a moment, so that GetItem, Query and Scan can run against the past unchanged."""

import asyncio
from collections.abc import AsyncIterator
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
"""Indexes have no history, so each read of one makes it again from its table."""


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
        self._entries: dict[int, list[Row]] = {}
        self._indexing = asyncio.Lock()

    async def _read(self, table: Table, range_id: int, span: Span, consistent: bool) -> list[Row]:
        if span.table_id == table.id:
            found = self._rows(table, range_id, span)
        else:
            found = self._index_rows(table, range_id, span)
        rows, size_bytes = [], 0
        async for row in found:
            rows.append(row)
            size_bytes += len(row.value)
            if len(rows) >= span.max_rows or size_bytes >= span.max_bytes:
                break
        return rows

    async def _rows(self, table: Table, range_id: int, span: Span) -> AsyncIterator[Row]:
        at_us = checked_us(table, self._at)
        history = History(self._shared.intents, table, self._zone)
        rest: Span | None = span
        while rest is not None:
            values, rest = await history.read(at_us, range_id, rest)
            for key, value in values.items():
                yield Row(key, 0, value)
            # Items that are younger than the moment fill no page, so many may have to be passed.
            rest = rest and Span.piece(table.id, rest.low, rest.high or b"")._replace(forward=span.forward)

    async def _index_rows(self, table: Table, range_id: int, span: Span) -> AsyncIterator[Row]:
        index = next(one for one in table.definition.indexes if table.storage_id(one) == span.table_id)
        low, high = span.low, span.high or span.low + b"\0"
        if index.is_global:
            async with self._indexing:
                if span.table_id not in self._entries:
                    ranges = sorted(self._coordinator.topology.routes)
                    self._entries[span.table_id] = await self._indexed(
                        table, index, ranges, Span.piece(table.id)
                    )
            entries = self._entries[span.table_id]
        else:
            partitions = Span.piece(
                table.id, low[:PREFIX_BYTES], prefix_end(high[:PREFIX_BYTES]) or END_OF_KEYS
            )
            entries = await self._indexed(table, index, [range_id], partitions)
        for row in entries if span.forward else reversed(entries):
            if low <= row.key < high and self._coordinator.range_of(row.key) == range_id:
                yield row

    async def _indexed(self, table: Table, index: Index, range_ids: list[int], span: Span) -> list[Row]:
        entries: list[Row] = []
        room_bytes = MAX_INDEXED_BYTES
        for range_id in range_ids:
            async for row in self._rows(table, range_id, span):
                if (room_bytes := room_bytes - len(row.value)) < 0:
                    raise ValidationError(
                        f"A past index is made from at most {MAX_INDEXED_BYTES >> 20} MB of items. "
                        "Read the table itself, or restore it to that moment."
                    )
                changes = index_changes(table.definition.keys, [index], None, StoredItem(row.value))
                entries += (
                    Row(to.key, 0, value) for to, value in index_writes(table, changes).items() if value
                )
        return sorted(entries)
