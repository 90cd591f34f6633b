"""The cluster's health as the JSON document that pages, the websocket and the REST API share."""

import time
from collections import Counter
from collections.abc import Mapping

from django.conf import settings

from console.cluster.models import Node
from console.cluster.ring import progress
from console.common.space import shortage
from storeengine.items.types import Document
from storeengine.leader.health import ClusterHealth, NodeState, RangeHealth, RangeState
from storeengine.ring.members import node_name
from storeengine.ring.tokens import first_token


def describe(
    zones: tuple[str, ...], health: ClusterHealth, hints: Mapping[str, int], losses: Mapping[str, float]
) -> Document:
    """`hints` counts them by member, for those that answered. This reads the control database."""
    nodes = {node.member: node for node in Node.objects.all()}
    deaf = {member for member, node in nodes.items() if losses.get(node.name) == 1}
    ranges = [_range(one, len(health.ranges), nodes, deaf) for one in health.ranges]
    states = Counter(one["state"] for one in ranges)
    return {
        "observed_at": time.time(),
        "unavailable": states[RangeState.UNAVAILABLE],
        "under_replicated": states[RangeState.UNDER_REPLICATED],
        "hints": sum(hints.values()),
        "full_disk": shortage(settings.RINGSIDE_DATA) or None,
        "zones": [{"name": zone, "works": zone in health.working_zones} for zone in zones],
        "nodes": [_node(node, health, hints.get(member), losses) for member, node in nodes.items()],
        "ranges": ranges,
        "changes": progress.under_way(),
    }


def _node(node: Node, health: ClusterHealth, hint_count: int | None, losses: Mapping[str, float]) -> Document:
    member = node.member
    lags = [one.replicas[member].lag_entries for one in health.ranges if member in one.replicas]
    sighting = health.sightings.get(member)
    held = sighting.replicas.values() if sighting else ()
    # A node that is too new to have been probed is joining, and has not been found wanting.
    state = health.nodes[member] if sighting else NodeState.LIVE
    is_moving = state is NodeState.LIVE and node.membership != Node.Membership.MEMBER
    return {
        "name": node.name,
        "zone": node.zone,
        "state": node.membership if is_moving else state.value,
        "membership": node.membership,
        "weight": node.weight,
        "managed": node.managed,
        "resting": node.resting,
        "leads": sum(one.route.leader == member for one in health.ranges),
        "replicas": sum(member in one.route.members for one in health.ranges),
        "lag_entries": sum(lags) if lags else None,
        "hints": hint_count,
        "lost_calls": losses.get(node.name, 0),
        "damaged_ranges": sum(bool(one.harm or one.has_bad_versions) for one in held),
        "reachable_from": sorted(sighting.reachable_from) if sighting else [],
    }


def _range(health: RangeHealth, range_count: int, nodes: Mapping[str, Node], deaf: set[str]) -> Document:
    route = health.route
    is_stalled = route.leader in deaf or not route.is_quorum(health.replicas.keys() - deaf)
    holders = dict.fromkeys((*route.members, *route.incoming, *route.learners))
    return {
        "id": route.range_id,
        "first_token": f"{first_token(route.range_id, range_count):016x}",
        "last_token": f"{first_token(route.range_id + 1, range_count) - 1:016x}",
        "epoch": route.epoch,
        "leader": node_name(route.leader) or None,
        "pinned": node_name(route.pinned) or None,
        "moving_to": [node_name(member) for member in route.target] or None,
        "state": (RangeState.UNAVAILABLE if is_stalled else health.state).value,
        "replicas": [_replica(member, health, is_lost=member not in nodes) for member in holders],
    }


def _replica(member: str, health: RangeHealth, *, is_lost: bool) -> Document:
    route = health.route
    role = "leader" if member == route.leader else "follower" if member in route.members else "newcomer"
    identity = {"node": node_name(member), "role": role}
    replica = health.replicas.get(member) or health.learners.get(member)
    if replica is None:
        unknown = dict.fromkeys(["promised", "last_epoch", "last_position", "mark", "lag_entries"])
        return {**identity, "state": "lost" if is_lost else "unreachable", **unknown}
    return {
        **identity,
        "state": "damaged" if replica.state.harm else "current" if replica.is_current else "behind",
        "promised": replica.state.promised,
        "last_epoch": replica.state.last.epoch,
        "last_position": replica.state.last.position,
        "mark": replica.state.mark,
        "lag_entries": replica.lag_entries,
    }
