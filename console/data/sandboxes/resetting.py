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
from console.common.notifications import Topic, notify
from console.common.sandboxed import subject
from console.data.sandboxes import annexes, copying, keeping, saving
from console.data.triggers.models import Repeat, Trigger
from storeengine import sandboxes
from storeengine.errors import ResourceInUseError, UnavailableError
from storeengine.items.backups import Backup
from storeengine.items.member_copies import relinked
from storeengine.items.scaling import watching_anew
from storeengine.items.schema import Table, TableDefinition
from storeengine.queues.definitions import Queue

_SAVE_LOST = "A part of the save was lost with its disks. Save the sandbox again."


def empty(sandbox: Sandbox) -> None:
    with transaction.atomic(durable=True):
        _vacate(sandbox, None, [])


def restore(sandbox: Sandbox, save: Annex) -> None:
    rebuilds = Rebuild.objects.count()
    with sandboxes.entered(save.id):
        listed = BackupEntry.in_sandbox.exclude(status=BackupEntry.Status.DELETED)
        saved = {(entry.region, entry.table_name): backups.backup_of(entry) for entry in listed}
        saved_queues = queues.in_sandbox()
    if len(saved) != len(save.ranges):
        raise ResourceInUseError(_SAVE_LOST)
    kept = keeping.plan(sandbox, save, rebuilds)
    anew = {
        tables.next_id(): place for place in saved if all((one.region, one.name) != place for one in kept)
    }
    definitions = relinked({new_id: _afresh(saved[place].definition) for new_id, place in anew.items()})
    with transaction.atomic():
        annex = annexes.open_for(sandbox)
        entries = CatalogEntry.everywhere.bulk_create(
            _staged(annex, new_id, place[0], saved[place], definitions[new_id])
            for new_id, place in anew.items()
        )
        queue_copies = {saving.queue_in(annex, queue): queue for queue in saved_queues}
    with sandboxes.entered(annex.id):
        pairs = [(saved[anew[one.id]], one) for one in tables.in_sandbox()]
        runtime.run(partial(_fill, save, pairs, queue_copies))
    large = [
        (old, one) for old, one in pairs if save.is_save and keeping.is_worth_keeping(one, old.item_count)
    ]
    successors = {backup.id: keeping.back_up_again(annex, backup, table) for backup, table in large}
    keeping.freeze_and_undo(save, kept, saved)
    floors = runtime.run(_committed)
    with transaction.atomic(durable=True):
        resets, retired = _vacate(sandbox, save, [table.id for table in kept])
        annexes.claim(annex)
        if Rebuild.objects.count() != rebuilds:
            raise UnavailableError("Ranges were rebuilt meanwhile.")
        keeping.thaw(kept, resets, floors)
        revisions = [(one.id, one.revision + 1) for one in kept] + [
            (one.id, one.revision) for _, one in large
        ]
        Annex.objects.filter(id=save.id).update(
            is_undoing=False,
            marks=save.marks | keeping.marks_of(revisions, rebuilds),
            ranges=_replace_backups(save, retired, successors, len(floors)),
        )
        for entry in entries:
            entry.define(definitions[entry.id])
        staged = CatalogEntry.everywhere.filter(sandbox=annex.id)
        held_back = [entry for entry in entries if entry.has_ttl or entry.is_scaled]
        staged.bulk_update(held_back, ["definition", "has_ttl", "is_scaled"])
        staged.update(sandbox=sandbox.pk, resets=resets, floors=floors)
        if queue_copies:
            QueueEntry.everywhere.filter(sandbox=annex.id).update(sandbox=sandbox.pk)
            with sandboxes.entered(sandbox.pk):
                notify(Topic.QUEUES, subject())
        annex.delete()


async def _committed(cluster: ClusterClient) -> list[int]:
    """By range, a position that covers all that this process has written."""
    return [cluster.coordinator.replicator.committed(one).position for one in sorted(cluster.topology.routes)]


def _replace_backups(
    save: Annex, retired: Annex, successors: dict[int, int], range_count: int
) -> dict[str, list[int]]:
    """Returns the save's `ranges` as they then are."""
    ranges = dict(save.ranges)
    for old_id, new_id in successors.items():
        BackupEntry.everywhere.filter(id=old_id).update(sandbox=retired.id)
        BackupEntry.everywhere.filter(id=new_id).update(sandbox=save.id)
        del ranges[str(old_id)]
        ranges[str(new_id)] = list(range(range_count))
    return ranges


def _vacate(sandbox: Sandbox, save: Annex | None, kept_ids: list[int]) -> tuple[int, Annex]:
    """Returns the number of this reset, and the annex that now has the sandbox's contents."""
    resets = annexes.locked(sandbox).resets + 1
    Sandbox.objects.filter(pk=sandbox.pk).update(resets=resets)
    retired = annexes.retire_contents(sandbox, kept_ids)
    later = BackupEntry.everywhere.filter(sandbox=sandbox.pk)
    if save:
        later = later.exclude(status=BackupEntry.Status.AVAILABLE, created_at__lte=save.created_at)
    later.update(status=BackupEntry.Status.DELETED)
    Trigger.everywhere.filter(
        sandbox=sandbox.pk, **({"created_at__gt": save.created_at} if save else {})
    ).delete()
    Repeat.everywhere.filter(sandbox=sandbox.pk).delete()
    return resets, retired


def _staged(
    annex: Annex, table_id: int, region: str, backup: Backup, definition: TableDefinition
) -> CatalogEntry:
    """It is in the catalog, as moves and hints carry the leaderless rows of only those tables."""
    entry = CatalogEntry(
        id=table_id,
        sandbox=annex.id,
        region=region,
        name=backup.table_name,
        created_at=datetime.fromtimestamp(backup.table_created_at, UTC),
        revision=1,
    )
    if replication := backup.definition.replication:
        entry.fewest_copies, entry.was_buffered = replication.copies, replication.buffered
    # Nothing may expire before the feeds of its indexes start, or scale before it is in place.
    entry.define(replace(definition, ttl_attribute=None, scaling=()))
    return entry


def _afresh(definition: TableDefinition) -> TableDefinition:
    """Every index is written whole, a stream starts again under a new ARN, and so does a history."""
    indexes = tuple(replace(index, state="active") for index in definition.live_indexes)
    stream = definition.stream and replace(definition.stream, enabled_at=time.time(), is_settled=False)
    recovery = definition.recovery and replace(definition.recovery, since=int(time.time() * 1000) / 1000)
    streams, scaling = (stream,) if stream else (), watching_anew(definition.scaling, time.time())
    return replace(definition, indexes=indexes, streams=streams, recovery=recovery, scaling=scaling)


async def _fill(
    save: Annex, pairs: list[tuple[Backup, Table]], queue_copies: dict[int, Queue], cluster: ClusterClient
) -> None:
    ranges = {int(backup_id): range_ids for backup_id, range_ids in save.ranges.items()}
    if await copying.restore_tables(cluster, pairs, ranges) != sum(backup.item_count for backup, _ in pairs):
        raise ResourceInUseError(_SAVE_LOST)
    if await copying.copy_queues(cluster, None, queue_copies) != save.marks["queue_rows"]:
        raise ResourceInUseError(_SAVE_LOST)
    await copying.start_feeds(cluster, (table for _, table in pairs))
