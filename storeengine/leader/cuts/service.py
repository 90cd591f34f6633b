"""Taking a cut, and reading it.

A cut is a committed entry of each range. It holds every write that was acknowledged before it was opened,
none that began afterwards, and each transaction whole or not at all. Rows are read as they were at those
entries, from the old images in the logs, so writers do nothing for it and never wait.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import msgspec

from storeengine.errors import RequestError, replicas_behind
from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.leader.cursors import position_in
from storeengine.leader.cuts import pins
from storeengine.leader.cuts.closure import TRANSACTIONS, Staging, Trace, closed
from storeengine.leader.decisions import Attempt, Decision, Verdict
from storeengine.leader.intents import Intent, intent_row, intents_of
from storeengine.nodes.calls import ChangesReply, FetchChanges
from storeengine.nodes.cut_calls import ReadAt
from storeengine.nodes.records import (
    ANY_SCHEMA,
    DECISION_TABLE,
    INTENT_TABLE,
    LogPoint,
    Outcome,
    Row,
    RowId,
    Span,
)

_ID_BYTES = 16
_RENEWALS_PER_LEASE = 10


class CutLostError(RequestError):
    """The logs no longer reach back to the cut. Only a new one can be read."""

    code = "InternalServerError"
    status = 500

    def __init__(self) -> None:
        super().__init__(
            "The moment that was being copied is no longer kept. "
            f"That happens when a copy stands still for {pins.LEASE_S / 60:.0f} minutes. Start it again."
        )


@dataclass(frozen=True, slots=True)
class Cut:
    """Any process can read it. Its encoding is a stored format."""

    id: bytes
    points: Sequence[LogPoint]
    """By range."""
    unapplied: frozenset[bytes] = frozenset()
    """The attempts that it holds as committed, and in part still as intents."""

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, encoded: bytes) -> Self:
        return msgspec.msgpack.decode(encoded, type=cls)


class Cuts:
    def __init__(
        self,
        coordinator: Coordinator,
        lease_s: float = pins.LEASE_S,
        random_bytes: Callable[[int], bytes] = secrets.token_bytes,
    ) -> None:
        self._coordinator = coordinator
        self._renew_every_s = lease_s / _RENEWALS_PER_LEASE
        self._random_bytes = random_bytes
        self._renew_at: dict[bytes, float] = {}

    async def open(self, stagings: Mapping[int, Staging] | None = None) -> Cut:
        """Needs every range. `stagings`, by table id, are for work other than transactions."""
        cut_id = self._random_bytes(_ID_BYTES)
        try:
            await pins.pin(self._coordinator, cut_id)
            # Only now that all are pinned: whatever follows from an entry past these points is then kept.
            starts, points = zip(*await all_of(self._pinned(cut_id, n) for n in self._ranges), strict=True)
            cut = Cut(cut_id, await self._close(starts, points, {**TRANSACTIONS, **(stagings or {})}))
            cut = replace(cut, unapplied=await self._unapplied(cut))
        except RequestError:
            await pins.unpin(self._coordinator, cut_id)
            raise
        self._note_renewal(cut_id)
        return cut

    async def release(self, cut: Cut) -> None:
        await pins.unpin(self._coordinator, cut.id)

    async def read(
        self, cut: Cut, range_id: int, span: Span, beside: int | None = None
    ) -> tuple[dict[bytes, bytes], Span | None]:
        """The start of a forward span as values by key, in order, and what is left of the span.

        Raises StaleSchemaError once the table is deleted. Reading is what keeps the cut, so a reader that is
        stuck holds no more log than one that is dead. `beside` is the table whose items' intents write these
        rows too, under the items' own keys.
        """
        rows = await self._rows(cut, range_id, span)
        rest = span.past(rows[-1].key) if span.is_cut_short(rows) else None
        values: dict[bytes, bytes | None] = {row.key: row.value for row in rows}
        if cut.unapplied:
            covered = span._replace(high=rest.low) if rest else span
            values |= {
                key: value
                async for key, value in self._intended(cut, range_id, covered, beside or span.table_id)
            }
        if self._renew_at.get(cut.id, 0) <= asyncio.get_running_loop().time():
            self._note_renewal(cut.id)
            await pins.renew(self._coordinator, cut.id)
        return {key: value for key, value in sorted(values.items()) if value is not None}, rest

    async def unapplied_rows(self, cut: Cut, range_id: int, holder: int, table_id: int) -> dict[bytes, bytes]:
        """What the cut's transactions have yet to add to a table, from their intents on `holder`'s items."""
        if not cut.unapplied:
            return {}
        return {
            row.key: value
            async for _, intent in self._intents(cut, range_id, intents_of(holder))
            if intent.attempt.id in cut.unapplied
            for row, value in intent.writes.items()
            if row.table_id == table_id and value is not None
        }

    @property
    def _ranges(self) -> range:
        return range(len(self._coordinator.topology.routes))

    def _note_renewal(self, cut_id: bytes) -> None:
        now = asyncio.get_running_loop().time()
        self._renew_at = {other: at for other, at in self._renew_at.items() if at > now}
        self._renew_at[cut_id] = now + self._renew_every_s

    async def _pinned(self, cut_id: bytes, range_id: int) -> tuple[int, LogPoint]:
        """The position from which the log is kept, and its end."""
        caller, span = self._coordinator.caller(), Span(*pins.pin_row(cut_id))
        reply = await self._coordinator.read_latest(caller, range_id, ANY_SCHEMA, [span])
        if not reply.spans[0]:
            raise CutLostError
        return position_in(reply.spans[0][0]), reply.state.last

    async def _close(
        self, starts: Sequence[int], points: Sequence[LogPoint], stagings: Mapping[int, Staging]
    ) -> list[LogPoint]:
        """A cause comes before its effect, so it is in the logs as they are after the points were chosen."""
        positions, traces = list(starts), list[Trace]()

        async def follow(range_id: int) -> None:
            async for reply in self.changes(range_id, positions[range_id], sorted(stagings)):
                positions[range_id] = reply.through
                traces.extend(
                    Trace(*staged, range_id, LogPoint(change.epoch, change.position))
                    for change in reply.changes
                    if (staged := stagings[change.table_id](change))
                )

        while True:
            await all_of(map(follow, self._ranges))
            if (moved := closed(points, traces)) == list(points):
                return moved
            points = moved

    async def changes(self, range_id: int, after: int, table_ids: list[int]) -> AsyncIterator[ChangesReply]:
        """Past a position, and at least up to the log's present end."""
        coordinator = self._coordinator
        end = (await coordinator.read_latest(coordinator.caller(), range_id, ANY_SCHEMA, [])).state.last

        def call_for(committed: LogPoint) -> FetchChanges:
            return FetchChanges(range_id, committed, after, table_ids)

        while after < end.position:
            reply = await coordinator.ask_any(coordinator.caller(), range_id, call_for)
            if reply.outcome is Outcome.TRIMMED:
                raise CutLostError
            if reply.through == after:
                raise replicas_behind(range_id)
            yield reply
            after = reply.through

    async def _unapplied(self, cut: Cut) -> frozenset[bytes]:
        async def attempts_in(range_id: int) -> set[Attempt]:
            return {one.attempt async for _, one in self._intents(cut, range_id, Span.piece(INTENT_TABLE))}

        async def has_committed(attempt: Attempt) -> bool:
            range_id = self._coordinator.range_of(attempt.key)
            records = map(Decision.decode, await self._rows(cut, range_id, Span(DECISION_TABLE, attempt.key)))
            return any((one.attempt_id, one.verdict) == (attempt.id, Verdict.COMMITTED) for one in records)

        held = {
            attempt.id: attempt for some in await all_of(map(attempts_in, self._ranges)) for attempt in some
        }
        return frozenset([key for key, attempt in sorted(held.items()) if await has_committed(attempt)])

    async def _intended(
        self, cut: Cut, range_id: int, span: Span, holder: int
    ) -> AsyncIterator[tuple[bytes, bytes | None]]:
        """What the cut's unapplied transactions write in a span."""
        low, high = (intent_row(RowId(holder, key)).key for key in (span.low, span.high or span.low))
        held = intents_of(holder)._replace(low=low, high=high)
        async for key, intent in self._intents(cut, range_id, held):
            if intent.attempt.id in cut.unapplied:
                # The intent of an item that is only checked writes nothing.
                for row, value in intent.writes.items():
                    if row.table_id == span.table_id and intent_row(RowId(holder, row.key)).key == key:
                        yield row.key, value

    async def _intents(self, cut: Cut, range_id: int, span: Span) -> AsyncIterator[tuple[bytes, Intent]]:
        while True:
            rows = await self._rows(cut, range_id, span)
            for row in rows:
                yield row.key, Intent.decode(row)
            if not span.is_cut_short(rows):
                return
            span = span.past(rows[-1].key)

    async def _rows(self, cut: Cut, range_id: int, span: Span) -> list[Row]:
        coordinator, point = self._coordinator, cut.points[range_id]
        # So that a replica which has yet to get this far is passed over.
        coordinator.replicator.learn_committed(range_id, point)
        reply = await coordinator.ask_any(
            coordinator.caller(), range_id, lambda committed: ReadAt(range_id, committed, point, span)
        )
        if reply.outcome is Outcome.OK:
            return reply.rows
        raise replicas_behind(range_id) if reply.state.mark < point.position else CutLostError
