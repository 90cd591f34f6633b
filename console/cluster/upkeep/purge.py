"""Clearing the rows of deleted tables from the nodes, and in time the marks of their deletion."""

import asyncio
from collections.abc import Callable
from functools import cache

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from storeengine.leader.forgetting import Forgetter
from storeengine.leader.schemas import purge_node
from storeengine.leaderless.reaping import purge_shelves


def purge_deleted_tables() -> int:
    """Returns the rows removed, over all replicas. A node that is away is cleared by a later run."""

    async def purge(cluster: ClusterClient) -> int:
        nodes = cluster.topology.zone_of.items()
        logged = [purge_node(cluster.network, zone, node) for node, zone in nodes]
        versioned = [purge_shelves(cluster.replicas, node) for node, _ in nodes]
        return sum(await asyncio.gather(*logged, *versioned))

    return runtime.run(purge)


def forget_deletions(should_stop: Callable[[], bool]) -> None:
    runtime.run(lambda cluster: _forgetter(cluster).forget(should_stop))


@cache
def _forgetter(cluster: ClusterClient) -> Forgetter:
    return Forgetter(cluster.coordinator, cluster.network)
