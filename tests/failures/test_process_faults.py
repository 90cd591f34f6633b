"""Faults that the launcher carries out on a real cluster, and that none of them outlives its end."""

import signal

import psutil
import pytest

from console.launcher import processes
from console.launcher.folder import DataFolder
from tests.support.cluster import ringside
from tests.support.counters import Counters
from tests.support.faults import busiest_leader, fault, in_force, set_fault, states
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long


def server(cluster, name):
    return processes.postgres_processes(f"{DataFolder(cluster.data).recorded_run().tag}/{name}")


def is_stopped(process):
    try:
        return process.status() == psutil.STATUS_STOPPED
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("kind", ["crash", "freeze"])
def test_reads_writes_status_and_heal_go_on_without_the_control_database(cluster, kind):
    with Counters(cluster, f"control-{kind}") as counters:
        counters.wait_until_all_advance()
        set_fault(cluster, kind="lose-replies", node="n1", probability=0)
        set_fault(cluster, kind=kind, process="control")
        assert all(map(is_stopped, server(cluster, "control")))
        counters.wait_until_all_advance(3)
        status = ringside("status", "--data", cluster.data)
        assert status.returncode == 0
        assert f"{kind} of the control database" in status.stdout
        assert "lose-replies fault on n1" in status.stdout
        assert ringside("heal", "--data", cluster.data).returncode == 0
        cluster.wait_healthy()
        assert in_force(cluster) == []
    counters.check()


def test_a_frozen_leader_is_replaced_and_thaws_as_it_was(cluster):
    leader = busiest_leader(cluster)
    with Counters(cluster, "frozen") as counters:
        with fault(cluster, kind="freeze", node=leader["name"]):
            frozen = server(cluster, leader["name"])
            assert len(frozen) > 1
            assert all(map(is_stopped, frozen))
            counters.wait_until_all_advance(2)
        assert not any(map(is_stopped, frozen))
        assert cluster.pids()[leader["name"]] == leader["pid"]
    counters.check()


def test_a_flapping_zone_loses_nothing(cluster):
    with Counters(cluster, "flapping") as counters, fault(cluster, kind="flap", zone="b", period_s=3):
        for state in ("crashed", "running", "crashed"):
            wait_for(lambda state=state: states(cluster)["n2"] == states(cluster)["n5"] == state)
        counters.wait_until_all_advance(2)
    counters.check()


def test_a_wiped_zone_is_refilled_and_a_second_is_refused(cluster):
    with Counters(cluster, "wiped") as counters:
        counters.wait_until_all_advance()
        with fault(cluster, kind="wipe", zone="c"):
            assert not (cluster.data / "nodes" / "n3").exists()
            assert not (cluster.data / "nodes" / "n6").exists()
            status, reply = cluster.rest("POST", "faults/", {"kind": "wipe", "zone": "a", "seconds": 5})
            assert status == 400
            assert "last copy" in reply["zone"][0]
        cluster.wait_healthy(180)
    counters.check()


@pytest.mark.parametrize("process", ["api", "engine", "worker"])
@pytest.mark.parametrize(("kind", "state"), [("crash", "crashed"), ("freeze", "frozen")])
def test_a_process_is_held_until_its_fault_is_deleted(cluster, process, kind, state):
    wait_for(lambda: cluster.pids()[process])
    before = psutil.Process(cluster.pids()[process])
    with fault(cluster, kind=kind, process=process):
        assert states(cluster)[process] == state
        assert is_stopped(before) if kind == "freeze" else not processes.is_alive(before)
    wait_for(lambda: states(cluster)[process] == "running")
    assert not is_stopped(before)


def test_faults_end_at_their_time_though_their_setter_and_the_control_database_are_dead(cluster):
    set_fault(cluster, kind="freeze", node="n1", seconds=6)
    set_fault(cluster, kind="crash", process="control", seconds=8)
    psutil.Process(cluster.pids()["web"]).kill()
    wait_for(lambda: set(states(cluster).values()) == {"running"})
    assert not any(map(is_stopped, server(cluster, "n1")))
    cluster.wait_healthy()
    assert in_force(cluster) == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_frozen_process_outlives_the_launcher(cluster, number):
    set_fault(cluster, kind="freeze", node="n1")
    set_fault(cluster, kind="freeze", process="worker")
    frozen = [*server(cluster, "n1"), psutil.Process(cluster.pids()["worker"])]
    cluster.stop(number)
    wait_for(lambda: not any(map(processes.is_alive, frozen)))
    cluster.start()
    assert states(cluster)["n1"] == "frozen"
    assert cluster.rest("POST", "faults/heal/")[0] == 204
    cluster.wait_healthy()
