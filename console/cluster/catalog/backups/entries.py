"""Reading and changing the list of backups."""

import json
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import cast

from django.db import transaction
from django.db.models import QuerySet

from console.cluster import events
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables.entries import next_id as next_id
from storeengine.errors import BackupInUseError, LimitExceededError, ResourceInUseError
from storeengine.items.backups import Backup, BackupStatus
from storeengine.items.schema import Origin, Table, TableDefinition
from storeengine.operations.catalogs.backups import Selection
from storeengine.operations.requests.backup_names import new_label

MAX_RESTORES = 50

_LATEST_S = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def listed() -> QuerySet[BackupEntry]:
    return BackupEntry.objects.exclude(status=BackupEntry.Status.DELETED)


def find(label: str) -> Backup | None:
    entry = listed().filter(label=label).first()
    return backup_of(entry) if entry else None


def select(selection: Selection, limit: int) -> list[Backup]:
    found = listed().filter(label__gt=selection.after)
    if selection.table_names is not None:
        found = found.filter(table_name__in=selection.table_names)
    if selection.since is not None:
        found = found.filter(created_at__gte=_moment(selection.since))
    if selection.before is not None:
        found = found.filter(created_at__lt=_moment(selection.before))
    return [backup_of(entry) for entry in found[:limit]]


@transaction.atomic
def create(table_name: str, name: str, check: Callable[[Table], None]) -> Backup | None:
    table = tables.locked(table_name)
    if table is None or table.definition.is_witness:
        return None
    check(table)
    # Replies give the millisecond, and clients send that back as a bound of ListBackups.
    now = round(time.time(), 3)
    entry = BackupEntry.objects.create(
        id=next_id(),
        label=new_label(now),
        name=name,
        created_at=_moment(now),
        table_name=table.name,
        table_uuid=table.uuid,
        table_created_at=_moment(table.created_at),
        definition=json.dumps(table.definition.to_document()),
    )
    return backup_of(entry)


@transaction.atomic
def mark_deleted(label: str) -> Backup | None:
    entry = _lock(label)
    if entry is None:
        return None
    for table, origin in restoring():
        if origin.label == label:
            raise BackupInUseError(f"Backup is being used to restore the table {table.name}")
    entry.status = BackupEntry.Status.DELETED
    entry.save(update_fields=["status"])
    events.record("table", f"Backup {entry.name} of table {entry.table_name} was deleted.")
    return backup_of(entry)


@transaction.atomic
def start_again(backup_id: int) -> None:
    """The backup goes on under a new id, and the rows that it has are deleted with the old one."""
    creating = BackupEntry.everywhere.filter(id=backup_id, status=BackupEntry.Status.CREATING)
    if (entry := creating.select_for_update().first()) is None:
        return
    # It is the row that gets the new id, so that whoever waits to lock it by its label still finds it.
    creating.update(id=next_id(), cut=None, range_id=0, item_count=0, size_bytes=0, obstacle="")
    entry.label, entry.status = new_label(time.time()), BackupEntry.Status.DELETED
    entry.save(force_insert=True)


@transaction.atomic
def start_restore(label: str, definition: TableDefinition) -> Table | None:
    if _lock(label) is None:
        return None
    if len(restoring()) >= MAX_RESTORES:
        raise LimitExceededError(f"Subscriber limit exceeded: Only {MAX_RESTORES} restores can run at once.")
    return tables.create(definition)


def refuse_while_backed_up(table: Table) -> None:
    if BackupEntry.objects.filter(status=BackupEntry.Status.CREATING, table_uuid=table.uuid).exists():
        raise ResourceInUseError(
            f"Attempt to change a resource which is still in use: Table is being backed up: {table.name}"
        )


def restoring() -> list[tuple[Table, Origin]]:
    found = tables.load(is_restoring=True, deleting=False)
    return [(table, origin) for table in found if (origin := table.definition.origin)]


def backup_of(entry: BackupEntry) -> Backup:
    return Backup(
        id=entry.id,
        label=entry.label,
        name=entry.name,
        status=cast("BackupStatus", str(entry.status)),
        created_at=entry.created_at.timestamp(),
        table_uuid=str(entry.table_uuid),
        table_created_at=entry.table_created_at.timestamp(),
        definition=TableDefinition.from_document(json.loads(entry.definition)),
        item_count=entry.item_count,
        size_bytes=entry.size_bytes,
    )


def _lock(label: str) -> BackupEntry | None:
    return listed().select_for_update().filter(label=label).first()


def _moment(unix_s: float) -> datetime:
    return datetime.fromtimestamp(min(max(unix_s, 0), _LATEST_S), UTC)
