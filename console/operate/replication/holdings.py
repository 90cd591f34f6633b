"""One node's line in the inspection of a key, the same for both kinds of table."""

from console.cluster.client.parts import ClusterClient
from storeengine.items.types import Document
from storeengine.ring.members import node_name


def holding(cluster: ClusterClient, member: str, role: str, held: Document | None) -> Document:
    """`held` is None if the node did not answer."""
    identity = {"node": node_name(member), "zone": cluster.topology.zone_of.get(member), "role": role}
    return {**identity, "answered": held is not None, "versions": [], **(held or {})}
