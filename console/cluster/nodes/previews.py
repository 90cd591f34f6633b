"""What a change would move, and how much data that is, for showing before it starts."""

from collections import Counter
from dataclasses import replace

from console.cluster import runtime
from console.cluster.control.ring_records import route_of
from console.cluster.models import RingChange
from console.cluster.nodes import servers
from console.cluster.ring import changes, holdings, wipes
from console.cluster.ring.layout import Layout
from console.cluster.ring.proposals import describe_move
from storeengine.items.types import Document
from storeengine.ring.members import node_name
from storeengine.ring.plans import moves


def plan(kind: str, *, node: str = "", zone: str = "", weight: int = 1) -> Document:
    if kind == "handover":
        planned = _handover(node)
    elif kind == "wipe":
        wipes.check(Layout.read().node(node))
        planned = changes.preview(changes.Proposal(RingChange.Kind.REPLACE, node))
    else:
        planned = changes.preview(changes.Proposal(kind, node or servers.next_name(), zone, weight))
    sizes = runtime.run(holdings.range_sizes)
    sized = [{**move, "size_bytes": sizes.get(move["range"])} for move in planned["moves"]]
    copied = [move["size_bytes"] for move in sized for _ in move["arriving"]]
    return {**planned, "kind": kind, "moves": sized, "size_bytes": None if None in copied else sum(copied)}


def _handover(name: str) -> Document:
    """Each range that the node leads goes to the next in line."""
    layout = Layout.read()
    member = layout.node(name).member
    before, after = [], []
    for route in map(route_of, layout.ranges):
        now = sorted(route.candidates, key=lambda voter: voter != route.leader)
        then = replace(route, resting=(*route.resting, member)).candidates if route.leader == member else now
        before.append(tuple(map(node_name, now)))
        after.append(tuple(map(node_name, then)))
    held = Counter(holder for names in before for holder in names)
    led_before, led_after = (Counter(names[0] for names in placement) for placement in (before, after))
    return {
        "node": name,
        "copies": 0,
        "moves": [describe_move(move, "handover", name) for move in moves(before, after)],
        "nodes": [
            {"name": one.name, "zone": one.zone, "weight": one.weight}
            | {"replicas_before": held[one.name], "replicas_after": held[one.name]}
            | {"leads_before": led_before[one.name], "leads_after": led_after[one.name]}
            for one in layout.nodes.values()
        ],
    }
