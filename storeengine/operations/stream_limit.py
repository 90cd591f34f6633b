"""Keeping a busy stream under a size, by letting its oldest records expire early.

The newest record that a shard loses leaves a stub, dated as if it had just expired. So a reader that has not
reached it is told, as it is after a day.
"""

import heapq
from collections import defaultdict
from typing import NamedTuple

from storeengine.items.schema import Stream, Table
from storeengine.items.stream_records import RETENTION_S
from storeengine.operations.shards import CLOCK_SKEW_S
from storeengine.operations.store import ItemStore, Stores
from storeengine.operations.stream_names import FIRST_POSITION

PAGE_RECORDS = 500


class _Head(NamedTuple):
    at: float
    shard: int
    position: int
    size: int
    hides_more: bool
    """The last of a page: the shard's next record may be older than those of the other pages."""


async def shorten(stores: Stores, table: Table, stream: Stream, excess_bytes: int, now: float) -> int:
    """Remove some of the oldest records, stopping once they come to `excess_bytes`. Returns their size."""
    removed_bytes = 0
    shards = range(stores.acting_from(None).shard_count)
    pages = [await _heads(stores.acting_from(None), table, stream, shard) for shard in shards]
    doomed: dict[int, list[int]] = defaultdict(list)
    for head in heapq.merge(*pages):
        doomed[head.shard].append(head.position)
        removed_bytes += head.size
        if removed_bytes >= excess_bytes or head.hides_more:
            break
    # An earlier stub is the oldest of its shard, and stays until a record follows it.
    doomed = {shard: found for shard, found in doomed.items() if len(found) > 1 or pages[shard][0].size}
    stub_at = now - RETENTION_S - CLOCK_SKEW_S
    for shard, positions in doomed.items():
        await stores.acting_from(None).cut_shard(table, stream, shard, positions, stub_at)
    return removed_bytes


async def _heads(store: ItemStore, table: Table, stream: Stream, shard: int) -> list[_Head]:
    page = await store.read_shard(table, stream, shard, FIRST_POSITION, PAGE_RECORDS)
    heads = [_Head(record.at, shard, position, record.size, False) for position, record in page.records]
    if heads and not page.is_last:
        heads[-1] = heads[-1]._replace(hides_more=True)
    return heads
