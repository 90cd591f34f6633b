"""The beats of the nodes' disks as the control database keeps them, and the check of both at a start."""

import asyncio
from collections.abc import Iterable, Mapping

from django.db import connection

from console.cluster.catalog.tables.entries import last_id
from console.cluster.control.ring_records import load_ring
from console.cluster.models import Disk, Node, Range
from console.common.database import in_control_database
from storeengine.leader.admission import Admission, DiskRecord, DiskRecords, Findings
from storeengine.leader.topology import Topology
from storeengine.nodes.batching import NodeAddress
from storeengine.nodes.links import PostgresLinks
from storeengine.ring.members import node_name
from storeengine.ring.plans import RingError

_START_TIMEOUT_S = 5.0


class ControlRegistry:
    async def read(self) -> DiskRecords:
        return await in_control_database(_read)

    async def record(self, disks: Mapping[str, DiskRecord]) -> None:
        await in_control_database(_record, disks)


def admit_nodes() -> None:
    """Let in the nodes that are sound. Raises RingError if the control database is behind them."""
    if ahead := asyncio.run(_check(load_ring()[0])).ahead_of_control:
        raise RingError(control_is_behind(ahead))


def control_is_behind(members: Iterable[str]) -> str:
    names = ", ".join(sorted(map(node_name, members)))
    return (
        f"The control database is an older copy: the disks of {names} have been used with a later one. "
        "It would give out table ids and epochs for a second time, so no node serves. Stop Ringside, and "
        "put back the newest copy of the control database, or copies of it and all nodes from one moment. "
        "If there are none, restore an archive into a new cluster."
    )


async def _check(nodes: list[NodeAddress]) -> Findings:
    topology, links = Topology(), PostgresLinks()
    topology.set_nodes({node.name: node.zone for node in nodes})
    await links.set_nodes(nodes)
    try:
        return await Admission(topology, links, ControlRegistry(), _START_TIMEOUT_S).check(topology.zone_of)
    finally:
        await links.close()


def _read() -> DiskRecords:
    # Disks first: one that is recorded, and is then no node's, has certainly been replaced.
    disks = {disk.incarnation: disk for disk in Disk.objects.all()}
    current = {}
    for node in Node.objects.all():
        disk = disks.pop(node.incarnation, None)
        current[node.member] = DiskRecord(node.incarnation, disk.beat if disk else 0)
    former = {incarnation: disk.node for incarnation, disk in disks.items()}
    return DiskRecords(current, former, last_id(), dict(Range.objects.values_list("id", "issued_epoch")))


def _record(disks: Mapping[str, DiskRecord]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO cluster_disk AS held (node, incarnation, beat) "
            "SELECT * FROM unnest(%s::text[], %s::uuid[], %s::bigint[]) ORDER BY 2 "
            "ON CONFLICT (incarnation) "
            "DO UPDATE SET node = excluded.node, beat = greatest(held.beat, excluded.beat)",
            [list(map(node_name, disks)), *map(list, zip(*disks.values(), strict=True))],
        )
