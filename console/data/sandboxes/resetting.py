"""Building a save's tables and queues under new ids in an annex, and swapping them in at one stroke."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from django.db import transaction

from console.cluster import runtime
from console.cluster.catalog.backups import entries as backups
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.queues import entries as queues
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.sandboxes.models import Annex, Sandbox
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from console.cluster.models import Rebuild
from console.data.sandboxes import annexes, copying, keeping, saving
from storeengine import sandboxes
from storeengine.errors import ResourceInUseError, UnavailableError
from storeengine.items.backups import Backup
from storeengine.items.schema import Table, TableDefinition
from storeengine.operations.backups.reverting import log_ends

_SAVE_LOST = "A part of the save was lost with its disks. Save the sandbox again."


def empty(sandbox: Sandbox) -> None:
    with transaction.atomic(durable=True):
        _vacate(sandbox, None, [])


def restore(sandbox: Sandbox, save: Annex) -> None:
    rebuilds = Rebuild.objects.count()
    with sandboxes.entered(save.id):
        saved = {entry.table_name: backups.backup_of(entry) for entry in backups.listed()}
        saved_queues = queues.load()
    if len(saved) != len(save.ranges):
        raise ResourceInUseError(_SAVE_LOST)
    undoing = keeping.plan(sandbox, save)
    kept = list(undoing.tables.values())
    for table in kept:
        del saved[table.name]
    with transaction.atomic():
        annex = annexes.open_for(sandbox)
        entries = CatalogEntry.everywhere.bulk_create(_staged(annex, one) for one in saved.values())
        storage_ids = {queue.storage_id: saving.queue_in(annex, queue) for queue in saved_queues}
    with sandboxes.entered(annex.id):
        pairs = [(saved[one.name], one) for one in tables.load()]
        runtime.run(partial(_fill, save, pairs, storage_ids))
    keeping.freeze_and_undo(save, undoing)
    large = [(one.id, one.revision + 1) for one in kept]
    large += [
        (one.id, one.revision) for backup, one in pairs if keeping.is_worth_keeping(one, backup.item_count)
    ]
    positions = runtime.run(lambda cluster: log_ends(cluster.coordinator)) if large else []
    with transaction.atomic(durable=True):
        resets = _vacate(sandbox, save, [table.id for table in kept])
        keeping.thaw(kept, resets)
        marks = keeping.marks_of(large, positions, rebuilds)
        Annex.objects.filter(id=save.id).update(is_undoing=False, marks=marks)
        annexes.claim(annex)
        if Rebuild.objects.count() != rebuilds:
            raise UnavailableError("Ranges were rebuilt meanwhile.")
        for entry in entries:
            entry.define(_afresh(saved[entry.name].definition))
        staged = CatalogEntry.everywhere.filter(sandbox=annex.id)
        staged.bulk_update([entry for entry in entries if entry.has_ttl], ["definition", "has_ttl"])
        staged.update(sandbox=sandbox.pk, resets=resets)
        QueueEntry.everywhere.filter(sandbox=annex.id).update(sandbox=sandbox.pk)
        annex.delete()


def _vacate(sandbox: Sandbox, save: Annex | None, kept_ids: list[int]) -> int:
    """Returns the number of this reset."""
    resets = annexes.locked(sandbox).resets + 1
    Sandbox.objects.filter(pk=sandbox.pk).update(resets=resets)
    annexes.retire_contents(sandbox, kept_ids)
    later = BackupEntry.everywhere.filter(sandbox=sandbox.pk)
    if save:
        later = later.exclude(status=BackupEntry.Status.AVAILABLE, created_at__lte=save.created_at)
    later.update(status=BackupEntry.Status.DELETED)
    return resets


def _staged(annex: Annex, backup: Backup) -> CatalogEntry:
    """It is in the catalog, as moves and hints carry the leaderless rows of only those tables."""
    entry = CatalogEntry(
        sandbox=annex.id,
        name=backup.table_name,
        created_at=datetime.fromtimestamp(backup.table_created_at, UTC),
        revision=1,
    )
    if replication := backup.definition.replication:
        entry.fewest_copies, entry.was_buffered = replication.copies, replication.buffered
    # Nothing may expire before the feeds of its indexes start.
    entry.define(replace(_afresh(backup.definition), ttl_attribute=None))
    return entry


def _afresh(definition: TableDefinition) -> TableDefinition:
    """Every index is written whole, and a stream starts again under a new ARN."""
    indexes = tuple(replace(index, state="active") for index in definition.live_indexes)
    stream = definition.stream and replace(definition.stream, enabled_at=time.time(), is_settled=False)
    return replace(definition, indexes=indexes, streams=(stream,) if stream else ())


async def _fill(
    save: Annex, pairs: list[tuple[Backup, Table]], storage_ids: dict[int, int], cluster: ClusterClient
) -> None:
    counts = await copying.side_by_side(
        partial(copying.restore_range, cluster, backup.id, table, range_id)
        for backup, table in pairs
        for range_id in save.ranges[str(backup.id)]
    )
    if sum(counts) != sum(backup.item_count for backup, _ in pairs):
        raise ResourceInUseError(_SAVE_LOST)
    await copying.side_by_side(
        partial(copying.copy_queue, cluster, None, *ids) for ids in storage_ids.items()
    )
    await copying.start_feeds(cluster, (table for _, table in pairs))
