"""What each Region holds of one item. Looking is not metered, and no fault on a Region hides anything."""

import asyncio

from console.cluster.catalog.region_list import name_of
from console.cluster.client.parts import ClusterClient
from storeengine.errors import RequestError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document
from storeengine.nodes.records import ANY_SCHEMA, Span
from storeengine.operations.storage import stamps
from storeengine.operations.storage.rows import row_id


async def copy_in(cluster: ClusterClient, table: Table, key: ItemKey) -> Document:
    row, coordinator = row_id(table, None, key), cluster.coordinator
    spans = [Span(*row), *([Span(*stamps.stamp_row(table, row))] if table.definition.membership else [])]
    items, *stamped = await coordinator.read(
        coordinator.caller(), coordinator.range_of(row.key), ANY_SCHEMA, spans, consistent=True
    )
    return {
        "region": name_of(table.region),
        "Item": StoredItem(items[0].value).decode() if items else None,
        "stamp": next((_described(one.value) for rows in stamped for one in rows), None),
    }


async def in_every_region(cluster: ClusterClient, table: Table, key: ItemKey) -> list[Document]:
    """The oldest replica comes first. A witness holds nothing that a client could read."""

    async def look(replica: Table) -> Document:
        try:
            return await copy_in(cluster, replica, key) | {"answered": True}
        except RequestError:
            return {"region": name_of(replica.region), "Item": None, "stamp": None, "answered": False}

    peers = (peer for peer in stamps.membership_of(table).peers if not peer.is_witness)
    replicas = [table, *filter(None, (cluster.catalog.replica(peer.table_id) for peer in peers))]
    return list(await asyncio.gather(*map(look, sorted(replicas, key=lambda one: one.id))))


def _described(value: bytes) -> Document:
    stamp = stamps.decode(value, stamps.Stamp)
    return {
        "region": name_of(stamp.region),
        "written_at": stamp.at_us / 1e6,
        "request": stamp.request or None,
        "seen": {name_of(region): at_us / 1e6 for region, at_us in stamp.seen.items()},
    }
