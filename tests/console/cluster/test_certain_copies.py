"""The guards go by what a leaderless table's rows were written with, whatever its settings are today."""

from dataclasses import replace

import pytest
from django.db import connection

from console.cluster.catalog.tables import entries
from console.cluster.models import Fault, Node
from console.cluster.ring import changes, wipes
from console.cluster.ring.proposals import Proposal
from console.cluster.upkeep import ring_duty
from storeengine.items.schema import Replication
from storeengine.nodes.versioned_rows import Shelf, ShelfSummary
from storeengine.ring.plans import RingError
from tests.console.cluster.ring.test_ring_changes import arrive, four_nodes  # noqa: F401 - a fixture
from tests.simulation.quorum_world import make_table


def set_to(**settings):
    return entries.update(
        "carts", lambda table: replace(table.definition, replication=Replication(**settings))
    )


def stays_when_down(name):
    change = changes.start(Proposal("remove", name))
    arrive()
    ring_duty._end(change.id, {Node.objects.get(name=name).member: False}, {name: 10})
    return Node.objects.filter(name=name).exists()


@pytest.fixture
def with_writes_that_differ(monkeypatch):
    def look(_):
        (table,) = entries.load()
        held = {f"n{n}": {Shelf(table.id, 0): ShelfSummary(1, 1, 0, 10, n)} for n in range(1, 5)}
        return {table.id: table}, held

    monkeypatch.setattr(wipes.runtime, "run", look)


@pytest.mark.parametrize("before", [{"n": 1, "r": 1, "w": 1}, {"w": 1}, {"buffered": True}])
def test_stronger_settings_do_not_vouch_for_older_rows(before, with_writes_that_differ):
    entries.create(make_table(**before).definition)
    set_to(n=3, w=2)
    with pytest.raises(RingError, match="last copy of data in table carts"):
        wipes.check(Node.objects.get(name="n2"))
    assert stays_when_down("n1")


def test_weaker_settings_count_even_if_they_did_not_last():
    entries.create(make_table(w=2).definition)
    set_to(w=1)
    set_to(w=2)
    assert stays_when_down("n1")


def test_a_table_from_before_the_record_was_kept_is_taken_to_have_one_copy():
    table = entries.create(make_table(w=2).definition)
    with connection.cursor() as cursor:
        cursor.execute(
            "WITH old AS (DELETE FROM tables_catalogentry WHERE id = %s RETURNING *) "
            "INSERT INTO tables_catalogentry (name, uuid, definition, version, committed_version, revision, "
            "deleting, created_at) SELECT 'older', uuid, definition, 1, 1, 2, false, created_at FROM old",
            [table.id],
        )
    assert stays_when_down("n1")


def test_a_lost_disk_takes_a_copy_away_even_once_its_ranges_are_refilled(postgres, with_writes_that_differ):
    entries.create(make_table(n=2, w=2).definition)
    wipes.check(Node.objects.get(name="n3"))
    Node.objects.filter(name="n2").update(url=postgres.create_database())
    change = changes.start(Proposal("replace", "n2"))
    arrive()
    ring_duty._end(change.id, {}, {})
    with pytest.raises(RingError, match="last copy of data in table carts"):
        wipes.check(Node.objects.get(name="n3"))


def test_a_crash_after_a_wipe_is_refused_although_the_buffer_was_just_switched_off():
    entries.create(make_table(buffered=True).definition)
    set_to(buffered=False)
    Fault.objects.create(kind="wipe", node="n1", ends_at="2999-01-01T00:00Z")
    with pytest.raises(RingError, match="in memory only"):
        wipes.check_crash(Node.objects.get(name="n2"))


@pytest.mark.parametrize("is_overtaken", [False, True])
def test_a_recount_lifts_the_doubt_unless_a_disk_was_lost_meanwhile(is_overtaken):
    entries.create(make_table(w=1).definition)
    counted = set_to(w=2)
    if is_overtaken:
        entries.note_lost_disk()
    entries.mark_recounted(counted)
    assert stays_when_down("n1") == is_overtaken


@pytest.mark.parametrize(
    ("steps", "former_n"),
    [
        ([{"n": 5}], 3),
        ([{"n": 5}, {"n": 2}, {"n": 3}], 5),
        ([{"w": 3}], 3),
        ([{"w": 1}, {"r": 3, "w": 1}], 0),
    ],
)
def test_reads_are_told_to_look_wider_until_a_recount(steps, former_n):
    entries.create(make_table().definition)
    for settings in steps:
        table = set_to(**settings)
    assert table.former_n == former_n
    entries.mark_recounted(table)
    assert entries.load()[0].former_n == 0
    entries.note_lost_disk()
    assert entries.load()[0].former_n > 0
