"""Starting and cancelling changes to the ring.

A change only moves the plan, in one transaction; the engine loop does the rest. So several may be under
way at once, and nothing is lost if any process dies.
"""

import re
from uuid import UUID

from django.db import transaction

from console.cluster import events
from console.cluster.catalog.tables import entries
from console.cluster.models import Event, Node, RingChange
from console.cluster.ring import disks, progress
from console.cluster.ring.layout import Layout, NotFoundError
from console.cluster.ring.proposals import Proposal, check_tables_fit, plan
from console.cluster.ring.tasks import copy_ranges
from storeengine.leader.topology import Route
from storeengine.ring.plans import RingError, check_removal, moves, replan

Kind = RingChange.Kind


def next_node_name() -> str:
    """A name of the form n7 that no node has had."""
    names = {*Node.objects.values_list("name", flat=True), *RingChange.objects.values_list("node", flat=True)}
    numbers = [int(name[1:]) for name in names if re.fullmatch(r"n[0-9]{1,9}", name)]
    return f"n{max(numbers, default=0) + 1}"


def start(proposal: Proposal, started_by: str = "") -> RingChange:
    # Refuse what can be refused before anybody's database is touched.
    layout = Layout.read()
    plan(layout, proposal)
    incarnation = None
    if proposal.kind == Kind.ADD:
        incarnation = disks.admit(proposal.url)
    elif proposal.kind == Kind.REPLACE:
        incarnation = disks.admit(proposal.url or layout.node(proposal.node).url)
    change = _begin(proposal, layout.nodes.get(proposal.node), incarnation, started_by)
    copy_ranges.send()
    return change


def cancel(change_id: int) -> RingChange:
    """Move the change's ranges back. It ends as cancelled once they are."""
    with transaction.atomic():
        layout = Layout.locked()
        change = _find(change_id)
        if reason := progress.why_not_cancellable(change):
            raise RingError(reason)
        _restore(layout, change)
        planned = layout.placement
        # A range that a later change has planned anew stays as that wants it.
        undone = {m.range_id: m.before for m in progress.moves_of(change) if planned[m.range_id] == m.after}
        placement = replan([undone.get(n, names) for n, names in enumerate(planned)], layout.staying)
        layout.save(placement)
        change.state = RingChange.State.CANCELLING
        change.moves = [[move.range_id, move.before, move.after] for move in moves(planned, placement)]
        change.save(update_fields=["state", "moves"])
        events.record("ring", f"{progress.title(change)} is being cancelled.", nodes=[change.node])
    copy_ranges.send()
    return change


@transaction.atomic
def force(change_id: int) -> RingChange:
    """Stop waiting for a leaving node that is down, and give up what only it holds."""
    Layout.locked()
    change = _find(change_id)
    if not progress.can_force(change):
        raise RingError("The change cannot be forced, as it does not wait for a leaving node that is down.")
    change.forced = True
    change.save(update_fields=["forced"])
    message = f"{change.node} is given up, with whatever only it held of {change.at_risk}."
    events.record("ring", message, level=Event.Level.WARNING, nodes=[change.node])
    return change


def check_disk_loss(name: str) -> None:
    """Refuse to give up a node's disk if some range would have no majority left, and so need a rebuild."""
    layout = Layout.read()
    others = {node.member for node in layout.nodes.values()} - {layout.node(name).member}
    for one in layout.ranges:
        sets = [Route(one.id, 0, "", tuple(members)) for members in (one.members, one.incoming) if members]
        if not all(route.is_quorum(others) for route in sets):
            raise RingError(
                f"Without the disk of {name}, range {one.id} would have no majority of its replicas left."
            )


@transaction.atomic
def _begin(proposal: Proposal, seen: Node | None, incarnation: UUID | None, started_by: str) -> RingChange:
    layout = Layout.locked()
    planned = plan(layout, proposal)
    node = layout.nodes.setdefault(proposal.node, Node(name=proposal.node, zone=proposal.zone))
    if seen and seen.member != node.member:
        raise RingError(f"{node.name} has just been replaced.")
    change = RingChange.objects.create(
        kind=proposal.kind,
        node=node.name,
        moves=[[move.range_id, move.before, move.after] for move in planned.moves],
        old_weight=node.weight,
        started_by=started_by,
    )
    if proposal.kind in (Kind.ADD, Kind.REWEIGH):
        node.weight = proposal.weight
    if proposal.kind == Kind.REMOVE:
        node.membership = Node.Membership.LEAVING
    if proposal.kind == Kind.REPLACE:
        entries.note_lost_disk()
    if incarnation is not None:
        disks.check_unclaimed(incarnation)
        RingChange.objects.filter(emptied_disk=incarnation).update(emptied_disk=None)
        node.incarnation, node.generation = incarnation, change.id
        if proposal.url and proposal.url != node.url:
            node.url, node.managed = proposal.url, proposal.managed
        if node.membership != Node.Membership.LEAVING:
            node.membership = Node.Membership.JOINING
    node.save()
    layout.save(planned.placement)
    ranges = [move.range_id for move in planned.moves]
    level = Event.Level.WARNING if proposal.kind == Kind.REPLACE else Event.Level.INFO
    message = f"{progress.title(change)} has begun. It touches {len(ranges)} of {len(layout.ranges)} ranges."
    events.record("ring", message, level=level, nodes=[node.name], ranges=ranges)
    return change


def _find(change_id: int) -> RingChange:
    if change := RingChange.objects.filter(id=change_id).first():
        return change
    raise NotFoundError(f"There is no change {change_id}.")


def _restore(layout: Layout, change: RingChange) -> None:
    node = layout.node(change.node)
    if change.kind == Kind.ADD:
        # Going back is always possible, unless a removal since then has counted on this node.
        removals = RingChange.objects.filter(id__gt=change.id, kind=Kind.REMOVE)
        if removals.filter(state__in=[RingChange.State.RUNNING, RingChange.State.DONE]).exists():
            check_removal(layout.staying, node.name)
        check_tables_fit(node.name, len(layout.staying) - 1)
        node.membership = Node.Membership.LEAVING
    elif change.kind == Kind.REMOVE:
        node.membership = Node.Membership.MEMBER
    else:
        node.weight = change.old_weight
    node.save()
