"""Putting a leader table back as a backup of it has it, in place. Only the rows that differ are touched."""

import asyncio
from functools import partial

from storeengine.errors import replicas_behind
from storeengine.items.backups import Backup
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.leader.feeds import Feeder
from storeengine.leader.intents import Intents, intents_of
from storeengine.nodes.cut_calls import Differences
from storeengine.nodes.records import RowId, Span, Writes
from storeengine.operations.backups import storage
from storeengine.operations.storage.rows import feed_of, item_of, item_writes, schema_of

COMPARED_ROWS = 20_000
_COMPARED_BYTES = 32 << 20
_ROWS_PER_ENTRY = 32
_RANGES_AT_ONCE = 8


async def revert(intents: Intents, table: Table, backup: Backup) -> None:
    """Nodes must be refusing everybody else's writes. The backup must have the table's own keys."""
    coordinator, turns = intents.coordinator, asyncio.Semaphore(_RANGES_AT_ONCE)
    range_ids, committed = coordinator.topology.routes, coordinator.replicator.committed
    # A transaction that was prepared before may still write.
    await all_of(intents.outwait(range_id, intents_of(table.id)) for range_id in range_ids)

    async def revert_range(range_id: int) -> None:
        async with turns:
            await _revert_range(coordinator, table, backup, range_id)

    await all_of(map(revert_range, range_ids))
    feeds = [feed_of(table, index) for index in table.definition.global_indexes]
    feeder = Feeder(coordinator, lambda: feeds)
    await all_of(feeder.drain(range_id, committed(range_id).position) for range_id in range_ids)


async def _revert_range(coordinator: Coordinator, table: Table, backup: Backup, range_id: int) -> None:
    max_rows = min(COMPARED_ROWS, 1 + _COMPARED_BYTES * backup.item_count // (1 + backup.size_bytes))
    last_write = coordinator.replicator.committed(range_id).position
    low: bytes | None = storage.items_from(backup.id).low
    while low is not None:
        call_for = partial(Differences, range_id, table_ids=(table.id, backup.id), low=low, max_rows=max_rows)
        reply = await coordinator.ask_any(coordinator.caller(), range_id, call_for)
        if reply.state.mark < last_write:
            raise replicas_behind(range_id)
        for start in range(0, len(reply.keys), _ROWS_PER_ENTRY):
            await _put_back(coordinator, table, backup, range_id, reply.keys[start : start + _ROWS_PER_ENTRY])
        low = reply.rest


async def _put_back(
    coordinator: Coordinator, table: Table, backup: Backup, range_id: int, keys: list[bytes]
) -> None:
    caller, schema = coordinator.caller(), schema_of(table)
    spans = [Span(table_id, key) for key in keys for table_id in (table.id, backup.id)]
    found = await coordinator.read(caller, range_id, schema, spans, consistent=True)
    items = [item_of(rows[0].value if rows else None) for rows in found]
    writes: Writes = {}
    for key, now, saved in zip(keys, items[::2], items[1::2], strict=True):
        row = RowId(table.id, key)
        writes |= item_writes(table, row, now, saved, 0, by_expiry=False)
        # Even an equal item, if it is written differently, or it would be found again each time.
        writes |= {row: saved.encoded if saved else None}
    await coordinator.write(caller, range_id, schema, writes)
