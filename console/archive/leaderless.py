"""The rows of leaderless tables, with their clocks and every sibling."""

from collections import defaultdict

from console.archive.parts import Versions
from console.cluster.client.parts import ClusterClient
from storeengine.items.schema import Table
from storeengine.leader.coordinator import all_of
from storeengine.leaderless.replicas import COPY_ROWS
from storeengine.leaderless.versions import versions_of
from storeengine.nodes.versioned_rows import Shelf, VersionedRow
from storeengine.operations.backups.storage import unpack_versions
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage.leaderless_store import row_key


async def write(cluster: ClusterClient, table: Table, part: Versions) -> None:
    """To the disk of every home, as no hint is handed on for a table that the catalog lacks."""
    replicas = cluster.replicas
    shelves: defaultdict[Shelf, list[VersionedRow]] = defaultdict(list)
    for packed in part.rows:
        row = unpack_versions(b"", packed)
        item = next(version.item for version in versions_of(row) if version.item)
        key = row_key(table, key_of_item(table.definition.keys, item.decode()))
        shelves[replicas.shelf_of(table, key)].append(row._replace(key=key))
    for shelf, rows in shelves.items():
        for start in range(0, len(rows), COPY_ROWS):
            await all_of(
                replicas.copy(
                    table, shelf, rows[start : start + COPY_ROWS], (home, home), replicas.deadline()
                )
                for home in replicas.preference(table, shelf).homes
            )
