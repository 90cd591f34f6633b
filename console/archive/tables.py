"""Tables into an archive and out of it. `leaderless` has the rows of that kind."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from time import time

from console.archive import leaderless
from console.archive.parts import Items, Part, TableHead, Withdrawal
from console.archive.patience import patiently
from console.cluster.client import ClusterClient
from console.tables import entries
from console.tables.models import CatalogEntry
from storeengine.errors import StaleSchemaError
from storeengine.items.indexes import index_changes
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.stored import StoredItem
from storeengine.leader.coordinator import all_of
from storeengine.nodes.records import Row, SchemaVersion, Span, Writes
from storeengine.operations.keys import key_of_item
from storeengine.operations.rows import index_writes, row_id, schema_of

_STAGED_VERSION = 1


def heads(scratch: tuple[str, ...]) -> list[TableHead]:
    return [
        TableHead(table.id, table.uuid, datetime.fromtimestamp(table.created_at, UTC), table.definition)
        for table in entries.load()
        if not table.deleting and not table.name.startswith(scratch)
    ]


def contents(head: TableHead, range_count: int) -> Iterator[Part]:
    table = _current(head)
    for range_id in range(range_count):
        span: Span | None = Span.piece(head.id)
        while table is not None and span is not None:
            try:
                read = leaderless.read if table.definition.replication else _read
                part, span = patiently(read, table, range_id, span)
            except StaleSchemaError:
                # A new index or stream leaves the items where they are.
                table = _current(head)
                continue
            if part is not None:
                yield part
    if table is None:
        yield Withdrawal(head.id)


def staged(head: TableHead, new_id: int) -> Table:
    """The table as a restore fills it, before the catalog knows of it."""
    definition = _afresh(head.definition)
    return Table(new_id, head.uuid, _STAGED_VERSION, False, head.created_at.timestamp(), definition)


async def write(cluster: ClusterClient, table: Table, part: Items) -> None:
    """With their entries in every index, so there is nothing to backfill, and with no stream record."""
    keys, indexes, coordinator = table.definition.keys, table.definition.indexes, cluster.coordinator
    shares: defaultdict[int, Writes] = defaultdict(dict)
    for item in map(StoredItem, part.items):
        writes = index_writes(table, index_changes(keys, indexes, None, item))
        writes[row_id(table, None, key_of_item(keys, item.decode()))] = item.encoded
        for row, value in writes.items():
            shares[coordinator.range_of(row.key)][row] = value
    await write_shares(cluster, schema_of(table), shares)


async def write_shares(cluster: ClusterClient, schema: SchemaVersion, shares: dict[int, Writes]) -> None:
    caller = cluster.coordinator.caller(timeout_s=15)
    await all_of(cluster.coordinator.write(caller, at, schema, writes) for at, writes in shares.items())


def publish(head: TableHead, table: Table) -> None:
    """It serves once every range has the next version, which fences any write of the restore that is late."""
    CatalogEntry.objects.create(
        id=table.id,
        name=table.name,
        uuid=head.uuid,
        definition=json.dumps(table.definition.to_document()),
        version=_STAGED_VERSION + 1,
        committed_version=0,
        revision=1,
        created_at=head.created_at,
    )


def _current(head: TableHead) -> Table | None:
    found = entries.load(head.definition.name)
    return next((table for table in found if table.id == head.id and not table.deleting), None)


async def _read(
    cluster: ClusterClient, table: Table, range_id: int, span: Span
) -> tuple[Items | None, Span | None]:
    # Unlike a plain read, this one finishes the transactions that have committed.
    read = cluster.stores.leaders.rows.read
    rows: list[Row] = await read(
        cluster.coordinator.caller(), range_id, schema_of(table), span, consistent=True
    )
    part = Items(table.id, [row.value for row in rows]) if rows else None
    return part, span.past(rows[-1].key) if span.is_cut_short(rows) else None


def _afresh(definition: TableDefinition) -> TableDefinition:
    """Sequence numbers are positions in the old cluster's logs, so a stream starts again under a new ARN."""
    indexes = tuple(replace(index, state="active") for index in definition.live_indexes)
    streams = (replace(definition.stream, enabled_at=time()),) if definition.stream else ()
    return replace(definition, indexes=indexes, streams=streams)
