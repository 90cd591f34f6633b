"""The guard on last copies, with the nodes' answers given."""

import socket
from datetime import timedelta

import pytest
from django.utils import timezone

from console.cluster import faults
from console.cluster.models import Disk, Fault, Node, Range
from console.cluster.ring import wipes
from console.common.launching import client as launcher
from storeengine.errors import UnavailableError
from storeengine.nodes.versioned_rows import Shelf, ShelfSummary
from tests.simulation.quorum_world import make_table

ZONES = {"n1": "a", "n2": "b", "n3": "c", "n4": "a"}
ROWS = {Shelf(1, 0): ShelfSummary(1, 1, 0, 10, 7)}
OTHER_ROWS = {Shelf(1, 0): ShelfSummary(1, 1, 0, 10, 8)}


@pytest.fixture
def holding(db, monkeypatch):
    """Say what the nodes hold of the table `carts`. None stands for a node that does not answer."""
    for name, zone in ZONES.items():
        Node.objects.create(name=name, zone=zone, incarnation="0" * 32, managed=True)
    Range.objects.create(id=0, members=["n1", "n2", "n3"])
    monkeypatch.setattr(faults.guard, "_BETWEEN_LOOKS_S", 0)

    def holding(table, **shelves):
        held = {name: shelves.get(name, {}) for name in ZONES if shelves.get(name, {}) is not None}
        monkeypatch.setattr(wipes.runtime, "run", lambda _: ({1: table}, held))
        monkeypatch.setattr(wipes.entries, "everywhere", lambda: [table])

    return holding


def risk(expendable=(), **body):
    return faults.preview({**body, "seconds": 5}, expendable)["data_at_risk"]


def was_set(kind, *nodes, ago_s=0):
    now = timezone.now()
    started_at, ends_at = now - timedelta(seconds=ago_s), now + timedelta(hours=1)
    Fault.objects.create(
        kind=kind, zone=ZONES[nodes[0]], nodes_hit=list(nodes), started_at=started_at, ends_at=ends_at
    )


def test_nodes_of_one_zone_are_no_cover_for_each_other(holding):
    holding(make_table(w=2), n1=ROWS, n4=ROWS)
    assert risk(kind="wipe", node="n1") is None
    with pytest.raises(faults.FaultError, match=r"n1 and n4 may hold .* table carts.*`force`") as refusal:
        faults.start("wipe", zone="a", seconds=5, started_by="")
    assert refusal.value.field == "zone"
    assert not Fault.objects.exists()
    holding(make_table(w=2), n1=ROWS, n4=ROWS, n2=ROWS)
    assert risk(kind="wipe", zone="a") is None


def test_only_the_tables_named_are_expendable(holding):
    holding(make_table(w=1), n1=ROWS)
    assert risk(["carts"], kind="wipe", node="n1") is None
    assert "table carts" in risk(["scratch"], kind="wipe", node="n1")


@pytest.mark.parametrize(("earlier", "is_at_risk"), [("freeze", False), ("flap", False), ("wipe", True)])
def test_a_silent_zone_counts_only_if_it_has_its_disks(holding, earlier, is_at_risk):
    holding(make_table(), n2=None)
    was_set(earlier, "n2")
    assert ("range 0" in (risk(["carts"], kind="wipe", node="n1") or "")) == is_at_risk


@pytest.mark.parametrize("buffered", [False, True])
def test_a_buffered_write_is_not_taken_to_be_on_two_disks(holding, buffered):
    holding(make_table(w=2, buffered=buffered), n1=ROWS, n2=OTHER_ROWS)
    assert bool(risk(kind="wipe", node="n1")) == buffered


@pytest.mark.parametrize("buffered", [False, True])
def test_a_flapping_node_is_no_cover_for_a_buffered_write(holding, buffered):
    holding(make_table(w=1, buffered=buffered), n1=ROWS, n2=ROWS)
    was_set("flap", "n2")
    assert bool(risk(kind="wipe", node="n1")) == buffered


@pytest.mark.parametrize(
    ("buffered", "ago_s", "is_at_risk"), [(True, -60, True), (True, 60, False), (False, -60, False)]
)
def test_a_crash_just_after_a_wipe_could_drop_the_last_buffered_copy(holding, buffered, ago_s, is_at_risk):
    holding(make_table(buffered=buffered), n2=ROWS)
    assert risk(kind="crash", node="n2") is None
    was_set("wipe", "n1", "n4", ago_s=ago_s)
    assert bool(risk(kind="crash", node="n2")) == is_at_risk
    assert risk(kind="freeze", node="n2") is None


def test_a_zone_with_a_server_of_ones_own_takes_only_link_faults(holding):
    Node.objects.filter(name="n4").update(managed=False)
    with pytest.raises(faults.FaultError, match="did not start n4"):
        risk(kind="freeze", zone="a")
    assert risk(kind="split", zone="a") is None


def test_a_wipe_that_the_launcher_is_slow_to_confirm_is_not_forgotten(
    holding, settings, monkeypatch, tmp_path
):
    holding(make_table())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launcher, "_START_TIMEOUT_S", 0.01)
    settings.RINGSIDE_LAUNCHER_SOCKET = "silent"
    with pytest.raises(faults.FaultError, match="does not answer"):
        faults.start("wipe", node="n1", seconds=60, started_by="")
    assert not Fault.objects.exists()
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind("silent")
        silent.listen()
        with pytest.raises(UnavailableError, match="not confirmed the wipe of n1"):
            faults.start("wipe", node="n1", seconds=60, started_by="")
    assert [str(fault) for fault in faults.in_force()] == ["wipe of n1"]


@pytest.mark.parametrize("kind", ["corrupt", "roll-back"])
def test_a_disk_is_not_harmed_if_it_has_the_last_copy(holding, kind):
    holding(make_table(w=2), n1=ROWS, n2=ROWS)
    assert risk(kind=kind, node="n1") is None
    holding(make_table(w=1), n1=ROWS)
    with pytest.raises(faults.FaultError, match=r"n1 may hold .* table carts.*`force`"):
        faults.start(kind, node="n1", seconds=5, started_by="")
    Node.objects.update(managed=False)
    with pytest.raises(faults.FaultError, match="did not start n1"):
        faults.start(kind, node="n1", seconds=5, force=True, started_by="")
    assert not Fault.objects.exists()


def test_a_roll_back_also_risks_the_writes_that_are_yet_to_come(holding):
    holding(make_table(w=1), n1=ROWS, n2=ROWS)
    assert risk(kind="wipe", node="n1") is None
    assert "table carts" in risk(kind="roll-back", node="n1")


@pytest.mark.parametrize("later", ["wipe", "corrupt", "roll-back"])
@pytest.mark.parametrize("earlier", ["corrupt", "roll-back"])
def test_a_harmed_disk_is_no_cover_though_its_node_answers(holding, earlier, later):
    holding(make_table())
    was_set(earlier, "n2")
    assert "range 0, as n2 may have lost" in risk(["carts"], kind=later, node="n1")
    assert risk(["carts"], kind=later, node="n2") is None


def test_a_corrupted_disk_is_cover_again_once_it_is_found_sound(holding):
    holding(make_table())
    was_set("corrupt", "n2", ago_s=60)
    now = timezone.now()
    Disk.objects.create(incarnation="0" * 32, node="n2", beat=1, sound_start=now - timedelta(seconds=90))
    assert "n2 may have lost" in risk(["carts"], kind="wipe", node="n1")
    Disk.objects.update(sound_start=now - timedelta(seconds=30))
    assert risk(["carts"], kind="wipe", node="n1") is None
