"""The engine loop's duties to leader tables: failover, catch-up, commit marks, trimming, balance and moves.

It acts only on what probes show. Every duty is safe with any number of engines running, on any old view.
"""

import asyncio
import random
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from storeengine.leader.control import Epochs
from storeengine.leader.duties import Deed, Duties, Policy, call_deadline
from storeengine.leader.failover import least_harmed, replace_leader
from storeengine.leader.feed_delays import Arrivals
from storeengine.leader.healing import Healing
from storeengine.leader.health import ClusterHealth, RangeHealth, RangeState, Sightings, assess
from storeengine.leader.membership import Membership
from storeengine.leader.replication import Replicator, TooFarBehindError
from storeengine.leader.snapshots import send_snapshot
from storeengine.leader.topology import Route, Topology
from storeengine.nodes.calls import Accept, Read, Trim
from storeengine.nodes.detector import Detector
from storeengine.nodes.records import PIECE_ROWS, Harm, LogPoint, ReplicaState, Shipment

TICK_S = 0.2
REST_AFTER_S = 5.0
RESTING_TICK_S = 1.0
HELD_TRIM_S = 3.0
"""How long to leave a log alone whose trim a cursor holds back."""
TRIM_OLD_EVERY_S = 30.0


class Upkeep:
    def __init__(
        self,
        topology: Topology,
        network: Detector,
        epochs: Epochs,
        report: Callable[[Deed], None],
        policy: Policy,
        chance: random.Random | None = None,
    ) -> None:
        self.is_at_rest = False
        """Every range is healthy, and for REST_AFTER_S nothing was written and no route changed."""
        self.kept_s = 0.0
        """No entry is trimmed until it is this old, for the sake of stale reads."""
        self._arrivals: defaultdict[int, Arrivals] = defaultdict(Arrivals)
        self._topology = topology
        self._network = network
        self._epochs = epochs
        self._report = report
        self._policy = policy
        self._chance = chance or random.Random()
        self._replicator = Replicator(network)
        self._recent: deque[Sightings] = deque(maxlen=3)
        self._assessed: tuple[object, ClusterHealth] | None = None
        self._assessed_at = self._tended_at = 0.0
        self._committed_before: dict[int, int] = {}
        self._duties = Duties()
        self._membership = Membership(topology, network, epochs, self._duties, report, policy)
        self._healing = Healing(topology, network, self._duties, report)

    def tick(self) -> ClusterHealth:
        """Start whatever the latest probes call for. Call it every TICK_S."""
        self._recent.append(self._network.sightings())
        health = self._assess()
        now = asyncio.get_running_loop().time()
        self.is_at_rest = now - self._assessed_at >= REST_AFTER_S and all(
            one.state is RangeState.HEALTHY for one in health.ranges
        )
        if self.is_at_rest and now - self._tended_at < RESTING_TICK_S:
            return health
        self._tended_at = now
        self._healing.tend_nodes(health)
        for one in health.ranges:
            if self._duties.is_running("elect", one.route.range_id):
                continue
            if one.zone is None:
                self._membership.rescue(one.route)
            else:
                self._tend(one, one.zone, health.sightings)
        return health

    async def stop(self) -> None:
        await self._duties.stop()

    def _assess(self) -> ClusterHealth:
        """An idle cluster looks the same at every tick."""
        view = self._topology.generation, self._recent[0], self._recent[-1]
        if self._assessed is None or self._assessed[0] != view:
            self._assessed = view, assess(self._topology, *view[1:])
            self._assessed_at = asyncio.get_running_loop().time()
        return self._assessed[1]

    def _tend(self, health: RangeHealth, zone: str, sightings: Sightings) -> None:
        route = health.route
        promised = max((replica.state.promised for replica in health.replicas.values()), default=0)
        # Measured per epoch, so the wait starts again whenever somebody makes progress.
        age_s = self._duties.age_s(route.range_id, (route.epoch, promised, health.state))
        if not health.leader_is_connected:
            if promised <= route.epoch or age_s >= self._policy.abandoned_after_s:
                self._duties.start("elect", route.range_id, partial(self._elect, zone, route))
        elif promised > route.epoch or not health.is_led:
            # A leader that was restarted has stepped down, and nobody else has begun to replace it.
            leader = health.replicas.get(route.leader)
            has_stepped_down = leader is not None and leader.state.promised == promised == route.epoch
            if has_stepped_down or age_s >= self._policy.abandoned_after_s:
                self._duties.start("elect", route.range_id, partial(self._elect, zone, route))
        elif successor := self._successor(health, age_s):
            self._duties.start("elect", route.range_id, partial(self._elect, zone, route, successor))
        else:
            self._maintain(health, zone, sightings)
            self._healing.tend_range(health, zone)
            self._membership.tend(health, zone, sightings)

    def _successor(self, health: RangeHealth, age_s: float) -> str | None:
        """Who should take over from a working leader now, if anybody."""
        route = health.route
        if harm := health.replicas[route.leader].state.harm:
            return _sounder(health, harm) if age_s >= TICK_S else None
        if route.incoming or self._duties.count("elect") >= self._policy.concurrent_handovers:
            return None
        current = {node for node, replica in health.replicas.items() if replica.is_good}
        best = next((node for node in route.candidates if node in current), route.leader)
        if best == route.leader:
            return None
        if best == route.pinned or (route.leader in route.resting and best not in route.resting):
            return best if age_s >= TICK_S else None
        # A new epoch would make a copy start again.
        is_settled = health.state is RangeState.HEALTHY and not route.learners
        return best if is_settled and age_s >= self._policy.handover_after_s else None

    def _maintain(self, health: RangeHealth, zone: str, sightings: Sightings) -> None:
        route = health.route
        committed = health.committed
        is_idle = self._duties.age_s(("writes", route.range_id), committed) >= self._policy.idle_after_s
        if is_idle:
            # An index's cursor may hold the trim back, so ask again only after another such wait.
            self._duties.reset_age(("writes", route.range_id))
        step_entries = 1 if is_idle else self._policy.trim_step_entries
        spared_entries = step_entries // 4
        if (recent_entries := self._recent_entries(route.range_id, committed)) is not None:
            step_entries, spared_entries = 1, min(spared_entries, recent_entries)
        trim_to = self._trim_target(health, sightings, spared_entries)
        now, arrivals = asyncio.get_running_loop().time(), self._arrivals[route.range_id]
        arrivals.note(now, committed, self.kept_s)
        if self.kept_s:
            trim_to = min(trim_to, arrivals.position_at(now - self.kept_s))
        for node, replica in health.replicas.items():
            state = replica.state
            if not replica.is_current or _needs_refill(health.replicas[route.leader].state, state):
                self._duties.start("repair", route.range_id, partial(self._repair, zone, route, node), node)
                continue
            point = LogPoint(route.epoch, min(committed, state.last.position))
            if state.mark < point.position:
                call = Accept(route.range_id, route.epoch, Shipment(point), point)
                self._network.send(zone, node, call, call_deadline())
            # A snapshot under way still needs the log from where it began.
            if trim_to - state.base >= step_entries and not self._duties.is_running("repair", route.range_id):
                up_to = min(trim_to, state.base + PIECE_ROWS)
                self._duties.start(
                    "trim", route.range_id, partial(self._trim, zone, route, node, up_to), node
                )

    def _recent_entries(self, range_id: int, committed: int) -> int | None:
        """Once in TRIM_OLD_EVERY_S, how many entries have come since the last time.

        A trickle of writes takes hours to fill a step, and would keep large old entries for as long.
        """
        if self._duties.age_s(("old entries", range_id), None) < TRIM_OLD_EVERY_S:
            self._committed_before.setdefault(range_id, committed)
            return None
        self._duties.reset_age(("old entries", range_id))
        return max(0, committed - self._committed_before.pop(range_id))

    def _trim_target(self, health: RangeHealth, sightings: Sightings, spared_entries: int) -> int:
        route = health.route
        # A member whose disk is lost is not among the sightings, and will never need the log.
        holders = [node for node in (*route.voters, *route.learners) if node in sightings]
        last_seen = [sightings[node].replicas.get(route.range_id) for node in holders]
        needed = min(state.mark if state else 0 for state in last_seen)
        kept_entries = self._policy.log_retention_entries
        if route.learners:
            kept_entries = max(kept_entries, self._policy.newcomer_retention_entries)
        retained = health.replicas[route.leader].state.mark - kept_entries
        # The newest entries stay, for writes that are still finding out what became of them.
        return max(needed - spared_entries, retained)

    async def _trim(self, zone: str, route: Route, node: str, up_to: int) -> None:
        if await self._network.send(zone, node, Trim(route.range_id, up_to), call_deadline()) < up_to:
            await asyncio.sleep(HELD_TRIM_S)

    async def _elect(self, zone: str, old: Route, successor: str | None = None) -> None:
        handover = (old.leader, successor) if successor else None
        route = await replace_leader(self._network, self._epochs, zone, old.range_id, handover)
        self._topology.learn([route])
        if old.leader and old.leader != route.leader:
            self._report(
                Deed("handover" if successor else "failover", route.range_id, old.leader, route.leader)
            )
        for node in route.followers:
            self._duties.start("repair", route.range_id, partial(self._repair, zone, route, node), node)

    async def _repair(self, zone: str, route: Route, node: str) -> None:
        target = (await self._network.send(zone, route.leader, Read(route.range_id), call_deadline())).state
        state = (await self._network.send(zone, node, Read(route.range_id), call_deadline())).state
        is_damaged = _needs_refill(target, state)
        if not is_damaged:
            with suppress(TooFarBehindError):
                await self._replicator.catch_up(zone, route, node, state, target.last, call_deadline())
                return
        snapshot_id, piece_rows = self._chance.getrandbits(63), self._policy.snapshot_piece_rows
        state = await send_snapshot(self._network, zone, route, node, snapshot_id, piece_rows)
        self._report(Deed("repair" if is_damaged else "snapshot", route.range_id, route.leader, node))
        # Take what was written meanwhile before trimming resumes, or a busy range would never catch up.
        target = (await self._network.send(zone, route.leader, Read(route.range_id), call_deadline())).state
        await self._replicator.catch_up(zone, route, node, state, target.last, call_deadline())


def _needs_refill(leader: ReplicaState, follower: ReplicaState) -> bool:
    """Whether a snapshot would repair the follower. Nothing can be written over unreadable pages."""
    return bool(follower.harm) and not follower.harm & Harm.BAD_PAGE and not leader.harm


def _sounder(health: RangeHealth, leaders_harm: int) -> str | None:
    """The least damaged replica that an election would prefer to the leader, if any."""
    route, replicas = health.route, health.replicas
    eligible = least_harmed(route, {node: replica.state for node, replica in replicas.items()})
    rivals = [
        node
        for node in route.candidates
        if node in eligible
        and replicas[node].state.harm < leaders_harm
        and (replicas[node].is_current or route.leader not in eligible)
    ]
    return min(rivals, key=lambda node: replicas[node].state.harm, default=None)
