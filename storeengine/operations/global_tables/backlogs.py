"""What is waiting in the outboxes of a replica."""

import asyncio
from collections.abc import Sequence

from storeengine.errors import UnavailableError
from storeengine.items.schema import Peer, Table
from storeengine.leader.coordinator import RETRY_S, Coordinator, all_of
from storeengine.nodes.records import END_OF_KEYS, Span
from storeengine.operations.storage import stamps
from storeengine.operations.storage.rows import schema_of
from storeengine.operations.storage.stamps import Parts, Pointer


async def oldest_waiting(coordinator: Coordinator, table: Table) -> dict[Peer, Pointer]:
    """For each peer that has a backlog, the write that has waited longest."""
    peers, caller = stamps.membership_of(table).peers, coordinator.caller()
    spans = [Span(table.part_id(peer.serial), b"", END_OF_KEYS) for peer in peers]
    ranges = await all_of(
        coordinator.read(caller, range_id, schema_of(table), spans, consistent=False)
        for range_id in coordinator.topology.routes
    )
    firsts = (
        (peer, stamps.decode(rows[0].value, Pointer))
        for found in ranges
        for peer, rows in zip(peers, found, strict=True)
        if rows
    )
    return dict(sorted(firsts, key=lambda pair: -pair[1].queued_at))


async def wait_until_sent(
    coordinator: Coordinator, table: Table, peers: Sequence[Peer], limit_s: float
) -> None:
    """Until these peers have every write that is in their outboxes now. Or raises UnavailableError."""
    await _wait_until_gone(coordinator, table, [table.part_id(peer.serial) for peer in peers], limit_s)


async def wait_until_listed(coordinator: Coordinator, table: Table, limit_s: float) -> None:
    """Until the losers of the cuts that it has now are listed."""
    await _wait_until_gone(coordinator, table, [Parts.of(table).cuts], limit_s)


async def _wait_until_gone(coordinator: Coordinator, table: Table, parts: list[int], limit_s: float) -> None:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + limit_s

    async def wait_in(range_id: int) -> None:
        spans = [Span(part, b"", END_OF_KEYS, forward=False) for part in parts]
        while spans:
            found = await coordinator.read(
                coordinator.caller(), range_id, schema_of(table), spans, consistent=True
            )
            spans = [
                span._replace(high=rows[0].key + b"\0")
                for span, rows in zip(spans, found, strict=True)
                if rows
            ]
            if spans and loop.time() > deadline:
                raise UnavailableError(f"Writes to {table.name} are still on their way between Regions.")
            await asyncio.sleep(RETRY_S if spans else 0)

    await all_of(map(wait_in, coordinator.topology.routes))
