"""The ring as the control database keeps it: nodes, routes and epochs."""

from collections.abc import Callable
from dataclasses import asdict

from django.db import transaction

from console.cluster.models import Node, Range
from console.common.database import in_control_database
from console.common.notifications import Topic, notify
from storeengine.leader.control import RangeRecord
from storeengine.leader.topology import Route
from storeengine.nodes.batching import NodeAddress


def load_ring() -> tuple[list[NodeAddress], list[Route]]:
    routes = [route_of(one) for one in Range.objects.all()]
    return [NodeAddress(n.member, n.zone, n.url, n.incarnation) for n in Node.objects.all()], routes


def route_of(one: Range) -> Route:
    return Route(
        one.id,
        one.epoch,
        one.leader,
        members=tuple(one.members),
        incoming=tuple(one.incoming),
        learners=tuple(one.learners),
        target=tuple(one.target),
        pinned=one.pinned,
        resting=tuple(one.resting),
        former=tuple(map(tuple, one.former)),
        revision=one.revision,
    )


class ControlEpochs:
    async def issue(self, range_id: int) -> Route:
        return (await in_control_database(_update, range_id, RangeRecord.issued)).term

    async def publish(self, route: Route) -> Route:
        return (await in_control_database(_update, route.range_id, lambda one: one.published(route))).route

    async def amend(self, wanted: Route) -> Route:
        return (await in_control_database(_update, wanted.range_id, lambda one: one.amended(wanted))).route


@transaction.atomic
def _update(range_id: int, change: Callable[[RangeRecord], RangeRecord]) -> RangeRecord:
    row = Range.objects.select_for_update().get(id=range_id)
    before = RangeRecord(route_of(row), row.issued_epoch)
    after = change(before)
    if after != before:
        fields = asdict(after.route)
        Range.objects.filter(id=fields.pop("range_id")).update(issued_epoch=after.issued_epoch, **fields)
    if after.route != before.route:
        notify(Topic.TOPOLOGY)
    elif after != before:
        # Drills time a failover from here.
        notify(Topic.EPOCHS)
    return after
