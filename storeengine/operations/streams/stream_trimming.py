"""Removing the oldest records of a stream, by their age or to keep it under a size."""

import heapq
from collections import defaultdict
from itertools import takewhile
from typing import NamedTuple

from storeengine.items.schema import Stream, Table
from storeengine.operations.storage.store import ItemStore, Stores
from storeengine.operations.streams.stream_names import FIRST_POSITION

PAGE_RECORDS = 500


class _Head(NamedTuple):
    at: float
    shard: int
    position: int
    size: int
    hides_more: bool
    """The last of a page: the shard's next record may be older than those of the other pages."""


async def expire(stores: Stores, table: Table, stream: Stream, before: float) -> int:
    """Remove some of every shard's records from before a Unix time. Returns their size."""
    removed_bytes = 0
    for shard in range(stores.acting_from(None).shard_count):
        store = stores.acting_from(None)
        # A glance, past any stub, spares most runs a whole page.
        if any(head.size and head.at < before for head in await _heads(store, table, stream, shard, 2)):
            heads = await _heads(store, table, stream, shard)
            old = list(takewhile(lambda head: not head.size or head.at < before, heads))
            removed_bytes += await _cut(store, table, stream, old)
    return removed_bytes


async def shorten(stores: Stores, table: Table, stream: Stream, excess_bytes: int) -> int:
    """Remove some of the oldest records, stopping once they come to `excess_bytes`. Returns their size."""
    shards = range(stores.acting_from(None).shard_count)
    pages = [await _heads(stores.acting_from(None), table, stream, shard) for shard in shards]
    doomed: dict[int, list[_Head]] = defaultdict(list)
    for head in heapq.merge(*pages):
        doomed[head.shard].append(head)
        excess_bytes -= head.size
        if excess_bytes <= 0 or head.hides_more:
            break
    return sum([await _cut(stores.acting_from(None), table, stream, heads) for heads in doomed.values()])


async def _cut(store: ItemStore, table: Table, stream: Stream, heads: list[_Head]) -> int:
    """Remove the start of one shard, and return its size. A stub stays until a later one replaces it."""
    if size_bytes := sum(head.size for head in heads):
        await store.cut_shard(table, stream, heads[0].shard, [head.position for head in heads])
    return size_bytes


async def _heads(
    store: ItemStore, table: Table, stream: Stream, shard: int, limit: int = PAGE_RECORDS
) -> list[_Head]:
    page = await store.read_shard(table, stream, shard, FIRST_POSITION, limit)
    heads = [_Head(record.at, shard, position, record.size, False) for position, record in page.records]
    if heads and not page.is_last:
        heads[-1] = heads[-1]._replace(hides_more=True)
    return heads
