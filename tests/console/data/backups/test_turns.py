"""The worker's turns, where the control database alone decides them."""

from dataclasses import replace

import pytest

from console.cluster.catalog.backups import entries
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.tables import entries as tables
from console.data.backups import work
from storeengine.items.schema import KeyAttribute, KeySchema, Origin, TableDefinition
from storeengine.leader.cuts.service import CutLostError
from storeengine.operations.backups.copying import Point

pytestmark = pytest.mark.django_db

ORDERS = TableDefinition("orders", KeySchema(KeyAttribute("id", "S")))
FROM_A_LOST_BACKUP = replace(ORDERS, origin=Origin("old", "00000000000001-00000000", 1.0))


def test_a_restore_without_its_backup_is_given_up():
    tables.create(FROM_A_LOST_BACKUP)
    work.finish_all(lambda: False)
    assert tables.load("orders")[0].deleting


def test_a_late_turn_of_a_cancelled_restore_spares_the_next_table_of_that_name():
    tables.create(FROM_A_LOST_BACKUP)
    ((_, turn),) = work._turns()
    tables.forget(tables.mark_deleting("orders", None))
    tables.create(ORDERS)
    turn()
    assert not tables.load("orders")[0].deleting


def test_a_copy_that_always_fails_says_so_and_holds_up_no_other(monkeypatch):
    def advance(start, step):
        if start.range_id == 1:
            raise ValueError("a damaged row")
        return Point(), True

    monkeypatch.setattr(work, "_advance", advance)
    monkeypatch.setattr(work, "_cut_of", lambda entry: None)
    tables.create(ORDERS)
    for name in ("one", "other"):
        entries.create("orders", name, lambda table: None)
    failing, sound = BackupEntry.objects.all()
    BackupEntry.objects.filter(id=failing.id).update(range_id=1)
    work.finish_all(lambda: False)
    assert BackupEntry.objects.get(id=sound.id).status == "AVAILABLE"
    assert "ValueError" in BackupEntry.objects.get(id=failing.id).obstacle


def test_a_backup_that_has_lost_its_cut_starts_again_without_its_rows(monkeypatch):
    def lose(start, step):
        raise CutLostError

    monkeypatch.setattr(work, "_advance", lose)
    monkeypatch.setattr(work, "_cut_of", lambda entry: None)
    tables.create(ORDERS)
    before = entries.create("orders", "nightly", lambda table: None)
    BackupEntry.objects.update(range_id=5, item_count=9, cut=b"lost")
    ((_, turn),) = work._turns()
    turn()
    after = entries.listed().get()
    assert (after.label, after.status, after.cut) == (before.label, "CREATING", None)
    assert (after.range_id, after.item_count) == (0, 0)
    assert BackupEntry.objects.get(id=before.id).status == "DELETED"
