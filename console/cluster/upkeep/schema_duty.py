"""The engine loop's duty to finish what the catalog has begun: new versions of tables, and deletions."""

import asyncio
from collections.abc import Callable
from functools import partial

from console.cluster.catalog.jobs import FILL_NEW_INDEXES, PURGE_DELETED_TABLES
from console.cluster.catalog.tables import entries, members
from console.cluster.client.parts import ClusterClient
from console.common.database import in_control_database
from storeengine import regions, sandboxes
from storeengine.errors import RequestError
from storeengine.items.schema import Table
from storeengine.leader.coordinator import all_of
from storeengine.operations.storage.layouts import commit_layout

RETRY_S = 0.5


async def commit_schemas(cluster: ClusterClient, should_work: Callable[[], bool]) -> None:
    while True:
        changing = {(one.sandbox, one.name): one for one in cluster.catalog.tables if _is_due(one)}.values()
        if not changing:
            await cluster.catalog.next_reload()
        elif not (should_work() and all(await asyncio.gather(*(_commit(cluster, one) for one in changing)))):
            await asyncio.sleep(RETRY_S)


def _is_due(table: Table) -> bool:
    return table.deleting or (table.committed_version < table.version and not table.definition.is_restoring)


async def _commit(cluster: ClusterClient, table: Table) -> bool:
    # Each is a task of its own.
    sandboxes.enter(table.sandbox)
    try:
        tables = [table]
        if cluster.other_regions:
            # The members of a global table change in one transaction, but the cache hears of them one by one.
            tables = list(filter(_is_due, await in_control_database(entries.in_every_region, table.name)))
        await all_of(commit_layout(cluster.stores.intents, one) for one in tables)
        totals = partial(cluster.coordinator.totals, cluster.coordinator.caller())
        kept = {one.id: await totals(one.id) for one in tables if one.leaves_backup}
        await in_control_database(members.settle, tables, kept)
        for region in {one.region for one in (table, *tables)}:
            with regions.entered(region):
                await cluster.catalog.reload(table.name)
    except RequestError:
        return False
    if any(one.deleting or one.definition.deleting_serials for one in tables):
        PURGE_DELETED_TABLES.send_soon()
    if any(
        index.state == "building" for one in tables if not one.deleting for index in one.definition.indexes
    ):
        FILL_NEW_INDEXES.send_soon()
    return True
