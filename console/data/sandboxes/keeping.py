"""Keeping large tables through a reset, and undoing only what has changed in them.

Such a table is first *frozen*: nodes get a version that the catalog does not have yet, so they refuse every
request until the swap. Nobody sees it half undone. There is no way back from that, so the save notes it
first, and whatever then goes wrong is mended by a reset that writes every table anew.

Nodes find the changes by comparing the table with its backup. A row's key depends on its table's id, so a
large table that was written anew is also backed up anew.
"""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from django.db.models import F

from console.cluster import runtime
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.sandboxes.models import Annex, Sandbox
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from console.data.sandboxes import copying
from storeengine import sandboxes
from storeengine.errors import UnavailableError
from storeengine.items.backups import Backup
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.leader.schemas import SchemaChange, commit_together
from storeengine.operations.backups.reverting import revert
from storeengine.operations.requests.backup_names import new_label
from storeengine.operations.storage.rows import schema_of

MIN_ITEMS = 1000
"""A smaller table is soon written anew, and serves meanwhile."""

# Far enough that no UpdateTable thaws a table meanwhile.
_VERSION_STEP = 1000
_MAX_VERSION = 1 << 30


def is_worth_keeping(table: Table, item_count: int) -> bool:
    """A leaderless table cannot be frozen, streams and histories start again, and replicas are relinked."""
    definition = table.definition
    is_settled = table.status == "ACTIVE" and all(index.state == "active" for index in definition.indexes)
    return (
        item_count >= MIN_ITEMS
        and is_settled
        and not (definition.replication or definition.streams or definition.recovery or definition.membership)
    )


def marks_of(revisions: Iterable[tuple[int, int]], rebuilds: int) -> Document:
    """These tables, by id and revision, are defined as they were saved, and have their backups' keys."""
    return {"revisions": list(revisions), "rebuilds": rebuilds}


def plan(sandbox: Sandbox, save: Annex, rebuilds: int) -> list[Table]:
    """The tables to keep. After a rebuild a backup may lack rows, which only a whole copy would notice."""
    marks = save.marks
    if not marks["revisions"] or save.is_undoing or marks["rebuilds"] != rebuilds:
        return []
    with sandboxes.entered(sandbox.pk):
        current = tables.in_sandbox(deleting=False)
    return [
        one for one in current if [one.id, one.revision] in marks["revisions"] and one.version < _MAX_VERSION
    ]


def freeze_and_undo(save: Annex, kept: list[Table], saved: Mapping[tuple[str, str], Backup]) -> None:
    """`saved` is by Region and name."""

    async def work(cluster: ClusterClient) -> None:
        frozen = [replace(one, version=one.version + _VERSION_STEP) for one in kept]
        await commit_together(cluster.coordinator, [SchemaChange(schema_of(one)) for one in frozen])
        for table in frozen:
            await revert(cluster.stores.intents, table, saved[table.region, table.name])

    if kept:
        save.is_undoing = True
        Annex.objects.filter(id=save.id).update(is_undoing=True)
        runtime.run(work)


def back_up_again(annex: Annex, backup: Backup, table: Table) -> int:
    """Copy a table that has just been filled from `backup` into the same annex. Returns the copy's id."""
    entry = BackupEntry.everywhere.get(id=backup.id)
    entry.id, entry.sandbox, entry.table_uuid = tables.next_id(), annex.id, table.uuid
    entry.label = new_label(time.time())
    entry.save(force_insert=True)
    runtime.run(
        lambda cluster: copying.side_by_side(
            partial(copying.copy_rows, cluster, None, range_id, table.id, range_id, entry.id)
            for range_id in cluster.topology.routes
        )
    )
    return entry.id


def thaw(kept: Iterable[Table], resets: int, floors: list[int]) -> None:
    """Within the swap."""
    for table in kept:
        version = table.version + _VERSION_STEP
        if not CatalogEntry.everywhere.filter(id=table.id, revision=table.revision).update(
            version=version,
            committed_version=version,
            revision=F("revision") + 1,
            resets=resets,
            floors=floors,
        ):
            raise UnavailableError(f"The table {table.name} was changed meanwhile.")
