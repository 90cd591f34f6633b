"""Opening annexes, moving a sandbox's contents into one, and clearing them from the nodes."""

from collections.abc import Collection
from functools import partial

from django.db import transaction

from console.cluster import runtime
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.queues import entries as queues
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.sandboxes.models import Annex, Sandbox
from console.cluster.catalog.tables import deleted
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables.models import CatalogEntry, DeletedTable
from console.cluster.client.parts import ClusterClient
from console.common.notifications import Topic, notify
from console.common.sandboxed import subject
from storeengine import sandboxes
from storeengine.errors import ResourceNotFoundError, UnavailableError
from storeengine.leader.coordinator import all_of
from storeengine.leader.schemas import SchemaChange, commit_together
from storeengine.nodes.records import DELETED_VERSION, SchemaVersion
from storeengine.queues import surveys
from storeengine.queues.bins import QueueOptions, Storage

_CHANGES_PER_ENTRY = 100


def locked(sandbox: Sandbox) -> Sandbox:
    if found := Sandbox.objects.select_for_update(no_key=True).filter(pk=sandbox.pk).first():
        return found
    raise ResourceNotFoundError("The sandbox has been deleted.")


def open_for(sandbox: Sandbox) -> Annex:
    """Call it in the transaction that lists what the annex holds, so that none of that can be left behind."""
    return Annex.objects.create(id=-tables.next_id(), sandbox=locked(sandbox))


def claim(annex: Annex) -> None:
    """Keep it from being cleared until the transaction ends."""
    if not Annex.objects.select_for_update().filter(id=annex.id, is_doomed=False).first():
        raise UnavailableError("The connection to the control database was lost meanwhile.")


def retire_contents(sandbox: Sandbox, kept_ids: Collection[int]) -> Annex:
    """Move its tables, streams and queues to a new annex, which frees their names."""
    annex = open_for(sandbox)
    with sandboxes.entered(sandbox.pk):
        CatalogEntry.in_sandbox.exclude(id__in=kept_ids).update(sandbox=annex.id, deleting=True)
        DeletedTable.in_sandbox.update(sandbox=annex.id)
        notify(Topic.TABLES, subject())
        if QueueEntry.in_sandbox.update(sandbox=annex.id):
            notify(Topic.QUEUES, subject())
    return annex


def clear_spare(sandbox_id: int | None) -> None:
    """All of a sandbox's annexes but its save, or all that have lost their sandbox. It may be repeated."""
    for annex in Annex.spare().filter(sandbox=sandbox_id):
        _clear(annex)


def _clear(annex: Annex) -> None:
    with sandboxes.entered(annex.id):
        # Whoever still fills it can then no longer put it to use.
        if not Annex.objects.filter(id=annex.id, is_save=annex.is_save).update(is_doomed=True):
            return
        changes, storage_ids = _deletions(), [queue.storage_id for queue in queues.in_sandbox()]
        runtime.run(partial(_fence, changes, storage_ids))
        with transaction.atomic():
            for model in (CatalogEntry, DeletedTable, QueueEntry, BackupEntry):
                model.in_sandbox.all().delete()
            notify(Topic.TABLES, subject())
            annex.delete()


def _deletions() -> list[SchemaChange]:
    def deletion(storage_id: int, *indexes: int) -> SchemaChange:
        return SchemaChange(SchemaVersion(storage_id, DELETED_VERSION), dropped=indexes)

    changes = [deletion(backup_id) for backup_id in BackupEntry.in_sandbox.values_list("id", flat=True)]
    for table in [*tables.in_sandbox(), *deleted.in_sandbox()]:
        changes.append(deletion(table.id, *map(table.part_id, table.definition.inner_serials)))
        # Apart from the table, as a deletion that is under way would keep them.
        changes += [deletion(table.part_id(stream.serial)) for stream in table.definition.streams]
    return changes


async def _fence(changes: list[SchemaChange], storage_ids: list[int], cluster: ClusterClient) -> None:
    """From then on nodes refuse these ids, so a process with a stale catalog reads it again.

    Their rows are left to the scheduled purge, which clears those of many resets in one go.
    """
    coordinator = cluster.coordinator
    for start in range(0, len(changes), _CHANGES_PER_ENTRY):
        await commit_together(coordinator, changes[start : start + _CHANGES_PER_ENTRY])
    await all_of(surveys.fence(Storage(coordinator, one, QueueOptions())) for one in storage_ids)
