"""Copying rows into a save and out of it.

No step is repeated: after a failure all starts again under new ids. So no write can arrive late, once its
table is in use.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from console.cluster.client.parts import ClusterClient
from console.data.backups import reading
from storeengine.items.schema import Table
from storeengine.leader.coordinator import all_of
from storeengine.leader.cuts.service import Cut
from storeengine.leader.schemas import SchemaChange, commit_together
from storeengine.nodes.records import RowId, SchemaVersion, Span
from storeengine.operations.backups import copying, storage
from storeengine.operations.storage.rows import schema_of
from storeengine.queues.rows import Tables, ranges_of

T = TypeVar("T")

AT_ONCE = 16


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


async def restore_range(cluster: ClusterClient, backup_id: int, table: Table, range_id: int) -> int:
    """Returns the number of items."""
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


async def copy_queue(cluster: ClusterClient, cut: Cut | None, source_id: int, target_id: int) -> None:
    """Row for row. Without a cut, the source must be one that nothing changes."""
    coordinator = cluster.coordinator

    async def read(range_id: int, span: Span) -> tuple[dict[bytes, bytes], Span | None]:
        if cut:
            return await cluster.cuts.read(cut, range_id, span)
        schema = SchemaVersion(source_id, 1)
        (rows,) = await coordinator.read(coordinator.caller(), range_id, schema, [span], consistent=True)
        rest = span.past(rows[-1].key) if span.is_cut_short(rows) else None
        return {row.key: row.value for row in rows}, rest

    async def copy_bin(from_range: int, to_range: int) -> None:
        for from_part, to_part in zip(Tables.of(source_id), Tables.of(target_id), strict=True):
            span: Span | None = Span.piece(from_part)._replace(max_rows=storage.STEP_ROWS)
            while span is not None:
                values, span = await read(from_range, span)
                if values:
                    await coordinator.write(
                        coordinator.caller(),
                        to_range,
                        SchemaVersion(target_id, 1),
                        {RowId(to_part, key): value for key, value in values.items()},
                    )

    count = len(coordinator.topology.routes)
    await all_of(map(copy_bin, ranges_of(source_id, count), ranges_of(target_id, count)))
