"""Checking every row of a node after its server starts, as whatever stopped it may have damaged its disk."""

import asyncio
from datetime import datetime
from uuid import UUID

from console.cluster.client.parts import ClusterClient
from console.cluster.models import Disk
from console.common.database import in_control_database
from storeengine.nodes.admission_calls import Examination, Examine
from storeengine.nodes.damage_calls import Verify, whole_range_deadline

# It has a quarter of the node's time, for the sake of its other work.
_REST_PER_S = 3


class StartChecks:
    def __init__(self, cluster: ClusterClient) -> None:
        self._cluster = cluster
        self._checked: dict[UUID, datetime] = {}
        self._settled: dict[UUID, datetime] = {}

    def is_settled(self, node: Examination) -> bool:
        return self._settled.get(node.incarnation) == node.start

    async def go_on(self, member: str, node: Examination) -> None:
        """Check it once, and record it as sound when other duties have repaired all that this found."""
        disk = Disk.objects.filter(incarnation=node.incarnation)
        if not await in_control_database(disk.filter(sound_start=node.start).exists):
            network, zone = self._cluster.network, self._cluster.topology.zone_of.get(member, "")
            if self._checked.get(node.incarnation) != node.start:
                await self._verify(zone, member)
                self._checked[node.incarnation] = node.start
            now = await network.send(zone, member, Examine(with_replicas=True), whole_range_deadline())
            if any(state.harm or state.has_bad_versions for state in now.replicas.values()):
                return
            await in_control_database(lambda: disk.update(sound_start=node.start))
        self._settled[node.incarnation] = node.start

    async def _verify(self, zone: str, member: str) -> None:
        loop = asyncio.get_running_loop()
        for range_id in list(self._cluster.topology.routes):
            began_at = loop.time()
            await self._cluster.network.send(zone, member, Verify(range_id), whole_range_deadline())
            await asyncio.sleep(_REST_PER_S * (loop.time() - began_at))
