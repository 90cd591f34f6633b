"""Tables into an archive and out of it. `leaderless` restores the rows of that kind."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from time import time

from console.archive.errors import ArchiveError
from console.archive.parts import Items, Part, TableHead, Versions, Withdrawal
from console.archive.retries import patiently
from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from console.data.backups import reading
from console.data.backups.merging import merged_pieces
from storeengine.errors import StaleSchemaError
from storeengine.items.indexes import index_changes
from storeengine.items.member_copies import grouped, relinked, staying
from storeengine.items.scaling import watching_anew
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.stored import StoredItem
from storeengine.leader.cuts.service import Cut
from storeengine.nodes.records import Writes
from storeengine.operations.backups.storage import write_across_ranges
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage.rows import index_writes, row_id, schema_of
from storeengine.sequences.restoring import as_restored

_STAGED_VERSION = 1


def listed(scratch: tuple[str, ...]) -> list[Table]:
    """One that is still being filled from an on-demand backup has taken no write, and is left out."""
    return [
        table
        for table in entries.in_sandbox()
        if not (table.deleting or table.definition.is_restoring or table.name.startswith(scratch))
    ]


def head_of(table: Table) -> TableHead:
    created_at = datetime.fromtimestamp(table.created_at, UTC)
    return TableHead(table.id, table.uuid, created_at, table.definition, table.region)


def contents(table: Table, cut: Cut | None) -> Iterator[Part]:
    shape = Versions if table.definition.replication else Items
    try:
        for values in reading.pieces(patiently, table, cut):
            yield shape(table.id, values)
    except StaleSchemaError:
        yield Withdrawal(table.id)


def global_contents(members: Sequence[Table], cut: Cut) -> Iterator[Part]:
    try:
        for holder in staying(members)[:1]:
            for items in merged_pieces(patiently, members, cut):
                yield Items(holder.id, list(items.values()))
    except StaleSchemaError as error:
        # It may have had the only copy of a write.
        raise ArchiveError(f"A replica of {members[0].name} was deleted meanwhile. Start again.") from error


def staged(heads: Mapping[int, TableHead]) -> dict[int, list[Table]]:
    """The tables as a restore fills them, before the catalog knows of them. `heads` are by their new ids.

    Gives for each holder its own table, and then the other replicas that get its items.
    """
    definitions = relinked({new_id: _afresh(head.definition) for new_id, head in heads.items()})
    made = [
        Table(new_id, head.uuid, _STAGED_VERSION, False, head.created_at.timestamp(), definitions[new_id])
        for new_id, head in heads.items()
    ]
    return {
        heads[table.id].id: [table, *(one for one in group if one is not table)]
        for group in grouped(made)
        for table in group
    }


async def write(cluster: ClusterClient, table: Table, part: Items) -> None:
    """With their entries in every index, so there is nothing to backfill, and with no stream record."""
    keys, indexes = table.definition.keys, table.definition.indexes
    writes: Writes = {}
    for item in (as_restored(table, StoredItem(encoded)) for encoded in part.items):
        writes[row_id(table, None, key_of_item(keys, item.decode()))] = item.encoded
        writes |= index_writes(table, index_changes(keys, indexes, None, item))
    await write_across_ranges(cluster.coordinator, schema_of(table), writes)


def publish(head: TableHead, table: Table) -> None:
    """It serves once every range has the next version, which fences any write of the restore that is late."""
    entry = CatalogEntry(
        id=table.id,
        region=head.region,
        name=table.name,
        uuid=head.uuid,
        version=_STAGED_VERSION + 1,
        committed_version=0,
        revision=1,
        created_at=head.created_at,
    )
    entry.define(table.definition)
    entry.save(force_insert=True)


def _afresh(definition: TableDefinition) -> TableDefinition:
    """Sequence numbers are positions in the old cluster's logs, so a stream starts again under a new ARN."""
    indexes = tuple(replace(index, state="active") for index in definition.live_indexes)
    streams = (replace(definition.stream, enabled_at=time()),) if definition.stream else ()
    return replace(
        definition, indexes=indexes, streams=streams, scaling=watching_anew(definition.scaling, time())
    )
