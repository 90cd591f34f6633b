"""The ring grows and shrinks while clients draw from counters. Each test leaves it changed for the next."""

import os
import shutil
import signal

import pytest

from tests.support.carts import carts_table
from tests.support.counters import Counters
from tests.support.faults import fault, nodes
from tests.support.ring import (
    MOVE_TIMEOUT_S,
    accepted,
    ballast,
    ended,
    placement,
    wait_until_gone,
    wait_until_midway,
)
from tests.support.tables import rest_table
from tests.support.waiting import wait_for

BYTES_PER_S = 500_000


@pytest.fixture(scope="module")
def started(start_cluster):
    """Copying is slowed, so that a move with ballast can be caught in the middle."""
    variables = {"RINGSIDE_MOVE_BYTES_PER_S": str(BYTES_PER_S)}
    return start_cluster("--no-demo", "--nodes", 3, variables=variables)


@pytest.mark.long
def test_what_would_leave_too_few_nodes_is_refused(cluster):
    status, reply = cluster.rest("DELETE", "nodes/n1/")
    assert (status, "too few" in reply["detail"]) == (409, True)
    assert cluster.rest("GET", "moves/")[1]["results"] == []


@pytest.mark.long
def test_a_node_is_added_and_n1_removed_under_load(cluster):
    with Counters(cluster, "growing") as counters:
        counters.wait_until_all_advance()
        before = placement(cluster)
        plan = accepted(cluster, "POST", "moves/preview/", {"kind": "add", "zone": "a"})
        assert (plan["node"], plan["copies"], plan["size_bytes"] > 0) == ("n4", 16, True)

        added = accepted(cluster, "POST", "nodes/", {"zone": "a"})
        assert (added["name"], added["state"]) == ("n4", "joining")
        assert ended(cluster, added)["state"] == "done"
        planned = {move["range"]: set(move["after"]) for move in plan["moves"]}
        wait_for(lambda: placement(cluster) == before | planned)

        assert accepted(cluster, "DELETE", "nodes/n1/")["state"] == "leaving"
        wait_until_gone(cluster, "n1")
        counters.wait_until_all_advance()
    counters.check()
    assert list(placement(cluster).values()) == [{"n2", "n3", "n4"}] * 32


@pytest.mark.long
def test_a_node_hands_over_and_leads_again(cluster):
    assert accepted(cluster, "POST", "nodes/n2/handover/")["resting"]
    wait_for(lambda: nodes(cluster)["n2"]["leads"] == 0, 60)
    assert not accepted(cluster, "DELETE", "nodes/n2/handover/")["resting"]
    wait_for(lambda: nodes(cluster)["n2"]["leads"] > 0, 60)


@pytest.mark.long
def test_one_range_is_handed_over_and_back(cluster):
    def leader():
        replicas = accepted(cluster, "GET", "ranges/")["results"][0]["replicas"]
        return next((one["node"] for one in replicas if one["role"] == "leader"), None)

    chosen = accepted(cluster, "POST", "ranges/0/handover/", {})["to"]
    wait_for(lambda: leader() == chosen, 60)
    accepted(cluster, "DELETE", "ranges/0/handover/")
    wait_for(lambda: leader() not in (chosen, None), 60)


@pytest.mark.long
def test_a_wiped_node_is_refilled(cluster):
    with Counters(cluster, "wiped", clients=2) as counters:
        counters.wait_until_all_advance()
    with fault(cluster, kind="wipe", node="n2"):
        assert not (cluster.data / "nodes/n2").exists()
        status, reply = cluster.rest("POST", "faults/", {"kind": "wipe", "node": "n3", "seconds": 5})
        assert (status, "last copy" in reply["node"][0]) == (400, True)
        assert (cluster.data / "nodes/n3").exists()
    cluster.wait_healthy()
    with fault(cluster, kind="crash", node="n3"):
        wait_for(lambda: cluster.rest("GET", "cluster/")[1]["unavailable"] == 0)
        counters.check()


@pytest.mark.long
def test_a_postgres_of_ones_own_joins_by_url(cluster, postgres):
    url = postgres.create_database().replace("ringside@", "ringside:hush-hush@")
    added = accepted(cluster, "POST", "nodes/", {"zone": "b", "weight": 3, "url": url})
    name = added["name"]
    assert (added["pid"], added["managed"]) == (None, False)
    assert ended(cluster, added)["state"] == "done"
    wait_for(lambda: nodes(cluster)[name]["replicas"] == 24)

    status, reply = cluster.rest("POST", "nodes/", {"zone": "c", "url": url})
    assert (status, reply) == (400, {"url": [f"This database is in use by this ring, as {name}."]})
    for kind in ("crash", "wipe"):
        status, reply = cluster.rest("POST", "faults/", {"kind": kind, "node": name, "seconds": 5})
        assert (status, "only link faults" in reply["node"][0]) == (400, True)
    for path in ("cluster/", "nodes/", "moves/", "events/"):
        assert "hush" not in str(cluster.rest("GET", path))

    accepted(cluster, "DELETE", f"nodes/{name}/")
    wait_until_gone(cluster, name)
    assert not any("hush" in log.read_text() for log in (cluster.data / "logs").iterdir())


@pytest.mark.long
def test_reweighing_keeps_to_the_rate_limit_and_single_copies_stay_readable(cluster):
    added = accepted(cluster, "POST", "nodes/", {"zone": "a"})
    name = added["name"]
    ended(cluster, added)
    with ballast(cluster), carts_table(cluster, N=1, R=1, W=1, Sloppy=False) as carts:
        keys = [str(number) for number in range(40)]
        for key in keys:
            carts.put(key, "A")
        heavier = accepted(cluster, "PATCH", f"nodes/{name}/", {"weight": 7})

        def read_all_and_look():
            assert [key for key in keys if carts.get(key)[0] != ["A"]] == []
            return accepted(cluster, "GET", f"moves/{heavier['move']}/")["ended_at"]

        wait_for(read_all_and_look, MOVE_TIMEOUT_S)
        move = ended(cluster, heavier)
        assert 1_000_000 < move["copied_bytes"] <= BYTES_PER_S * (move["ended_at"] - move["started_at"])
        wait_for(lambda: nodes(cluster)[name]["replicas"] == 28)
        accepted(cluster, "DELETE", f"nodes/{name}/")
        wait_until_gone(cluster, name)
        read_all_and_look()


@pytest.mark.long
def test_crashes_in_the_middle_of_a_move_lose_nothing(cluster):
    with ballast(cluster), Counters(cluster, "crashing") as counters:
        counters.wait_until_all_advance()
        added = accepted(cluster, "POST", "nodes/", {"zone": "c"})
        wait_until_midway(cluster, added)
        pids = cluster.pids()
        for victim in (added["name"], "engine", "worker"):
            os.kill(pids[victim], signal.SIGKILL)
        assert ended(cluster, added)["state"] == "done"

        removed = accepted(cluster, "DELETE", "nodes/n3/")
        wait_until_midway(cluster, removed)
        with fault(cluster, kind="crash", node="n3"):
            wait_until_gone(cluster, "n3")
        counters.wait_until_all_advance()
    counters.check()


@pytest.mark.long
def test_a_move_outlasts_the_launcher_and_can_be_cancelled(cluster):
    before = placement(cluster)
    with ballast(cluster):
        added = accepted(cluster, "POST", "nodes/", {"zone": "a", "weight": 8})
        wait_until_midway(cluster, added)
        cluster.stop(signal.SIGKILL)
        cluster.start()
        assert nodes(cluster)[added["name"]]["membership"] == "joining"
        accepted(cluster, "DELETE", f"moves/{added['move']}/")
        assert ended(cluster, added)["state"] == "cancelled"
        wait_until_gone(cluster, added["name"])
    assert placement(cluster) == before
    plan = accepted(cluster, "POST", "moves/preview/", {"kind": "add", "zone": "a"})
    assert plan["node"] == f"n{int(added['name'][1:]) + 1}"


@pytest.mark.long
def test_a_disk_is_replaced_on_request_or_when_its_folder_is_deleted(cluster):
    with Counters(cluster, "replaced", clients=2) as counters:
        counters.wait_until_all_advance()
        first, second, *_ = nodes(cluster)
        assert ended(cluster, accepted(cluster, "POST", f"nodes/{first}/replace/", {}))["state"] == "done"
        cluster.wait_healthy()
        shutil.rmtree(cluster.data / "nodes" / second)
        wait_for(lambda: cluster.rest("GET", f"moves/?node={second}&ended=true")[1]["results"], 90)
        cluster.wait_healthy()
        counters.wait_until_all_advance()
    counters.check()


@pytest.mark.long
@pytest.mark.parametrize("count", [1, pytest.param(2, marks=pytest.mark.exhaustive)])
def test_a_small_cluster_serves_and_grows(start_cluster, count):
    small = start_cluster("--no-demo", "--nodes", count)
    with Counters(small, "small", clients=2) as counters:
        counters.wait_until_all_advance()
        assert ended(small, accepted(small, "POST", "nodes/", {"zone": "c"}))["state"] == "done"
        counters.wait_until_all_advance()
    counters.check()
    assert {len(members) for members in placement(small).values()} == {count + 1}
    small.stop()


@pytest.mark.long
def test_only_force_wipes_the_last_copy(start_cluster):
    alone = start_cluster("--no-demo", "--nodes", 1)
    wipe = {"kind": "wipe", "node": "n1", "seconds": 300}
    assert alone.rest("POST", "faults/", wipe)[0] == 400
    assert (alone.data / "nodes/n1").exists()
    accepted(alone, "POST", "faults/", {**wipe, "force": True})
    assert not (alone.data / "nodes/n1").exists()


def test_a_plan_foresees_the_bytes_and_the_leads(cluster):
    stream = {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"}
    with rest_table(cluster, id="S", StreamSpecification=stream) as table, carts_table(cluster) as carts:
        table.put(*({"id": {"S": str(n % 40)}, "text": {"S": f"{n:04}" * 500}} for n in range(80)))
        for number in range(20):
            carts.put(str(number), "AB")
        *_, resting = nodes(cluster)
        accepted(cluster, "POST", f"nodes/{resting}/handover/")
        wait_for(lambda: nodes(cluster)[resting]["leads"] == 0)
        plan = accepted(cluster, "POST", "moves/preview/", {"kind": "add", "zone": "a"})
        move = ended(cluster, accepted(cluster, "POST", "nodes/", {"zone": "a"}))
        assert plan["size_bytes"] == pytest.approx(move["copied_bytes"], rel=0.2)
        assert plan["leaderless_bytes"] > 0
        leads = {node["name"]: node["leads_after"] for node in plan["nodes"]}
        wait_for(lambda: {name: node["leads"] for name, node in nodes(cluster).items()} == leads)
        accepted(cluster, "DELETE", f"nodes/{resting}/handover/")
