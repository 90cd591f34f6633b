"""Handovers on request. Each is a wish that stands until it is undone, and the engine loop acts on it.

A wish never costs availability: while the wanted member is away or behind, another leads.
"""

from django.db import transaction

from console.cluster import events
from console.cluster.control.ring_records import route_of
from console.cluster.ring.layout import Layout
from storeengine.ring.members import node_name
from storeengine.ring.plans import RingError


@transaction.atomic
def hand_over(range_id: int, to: str | None = None) -> str:
    """Pin a range's lead to a node, by default its next in line. Returns the node's name."""
    layout = Layout.locked()
    one = layout.range(range_id)
    present = {node.member for node in layout.nodes.values() if not node.resting}
    able = [
        member
        for member in route_of(one).candidates
        if member in present and member in one.members and member in (one.target or one.members)
    ]
    wanted = [m for m in able if m != one.leader] if to is None else [layout.node(to).member]
    if not wanted:
        raise RingError(f"No other replica can lead range {range_id}.")
    if wanted[0] not in able:
        reason = "holds no lasting replica of it" if wanted[0] in present else "is resting"
        raise RingError(f"{to} cannot lead range {range_id}: it {reason}.")
    one.pinned, name = wanted[0], node_name(wanted[0])
    layout.save()
    events.record("ring", f"{name} was asked to lead range {range_id}.", nodes=[name], ranges=[range_id])
    return name


@transaction.atomic
def release(range_id: int) -> None:
    layout = Layout.locked()
    one = layout.range(range_id)
    if one.pinned:
        one.pinned = ""
        layout.save()
        events.record("ring", f"Range {range_id} may go back to its preferred leader.", ranges=[range_id])


@transaction.atomic
def set_resting(name: str, *, resting: bool) -> None:
    """A node that rests hands over all that it leads. It stays a replica."""
    layout = Layout.locked()
    node = layout.node(name)
    if node.resting == resting:
        return
    node.resting = resting
    for range_id, names in enumerate(layout.placement):
        if resting and name in names and all(layout.nodes[other].resting for other in names):
            raise RingError(f"{name} cannot hand over range {range_id}: no other replica may lead it.")
    node.save(update_fields=["resting"])
    layout.save()
    news = "was asked to hand over all that it leads" if resting else "may lead again"
    events.record("ring", f"{name} {news}.", nodes=[name])
