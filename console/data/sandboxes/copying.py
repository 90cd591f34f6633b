"""Copying rows into a save and out of it.

No step is repeated: after a failure all starts again under new ids. So no write can arrive late, once its
table is in use.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from itertools import product
from typing import TypeVar

from console.cluster.client.parts import ClusterClient
from console.data.backups import reading
from storeengine.items.backups import Backup
from storeengine.items.schema import Table, owner_of
from storeengine.leader.coordinator import all_of
from storeengine.leader.cuts.service import Cut
from storeengine.leader.schemas import SchemaChange, commit_together
from storeengine.nodes.records import RowId, SchemaVersion, Span, Writes
from storeengine.operations.backups import copying, storage
from storeengine.operations.storage.rows import schema_of
from storeengine.queues.definitions import Queue
from storeengine.queues.fifo.rows import table_ids
from storeengine.queues.rows import ranges_of

T = TypeVar("T")

AT_ONCE = 16
# Well under what one read returns, as a stored item is somewhat larger than its size.
_GROUP_BYTES = 128 << 10


async def side_by_side(steps: Iterable[Callable[[], Awaitable[T]]]) -> list[T]:
    turns = asyncio.Semaphore(AT_ONCE)

    async def take(step: Callable[[], Awaitable[T]]) -> T:
        async with turns:
            return await step()

    return await all_of(map(take, steps))


async def save_range(
    cluster: ClusterClient, cut: Cut, table: Table, backup_id: int, range_id: int
) -> tuple[int, int]:
    """Returns the number of items and their size."""
    source, count, size_bytes = reading.reader(cluster, table, cut), 0, 0
    span: Span | None = Span.piece(table.id)._replace(max_rows=storage.STEP_ROWS)
    while span is not None:
        values, span = await source.read(range_id, span)
        await storage.put_rows(cluster.coordinator, backup_id, values.items())
        count += len(values)
        size_bytes += sum(map(storage.size_of, values.values()))
    return count, size_bytes


async def restore_tables(
    cluster: ClusterClient, pairs: Iterable[tuple[Backup, Table]], ranges: Mapping[int, list[int]]
) -> int:
    """`ranges` are those that hold items, by backup id. Returns the number of items."""
    steps: list[Callable[[], Awaitable[int]]] = []
    group: dict[int, Table] = {}
    room = 0.0
    for backup, table in pairs:
        share = (1 + len(table.definition.indexes)) * max(
            backup.item_count / storage.STEP_ROWS, backup.size_bytes / _GROUP_BYTES
        )
        if table.definition.replication or share >= 1:
            steps += [partial(_restore_range, cluster, backup.id, table, one) for one in ranges[backup.id]]
            continue
        if share >= room:
            group, room = {}, 1.0
            steps.append(partial(copying.restore_together, cluster.coordinator, group, ranges))
        group[backup.id] = table
        room -= share
    return sum(await side_by_side(steps))


async def _restore_range(cluster: ClusterClient, backup_id: int, table: Table, range_id: int) -> int:
    point = copying.Point(range_id)
    while point.range_id == range_id:
        point = await copying.restore_step(cluster.stores, backup_id, table, point)
    return point.item_count


async def start_feeds(cluster: ClusterClient, tables: Iterable[Table]) -> None:
    changes = [
        SchemaChange(schema_of(table), fed)
        for table in tables
        if (fed := [table.storage_id(index) for index in table.definition.global_indexes])
    ]
    await commit_together(cluster.coordinator, changes)


async def copy_queues(cluster: ClusterClient, cut: Cut | None, copies: Mapping[int, Queue]) -> int:
    """Row for row, each queue into the storage with the id under which it is given. Returns their number."""

    def places(storage_id: int, queue: Queue) -> Iterable[tuple[int, int]]:
        ranges = ranges_of(storage_id, len(cluster.topology.routes))
        return product(ranges[:1] if queue.is_fifo else ranges, table_ids(storage_id, is_fifo=queue.is_fifo))

    steps = (
        partial(copy_rows, cluster, cut, from_range, from_part, to_range, to_part)
        for target, queue in copies.items()
        for (from_range, from_part), (to_range, to_part) in zip(
            places(queue.storage_id, queue), places(target, queue), strict=True
        )
    )
    return sum(await side_by_side(steps))


async def copy_rows(
    cluster: ClusterClient, cut: Cut | None, from_range: int, from_id: int, to_range: int, to_id: int
) -> int:
    """Returns their number. Without a cut, the source must be one that nothing changes."""
    coordinator, count = cluster.coordinator, 0

    async def read(span: Span) -> tuple[dict[bytes, bytes], Span | None]:
        if cut:
            return await cluster.cuts.read(cut, from_range, span)
        schema = SchemaVersion(owner_of(from_id), 1)
        (rows,) = await coordinator.read(coordinator.caller(), from_range, schema, [span], consistent=True)
        rest = span.past(rows[-1].key) if span.is_cut_short(rows) else None
        return {row.key: row.value for row in rows}, rest

    span: Span | None = Span.piece(from_id)._replace(max_rows=storage.STEP_ROWS)
    while span is not None:
        values, span = await read(span)
        writes: Writes = {RowId(to_id, key): value for key, value in values.items()}
        if writes:
            await coordinator.write(coordinator.caller(), to_range, SchemaVersion(owner_of(to_id), 1), writes)
        count += len(writes)
    return count
