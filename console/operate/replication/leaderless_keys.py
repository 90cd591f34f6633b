"""What each node holds for one key of a leaderless table. Unlike a read, looking repairs nothing."""

from console.cluster.client.parts import ClusterClient
from console.data.tables.versions import describe_version
from console.operate.replication.holdings import holding
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.types import Document


async def holdings(cluster: ClusterClient, table: Table, key: ItemKey) -> list[Document]:
    """The homes, then every other node in the order in which it would stand in."""
    preference = cluster.versions.preference(table, key)
    readings = await cluster.versions.holdings(table, key)

    def describe(member: str) -> Document:
        is_home = member in preference.homes
        held = None
        if (reading := readings.get(member)) is not None:
            versions = [
                {"Item": one.item and one.item.decode(), **describe_version(one, cluster.topology.zone_of)}
                for one in reading.versions
            ]
            held = {"versions": versions, "is_hint": bool(versions) and not is_home}
        return holding(cluster, member, "home" if is_home else "stand_in", held)

    return list(map(describe, dict.fromkeys([*preference.homes, *preference.stand_ins, *readings])))
