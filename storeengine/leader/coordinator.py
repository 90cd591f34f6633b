"""Reads and writes of one range's rows, on behalf of a request.

Writes and consistent reads are linearizable. An attempt that certainly wrote nothing is repeated until the
deadline, on whatever route is current. An append that may have landed is never sent again.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Protocol, TypeVar

from storeengine.errors import OutcomeUnknownError, StaleSchemaError, UnavailableError
from storeengine.leader.replication import ReplicationError, Replicator
from storeengine.leader.topology import Route, Topology
from storeengine.nodes.calls import Append, AppendReply, Call, FetchLog, Read, ReadReply, Totals
from storeengine.nodes.detector import Detector
from storeengine.nodes.errors import NodeError, NoReplyError
from storeengine.nodes.records import (
    ABSENT,
    ANY_SCHEMA,
    INTENT_TABLE,
    Action,
    LogPoint,
    Outcome,
    ReplicaState,
    Row,
    RowId,
    SchemaVersion,
    SequencedRow,
    Shipment,
    Span,
    Step,
    Writes,
)
from storeengine.nodes.series import OldImageRow, TimedRow
from storeengine.ring.tokens import range_of
from storeengine.traces import Role

T = TypeVar("T")

REQUEST_TIMEOUT_S = 4.0
RETRY_S = 0.05

_ACTIONS = {
    RowId: Action.WRITE,
    SequencedRow: Action.SEQUENCE,
    TimedRow: Action.TIME,
    OldImageRow: Action.TIME_OLD_IMAGE,
}


@dataclass(slots=True)
class Caller:
    """Where a request acts from, and until when. Unless `pinned`, it leaves a zone that stops working."""

    zone: str
    pinned: bool
    deadline: float
    served_by: tuple[str, Role, int] = ("", "leader", 0)
    """The replica that answered its latest read, and how many committed entries that is known to lack.

    The parts of a batch share a caller, so look as soon as the read returns.
    """

    @property
    def is_out_of_time(self) -> bool:
        """Whether it is too late to wait and try again."""
        return asyncio.get_running_loop().time() + 2 * RETRY_S >= self.deadline


class _ReplicaReply(Protocol):
    @property
    def outcome(self) -> Outcome: ...

    @property
    def state(self) -> ReplicaState: ...


R = TypeVar("R", bound=_ReplicaReply)


class Coordinator:
    def __init__(self, topology: Topology, network: Detector) -> None:
        self.topology = topology
        self.replicator = Replicator(network)
        self.on_commit: list[Callable[[int, Shipment], None]] = []
        """Each is given the range and the entry of every write of this process, before that returns."""
        self._network = network
        self._turns = count()
        self._working: tuple[object, tuple[str, ...]] = (None, ())
        self._had_quorum: dict[tuple[str, int], tuple[Route, int]] = {}

    def caller(self, zone: str | None = None, timeout_s: float = REQUEST_TIMEOUT_S) -> Caller:
        deadline = asyncio.get_running_loop().time() + timeout_s
        return Caller(zone or self._next_zone(), zone is not None, deadline)

    def renewed(self, caller: Caller, timeout_s: float = REQUEST_TIMEOUT_S) -> Caller:
        """The same caller with a new deadline, for work that should outlast its request."""
        return Caller(caller.zone, caller.pinned, asyncio.get_running_loop().time() + timeout_s)

    def range_of(self, row_key: bytes) -> int:
        return range_of(row_key, len(self.topology.routes))

    def seems_available(self, caller: Caller, range_id: int) -> bool:
        """Whether a write could start now, as far as the failure detector knows."""
        route, reaches = self.topology.routes[range_id], self._network.reaches
        has_leader = bool(route.leader) and reaches(caller.zone, route.leader)
        return has_leader and route.has_quorum_from(caller.zone, reaches)

    async def read(
        self, caller: Caller, range_id: int, schema: SchemaVersion, spans: Sequence[Span], *, consistent: bool
    ) -> list[list[Row]]:
        """The rows of each span, all from one state of the range."""
        if consistent:
            return (await self.read_latest(caller, range_id, schema, spans)).spans
        return (await self.read_any(caller, range_id, schema, spans)).spans

    def read_any(
        self, caller: Caller, range_id: int, schema: SchemaVersion, spans: Sequence[Span]
    ) -> Awaitable[ReadReply]:
        """An eventually consistent read, with the state of the log that it saw."""
        return self.ask_any(caller, range_id, lambda known: Read(range_id, None, known, schema, spans))

    async def read_latest(
        self, caller: Caller, range_id: int, schema: SchemaVersion, spans: Sequence[Span]
    ) -> ReadReply:
        """A consistent read, with the state of the log that it saw."""

        async def attempt(route: Route) -> ReadReply:
            reply = await self._read_leader(caller, route, schema, spans)
            await self.replicator.confirm(caller.zone, route, reply.state.last, caller.deadline)
            caller.served_by = route.leader, "leader", 0
            return reply

        return await self._retrying(caller, range_id, attempt)

    async def pieces(
        self, caller: Caller, range_id: int, schema: SchemaVersion, span: Span, *, consistent: bool
    ) -> AsyncIterator[list[Row]]:
        """All of a span's rows, a read at a time."""
        while True:
            (rows,) = await self.read(caller, range_id, schema, [span], consistent=consistent)
            yield rows
            if not span.is_cut_short(rows):
                return
            span = span.past(rows[-1].key)

    async def ask_any(self, caller: Caller, range_id: int, call_for: Callable[[LogPoint], Call[R]]) -> R:
        """Ask a replica, preferring one that holds the newest point that this process saw committed."""

        async def attempt(route: Route) -> R:
            committed = self.replicator.committed(range_id)
            call = call_for(committed)
            zone_of = self.topology.zone_of
            # A follower's mark moves with each shipment, and the leader's only a moment later.
            nodes = sorted(
                route.members, key=lambda node: (node == route.leader, zone_of.get(node) != caller.zone)
            )
            stale: tuple[str, R] | None = None
            for node in nodes:
                try:
                    reply = await self._network.send(caller.zone, node, call, caller.deadline)
                except NodeError:
                    continue
                # It was dropped, or is not filled yet. To answer from it would show the range as empty.
                if reply.state.mark == 0:
                    continue
                _check_outcome(route, reply.outcome)
                if reply.state.mark >= committed.position:
                    caller.served_by = node, "leader" if node == route.leader else "follower", 0
                    return reply
                if stale is None or reply.state.mark > stale[1].state.mark:
                    stale = node, reply
            if stale is None:
                raise ReplicationError("no replica answered")
            node, reply = stale
            behind = committed.position - reply.state.mark
            caller.served_by = node, "leader" if node == route.leader else "follower", behind
            return reply

        return await self._retrying(caller, range_id, attempt)

    async def write(
        self,
        caller: Caller,
        range_id: int,
        schema: SchemaVersion,
        writes: Writes,
        unless: Sequence[RowId] = (),
    ) -> list[Row | None]:
        """Write rows whatever they hold, as one entry, but only if no row of `unless` exists.

        Returns the rows of `unless` and then of `writes`, as they were.
        """
        steps = _steps(unless, [None] * len(unless), writes)
        reply = await self._retrying(
            caller, range_id, lambda route: self._append(caller, route, schema, steps)
        )
        return reply.found

    async def update(
        self,
        caller: Caller,
        range_id: int,
        schema: SchemaVersion,
        rows: Sequence[RowId],
        decide: Callable[[list[Row | None]], Writes],
        guess: Sequence[Row | None] | None = None,
    ) -> None:
        """Read `rows` and write what `decide` makes of them, atomically.

        `decide` runs again whenever another writer came first, and only its last run counts. If that
        writes nothing, what it saw is confirmed like a consistent read. A right `guess` saves the read.
        """

        async def attempt(route: Route) -> None:
            if guess is not None and (writes := decide(list(guess))):
                found = list(guess)
            else:
                read = await self._read_leader(caller, route, schema, [Span(*row) for row in rows])
                found, last = [span[0] if span else None for span in read.spans], read.state.last
                writes = decide(found)
            while writes:
                reply = await self._append(caller, route, schema, _steps(rows, found, writes))
                if reply.outcome is Outcome.OK:
                    return
                found, last = reply.found[: len(rows)], reply.state.last
                writes = decide(found)
            await self.replicator.confirm(caller.zone, route, last, caller.deadline)

        await self._retrying(caller, range_id, attempt)

    async def totals(self, caller: Caller, table_id: int) -> tuple[int, int]:
        """A table's rows and bytes, over the ranges of which some replica answers."""
        found = (await self.totals_by_range(caller, table_id)).values()
        return sum(row_count for row_count, _ in found), sum(size_bytes for _, size_bytes in found)

    async def totals_by_range(self, caller: Caller, table_id: int) -> dict[int, tuple[int, int]]:
        nodes = list(self.topology.zone_of)
        replies = await asyncio.gather(
            *(self._network.send(caller.zone, node, Totals(table_id), caller.deadline) for node in nodes),
            return_exceptions=True,
        )
        answers = {node: reply for node, reply in zip(nodes, replies, strict=True) if isinstance(reply, dict)}
        found = {}
        for route in self.topology.routes.values():
            answer = next((answers[node] for node in (route.leader, *route.members) if node in answers), {})
            found[route.range_id] = answer.get(route.range_id, (0, 0))
        return found

    async def _retrying(self, caller: Caller, range_id: int, attempt: Callable[[Route], Awaitable[T]]) -> T:
        while True:
            try:
                return await attempt(self.topology.routes[range_id])
            except (NodeError, ReplicationError) as error:
                if caller.is_out_of_time:
                    raise UnavailableError(
                        f"Range {range_id} is unavailable from zone {caller.zone}: {error}. "
                        f"{self._network.space.shortage}".rstrip()
                    ) from error
            await self.topology.wait_for_change(RETRY_S)
            if not caller.pinned and caller.zone not in self._working_zones():
                caller.zone = self._next_zone()

    async def _read_leader(
        self, caller: Caller, route: Route, schema: SchemaVersion, spans: Sequence[Span]
    ) -> ReadReply:
        self._check_usable(caller, route)
        call = Read(route.range_id, route.epoch, schema=schema, spans=spans)
        reply = await self._network.send(caller.zone, route.leader, call, caller.deadline)
        _check_outcome(route, reply.outcome)
        return reply

    async def _append(
        self, caller: Caller, route: Route, schema: SchemaVersion, steps: Sequence[Step]
    ) -> AppendReply:
        """Returns once the entry is committed, or with a conflict, which wrote nothing."""
        if self._network.space.shortage and _adds_data(schema, steps):
            self._network.space.require_room()
        self._check_usable(caller, route)
        call = Append(route.range_id, route.epoch, schema, steps)
        try:
            reply = await self._network.send(caller.zone, route.leader, call, caller.deadline)
        except NoReplyError as error:
            raise _unknown(route, str(error)) from error
        if reply.outcome is not Outcome.OK:
            _check_outcome(route, reply.outcome)
            return reply
        shipment = call.shipment(reply)

        def commit(current: Route) -> Awaitable[None]:
            if current.epoch == route.epoch:
                return self.replicator.commit(caller.zone, current, shipment, caller.deadline)
            return self._confirm_inherited(caller, current, shipment.last)

        try:
            await self._retrying(caller, route.range_id, commit)
        except UnavailableError as error:
            raise _unknown(route, str(error.__cause__)) from error
        for listener in self.on_commit:
            listener(route.range_id, shipment)
        return reply

    async def _confirm_inherited(self, caller: Caller, route: Route, entry: LogPoint) -> None:
        """The leader changed under a write. It stands if the new leader inherited that very entry."""
        call = FetchLog(route.range_id, route.epoch, entry.position, max_entries=0)
        reply = await self._network.send(caller.zone, route.leader, call, caller.deadline)
        _check_outcome(route, reply.outcome)
        if reply.outcome is not Outcome.OK or reply.shipment.previous != entry:
            raise _unknown(route, "its leader changed")
        await self.replicator.confirm(caller.zone, route, reply.state.last, caller.deadline)

    def _check_usable(self, caller: Caller, route: Route) -> None:
        """Do not start what cannot be finished: a refusal is clean, and an unacknowledged entry is not."""
        if not route.leader:
            raise ReplicationError("it has no leader yet")
        asked, view = (caller.zone, route.range_id), (route, self._network.generation)
        if self._had_quorum.get(asked) != view:
            if not route.has_quorum_from(caller.zone, self._network.reaches):
                raise ReplicationError("no majority of its replicas can be reached")
            self._had_quorum[asked] = view
        if asyncio.get_running_loop().time() + RETRY_S >= caller.deadline:
            raise ReplicationError("the request ran out of time")

    def _working_zones(self) -> tuple[str, ...]:
        view = self._network.generation, self.topology.generation
        if self._working[0] != view:
            self._working = view, self.topology.working_zones(self._network.reaches)
        return self._working[1]

    def _next_zone(self) -> str:
        zones = self._working_zones()
        if not self.topology.routes or not zones:
            raise UnavailableError("The ring has not been loaded from the control database yet.")
        return zones[next(self._turns) % len(zones)]


async def all_of(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but an error is raised only once all have ended, so that nothing runs on unseen."""
    results = []
    for outcome in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results


def _steps(rows: Sequence[RowId], found: Sequence[Row | None], writes: Writes) -> list[Step]:
    """A check of every row that was read, in that order, then the other writes."""
    steps, unread = [], dict(writes)
    for row, old in zip(rows, found, strict=True):
        action = Action.WRITE if row in writes else Action.CHECK
        steps.append(Step(row.table_id, row.key, old.version if old else ABSENT, action, writes.get(row)))
        unread.pop(row, None)
    for row, value in unread.items():
        steps.append(Step(row.table_id, row.key, None, _ACTIONS[type(row)], value))
    return steps


def _adds_data(schema: SchemaVersion, steps: Sequence[Step]) -> bool:
    """Deletes do not, even with a stream record. Nor does the engine's own work, which names no table."""
    return schema != ANY_SCHEMA and any(
        step.action is Action.WRITE and step.value is not None and step.table_id >= INTENT_TABLE
        for step in steps
    )


def _check_outcome(route: Route, outcome: Outcome) -> None:
    if outcome is Outcome.NOT_LEADER:
        raise ReplicationError(f"{route.leader} no longer leads it")
    if outcome is Outcome.STALE_SCHEMA:
        raise StaleSchemaError("The table has changed.")


def _unknown(route: Route, cause: str) -> OutcomeUnknownError:
    return OutcomeUnknownError(f"The write to range {route.range_id} may or may not have happened: {cause}.")
