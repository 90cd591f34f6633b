from collections import Counter
from datetime import timedelta

import pytest
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from console.cluster.models import Event
from console.cluster.nodes.bootstrap import NodeServer, found_ring
from console.operate.scrub import due, starting
from console.operate.scrub.models import Scrub
from console.operate.scrub.running import record
from storeengine.leader.scrub import Damage, Finding, RangeReport

pytestmark = pytest.mark.django_db

MENDED = Finding("n1#7", 99, Damage.CHANGED, True)
DISPUTED = Finding("n2", 99, Damage.DISPUTED, False)


def report(*findings, unchecked=()):
    return RangeReport(10, 100, Counter(findings), set(unchecked))


@pytest.mark.parametrize(
    ("first", "verdict"),
    [
        (report(), "clean"),
        (report(MENDED), "repaired"),
        (report(MENDED, unchecked=["n3"]), "incomplete"),
        (report(MENDED, DISPUTED, unchecked=["n3"]), "damaged"),
    ],
)
def test_the_verdict_is_the_worst_of_any_range(first, verdict):
    scrub = Scrub.objects.create(range_count=2)
    record(scrub, first, is_whole=True)
    assert Scrub.objects.get().verdict is None
    record(scrub, report(), is_whole=True)
    assert (Scrub.objects.get().verdict, scrub.row_count) == (verdict, 20)


def test_damage_that_stays_is_an_error_in_the_feed():
    record(Scrub.objects.create(range_count=1), report(MENDED, DISPUTED), is_whole=True)
    told = Event.objects.filter(kind="scrub").values_list("level", "nodes")
    assert sorted(told) == [("error", ["n2"]), ("warning", ["n1"])]


def test_a_range_that_was_cut_short_keeps_its_repairs_and_is_done_again():
    record(Scrub.objects.create(range_count=1), report(MENDED, DISPUTED), is_whole=False)
    scrub = Scrub.objects.get()
    assert (scrub.ranges_done, scrub.row_count, scrub.verdict) == (0, 0, None)
    assert [finding["node"] for finding in scrub.findings] == ["n1"]


def test_one_runs_at_a_time_and_old_ones_are_dropped(monkeypatch):
    monkeypatch.setattr("console.common.jobs.celery.send", lambda name: True)
    Scrub.objects.bulk_create(Scrub(range_count=1, ended_at=timezone.now()) for _ in range(150))
    scrub, is_new = starting.start("ada")
    assert is_new
    assert starting.start("bob") == (scrub, False)
    assert Scrub.objects.count() == starting.KEPT_SCRUBS


@pytest.mark.parametrize(
    ("every_hours", "age_hours", "is_due"),
    [(24, 23, False), (24, 25, True), (0, 25, False), (24, -500, True)],
)
def test_the_schedule(settings, every_hours, age_hours, is_due):
    settings.RINGSIDE_SCRUB_EVERY_HOURS = every_hours
    then = timezone.now() - timedelta(hours=age_hours)
    Scrub.objects.create(range_count=1, started_at=then, ended_at=then)
    assert due.is_due() is is_due


@pytest.mark.parametrize(("age_hours", "is_due"), [(0.5, False), (1.5, True), (-500, True)])
def test_the_first_is_due_an_hour_after_the_cluster_was_made(age_hours, is_due):
    MigrationRecorder.Migration.objects.update(applied=timezone.now() - timedelta(hours=age_hours))
    assert due.is_due() is is_due


def test_a_cluster_from_an_old_template_is_new(postgres):
    MigrationRecorder.Migration.objects.update(applied=timezone.now() - timedelta(days=9))
    found_ring([NodeServer("n1", "a", postgres.create_database())], managed=True)
    assert not due.is_due()
