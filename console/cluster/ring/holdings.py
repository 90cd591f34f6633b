"""What the nodes hold at this moment. Those that do not answer are left out."""

from collections import Counter

from console.cluster.client.parts import ClusterClient
from storeengine.leader.topology import Topology
from storeengine.leaderless.preference import preference
from storeengine.leaderless.replicas import leaderless, settings_of
from storeengine.nodes.calls import SnapshotSizes
from storeengine.nodes.versioned_calls import Summarize
from storeengine.nodes.versioned_rows import Shelf, ShelfSummary
from storeengine.ring.members import node_name


async def shelves(cluster: ClusterClient) -> dict[str, dict[Shelf, ShelfSummary]]:
    """Each node's part of the leaderless tables."""
    replies = await cluster.replicas.ask_all(Summarize(list(leaderless(cluster.catalog.tables))))
    return {node_name(member): reply for member, reply in replies.items()}


async def range_sizes(cluster: ClusterClient) -> dict[int, int]:
    """What a copy of each range would carry. It is taken from the leader, or else from whichever is next."""
    held = await cluster.replicas.ask_all(SnapshotSizes())
    sizes = {
        range_id: [held[node][range_id] for node in (route.leader, *route.members) if node in held]
        for range_id, route in cluster.topology.routes.items()
    }
    return {range_id: known[0] for range_id, known in sizes.items() if known}


async def leaderless_bytes(cluster: ClusterClient, before: Topology, after: Topology, emptied: str) -> int:
    """The size of the leaderless items that get a new home. The topologies are in node names."""
    tables = leaderless(cluster.catalog.tables)
    fullest: Counter[Shelf] = Counter()
    for summaries in (await shelves(cluster)).values():
        fullest |= Counter({shelf: summary.size_bytes for shelf, summary in summaries.items()})

    def homes(ring: Topology, shelf: Shelf) -> set[str]:
        return set(preference(ring, shelf.range_id, settings_of(tables[shelf.table_id]).n).homes)

    return sum(
        size * len(homes(after, one) - (homes(before, one) - {emptied})) for one, size in fullest.items()
    )
