"""Giving all that a transaction adds to series one time, so that no moment falls inside it.

Its intents hold those rows under the time at which it began. Once all are prepared, nothing else can write
to their series, so one look shows whether that time is free. If it is not, the intents get a later one.
The rows that it only checks count too, so that no moment holds it without what it relied on.
"""

from collections.abc import Collection

from storeengine.leader.coordinator import Caller, Coordinator
from storeengine.nodes import series
from storeengine.nodes.records import ANY_SCHEMA, RowId, Span, Writes
from storeengine.nodes.series import Floor, TimedRow


def at_time(writes: Writes, at_us: int) -> Writes:
    """The same writes, with each timed row as the plain row that it is at that time."""
    plain: Writes = {}
    for row, value in writes.items():
        if isinstance(row, TimedRow):
            plain[RowId(row.table_id, series.timed(row.name, at_us))] = series.sized(value or b"")
        else:
            plain[row] = value
    return plain


async def first_free_us(
    coordinator: Coordinator, caller: Caller, range_id: int, names: Collection[RowId]
) -> int:
    """The earliest time that is free in all of these series."""
    floors = [Span(*series.floor_row(table_id)) for table_id in sorted({name.table_id for name in names})]
    lasts = [series.last_before(*name) for name in names]
    found = await coordinator.read(caller, range_id, ANY_SCHEMA, floors + lasts, consistent=True)
    taken = [Floor.of(rows[0]).closed_us for rows in found[: len(floors)] if rows]
    taken += [series.time_in(rows[0].key) for rows in found[len(floors) :] if rows]
    return max(taken, default=0) + 1
