"""Giving the space of deleted rows back to the nodes' file systems."""

import logging
import math
import shutil
import time
from collections.abc import Callable
from uuid import UUID

import psycopg
from django.conf import settings

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.cluster.models import Node
from storeengine.nodes.compaction import TABLES, Compaction
from storeengine.nodes.session import CONNECTION_OPTIONS

logger = logging.getLogger(__name__)

FIRST_RETRY_S = 30
LAST_RETRY_S = 3600

_retries: dict[tuple[UUID, str], tuple[float, float]] = {}
"""For a table that would not shrink: when to try again, and the pause before that."""


def reclaim_space(should_stop: Callable[[], bool]) -> None:
    """One node at a time, so that no range has two replicas that are busy with it."""
    for node in Node.objects.all():
        if should_stop() or node.member not in runtime.run(_answering):
            continue
        try:
            with psycopg.connect(node.url, **CONNECTION_OPTIONS) as connection:
                _reclaim(Compaction(connection, node.incarnation, should_stop), node)
        except psycopg.Error as error:
            logger.warning("Reclaiming space on %s stopped early: %s", node.name, error)


async def _answering(cluster: ClusterClient) -> set[str]:
    return {node for node, zone in cluster.topology.zone_of.items() if cluster.network.reaches(zone, node)}


def _reclaim(compaction: Compaction, node: Node) -> None:
    if not compaction.begin():
        return
    for table in TABLES:
        key = node.incarnation, table
        retry_at, pause_s = _retries.get(key, (0, FIRST_RETRY_S / 2))
        if time.monotonic() < retry_at:
            continue
        if compaction.is_due(table):
            pause_s = min(2 * pause_s, LAST_RETRY_S)
            _retries[key] = time.monotonic() + pause_s, pause_s
            if not compaction.compact(table, _room_bytes(node)):
                continue
        _retries.pop(key, None)
    # Another server's log is its owner's business.
    if node.managed:
        compaction.shorten_wal()


def _room_bytes(node: Node) -> float:
    if not node.managed or settings.RINGSIDE_DATA is None:
        return math.inf
    return shutil.disk_usage(settings.RINGSIDE_DATA).free / 4
