"""What keeps a history and what removes it, where the control database alone decides."""

import time
from dataclasses import replace

import pytest
from django.utils import timezone

from console.cluster.catalog import region_changes
from console.cluster.catalog.backups import entries
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables import members
from console.data.backups import retention, work
from storeengine import regions
from storeengine.errors import InvalidRestoreTimeError, RecoveryUnavailableError, ResourceInUseError
from storeengine.items.schema import KeyAttribute, KeySchema, Origin, Recovery, TableDefinition
from storeengine.operations.history.window import checked_us, described_window
from storeengine.operations.storage.history_rows import history_id
from storeengine.operations.tables.recovery import with_new_history, with_recovery

pytestmark = pytest.mark.django_db

DAY_S = 24 * 3600
KEYS = KeySchema(KeyAttribute("id", "S"))


def create():
    recovery = Recovery(1, 7, since=time.time() - 30 * DAY_S)
    return tables.create(TableDefinition("orders", KEYS, last_serial=1, recovery=recovery))


@pytest.fixture
def source():
    return create()


def restore(source, days_ago):
    origin = Origin(source.name, "", time.time() - days_ago * DAY_S, history_id=history_id(source))
    (table,) = entries.start_history_restores([TableDefinition("again", KEYS, origin=origin)])
    return table


def set_days(days):
    return members.update("orders", lambda table: with_recovery(table.definition, days, time.time()))


def days_left_by_a_trim(table, monkeypatch):
    asked = []
    monkeypatch.setattr(retention.runtime, "run", lambda step: (asked.append(step.args[1]), None))
    retention.trim_table(table.id, time.time(), lambda: False)
    return round((time.time() - max(asked) / 1e6) / DAY_S, 1)


def test_a_running_restore_keeps_its_source_and_its_history(source, monkeypatch):
    restore(source, days_ago=5)
    with pytest.raises(ResourceInUseError, match="restored as again"):
        members.delete("orders", entries.refuse_while_copied)
    with pytest.raises(ResourceInUseError, match="restored as again"):
        set_days(None)
    set_days(1)
    assert days_left_by_a_trim(source, monkeypatch) == 5
    members.delete("again")
    assert days_left_by_a_trim(source, monkeypatch) == 1
    assert members.delete("orders", entries.refuse_while_copied).deleting


@pytest.mark.parametrize(("days", "error"), [(1, InvalidRestoreTimeError), (None, RecoveryUnavailableError)])
def test_a_restore_that_was_checked_just_before_a_change_is_refused(source, days, error):
    set_days(days)
    with pytest.raises(error):
        restore(source, days_ago=5)


def test_a_restore_whose_history_starts_again_is_given_up(source):
    restore(source, days_ago=5)
    tables.update("orders", lambda table: with_new_history(table.definition, time.time()))
    work.finish_all(lambda: False)
    assert tables.load("again")[0].deleting


def test_a_trim_is_due_seldom_but_at_once_after_the_period_is_shortened(source):
    now, old = time.time(), replace(source, created_at=0)
    assert not retention.is_due(source, 0, now)
    assert not retention.is_due(old, now - 7 * DAY_S, now + 3600)
    assert retention.is_due(old, now - 7 * DAY_S, now + 4 * 3600)
    assert retention.is_due(replace(set_days(6), created_at=0), now - 7 * DAY_S, now)


def test_the_earliest_time_can_be_sent_back_after_the_period_has_moved_on(source):
    earliest, _ = described_window(source, time.time() - 10)
    assert checked_us(source, earliest) == round(earliest * 1e6)
    with pytest.raises(InvalidRestoreTimeError):
        checked_us(source, earliest - 3600)


def test_only_its_owner_makes_a_table_leave_a_backup(source):
    assert not tables.mark_deleting("orders").leaves_backup
    assert not members.delete("orders").leaves_backup


def test_a_system_backup_is_made_once_and_expires(source):
    deleted = members.delete("orders")
    for _ in range(2):
        members.settle([deleted], {deleted.id: (3, 30)})
    retention.expire_backups()
    assert [(one.id, one.item_count) for one in entries.listed()] == [(source.id, 3)]
    BackupEntry.objects.update(expires_at=timezone.now())
    retention.expire_backups()
    assert not entries.listed()


def test_a_system_backup_goes_with_its_region():
    (region,) = region_changes.add(["eu-west-1"])
    with regions.entered(region):
        create()
        deleted = members.delete("orders")
        members.settle([deleted], {deleted.id: (0, 0)})
        region_changes.remove(region)
        assert not entries.listed()
