"""Waiting until the Regions have caught up with each other."""

from collections.abc import Sequence

from console.cluster import runtime
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from storeengine.items.schema import Table
from storeengine.leader.coordinator import all_of
from storeengine.operations.global_tables.backlogs import wait_until_listed, wait_until_sent
from storeengine.operations.storage.stamps import membership_of


def replicas(prefix: str = "") -> list[Table]:
    """Those of the current sandbox's global tables, in every Region."""
    found = entries.in_sandbox(is_global=True, deleting=False)
    return [one for one in found if one.name.startswith(prefix) and one.status == "ACTIVE"]


def wait_until_settled(tables: Sequence[Table], limit_s: float) -> None:
    """Until their writes so far have arrived, and the losers are listed. Or raises a RequestError."""

    async def wait(cluster: ClusterClient) -> None:
        coordinator = cluster.coordinator
        await all_of(wait_until_sent(coordinator, one, membership_of(one).peers, limit_s) for one in tables)
        await all_of(wait_until_listed(coordinator, one, limit_s) for one in tables)

    if tables:
        runtime.run(wait)
