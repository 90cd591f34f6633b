"""What may happen to a backup and its tables while a copy runs. No worker runs here, so none ends."""

from dataclasses import replace

import pytest

from console.cluster.catalog.backups import entries
from console.cluster.catalog.tables import entries as tables
from storeengine.errors import BackupInUseError, LimitExceededError, ResourceInUseError
from storeengine.items.schema import KeyAttribute, KeySchema, Origin, TableDefinition
from storeengine.operations.catalogs.backups import Selection

ORDERS = TableDefinition("orders", KeySchema(KeyAttribute("id\0", "S")))


@pytest.fixture
def backup(db):
    tables.create(ORDERS)
    return entries.create("orders", "nightly", lambda table: None)


def restore(backup, name):
    origin = Origin("orders", backup.label, backup.created_at)
    return entries.start_restore(backup.label, replace(ORDERS, name=name, origin=origin))


def test_a_table_cannot_be_deleted_until_its_backup_ends_or_is_cancelled(backup):
    with pytest.raises(ResourceInUseError, match="being backed up"):
        tables.mark_deleting("orders", entries.refuse_while_copied)
    entries.mark_deleted(backup.label)
    assert tables.mark_deleting("orders", entries.refuse_while_copied).deleting


def test_a_backup_cannot_be_deleted_until_its_restore_ends_or_is_cancelled(backup):
    assert restore(backup, "copy").status == "CREATING"
    with pytest.raises(BackupInUseError, match="copy"):
        entries.mark_deleted(backup.label)
    tables.mark_deleting("copy", None)
    assert entries.mark_deleted(backup.label).status == "DELETED"
    assert restore(backup, "late") is None


def test_restores_at_once_are_limited(backup, monkeypatch):
    monkeypatch.setattr(entries, "MAX_RESTORES", 1)
    restore(backup, "first")
    with pytest.raises(LimitExceededError):
        restore(backup, "second")


def test_a_time_range_takes_in_its_start_and_not_its_end(backup):
    at = backup.created_at
    assert entries.select(Selection(since=at, before=at + 0.001), 9) == [backup]
    assert entries.select(Selection(since=-1e30, before=1e30), 9) == [backup]
    assert entries.select(Selection(before=at), 9) == []
    assert entries.select(Selection(since=at + 0.001), 9) == []
