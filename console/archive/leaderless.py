"""The rows of leaderless tables, with their clocks and every sibling."""

from collections import defaultdict

from console.archive.parts import Versions
from console.cluster.client import ClusterClient
from storeengine.errors import StaleSchemaError, UnavailableError
from storeengine.items.schema import Table
from storeengine.leader.coordinator import all_of
from storeengine.leaderless.coordinator import joined_piece
from storeengine.leaderless.replicas import COPY_ROWS, Replicas, settings_of
from storeengine.leaderless.versions import versions_of
from storeengine.nodes.errors import NodeError
from storeengine.nodes.records import Span
from storeengine.nodes.versioned_calls import Fetch, RowsReply
from storeengine.nodes.versioned_rows import Shelf, Verdict, VersionedRow
from storeengine.operations.backups.storage import pack_versions, unpack_versions
from storeengine.operations.keys import key_of_item
from storeengine.operations.leaderless_store import row_key
from storeengine.ring.members import node_name


async def read(
    cluster: ClusterClient, table: Table, range_id: int, span: Span
) -> tuple[Versions | None, Span | None]:
    """Joined over all nodes, as R of them may miss a write that stand-ins took."""
    replicas, shelf = cluster.replicas, Shelf(table.id, range_id)
    nodes, homes = set(replicas.topology.zone_of), replicas.preference(table, shelf).homes
    # Homes last: a hint leaves its node only once they all have it, so it cannot slip between the two.
    replies = await _ask(replicas, nodes.difference(homes), Fetch(shelf, span))
    replies |= await _ask(replicas, set(homes), Fetch(shelf, span))
    if replicas.preference(table, shelf).homes != homes:
        raise UnavailableError(f"Range {range_id} is moving.")
    silent = sorted(map(node_name, nodes - replies.keys()))
    if len(silent) >= settings_of(table).w:
        raise UnavailableError(
            f"The table {table.name} has W = {settings_of(table).w}, so a write may be only on nodes "
            f"that do not answer: {', '.join(silent)}."
        )
    piece = joined_piece(span, replies.values())
    # With no older copy in the new cluster, a row of tombstones would have nothing to hide.
    rows = [pack_versions(row) for row in piece.rows if any(version.item for version in versions_of(row))]
    return Versions(table.id, rows) if rows else None, piece.rest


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


async def _ask(replicas: Replicas, nodes: set[str], call: Fetch) -> dict[str, RowsReply]:
    deadline = replicas.deadline()
    replies = {}
    for node, pending in [(node, replicas.ask(node, call, deadline)) for node in nodes]:
        try:
            replies[node] = await pending
        except NodeError:
            continue
    if any(reply.verdict is Verdict.DELETED for reply in replies.values()):
        raise StaleSchemaError("The table has been deleted.")
    return replies
