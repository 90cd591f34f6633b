"""Reading a table's history: its rows as of a moment, one item's versions, and the changes between moments.

A moment is first *closed* in each range that is read. Its floor is raised, so that no later write gets an
earlier time, and the transactions that hold its items are waited for. From then on the moment never changes,
and has each transaction whole or not at all, in every table.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from storeengine.authors import Author
from storeengine.errors import InvalidRestoreTimeError, replicas_behind
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.coordinator import Caller, all_of
from storeengine.leader.decisions import writes_no_item
from storeengine.leader.intents import Intents, intent_row
from storeengine.leader.item_rows import intents_over
from storeengine.leader.schemas import is_deleted, schema_row
from storeengine.nodes import series
from storeengine.nodes.calls import Call
from storeengine.nodes.records import (
    ANY_SCHEMA,
    PIECE_BYTES,
    PIECE_ROWS,
    LogPoint,
    Outcome,
    Row,
    RowId,
    Span,
    Writes,
)
from storeengine.nodes.series import Floor
from storeengine.nodes.series_calls import FirstsAfter, RowsBetween, SeriesReply
from storeengine.operations.storage.history_rows import Step, history_id, name_of, old_value, row_key_of
from storeengine.operations.storage.rows import item_of, row_id, schema_of

_TRIMMED_ROWS = 500
"""One append holds up the writes behind it."""


class Version(NamedTuple):
    at_us: int
    author: Author
    old: StoredItem | None
    new: StoredItem | None


class History:
    """Of a table that has recovery. Times must lie in its window, or writes would get future times.

    Each call has a deadline of its own. One that meets trimmed history raises InvalidRestoreTimeError.
    """

    def __init__(self, intents: Intents, table: Table, zone: str | None = None) -> None:
        self.table = table
        self._intents = intents
        self._coordinator = intents.coordinator
        self._zone = zone
        self._id = history_id(table)
        self._schema = schema_of(table)
        self.range_count = len(self._coordinator.topology.routes)

    async def read(self, at_us: int, range_id: int, span: Span) -> tuple[dict[bytes, bytes], Span | None]:
        """The start of a span of the table as it was, as values by key in order, and the span's rest."""
        span = span._replace(high=span.high or span.low + b"\0")
        # The table comes first. An item that changes after this read has its old value in the history.
        rows = await self._closed(at_us, range_id, span)
        rest = span.past(rows[-1].key) if rows and span.is_cut_short(rows) else None
        low, high = _covered(span, rest)
        names = Span(self._id, name_of(low), name_of(high), span.forward, 2 * PIECE_ROWS, PIECE_BYTES)
        reply = await self._search(range_id, partial(FirstsAfter, range_id, span=names, after_us=at_us))
        if reply.reached is not None:
            rest = span.past(row_key_of(series.name_in(reply.reached)))
            low, high = _covered(span, rest)
        values: dict[bytes, bytes | None] = {row.key: row.value for row in rows if low <= row.key < high}
        values |= {row_key_of(series.name_in(row.key)): old_value(row) for row in reply.rows}
        ordered = sorted(values.items(), reverse=not span.forward)
        return {key: value for key, value in ordered if value is not None}, rest

    async def versions(
        self, key: ItemKey, limit: int, before_us: int = series.END_OF_TIME
    ) -> tuple[list[Version], StoredItem | None, bool]:
        """An item's changes, newest first; what it held before these; and whether there are more."""
        row = row_id(self.table, None, key)
        range_id, name = self._coordinator.range_of(row.key), name_of(row.key)
        earlier = series.last_before(self._id, name, before_us)._replace(
            max_rows=limit, max_bytes=PIECE_BYTES
        )
        spans = [earlier, series.first_after(self._id, name, before_us - 1), Span(*row)]
        rows, later, current, held = await self._read(range_id, [*spans, Span(*intent_row(row))])
        if held:
            await self._intents.settle(self._caller(), range_id, held)
            rows, later, current = await self._read(range_id, spans)
        item = item_of(old_value(later[0]) if later else current[0].value if current else None)
        versions = []
        for step in map(Step.of, rows):
            versions.append(Version(step.at_us, step.author, step.old, item))
            item = step.old
        if not earlier.is_cut_short(rows):
            return versions, item, False
        (more,) = await self._read(range_id, [series.last_before(self._id, name, versions[-1].at_us)])
        return versions, item, bool(more)

    async def steps(
        self, after_us: int, through_us: int, range_id: int, start: bytes = b""
    ) -> tuple[list[Step], bytes | None]:
        """Some of a range's changes between two times, by item and then by time, and the next `start`."""
        if not start:
            await self._closed(through_us, range_id, Span.piece(self.table.id)._replace(max_rows=1))
        else:
            await self._read(range_id, [])
        reply = await self._between(after_us, through_us, range_id, start)
        return list(map(Step.of, reply.rows)), reply.reached and reply.reached + b"\0"

    async def around(
        self, range_id: int, runs: Sequence[tuple[bytes, int, int]]
    ) -> list[tuple[StoredItem | None, StoredItem | None, Author | None]]:
        """Of each run of changes, the item before it and after it, and who wrote it next.

        A run is the key of an item's row, and the times of a first and a last change.
        """
        spans = []
        for row_key, first_us, last_us in runs:
            spans += [series.first_after(self._id, name_of(row_key), at) for at in (first_us - 1, last_us)]
            spans.append(Span(self.table.id, row_key))
        found, outcomes = await self._read(range_id, spans), []
        for place, (_, first_us, _) in enumerate(runs):
            first, later, current = found[3 * place : 3 * place + 3]
            if not first or series.time_in(first[0].key) != first_us:
                raise self._trimmed()
            after = old_value(later[0]) if later else current[0].value if current else None
            next_author = Step.of(later[0]).author if later else None
            outcomes.append((item_of(old_value(first[0])), item_of(after), next_author))
        return outcomes

    async def trim(self, through_us: int, range_id: int, start: bytes = b"") -> tuple[int, bytes | None]:
        """Remove some of a range's changes up to a time. Returns how many, and the next `start`."""
        reply = await self._between(-1, through_us, range_id, start, _TRIMMED_ROWS)
        if reply.rows:
            gone: Writes = dict.fromkeys(RowId(self._id, row.key) for row in reply.rows)
            await self._raise_floor(range_id, Floor(through_us, through_us), gone)
        return len(reply.rows), reply.reached and reply.reached + b"\0"

    async def totals(self) -> tuple[int, int]:
        """How many changes are kept, and their bytes. They may be a little old."""
        caller, floor = self._caller(), [Span(*series.floor_row(self._id))]
        row_count, size_bytes = await self._coordinator.totals(caller, self._id)
        floors = await all_of(
            self._coordinator.read(caller, range_id, ANY_SCHEMA, floor, consistent=False)
            for range_id in self._coordinator.topology.routes
        )
        return max(0, row_count - sum(len(found) for (found,) in floors)), size_bytes

    def _trimmed(self) -> InvalidRestoreTimeError:
        return InvalidRestoreTimeError(f"The history of {self.table.name} no longer reaches back that far.")

    def _caller(self) -> Caller:
        return self._coordinator.caller(self._zone)

    async def _read(self, range_id: int, spans: list[Span]) -> list[list[Row]]:
        return await self._coordinator.read(self._caller(), range_id, self._schema, spans, consistent=True)

    async def _closed(self, at_us: int, range_id: int, span: Span) -> list[Row]:
        """The span's present rows, once nothing in it can still get a time up to `at_us`."""
        held = intents_over(self.table.id, span)
        spans = [span, Span(*series.floor_row(self._id)), held._replace(max_rows=1)]
        rows, floor, intents = await self._read(range_id, spans)
        if Floor.of(floor[0] if floor else None).closed_us < at_us:
            await self._raise_floor(range_id, Floor(at_us), {})
            rows, _, intents = await self._read(range_id, spans)
        if intents:
            await self._intents.outwait(range_id, held)
            (rows,) = await self._read(range_id, [span])
        return rows

    async def _raise_floor(self, range_id: int, least: Floor, writes: Writes) -> None:
        row = series.floor_row(self._id)

        def decide(found: list[Row | None]) -> Writes:
            # Rows of what has been deleted are cleared outside the log, so no entry may touch them.
            if is_deleted(found[1]):
                return {}
            floor = Floor.of(found[0])
            raised = Floor(*map(max, floor, least))
            return writes if raised == floor else writes | {row: raised.encode()}

        # As the engine's own work, which a nearly full disk does not refuse.
        with writes_no_item():
            await self._coordinator.update(
                self._caller(), range_id, ANY_SCHEMA, [row, schema_row(self._id)], decide
            )

    async def _between(
        self, after_us: int, through_us: int, range_id: int, start: bytes, max_rows: int = PIECE_ROWS
    ) -> SeriesReply:
        span = Span.piece(self._id, max(start, series.FIRST_NAME))._replace(max_rows=max_rows)
        return await self._search(
            range_id, partial(RowsBetween, range_id, span=span, after_us=after_us, through_us=through_us)
        )

    async def _search(self, range_id: int, call_for: Callable[[LogPoint], Call[SeriesReply]]) -> SeriesReply:
        """On a replica that has all that this process has seen."""
        seen = self._coordinator.replicator.committed(range_id)
        reply = await self._coordinator.ask_any(self._caller(), range_id, call_for)
        if reply.outcome is Outcome.TRIMMED:
            raise self._trimmed()
        if reply.state.mark < seen.position:
            raise replicas_behind(range_id)
        return reply


def _covered(span: Span, rest: Span | None) -> tuple[bytes, bytes]:
    """The ends of what has been read of a span."""
    low, high = span.low, span.high or b""
    if rest is None:
        return low, high
    return (low, rest.low) if span.forward else (rest.high or b"", high)
