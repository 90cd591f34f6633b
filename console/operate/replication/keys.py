"""Where one key lives, and what each node holds for it right now."""

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.data.regions import copies
from console.operate.replication import leader_keys, leaderless_keys
from storeengine.errors import ResourceNotFoundError
from storeengine.items.types import Document
from storeengine.items.values import parse_item
from storeengine.operations.requests.keys import exact_key
from storeengine.operations.storage.rows import row_id
from storeengine.ring.tokens import TOKEN_BYTES


def inspect(table_name: str, raw_key: Document) -> Document:
    key = parse_item(raw_key)

    async def look(cluster: ClusterClient) -> Document:
        table = await cluster.catalog.table(table_name, fresh=True)
        if table is None or not table.is_serving:
            raise ResourceNotFoundError(f"There is no table named {table_name}.")
        item_key = exact_key(table.definition.keys, key)
        row = row_id(table, None, item_key)
        route = cluster.topology.routes[cluster.coordinator.range_of(row.key)]
        place: Document = {"token": row.key[:TOKEN_BYTES].hex(), "range": route.range_id}
        if table.definition.replication is not None:
            nodes = await leaderless_keys.holdings(cluster, table, item_key)
            return {"mode": "leaderless", **place, "nodes": nodes}
        nodes = await leader_keys.holdings(cluster, route, row)
        if table.definition.membership is not None:
            place["regions"] = await copies.in_every_region(cluster, table, item_key)
        return {"mode": "leader", **place, "epoch": route.epoch, "nodes": nodes}

    return runtime.run(look)
