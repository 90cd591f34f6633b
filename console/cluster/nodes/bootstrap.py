"""Founding a ring, and bringing the nodes of one up to this release."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from django.db import transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from console.cluster.models import Node, Range
from console.common.notifications import Topic, notify
from storeengine.nodes.disks import hazards_of_disk, look_at_disk, prepare_disk
from storeengine.nodes.errors import NodeError
from storeengine.nodes.migrations import migrate
from storeengine.ring.placement import RingNode, place
from storeengine.ring.plans import RingError
from storeengine.ring.tokens import RANGE_COUNT

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class NodeServer:
    name: str
    zone: str
    url: str = field(repr=False)


def register_nodes(nodes: Sequence[NodeServer]) -> list[str]:
    """Migrate the launcher's nodes and record where they are, or lay out a ring on them if there is none.

    Returns the names that an existing ring does not know: nodes that have left, or never joined.
    """
    if not Range.objects.exists():
        found_ring(nodes, managed=True)
        return []
    known = set(Node.objects.filter(managed=True).values_list("name", flat=True))
    members = [node for node in nodes if node.name in known]
    range_count = Range.objects.count()

    def upgrade(node: NodeServer) -> None:
        # The recorded incarnation stays. If the disk is new, the engine loop takes it in as another.
        with suppress(NodeError):
            migrate(node.url, range_count)

    with ThreadPoolExecutor() as threads:
        list(threads.map(upgrade, members))
    for name, reason in upgrade_outside_nodes().items():
        logger.warning("%s was not upgraded: %s.", name, reason)
    with transaction.atomic():
        for node in members:
            Node.objects.filter(name=node.name).update(url=node.url)
        notify(Topic.TOPOLOGY)
    return [node.name for node in nodes if node.name not in known]


def upgrade_outside_nodes() -> dict[str, str]:
    """Migrate the nodes that were given by URL. Returns, by name, why any was left as it was.

    Raises RingError for one whose server puts data at risk.
    """
    nodes, range_count = list(Node.objects.filter(managed=False)), Range.objects.count()

    def upgrade(node: Node) -> str:
        try:
            disk = look_at_disk(node.url)
            # Whatever else is at that address now is not ours to change.
            if disk is None or disk.incarnation != node.incarnation:
                return "its database no longer holds this node"
            if hazards := hazards_of_disk(node.url):
                raise RingError(f"The server of {node.name} is refused. {hazards}")
            prepare_disk(node.url, range_count)
        except NodeError as error:
            return str(error)
        return ""

    with ThreadPoolExecutor() as threads:
        reasons = list(threads.map(upgrade, nodes))
    return {node.name: reason for node, reason in zip(nodes, reasons, strict=True) if reason}


def found_ring(nodes: Sequence[NodeServer], *, managed: bool) -> None:
    with ThreadPoolExecutor() as threads:
        incarnations = list(threads.map(lambda node: migrate(node.url, RANGE_COUNT), nodes))
    owners: dict[object, str] = {}
    for node, incarnation in zip(nodes, incarnations, strict=True):
        if (owner := owners.setdefault(incarnation, node.name)) != node.name:
            raise RingError(f"{owner} and {node.name} are the same database.")
    placement = place([RingNode(node.name, node.zone) for node in nodes], RANGE_COUNT)
    with transaction.atomic():
        Node.objects.bulk_create(
            Node(name=node.name, zone=node.zone, url=node.url, incarnation=incarnation, managed=managed)
            for node, incarnation in zip(nodes, incarnations, strict=True)
        )
        Range.objects.bulk_create(Range(id=n, members=list(members)) for n, members in enumerate(placement))
        # They tell the cluster's age, and may have been applied to a template long ago.
        MigrationRecorder.Migration.objects.update(applied=timezone.now())
        notify(Topic.TOPOLOGY)
