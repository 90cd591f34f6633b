"""What a change to the ring would do, or why it is refused."""

import re
from dataclasses import dataclass, replace

from console.cluster.catalog.tables import entries
from console.cluster.models import Node, RingChange
from console.cluster.ring.layout import Layout
from storeengine.items.types import Document
from storeengine.ring.placement import RingNode
from storeengine.ring.plans import Move, Placement, RingError, check_removal, moves, replan

MAX_WEIGHT = 100
MAX_NODES = 64
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}")


@dataclass(frozen=True, slots=True)
class Proposal:
    kind: str
    """A `RingChange.Kind`."""
    node: str
    zone: str = ""
    weight: int = 1
    url: str = ""
    managed: bool = False


@dataclass(frozen=True, slots=True)
class Plan:
    nodes: list[RingNode]
    placement: Placement
    moves: list[Move]


def plan(layout: Layout, proposal: Proposal) -> Plan:
    before, name = layout.placement, proposal.node
    if proposal.kind == RingChange.Kind.REPLACE:
        layout.node(name)
        refilled = [Move(number, names, names) for number, names in enumerate(before) if name in names]
        return Plan(layout.staying, before, refilled)
    nodes = _nodes_after(layout, proposal)
    after = replan(before, nodes, name)
    return Plan(nodes, after, moves(before, after))


def describe_move(move: Move, kind: str, node: str) -> Document:
    is_refill = kind == RingChange.Kind.REPLACE
    return {
        "range": move.range_id,
        "before": list(move.before),
        "after": list(move.after),
        "arriving": [node] if is_refill else move.arriving,
        "departing": [node] if is_refill else move.departing,
    }


def check_tables_fit(name: str, node_count: int) -> None:
    """Refuse to do without a node if a leaderless table is kept on more than would be left."""
    for table in entries.everywhere():
        replication = table.definition.replication
        if replication and not table.deleting and node_count < replication.n:
            raise RingError(
                f"Removing {name} would leave too few nodes: {node_count}, and table {table.name} has "
                f"N={replication.n}. Lower its N, or add a node first."
            )


def _nodes_after(layout: Layout, proposal: Proposal) -> list[RingNode]:
    nodes, name = layout.staying, proposal.node
    if not 1 <= proposal.weight <= MAX_WEIGHT:
        raise RingError(f"A weight must be from 1 to {MAX_WEIGHT}.")
    if proposal.kind == RingChange.Kind.ADD:
        _check_newcomer(layout, proposal)
        return [*nodes, RingNode(name, proposal.zone, proposal.weight)]
    node = layout.node(name)
    if node.membership == Node.Membership.LEAVING:
        raise RingError(f"{name} is already leaving.")
    if proposal.kind == RingChange.Kind.REMOVE:
        check_removal(nodes, name)
        check_tables_fit(name, len(nodes) - 1)
        return [one for one in nodes if one.name != name]
    if proposal.weight == node.weight:
        raise RingError(f"{name} already has weight {node.weight}.")
    return [replace(one, weight=proposal.weight) if one.name == name else one for one in nodes]


def check_name(subject: str, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise RingError(
            f"A {subject}'s name is 1 to 63 letters, digits, dots, hyphens and underscores, and starts "
            "with a letter or digit."
        )


def _check_newcomer(layout: Layout, proposal: Proposal) -> None:
    check_name("node", proposal.node)
    check_name("zone", proposal.zone)
    if proposal.node in layout.nodes:
        raise RingError(f"There is already a node named {proposal.node}.")
    if len(layout.nodes) >= MAX_NODES:
        raise RingError(f"A ring has at most {MAX_NODES} nodes.")
