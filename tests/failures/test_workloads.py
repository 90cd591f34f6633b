"""Each workload through real faults."""

import pytest

from console.lab.workloads.registry import WORKLOADS
from tests.support.faults import busiest_leader, fault
from tests.support.waiting import wait_for
from tests.support.workloads import created, running, wait_for_writes

pytestmark = pytest.mark.long


def verdict_after(cluster, workload, **body):
    with running(workload):
        wait_for_writes(workload, 20)
        with fault(cluster, **body):
            wait_for_writes(workload, 200)
        wait_for_writes(workload, 20)
    cluster.wait_healthy()
    wait_for(lambda: cluster.rest("GET", "cluster/")[1]["hints"] == 0)
    workload.finish(120)
    return workload.check()


@pytest.mark.parametrize("name", [name for name, one in WORKLOADS.items() if not one.is_global])
def test_a_workload_passes_through_a_crash(cluster, name):
    with created(cluster, name) as workload:
        result = verdict_after(cluster, workload, kind="crash", node=busiest_leader(cluster)["name"])
    assert result.verdict == "passed", result


@pytest.mark.parametrize(("merge", "verdict"), [("observed-remove", "passed"), ("last-write-wins", "failed")])
def test_the_merge_rule_decides_whether_carts_survive_a_split(cluster, merge, verdict):
    with created(cluster, "carts", merge=merge) as workload:
        result = verdict_after(cluster, workload, kind="split", zone="a")
    assert result.verdict == verdict, result


def test_puts_that_one_wiped_node_acknowledged_are_listed_as_lost(cluster):
    # Strict, or the zone's other node would keep a hint.
    with created(cluster, "puts", r=1, w=1, zone="a", sloppy=False) as workload:
        with fault(cluster, kind="split", zone="a"):
            with running(workload):
                wait_for_writes(workload, 40)
            wipe = {"kind": "wipe", "node": "n1", "seconds": 1, "force": True}
            assert cluster.rest("POST", "faults/", wipe)[0] == 201
        cluster.wait_healthy()
        workload.finish(120)
        result = workload.check()
    assert result.verdict == "failed"
    assert 0 < len(result.lost) < result.acknowledged
