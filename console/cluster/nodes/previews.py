"""What a change would move, and how much data that is, for showing before it starts."""

from collections import Counter
from collections.abc import Iterable

from console.cluster import runtime
from console.cluster.health import surveys
from console.cluster.nodes import servers
from console.cluster.ring import holdings, proposals, wipes
from console.cluster.ring.layout import Layout
from storeengine.items.types import Document
from storeengine.leader.topology import Route, Topology
from storeengine.ring.members import node_name
from storeengine.ring.placement import RingNode
from storeengine.ring.plans import Move, Placement


def plan(kind: str, *, node: str = "", zone: str = "", weight: int = 1) -> Document:
    layout, name = Layout.read(), node or servers.next_name()
    act = "replace" if kind == "wipe" else kind
    if kind == "wipe":
        wipes.check(layout.node(name))
    if kind == "handover":
        leaders = _next_leaders(layout, layout.placement, resting=layout.node(name).name)
        planned = proposals.Plan(layout.staying, layout.placement, _handovers(layout, name, leaders))
    else:
        planned = proposals.plan(layout, proposals.Proposal(act, name, zone, weight))
        leaders = _next_leaders(layout, planned.placement)
    sizes = runtime.run(holdings.range_sizes)
    moves: list[Document] = [
        proposals.describe_move(move, act, name) | {"size_bytes": sizes.get(move.range_id)}
        for move in planned.moves
    ]
    copied = [move["size_bytes"] for move in moves for _ in move["arriving"]]
    rings = _ring(layout.staying, layout.placement), _ring(planned.nodes, planned.placement)
    emptied = name if act == "replace" else ""
    counts = {
        "replicas_before": Counter(holder for names in layout.placement for holder in names),
        "replicas_after": Counter(holder for names in planned.placement for holder in names),
        "leads_before": Counter(node_name(one.leader) for one in layout.ranges),
        "leads_after": Counter(leaders),
    }
    return {
        "kind": kind,
        "node": name,
        "copies": len(copied),
        "size_bytes": None if None in copied else sum(copied),
        "leaderless_bytes": runtime.run(lambda cluster: holdings.leaderless_bytes(cluster, *rings, emptied)),
        "moves": moves,
        "nodes": [
            {"name": one.name, "zone": one.zone, "weight": one.weight}
            | {figure: count[one.name] for figure, count in counts.items()}
            for one in {one.name: one for one in (*layout.staying, *planned.nodes)}.values()
        ],
    }


def _next_leaders(layout: Layout, placement: Placement, resting: str = "") -> list[str]:
    """Who will lead each range, given the handovers that stand and the nodes that are down."""
    down = {one["name"] for one in (surveys.recent() or {"nodes": []})["nodes"] if one["state"] == "down"}
    idle = (resting, *(name for name, one in layout.nodes.items() if one.resting))
    routes = [
        Route(one.id, 0, "", names, pinned=node_name(one.pinned), resting=idle)
        for one, names in zip(layout.ranges, placement, strict=True)
    ]
    return [min(route.candidates, key=down.__contains__) for route in routes]


def _handovers(layout: Layout, name: str, leaders: list[str]) -> list[Move]:
    return [
        Move(one.id, *(tuple(sorted(names, key=first.__ne__)) for first in (name, leader)))
        for one, names, leader in zip(layout.ranges, layout.placement, leaders, strict=True)
        if node_name(one.leader) == name != leader
    ]


def _ring(nodes: Iterable[RingNode], placement: Placement) -> Topology:
    ring = Topology()
    ring.set_nodes({one.name: one.zone for one in nodes})
    ring.learn(Route(number, 0, "", names) for number, names in enumerate(placement))
    return ring
