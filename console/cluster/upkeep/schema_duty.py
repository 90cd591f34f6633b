"""The engine loop's duty to finish what the catalog has begun: new versions of tables, and deletions."""

import asyncio
from collections.abc import Callable

from console.cluster.catalog.jobs import FILL_NEW_INDEXES, PURGE_DELETED_TABLES
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from console.common.database import in_control_database
from storeengine import regions, sandboxes
from storeengine.errors import RequestError
from storeengine.items.schema import Table
from storeengine.operations.storage.layouts import commit_layout

RETRY_S = 0.5


async def commit_schemas(cluster: ClusterClient, should_work: Callable[[], bool]) -> None:
    while True:
        changing = [table for table in cluster.catalog.tables if _is_due(table)]
        if not changing:
            await cluster.catalog.next_reload()
        elif not (should_work() and all(await asyncio.gather(*(_commit(cluster, one) for one in changing)))):
            await asyncio.sleep(RETRY_S)


def _is_due(table: Table) -> bool:
    return table.deleting or (table.committed_version < table.version and not table.definition.is_restoring)


async def _commit(cluster: ClusterClient, table: Table) -> bool:
    # Each is a task of its own.
    sandboxes.enter(table.sandbox)
    regions.enter(table.region)
    try:
        await commit_layout(cluster.stores.intents, table)
        await in_control_database(entries.forget if table.deleting else entries.mark_committed, table)
        await cluster.catalog.reload(table.name)
    except RequestError:
        return False
    if table.deleting or table.definition.deleting_serials:
        PURGE_DELETED_TABLES.send_soon()
    if not table.deleting and any(index.state == "building" for index in table.definition.indexes):
        FILL_NEW_INDEXES.send_soon()
    return True
