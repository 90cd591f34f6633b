"""What probes say about each node and range. The engine loop acts on it, and the console shows it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import count
from typing import TypeAlias

from storeengine.leader.topology import Route, Topology
from storeengine.nodes.calls import Probe
from storeengine.nodes.detector import PROBE_TIMEOUT_S, Sighting
from storeengine.nodes.links import Links
from storeengine.nodes.records import ReplicaState

Sightings: TypeAlias = Mapping[str, Sighting]

SETTLE_ROUNDS = 5
SETTLE_S = 0.03
HANDOVER_S = 2.0
"""How long a handover may take, until probes have seen its end, before it counts as an outage."""


class NodeState(StrEnum):
    LIVE = "live"
    SUSPECT = "suspect"
    DOWN = "down"


class RangeState(StrEnum):
    HEALTHY = "healthy"
    UNDER_REPLICATED = "under_replicated"
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True, slots=True)
class ReplicaHealth:
    state: ReplicaState
    lag_entries: int
    is_current: bool

    @property
    def is_good(self) -> bool:
        return self.is_current and not self.state.harm


@dataclass(frozen=True)
class RangeHealth:
    route: Route
    zone: str | None
    """The zone to act from: the leader's if that reaches it and a majority, else any with a majority."""
    leader_is_connected: bool
    replicas: Mapping[str, ReplicaHealth]
    """The voters that can be reached."""
    learners: Mapping[str, ReplicaHealth]

    @cached_property
    def is_led(self) -> bool:
        route = self.route
        leader = self.replicas.get(route.leader)
        unfenced = [node for node, replica in self.replicas.items() if replica.state.promised <= route.epoch]
        return (
            self.leader_is_connected
            and leader is not None
            and leader.state.leads_epoch(route.epoch)
            and route.is_quorum(unfenced)
        )

    @cached_property
    def is_changing_hands(self) -> bool:
        """The leader answers, but the replicas are between two epochs. Requests wait for that to pass."""
        is_between = any(not one.state.follows(self.route.epoch) for one in self.replicas.values())
        return self.leader_is_connected and is_between

    @cached_property
    def committed(self) -> int:
        """The highest position that a majority holds in the route's epoch."""
        route = self.route
        held = {
            node: r.state.last.position for node, r in self.replicas.items() if r.state.follows(route.epoch)
        }
        return max(
            (
                p
                for p in held.values()
                if route.is_quorum([node for node, other in held.items() if other >= p])
            ),
            default=0,
        )

    @cached_property
    def state(self) -> RangeState:
        if not self.is_led:
            return RangeState.UNAVAILABLE
        if not all(node in self.replicas and self.replicas[node].is_good for node in self.route.members):
            return RangeState.UNDER_REPLICATED
        return RangeState.HEALTHY


@dataclass(frozen=True, slots=True)
class ClusterHealth:
    sightings: Sightings
    working_zones: tuple[str, ...]
    nodes: Mapping[str, NodeState]
    ranges: list[RangeHealth]


def assess(topology: Topology, earlier: Sightings, now: Sightings) -> ClusterHealth:
    """Lag counts what the leader held `earlier`, so that entries merely on their way are not lag."""

    def reaches(zone: str, node: str) -> bool:
        return node in now and zone in now[node].reachable_from

    working_zones = topology.working_zones(reaches)

    def node_state(node: str) -> NodeState:
        if node not in now or not now[node].reachable_from:
            return NodeState.DOWN
        is_live = now[node].reachable_from.issuperset(working_zones) and not now[node].missed_probe
        return NodeState.LIVE if is_live else NodeState.SUSPECT

    def range_health(route: Route) -> RangeHealth:
        zones = [zone for zone in topology.zones if route.has_quorum_from(zone, reaches)]
        home = topology.zone_of.get(route.leader, "")
        is_connected = home in zones and reaches(home, route.leader)
        zone = home if is_connected else next(iter(zones), None)
        states = {
            node: state
            for node in (*route.voters, *route.learners)
            if any(reaches(origin, node) for origin in ([zone] if zone else topology.zones))
            and (state := _state(now, node, route))
        }
        due = min(
            (state.last.position if state and state.last.epoch == route.epoch else 0)
            for state in (_state(earlier, route.leader, route), _state(now, route.leader, route))
        )
        replicas = {node: _replica_health(state, route, due) for node, state in states.items()}
        learners = {node: replicas.pop(node) for node in route.learners if node in replicas}
        return RangeHealth(route, zone, is_connected, replicas, learners)

    nodes = {node: node_state(node) for node in topology.zone_of}
    return ClusterHealth(now, working_zones, nodes, [range_health(r) for r in topology.routes.values()])


def _state(sightings: Sightings, node: str, route: Route) -> ReplicaState | None:
    return sightings[node].replicas.get(route.range_id) if node in sightings else None


def _replica_health(state: ReplicaState, route: Route, due: int) -> ReplicaHealth:
    follows = state.follows(route.epoch)
    lag_entries = max(0, due - (state.last.position if follows else state.mark))
    return ReplicaHealth(state, lag_entries, follows and not lag_entries)


async def survey(topology: Topology, links: Links) -> ClusterHealth:
    """The cluster's health as of this call, from probes of its own."""
    loop = asyncio.get_running_loop()

    async def sight(node: str, zones: tuple[str, ...]) -> Sighting:
        deadline = loop.time() + PROBE_TIMEOUT_S
        replies = await asyncio.gather(
            *(links.send(zone, node, Probe(), deadline) for zone in zones), return_exceptions=True
        )
        answers = {zone: reply for zone, reply in zip(zones, replies, strict=True) if isinstance(reply, dict)}
        return Sighting(frozenset(answers), next(iter(answers.values()), {}))

    async def look(zones_by_node: Mapping[str, tuple[str, ...]]) -> Sightings:
        sightings = await asyncio.gather(*(sight(node, zones) for node, zones in zones_by_node.items()))
        return dict(zip(zones_by_node, sightings, strict=True))

    first = await look(dict.fromkeys(topology.zone_of, topology.zones))
    health = assess(topology, first, first)
    # Nodes answer at slightly different moments. Give what was on its way the time to arrive.
    handed_over_by = loop.time() + HANDOVER_S
    for rounds in count():
        is_lagging = not all(replica.is_current for one in health.ranges for replica in one.replicas.values())
        is_pausing = any(one.is_changing_hands and not one.is_led for one in health.ranges)
        if not ((is_lagging and rounds < SETTLE_ROUNDS) or (is_pausing and loop.time() < handed_over_by)):
            break
        await asyncio.sleep(SETTLE_S)
        again = await look({node: tuple(seen.reachable_from) for node, seen in health.sightings.items()})
        health = assess(topology, first, again)
    return health
