"""The worker's part in a move: copying ranges to their newcomers."""

import asyncio
from collections.abc import Callable

from django.conf import settings
from django.db.models import F

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.cluster.models import RingChange
from console.common.database import in_control_database
from storeengine.leader.newcomers import Copier
from storeengine.leader.replication import ReplicationError
from storeengine.leader.topology import Route

POLL_S = 0.1
LINGER_S = 2.0
"""How long to wait for the engine loop to admit more newcomers."""


def copy_ranges(is_stopping: Callable[[], bool]) -> None:
    async def progress(route: Route, size_bytes: int) -> None:
        if is_stopping():
            raise ReplicationError("the worker is stopping")
        if size_bytes:
            await in_control_database(_count, route.range_id, size_bytes)

    async def copy(cluster: ClusterClient) -> None:
        copier = Copier(cluster.topology, cluster.network, settings.RINGSIDE_MOVE_BYTES_PER_S, progress)
        loop = asyncio.get_running_loop()
        wanted_at = loop.time()
        while loop.time() - wanted_at < LINGER_S and not is_stopping():
            if any(route.learners for route in cluster.topology.routes.values()):
                await copier.copy_all()
                wanted_at = loop.time()
            await asyncio.sleep(POLL_S)

    runtime.run(copy)


def _count(range_id: int, size_bytes: int) -> None:
    latest = RingChange.objects.filter(ended_at=None, moves__contains=[[range_id]]).values("id")[:1]
    RingChange.objects.filter(id__in=latest).update(copied_bytes=F("copied_bytes") + size_bytes)
