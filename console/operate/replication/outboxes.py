"""What waits to leave each replica, read from the nodes. So it is right even while the engine is down."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from console.data.regions.losses import key_of
from console.data.tables.versions import describe_place
from storeengine.items.schema import Peer, Table
from storeengine.items.types import Document
from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.nodes.records import ANY_SCHEMA, Span
from storeengine.operations.storage import stamps
from storeengine.operations.storage.stamps import Parts, Pointer, Write

EXAMPLES = 5
_ROWS_PER_SPAN = 20
_SPANS_PER_READ = 100


@dataclass(slots=True)
class Outbox:
    table: Table
    peer: Peer
    counts: dict[int, int] = field(default_factory=dict)
    """By range, how many writes wait."""
    firsts: dict[int, list[Pointer]] = field(default_factory=dict)
    """By range, the first few of them."""

    @property
    def writes(self) -> int:
        return sum(self.counts.values())

    @property
    def span(self) -> Span:
        return Span.piece(self.table.part_id(self.peer.serial))._replace(max_rows=_ROWS_PER_SPAN)


async def measure(coordinator: Coordinator, outboxes: Sequence[Outbox]) -> None:
    """Raises UnavailableError if a range does not answer, as a part of a backlog would pass for the whole."""
    for start in range(0, len(outboxes), _SPANS_PER_READ):
        chunk, range_ids = outboxes[start : start + _SPANS_PER_READ], list(coordinator.topology.routes)
        spans, caller = [outbox.span for outbox in chunk], coordinator.caller()
        found = await all_of(
            coordinator.read(caller, range_id, ANY_SCHEMA, spans, consistent=True) for range_id in range_ids
        )
        for outbox, by_range in zip(chunk, zip(*found, strict=True), strict=True):
            for range_id, rows in zip(range_ids, by_range, strict=True):
                outbox.firsts[range_id] = [stamps.decode(row.value, Pointer) for row in rows]
                outbox.counts[range_id] = len(rows)
            if any(map(outbox.span.is_cut_short, by_range)):
                part = outbox.table.part_id(outbox.peer.serial)
                totals = await coordinator.totals_by_range(coordinator.caller(), part)
                outbox.counts = {one: max(seen, totals[one][0]) for one, seen in outbox.counts.items()}


def lacking_somewhere(outboxes: Sequence[Outbox]) -> tuple[int, list[tuple[Table, int, Pointer]]]:
    """How many writes wait for at least one peer, and the oldest of them with their tables and ranges.

    Each range sends by itself and in order, so beyond the first few its longest backlog holds its others.
    """
    longest: Counter[tuple[int, int]] = Counter()
    seen: dict[tuple[int, int, bytes], tuple[Table, int, Pointer]] = {}
    for outbox in outboxes:
        table = outbox.table
        for range_id, pointers in outbox.firsts.items():
            longest[table.id, range_id] = max(longest[table.id, range_id], outbox.counts[range_id])
            seen |= {(table.id, range_id, one.journal_key): (table, range_id, one) for one in pointers}
    counts = longest | Counter(place[:2] for place in seen)
    return counts.total(), sorted(seen.values(), key=lambda one: one[2].queued_at)[:EXAMPLES]


async def example(coordinator: Coordinator, table: Table, range_id: int, pointer: Pointer) -> Document | None:
    """None if the write has left the journal meanwhile."""
    spans = [Span(Parts.of(table).journal, pointer.journal_key)]
    [rows] = await coordinator.read(coordinator.caller(), range_id, ANY_SCHEMA, spans, consistent=True)
    if not rows:
        return None
    write = stamps.decode(rows[0].value, Write)
    return describe_place(table, key_of(table, write.key)) | {
        "is_delete": write.item is None,
        "at": pointer.queued_at,
        "request": write.stamp.request or None,
    }
