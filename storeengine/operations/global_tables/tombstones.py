"""Dropping the tombstones of a global table, once no Region can still send anything older.

1. Every range of every member promises to stamp nothing at or below a horizon.
2. What was stamped before that is delivered, and then what was written in ignorance of it.
3. Every range notes that all up to the horizon is settled, and so turns away a repeat of it.
4. The tombstones up to the horizon go, and so do the refused writes of items that have not changed since.
"""

from collections.abc import AsyncIterator, Callable, Sequence

from storeengine.items.schema import Table
from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.leader.intents import Intents, intents_of
from storeengine.nodes.records import Row, RowId, Span, Writes
from storeengine.operations.global_tables import backlogs, losses
from storeengine.operations.storage import stamps
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.rows import schema_of
from storeengine.operations.storage.stamps import Floor, Parts, Stamp

KEPT_S = 3600.0

_PATIENCE_S = 30.0
_STEP_ROWS = 500


async def drop_tombstones(
    intents: Intents, globe: Globe, members: Sequence[Table], kept_s: float = KEPT_S
) -> int:
    """Returns their number. `members` are all of one table. It may be cut short at any point."""
    coordinator, horizon_us = intents.coordinator, int((globe.clock() - kept_s) * 1e6)
    ranges = [(member, range_id) for member in members for range_id in coordinator.topology.routes]
    if not (_are_at_rest(globe, members) and await _has_any(coordinator, ranges, horizon_us)):
        return 0
    for member in members:
        # A higher floor would let an expiry beat a renewal that is still waiting.
        if any(
            one.at_us <= horizon_us for one in (await backlogs.oldest_waiting(coordinator, member)).values()
        ):
            return 0
    await all_of(raise_floor(coordinator, *place, Floor(horizon_us)) for place in ranges)
    await all_of(intents.outwait(range_id, intents_of(member.id)) for member, range_id in ranges)
    for member in [*members, *members]:
        await backlogs.wait_until_sent(coordinator, member, stamps.membership_of(member).peers, _PATIENCE_S)
    await all_of(raise_floor(coordinator, *place, Floor(horizon_us, horizon_us)) for place in ranges)
    dropped = 0
    for member, range_id in ranges:
        async for found in _old_tombstones(coordinator, member, range_id, horizon_us):
            await _drop(coordinator, member, range_id, found)
            dropped += len(found)
        async for found in _old_refusals(coordinator, member, range_id, horizon_us):
            await losses.forget_settled(coordinator, member, range_id, found, horizon_us)
    return dropped


async def raise_floor(coordinator: Coordinator, table: Table, range_id: int, wanted: Floor) -> None:
    row = stamps.floor_row(table)

    def decide(found: list[Row | None]) -> Writes:
        old = stamps.floor_in(found[0].value if found[0] else None)
        new = Floor(max(old.least_us, wanted.least_us), max(old.settled_us, wanted.settled_us))
        return {} if new == old else {row: stamps.encode(new)}

    await coordinator.update(coordinator.caller(), range_id, schema_of(table), [row], decide)


async def highest_floor(coordinator: Coordinator, members: Sequence[Table]) -> Floor:
    found = await all_of(
        coordinator.read(
            coordinator.caller(), range_id, schema_of(one), [Span(*stamps.floor_row(one))], consistent=True
        )
        for one in members
        for range_id in coordinator.topology.routes
    )
    floors = [stamps.floor_in(rows[0].value if rows else None) for (rows,) in found]
    return Floor(max(one.least_us for one in floors), max(one.settled_us for one in floors))


def _are_at_rest(globe: Globe, members: Sequence[Table]) -> bool:
    return all(
        member.status == "ACTIVE"
        and len(peers := stamps.membership_of(member).peers) == len(members) - 1
        and all(globe.reached(member, peer) for peer in peers)
        for member in members
    )


async def _has_any(coordinator: Coordinator, ranges: Sequence[tuple[Table, int]], horizon_us: int) -> bool:
    for member, range_id in ranges:
        for finding in (_old_tombstones, _old_refusals):
            async for _ in finding(coordinator, member, range_id, horizon_us):
                return True
    return False


def _old_tombstones(
    coordinator: Coordinator, table: Table, range_id: int, horizon_us: int
) -> AsyncIterator[list[Row]]:
    def is_old(row: Row) -> bool:
        stamp = stamps.decode(row.value, Stamp)
        return stamp.gone is not None and stamp.at_us <= horizon_us

    return _rows_where(is_old, coordinator, table, range_id, Parts.of(table).stamps)


def _old_refusals(
    coordinator: Coordinator, table: Table, range_id: int, horizon_us: int
) -> AsyncIterator[list[Row]]:
    def is_old(row: Row) -> bool:
        return stamps.time_in(row.key) <= horizon_us

    return _rows_where(is_old, coordinator, table, range_id, Parts.of(table).refusals)


async def _rows_where(
    is_wanted: Callable[[Row], bool], coordinator: Coordinator, table: Table, range_id: int, part: int
) -> AsyncIterator[list[Row]]:
    """Each piece has a deadline of its own."""
    span: Span | None = Span.piece(part)._replace(max_rows=_STEP_ROWS)
    while span is not None:
        (rows,) = await coordinator.read(
            coordinator.caller(), range_id, schema_of(table), [span], consistent=False
        )
        if wanted := list(filter(is_wanted, rows)):
            yield wanted
        span = span.past(rows[-1].key) if span.is_cut_short(rows) else None


async def _drop(coordinator: Coordinator, table: Table, range_id: int, tombstones: list[Row]) -> None:
    rows = [RowId(Parts.of(table).stamps, row.key) for row in tombstones]

    def decide(found: list[Row | None]) -> Writes:
        return {row: None for row, old, now in zip(rows, tombstones, found, strict=True) if now == old}

    await coordinator.update(coordinator.caller(), range_id, schema_of(table), rows, decide)
