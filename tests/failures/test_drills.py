"""Whole drills, on a real cluster."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from console.lab.drills import library
from tests.support.counters import Counters
from tests.support.drill_runs import assert_nothing_is_left, drill, finished, start
from tests.support.dynamodb import table_request
from tests.support.faults import fault, in_force, states
from tests.support.refusals import refusal
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

LONG_CRASH = """
name: long-crash
seconds: 300
workloads: [counters]
faults:
  - {at: 1, kind: crash, node: n2, seconds: 280}
"""

SHORT_SPLIT = """
name: short-split
seconds: 4
workloads: [{kind: regions, keys: 2, rate: 60}]
faults:
  - {at: 0, kind: isolate, region: other-region, seconds: 4}
"""

QUEUE_FAULTS = """
name: queue-faults
seconds: 6
workloads: [{kind: queue, messages: 1000}]
faults:
  - {at: 1, kind: duplicate, workload: queue, seconds: 2}
  - {at: 2, kind: error-after-write, workload: queue, probability: 0.5, seconds: 3}
"""


@pytest.fixture
def own_items(cluster):
    """A user's tables, of both kinds, and a check that they are whole."""
    client, items = cluster.client(), [{"pk": {"S": str(number)}} for number in range(60)]
    tables = {"own": [], "own-leaderless": [{"Key": "ringside:mode", "Value": "leaderless"}]}
    for name, tags in tables.items():
        client.create_table(**table_request(name, pk="S"), **({"Tags": tags} if tags else {}))
        client.get_waiter("table_exists").wait(
            TableName=name, WaiterConfig={"Delay": 0.1, "MaxAttempts": 600}
        )
        for item in items:
            client.put_item(TableName=name, Item=item)
    return lambda: all(client.scan(TableName=name, ConsistentRead=True)["Count"] == 60 for name in tables)


# CI has time for one drill of each sort. The faults of the others have tests of their own.
IN_CI = ("leader-crash", "zone-split", "disk-loss", "unsafe-w1")


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.exhaustive] * (name not in IN_CI)) for name in library.built_in()],
)
def test_a_built_in_drill(cluster, own_items, name):
    status, run = drill(cluster, name, "--seed", 1)
    assert run["acknowledged"] >= (10_000 if name == "queue-failover" else 100), run["summary"]
    if name == "unsafe-w1":
        assert (status, run["verdict"]) == (1, "failed"), run["summary"]
        assert run["lost"] == len(run["report"]["checks"][0]["lost_writes"]) > 0
    else:
        assert (status, run["verdict"], run["lost"]) == (0, "passed", 0), run["summary"]
    assert_nothing_is_left(cluster)
    cluster.wait_healthy(10)
    assert own_items()


def test_a_split_of_regions_lists_what_it_threw_away_and_leaves_no_region_behind(cluster):
    before = cluster.rest("GET", "regions/")[1]
    run = finished(cluster, start(cluster, SHORT_SPLIT))
    assert run["verdict"] != "failed", run["summary"]
    (table,), (check,) = run["report"]["regions"]["tables"], run["report"]["checks"]
    assert (table["differing"], table["unlisted"], check["violations"]) == (0, 0, [])
    assert table["discarded"] > 0
    assert cluster.rest("GET", "regions/")[1] == before
    assert_nothing_is_left(cluster)


def test_api_faults_hit_a_scratch_queue_whose_traffic_outlasts_the_drill(cluster):
    run = finished(cluster, start(cluster, QUEUE_FAULTS))
    assert run["verdict"] == "passed", run["summary"]
    assert run["acknowledged"] >= 1000
    assert run["report"]["totals"]["errors"] > 0
    assert_nothing_is_left(cluster)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_run_whose_worker_is_killed_heals_and_has_no_verdict(cluster, number):
    run = start(cluster, LONG_CRASH.replace("[counters]", "[counters, queue]"))
    wait_for(lambda: in_force(cluster), 60)
    os.kill(cluster.pids()["worker"], number)
    run = finished(cluster, run)
    assert (run["verdict"], run["summary"]) == ("unknown", "The worker stopped during the run.")
    assert_nothing_is_left(cluster)
    cluster.wait_healthy()


def test_an_aborted_run_heals_and_checks_what_it_has(cluster):
    run = start(cluster, LONG_CRASH)
    wait_for(lambda: in_force(cluster), 60)
    assert cluster.rest("POST", f"runs/{run['id']}/abort/")[0] == 200
    run = finished(cluster, run)
    assert (run["verdict"], run["summary"], run["lost"]) == ("unknown", "Aborted by admin.", 0)
    assert_nothing_is_left(cluster)


def test_a_run_that_somebody_heals_has_no_verdict_and_ends_though_its_table_is_protected(cluster):
    source = LONG_CRASH.replace("300", "12").replace("280", "11")
    run, client = start(cluster, source), cluster.client()
    wait_for(lambda: in_force(cluster), 60)
    assert cluster.rest("POST", "faults/heal/")[0] == 204
    (table,) = (name for name in client.list_tables()["TableNames"] if name.startswith("ringside-drill"))
    client.update_table(TableName=table, DeletionProtectionEnabled=True)
    run = finished(cluster, run)
    assert (run["verdict"], run["summary"]) == ("unknown", "The crash of n2 was ended early.")
    client.update_table(TableName=table, DeletionProtectionEnabled=False)
    client.delete_table(TableName=table)
    client.get_waiter("table_not_exists").wait(
        TableName=table, WaiterConfig={"Delay": 0.1, "MaxAttempts": 600}
    )
    cluster.wait_healthy()


@pytest.mark.parametrize("kind", ["crash", "freeze"])
def test_an_abort_condition_trips_without_the_control_database(cluster, kind):
    source = LONG_CRASH + f"  - {{at: 1, kind: crash, zone: a, seconds: 280}}\n  - {{at: 1, kind: {kind}, "
    run = finished(cluster, start(cluster, source + "process: control, seconds: 280}\nabort: {outage_s: 7}"))
    assert (run["verdict"], len(run["report"]["faults"]), run["lost"]) == ("unknown", 3, 0)
    assert run["summary"].startswith("Aborted. An outage reached")
    assert states(cluster)["control"] == "running"
    assert_nothing_is_left(cluster)


def test_an_unhealthy_cluster_gets_no_drill(cluster):
    with fault(cluster, kind="crash", node="n1"):
        status, run = drill(cluster, "leader-crash")
    assert (status, run["report"]["faults"]) == (2, [])
    assert "crash of n1" in run["summary"]


def test_watching_judges_the_users_traffic_and_needs_some(cluster):
    source = "name: watch\nseconds: 5\nwatch: true\nobjectives: {error_rate: 0.01}\n"
    assert finished(cluster, start(cluster, source))["verdict"] == "unknown"
    with Counters(cluster, "watched") as counters:
        counters.wait_until_all_advance()
        calm = finished(cluster, start(cluster, source))
        errors = "faults: [{at: 1, kind: error, table: watched, probability: 0.5, seconds: 3}]"
        troubled = finished(cluster, start(cluster, source + errors))
    assert (calm["verdict"], calm["acknowledged"], calm["lost"]) == ("passed", None, None), calm["summary"]
    assert troubled["verdict"] == "failed"
    assert troubled["recovery_seconds"] >= 2


def test_watching_does_not_take_a_throttled_call_for_served(cluster):
    source = (
        "name: watch\nseconds: 5\nwatch: true\nobjectives: {error_rate: 0.01}\n"
        "faults: [{at: 1, kind: throttle, table: throttled, seconds: 3}]"
    )
    client = cluster.client(retries={"total_max_attempts": 1})
    client.create_table(**table_request("throttled", pk="S"))
    client.get_waiter("table_exists").wait(
        TableName="throttled", WaiterConfig={"Delay": 0.1, "MaxAttempts": 600}
    )
    run = start(cluster, source)
    with ThreadPoolExecutor(1) as thread:
        ending = thread.submit(finished, cluster, run)
        while not ending.done():
            refusal(client.put_item, TableName="throttled", Item={"pk": {"S": "a"}})
    assert ending.result()["verdict"] == "failed"
    assert ending.result()["recovery_seconds"] >= 2


def test_a_drill_never_wipes_the_last_copy_of_a_users_data(cluster):
    single = {"Mode": "leaderless", "N": 1, "R": 1, "W": 1}
    assert cluster.rest("POST", "tables/", table_request("single", pk="S", Replication=single))[0] == 201
    client = cluster.client()
    for number in range(60):
        client.put_item(TableName="single", Item={"pk": {"S": str(number)}})
    status, run = drill(cluster, "unsafe-w1")
    assert (status, client.scan(TableName="single")["Count"]) == (2, 60)
    assert "last copy of data in table single" in run["summary"]
    client.delete_table(TableName="single")
