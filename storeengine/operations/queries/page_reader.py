"""Reads one page from a table or index, and meters it."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass

from storeengine.items.indexes import index_key
from storeengine.items.keys import ItemKey
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item
from storeengine.operations.metering.meter import Meter
from storeengine.operations.queries.sources import Source
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage.rows import row_id
from storeengine.operations.storage.store import ItemStore

MAX_PAGE_BYTES = 1024 * 1024

_BLOCK_BYTES = 4096
_FETCHES_AT_ONCE = 16

Entries = AsyncGenerator[StoredItem, None]


@dataclass(frozen=True, slots=True)
class Page:
    """The items that were read, before any filter. `last_key` is set if there may be more.

    `shown_names` is set if the items were fetched only to be filtered, and hold more than may be shown.
    """

    items: list[StoredItem]
    last_key: Item | None
    shown_names: frozenset[str] | None = None


@dataclass(frozen=True, slots=True)
class PageReader:
    """Like DynamoDB, it does not look ahead: a full page has a cursor even if nothing follows."""

    source: Source
    consistent: bool
    limit: int | None
    fetches: bool = False
    shown_names: frozenset[str] | None = None
    max_bytes: int = MAX_PAGE_BYTES

    async def read(
        self,
        store: ItemStore,
        meter: Meter,
        entries: Entries,
        partition: bytes | None,
        is_wanted: Callable[[ItemKey], bool],
        *,
        forward: bool = True,
    ) -> Page:
        """`is_wanted` tells the keys that `entries` covers."""
        table, index = self.source.table, self.source.index
        async with aclosing(entries):
            meter.admit_read(table, index, partition)
            reading = self._fetch_items(store, meter, entries) if self.fetches else self._take(entries)
            items, size_bytes, last = await reading
        meter.read(
            table, size_bytes, consistent=self.consistent, index=index, partition=partition, items=len(items)
        )
        if self.fetches:
            items = self._placed(items, last, is_wanted, forward)
        return Page(items, None if last is None else self.source.cursor(last.decode()), self.shown_names)

    async def _take(self, entries: Entries) -> tuple[list[StoredItem], int, StoredItem | None]:
        """The items, the bytes read from the source, and the entry that filled the page if one did."""
        items: list[StoredItem] = []
        size_bytes = 0
        async for entry in entries:
            items.append(entry)
            size_bytes += entry.size
            if len(items) == self.limit or size_bytes >= self.max_bytes:
                return items, size_bytes, entry
        return items, size_bytes, None

    async def _fetch_items(
        self, store: ItemStore, meter: Meter, entries: Entries
    ) -> tuple[list[StoredItem], int, StoredItem | None]:
        """As `_take`, but with each entry's item. Every fetch counts towards the page in whole blocks."""
        table = self.source.table
        items: list[StoredItem] = []
        count = entry_bytes = fetched_bytes = 0
        while chunk := await _next_chunk(entries, None if self.limit is None else self.limit - count):
            keys = [key_of_item(table.definition.keys, entry.decode()) for entry in chunk]
            for entry, key, item in zip(chunk, keys, await self._get_all(store, keys), strict=True):
                size_bytes = 0 if item is None else item.size
                meter.read(table, size_bytes, consistent=self.consistent, partition=key.partition, items=0)
                if item is not None:
                    items.append(item)
                count += 1
                entry_bytes += entry.size
                fetched_bytes += in_blocks(size_bytes)
                if count == self.limit or in_blocks(entry_bytes) + fetched_bytes >= self.max_bytes:
                    return items, entry_bytes, entry
        return items, entry_bytes, None

    async def _get_all(self, store: ItemStore, keys: list[ItemKey]) -> list[StoredItem | None]:
        gets = (store.get(self.source.table, key, consistent=self.consistent) for key in keys)
        items = []
        for outcome in await asyncio.gather(*gets, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            items.append(outcome)
        return items

    def _placed(
        self,
        items: list[StoredItem],
        last: StoredItem | None,
        is_wanted: Callable[[ItemKey], bool],
        forward: bool,
    ) -> list[StoredItem]:
        """A write may have moved an item since its entry was read. It is shown where it is now, once.

        One that has moved past `last` belongs to a later page.
        """
        table, index = self.source.table, self.source.index
        if index is None:
            return items
        keys = table.definition.keys
        places: dict[ItemKey, tuple[ItemKey | None, StoredItem]] = {}
        for stored in items:
            item = stored.decode()
            places[key_of_item(keys, item)] = index_key(keys, index, item), stored
        rows = {
            row_id(table, index, place).key: stored
            for place, stored in places.values()
            if place is not None and is_wanted(place)
        }
        order = sorted(rows, reverse=not forward)
        if last is not None:
            end = row_id(table, index, self.source.position(self.source.cursor(last.decode()))).key
            order = [key for key in order if (key <= end if forward else key >= end)]
        return [rows[key] for key in order]


async def _next_chunk(entries: Entries, wanted: int | None) -> list[StoredItem]:
    chunk: list[StoredItem] = []
    async for entry in entries:
        chunk.append(entry)
        if len(chunk) in (wanted, _FETCHES_AT_ONCE):
            break
    return chunk


def in_blocks(size_bytes: int) -> int:
    return max(1, -(-size_bytes // _BLOCK_BYTES)) * _BLOCK_BYTES
