"""Filling a new replica, while writes go on.

Every member sends it each write from the version in which it became a peer. What is older is found by reading
the members: all of the source, and of the others what they wrote themselves, which may not have reached the
source yet. Tombstones go too, or an older put from one member could outlive a delete from another.
"""

from storeengine.errors import UnavailableError
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.coordinator import Coordinator
from storeengine.nodes.records import Row, Span
from storeengine.operations.global_tables.applying import Applier, Fate
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage import stamps
from storeengine.operations.storage.rows import schema_of
from storeengine.operations.storage.stamps import Parts, Stamp, Write

STEP_ROWS = 400


async def fill_step(
    applier: Applier, member: Table, target: Table, range_id: int, start: bytes, *, is_source: bool
) -> bytes | None:
    """Send one piece of a range, and return where to go on, or None at its end. It may be repeated."""
    writes, rest = await read_writes(applier.intents.coordinator, member, range_id, start)
    wanted = [
        write for write in writes if is_source or (write.stamp.at_us and write.stamp.region == member.region)
    ]
    if Fate.WAITING in await applier.apply(target, wanted):
        raise UnavailableError(f"The new replica of {target.name} cannot take its items now.")
    return rest


async def read_writes(
    coordinator: Coordinator, table: Table, range_id: int, start: bytes
) -> tuple[list[Write], bytes | None]:
    """The last write of each item in a piece of a range, deleted or not, and where the next piece begins."""
    spans = [
        Span.piece(part, start)._replace(max_rows=STEP_ROWS) for part in (table.id, Parts.of(table).stamps)
    ]
    found = await coordinator.read(coordinator.caller(), range_id, schema_of(table), spans, consistent=True)
    ends = [rows[-1].key for span, rows in zip(spans, found, strict=True) if span.is_cut_short(rows)]
    items, stamped = ({row.key: row for row in rows if not ends or row.key <= min(ends)} for rows in found)
    writes = [_write(table, items.get(key), stamped.get(key)) for key in sorted({*items, *stamped})]
    return list(filter(None, writes)), min(ends) + b"\0" if ends else None


def _write(table: Table, item: Row | None, stamp_row: Row | None) -> Write | None:
    stamp = stamps.UNSTAMPED if stamp_row is None else stamps.decode(stamp_row.value, Stamp)
    if item is None:
        return Write(stamp.gone, None, stamp) if stamp.gone else None
    return Write(key_of_item(table.definition.keys, StoredItem(item.value).decode()), item.value, stamp)
