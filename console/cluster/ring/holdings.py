"""What the nodes hold at this moment. Those that do not answer are left out."""

import asyncio
from collections import Counter
from typing import TypeVar

from console.cluster.client.parts import ClusterClient
from storeengine.leaderless.replicas import Replicas, leaderless
from storeengine.nodes.calls import Call, Totals
from storeengine.nodes.versioned_calls import Summarize
from storeengine.nodes.versioned_rows import Shelf, ShelfSummary
from storeengine.ring.members import node_name

R = TypeVar("R")


async def shelves(cluster: ClusterClient) -> dict[str, dict[Shelf, ShelfSummary]]:
    """Each node's part of the leaderless tables."""
    return await _ask_all(cluster, Summarize(list(leaderless(cluster.catalog.tables))))


async def range_sizes(cluster: ClusterClient) -> dict[int, int]:
    """The bytes of items and index entries in each range's fullest replica, if any replica answers."""
    storage_ids = [
        table.storage_id(index)
        for table in cluster.catalog.tables
        if not table.definition.replication
        for index in (None, *table.definition.live_indexes)
    ]
    held: dict[str, Counter[int]] = {}
    for node, summaries in (await shelves(cluster)).items():
        held[node] = Counter()
        for shelf, summary in summaries.items():
            held[node][shelf.range_id] += summary.size_bytes
    for replies in await asyncio.gather(*(_ask_all(cluster, Totals(one)) for one in storage_ids)):
        for node, totals in replies.items():
            held.setdefault(node, Counter()).update({one: size for one, (_, size) in totals.items()})
    sizes = {
        range_id: [held[node][range_id] for node in map(node_name, route.members) if node in held]
        for range_id, route in cluster.topology.routes.items()
    }
    return {range_id: max(known) for range_id, known in sizes.items() if known}


async def _ask_all(cluster: ClusterClient, call: Call[R]) -> dict[str, R]:
    replies = await Replicas(cluster.topology, cluster.network).ask_all(call)
    return {node_name(member): reply for member, reply in replies.items()}
