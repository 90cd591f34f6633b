"""Reading and changing the list of backups."""

import json
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import cast

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from console.cluster import events
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables.entries import next_id as next_id
from storeengine.errors import (
    BackupInUseError,
    InvalidRestoreTimeError,
    LimitExceededError,
    RecoveryUnavailableError,
    ResourceInUseError,
)
from storeengine.items.backups import SYSTEM_BACKUP_DAYS, Backup, BackupStatus
from storeengine.items.schema import Origin, Table, TableDefinition, owner_of
from storeengine.operations.catalogs.backups import Selection
from storeengine.operations.history.window import unreadable_through
from storeengine.operations.requests.backup_names import new_label
from storeengine.operations.storage.history_rows import history_id
from storeengine.ring.tokens import RANGE_COUNT

MAX_RESTORES = 50

_SYSTEM_SUFFIX = "$DeletedTableBackup"
_MAX_NAME = 255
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
    if selection.is_system is not None:
        found = found.filter(expires_at__isnull=not selection.is_system)
    return [backup_of(entry) for entry in found[:limit]]


@transaction.atomic
def create(table_name: str, name: str, check: Callable[[Table], None]) -> Backup | None:
    table = tables.locked(table_name)
    if table is None or table.definition.is_witness:
        return None
    check(table)
    return backup_of(_enter(table, next_id(), name))


def keep_deleted(table: Table, item_count: int, size_bytes: int) -> None:
    """Within the transaction that forgets a table whose rows every range has kept."""
    if tables.with_id(table.id, lock=True) is not None:
        _enter(
            table,
            table.id,
            table.name[: _MAX_NAME - len(_SYSTEM_SUFFIX)] + _SYSTEM_SUFFIX,
            status=BackupEntry.Status.AVAILABLE,
            range_id=RANGE_COUNT,
            item_count=item_count,
            size_bytes=size_bytes,
            expires_at=timezone.now() + timedelta(days=SYSTEM_BACKUP_DAYS),
        )


def expired() -> QuerySet[BackupEntry]:
    return BackupEntry.everywhere.filter(status=BackupEntry.Status.AVAILABLE, expires_at__lte=timezone.now())


def _enter(table: Table, backup_id: int, name: str, **columns: object) -> BackupEntry:
    # Replies give the millisecond, and clients send that back as a bound of ListBackups.
    now = round(time.time(), 3)
    return BackupEntry.objects.create(
        id=backup_id,
        label=new_label(now),
        name=name,
        created_at=_moment(now),
        table_name=table.name,
        table_uuid=table.uuid,
        table_created_at=_moment(table.created_at),
        definition=json.dumps(table.definition.to_document()),
        **columns,
    )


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
    return _create_target(definition)


@transaction.atomic
def start_history_restores(definitions: Sequence[TableDefinition]) -> list[Table]:
    """Whatever takes history away locks its table too, and then finds these."""
    origins = (definition.origin for definition in definitions if definition.origin)
    for origin in sorted(origins, key=lambda one: owner_of(one.history_id)):
        source = source_of(origin, lock=True)
        if source is None or source.definition.recovery is None:
            raise RecoveryUnavailableError(f"The history of {origin.table_name} has just been removed.")
        if origin.taken_at <= unreadable_through(source.definition.recovery, time.time()):
            raise InvalidRestoreTimeError(f"The history of {origin.table_name} has just been shortened.")
    return [_create_target(definition) for definition in definitions]


def source_of(origin: Origin, *, lock: bool = False) -> Table | None:
    """The table, if it still has the history that a restore began with."""
    table = tables.with_id(owner_of(origin.history_id), lock=lock)
    if table is None or table.status == "DELETING" or table.definition.recovery is None:
        return None
    return table if history_id(table) == origin.history_id else None


def restoring_from(source: Table) -> list[tuple[Table, Origin]]:
    """The tables that are being filled from its history, in any Region."""
    return [
        (table, origin)
        for table in tables.in_sandbox(is_restoring=True, deleting=False)
        if (origin := table.definition.origin) and owner_of(origin.history_id) == source.id
    ]


def refuse_while_restored_from(source: Table) -> None:
    for table, _ in restoring_from(source):
        raise ResourceInUseError(
            f"Attempt to change a resource which is still in use: The history of {source.name} is being "
            f"restored as {table.name}. Wait for that, or delete {table.name} to cancel it."
        )


def _create_target(definition: TableDefinition) -> Table:
    if len(restoring()) >= MAX_RESTORES:
        raise LimitExceededError(f"Subscriber limit exceeded: Only {MAX_RESTORES} restores can run at once.")
    return tables.create(definition)


def refuse_while_copied(table: Table) -> None:
    refuse_while_restored_from(table)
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
        expires_at=entry.expires_at.timestamp() if entry.expires_at else None,
    )


def _lock(label: str) -> BackupEntry | None:
    return listed().select_for_update().filter(label=label).first()


def _moment(unix_s: float) -> datetime:
    return datetime.fromtimestamp(min(max(unix_s, 0), _LATEST_S), UTC)
