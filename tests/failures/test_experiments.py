"""However a run of an experiment ends, it leaves nothing behind."""

import os
import signal

import pytest

from tests.support.experiments import ended, leftovers, run_experiment, start_experiment
from tests.support.faults import fault, in_force, nodes
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long


def start_with_a_fault(cluster):
    run = start_experiment(cluster, "consistent-reads", rounds=100, pause_ms=1000)
    wait_for(lambda: in_force(cluster), 60)
    assert leftovers(cluster, run)
    return run


def test_a_stopped_run_ends_its_faults_and_removes_its_tables(cluster):
    run = start_with_a_fault(cluster)
    assert cluster.rest("POST", "drills/random/runs/", {})[0] == 409
    assert cluster.rest("POST", f"experiment-runs/{run['id']}/stop/")[0] == 200
    run = ended(cluster, run)
    assert (run["state"], run["error"], run["figures"]) == ("stopped", "Stopped by admin.", [])
    assert leftovers(cluster, run) == in_force(cluster) == []


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_faults_and_tables_do_not_outlive_the_worker(cluster, number):
    run = start_with_a_fault(cluster)
    os.kill(cluster.pids()["worker"], number)
    run = ended(cluster, run)
    assert (run["state"], run["error"]) == ("failed", "The worker stopped during the run.")
    assert leftovers(cluster, run) == in_force(cluster) == []


def test_a_queue_does_not_outlive_the_worker(cluster):
    run = start_experiment(cluster, "visibility-timeout", visibility_s=6, deaths=3)
    wait_for(lambda: leftovers(cluster, run), 60)
    os.kill(cluster.pids()["worker"], signal.SIGKILL)
    assert ended(cluster, run)["state"] == "failed"
    assert leftovers(cluster, run) == []


def test_only_a_computed_experiment_runs_while_a_node_is_down(cluster):
    with fault(cluster, kind="crash", node="n2"):
        wait_for(lambda: nodes(cluster)["n2"]["state"] != "live", 60)
        run = ended(cluster, start_experiment(cluster, "counters"))
        assert run["error"].startswith("The cluster was not healthy, so nothing was started. n2 is")
        assert run_experiment(cluster, "lookups")["figures"]
