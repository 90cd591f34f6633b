"""Getting a leader's entries onto its followers.

An entry is committed once a majority of its epoch's members hold it on disk, having promised no later
epoch: every later leader is chosen from a majority, and so has it too. The scheme is Raft's (Ongaro and
Ousterhout, 2014), with the control database handing out terms and the callers doing the shipping.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

from storeengine.leader.topology import Route
from storeengine.nodes import flows, tracing
from storeengine.nodes.calls import Accept, FetchLog, Read, ReadReply, Reply
from storeengine.nodes.detector import Detector
from storeengine.nodes.errors import NodeError, NodeFullError, fail
from storeengine.nodes.records import LOG_START, LogPoint, Outcome, ReplicaState, Shipment

R = TypeVar("R")
_Work: TypeAlias = Coroutine[Any, Any, None]

MAX_INLINE_GAP_ENTRIES = 1000
"""A request fills a follower's gap up to this size. Wider ones are left to the engine loop."""


class ReplicationError(Exception):
    """The route did not work this time. Another attempt, perhaps on a newer route, may."""


class TooFarBehindError(ReplicationError):
    """The leader's log no longer reaches back to the follower."""


class Replicator:
    def __init__(self, network: Detector) -> None:
        self._network = network
        self._committed: dict[int, LogPoint] = {}
        self._filling: defaultdict[tuple[int, str], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._filled: dict[tuple[int, str], ReplicaState] = {}
        self._stragglers: set[asyncio.Task[None]] = set()

    def committed(self, range_id: int) -> LogPoint:
        """The newest point that this process knows to be committed."""
        return self._committed.get(range_id, LOG_START)

    def learn_committed(self, range_id: int, point: LogPoint) -> None:
        if point > self._committed.get(range_id, LOG_START):
            self._committed[range_id] = point

    async def commit(self, zone: str, route: Route, shipment: Shipment, deadline: float) -> None:
        """Return once a majority holds entries that the leader has just appended."""
        last = shipment.last

        def fill(node: str, reply: Reply) -> _Work | None:
            if reply.outcome is Outcome.OK:
                return None
            return self._fill(zone, route, node, shipment, reply, deadline)

        majority = _Majority(route, self._stragglers, fill)
        for node in route.followers:
            call = Accept(route.range_id, route.epoch, shipment, self._mark_for(route, node, last))
            majority.expect(node, self._network.send(zone, node, call, deadline))
        tracing.reached_quorum(await majority.reached)
        self.learn_committed(route.range_id, last)

    async def confirm(self, zone: str, route: Route, last: LogPoint, deadline: float) -> None:
        """Show that what was read from the leader, when its log ended at `last`, is committed and current.

        A majority that has promised exactly this epoch after the read proves that no later leader had
        acknowledged anything before it. That needs no lease and no clock.
        """

        def ship(node: str, reply: ReadReply) -> _Work | None:
            if _holds(reply.state, route, last):
                return None
            return self._ship(zone, route, node, Shipment(last), deadline)

        majority, call = _Majority(route, self._stragglers, ship), Read(route.range_id)
        for node in route.followers:
            majority.expect(node, self._network.send(zone, node, call, deadline))
        tracing.reached_quorum(await majority.reached)
        self.learn_committed(route.range_id, last)

    async def catch_up(
        self, zone: str, route: Route, node: str, state: ReplicaState, target: LogPoint, deadline: float
    ) -> ReplicaState:
        """Copy entries from the leader until the follower, last seen in `state`, holds `target`."""
        after = state.last.position
        while not _holds(state, route, target):
            fetch = FetchLog(route.range_id, route.epoch, after)
            fetched = await self._network.send(zone, route.leader, fetch, deadline)
            if fetched.outcome is Outcome.TRIMMED:
                raise TooFarBehindError(f"{node} needs a snapshot")
            if fetched.outcome is not Outcome.OK:
                raise ReplicationError(f"{route.leader} no longer leads")
            with flows.purpose(flows.Kind.CATCH_UP):
                call = self._accept_call(route, node, fetched.shipment)
                outcome, state = _unless_fenced(node, await self._network.send(zone, node, call, deadline))
            # After a mismatch, go back to the mark: up to there every log is the same.
            after = fetched.shipment.last.position if outcome is Outcome.OK else state.mark
        return state

    async def _ship(self, zone: str, route: Route, node: str, shipment: Shipment, deadline: float) -> None:
        reply = await self._network.send(zone, node, self._accept_call(route, node, shipment), deadline)
        if reply.outcome is not Outcome.OK:
            await self._fill(zone, route, node, shipment, reply, deadline)

    async def _fill(
        self, zone: str, route: Route, node: str, shipment: Shipment, refusal: Reply, deadline: float
    ) -> None:
        state = _unless_fenced(node, refusal).state
        if shipment.previous.position - state.last.position > MAX_INLINE_GAP_ENTRIES:
            raise ReplicationError(f"{node} is catching up")
        # Every write behind a gap meets it; one of them fills it for all. What the follower held in
        # this epoch is enough, as the mismatch has just shown that it is not fenced.
        key = route.range_id, node
        async with self._filling[key]:
            if key not in self._filled or not _holds(self._filled[key], route, shipment.last):
                self._filled[key] = await self.catch_up(zone, route, node, state, shipment.last, deadline)

    def _accept_call(self, route: Route, node: str, shipment: Shipment) -> Accept:
        return Accept(route.range_id, route.epoch, shipment, self._mark_for(route, node, shipment.last))

    def _mark_for(self, route: Route, node: str, last: LogPoint) -> LogPoint:
        # Where these two are a quorum (of both sets, in a joint step), taking this epoch's entry commits it.
        commits = last.epoch == route.epoch and node in route.deciders
        return last if commits else self.committed(route.range_id)


class _Majority(Generic[R]):
    """Waits until the leader and the followers that succeed are a majority. The rest go on.

    A follower nearly always succeeds with its first reply, so it gets a task only if there is more to do.
    """

    __slots__ = ("_full", "_holders", "_rest", "_route", "_tasks", "_waiting", "reached")

    def __init__(
        self, route: Route, tasks: set[asyncio.Task[None]], rest: Callable[[str, R], _Work | None]
    ) -> None:
        """Expect a reply from each follower. `rest` gives what must still succeed after one, if anything."""
        self._route = route
        self._tasks = tasks
        self._rest = rest
        self._holders = [route.leader]
        self._waiting = len(route.followers)
        self._full = ""
        self.reached: asyncio.Future[list[str]] = asyncio.Future()
        """The nodes that made the majority, or a ReplicationError."""
        if route.leader in route.deciders:
            self.reached.set_result(self._holders)
        elif not self._waiting:
            self._give_up()

    def expect(self, node: str, reply: asyncio.Future[R]) -> None:
        reply.add_done_callback(partial(self._answered, node))

    def _answered(self, node: str, reply: asyncio.Future[R]) -> None:
        if reply.cancelled() or reply.exception() is not None:
            if not reply.cancelled() and isinstance(reply.exception(), NodeFullError):
                self._full = f", and {reply.exception()}"
            self._count(None)
        elif (work := self._rest(node, reply.result())) is None:
            self._count(node)
        else:
            task = asyncio.create_task(self._finish(node, work))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _finish(self, node: str, work: _Work) -> None:
        holder = None
        try:
            await work
            holder = node
        except NodeFullError as error:
            self._full = f", and {error}"
        except (NodeError, ReplicationError):
            pass
        finally:
            self._count(holder)

    def _count(self, holder: str | None) -> None:
        self._waiting -= 1
        if holder is not None:
            self._holders.append(holder)
        if self.reached.done():
            return
        if holder in self._route.deciders or self._route.is_quorum(self._holders):
            self.reached.set_result(self._holders)
        elif not self._waiting:
            self._give_up()

    def _give_up(self) -> None:
        answered = f"only {len(self._holders)} of {len(self._route.voters)} replicas answered"
        fail(self.reached, ReplicationError(answered + self._full))


def _unless_fenced(node: str, reply: Reply) -> Reply:
    if reply.outcome is Outcome.FENCED:
        raise ReplicationError(f"{node} has promised a later epoch")
    return reply


def _holds(state: ReplicaState, route: Route, point: LogPoint) -> bool:
    return state.follows(route.epoch) and state.last.position >= point.position
