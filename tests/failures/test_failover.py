"""A real cluster under real faults, judged by clients that draw numbers from counters."""

import os
import signal
from contextlib import ExitStack, contextmanager
from copy import copy

import psutil
import psycopg
import pytest
from botocore.exceptions import ClientError

from tests.support.cluster import free_ports, one_more
from tests.support.counters import Counters
from tests.support.drill_runs import assert_nothing_is_left, drill
from tests.support.faults import busiest_leader, fault, nodes
from tests.support.sequences import CLIENTS, Takers, leader_of, sequence
from tests.support.waiting import wait_for


@pytest.fixture
def new_events(cluster):
    """`new_events("kind")` gives that field of each event since the test began, and of no earlier test's."""

    def events():
        return cluster.rest("GET", "events/")[1]["results"]

    last = max((event["id"] for event in events()), default=0)
    return lambda field: {event[field] for event in events() if event["id"] > last}


@contextmanager
def frozen(pid):
    """Stop a process and its children, as a paused machine would."""
    stopped = [psutil.Process(pid)]
    stopped[0].suspend()
    stopped += stopped[0].children()
    try:
        for process in stopped:
            process.suspend()
        yield
    finally:
        for process in reversed(stopped):
            process.resume()


def query(cluster, server, text):
    with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control:
        (url,) = control.execute("SELECT url FROM cluster_node WHERE name = %s", [server]).fetchone()
    with psycopg.connect(url) as connection:
        return connection.execute(text).fetchall()


@pytest.mark.long
def test_killed_postmasters_and_a_restart_lose_nothing(cluster):
    with Counters(cluster, "killed") as counters:
        for _ in range(3):
            counters.wait_until_all_advance()
            victim = busiest_leader(cluster)
            os.kill(victim["pid"], signal.SIGKILL)
            wait_for(lambda victim=victim: cluster.pids()[victim["name"]] not in (None, victim["pid"]))
            counters.wait_until_all_advance()
            cluster.wait_healthy()
    cluster.stop()
    cluster.start()
    counters.check()


def test_a_crashed_node_is_replaced_and_gets_its_ranges_back(cluster, new_events):
    wait_for(lambda: busiest_leader(cluster)["leads"] <= 6, 60)
    victim = busiest_leader(cluster)
    with Counters(cluster, "crashed") as counters:
        with fault(cluster, kind="crash", node=victim["name"]):
            wait_for(lambda: nodes(cluster)[victim["name"]]["leads"] == 0)
            assert nodes(cluster)[victim["name"]]["state"] == "down"
            assert cluster.rest("GET", "cluster/")[1]["under_replicated"] == 16
            counters.wait_until_all_advance()
        wait_for(lambda: nodes(cluster)[victim["name"]]["leads"] == victim["leads"], 60)
        counters.wait_until_all_advance()
    counters.check()
    wait_for(lambda: {"node", "failover", "handover", "fault"} <= new_events("kind"))


def test_a_drill_from_a_file_crashes_a_leader_and_passes(cluster, tmp_path):
    (file := tmp_path / "short.yaml").write_text(
        "name: short\nseconds: 5\nworkloads: [{kind: counters, rate: 200, clients: 16}]\n"
        "faults: [{at: 1, kind: crash, node: busiest-leader, seconds: 3}]\n"
    )
    status, run = drill(cluster, file, "--junit", tmp_path / "junit.xml")
    assert (status, run["verdict"], run["lost"]) == (0, "passed", 0), run["summary"]
    assert {"fault", "detection", "promotion"} <= {mark["kind"] for mark in run["report"]["marks"]}
    assert 0 < run["report"]["recovery"]["detection_s"] <= run["recovery_seconds"]
    assert "<testsuite" in (tmp_path / "junit.xml").read_text()
    assert_nothing_is_left(cluster)


def test_the_cut_off_side_of_a_split_refuses(cluster):
    key = {"TableName": "split", "Key": {"id": {"N": "1"}}}
    with Counters(cluster, "split") as counters:
        counters.wait_until_all_advance(2)
        with fault(cluster, kind="split", zone="a"):
            cut_off = cluster.client("a")
            with pytest.raises(ClientError, match="ServiceUnavailable"):
                cut_off.get_item(**key, ConsistentRead=True)
            with pytest.raises(ClientError, match="ServiceUnavailable"):
                counters.add(cut_off, 1)
            counters.wait_until_all_advance()
            stale, current = (cluster.client(zone).get_item(**key)["Item"]["n"]["N"] for zone in "ab")
            assert int(stale) < int(current)
            assert {(node["zone"], node["state"]) for node in nodes(cluster).values()} == {
                ("a", "suspect"),
                ("b", "live"),
                ("c", "live"),
            }
        cluster.wait_healthy()
    counters.check()


@pytest.mark.long
def test_a_frozen_leader_is_replaced(cluster):
    victim = busiest_leader(cluster)
    with Counters(cluster, "frozen") as counters:
        counters.wait_until_all_advance()
        with frozen(victim["pid"]):
            counters.wait_until_all_advance(2)
            assert nodes(cluster)[victim["name"]]["leads"] == 0
        cluster.wait_healthy()
    counters.check()


@pytest.mark.long
def test_a_replica_past_the_log_gets_a_snapshot(cluster, new_events):
    counters = Counters(cluster, "refilled", count=1)
    client = cluster.client()
    counters.add(client, 0)
    holds_it = (
        "SELECT range_id, version, value FROM ringside.stored_row "
        "WHERE table_id > 0 ORDER BY table_id DESC LIMIT 1"
    )
    newest = "SELECT max(table_id) FROM ringside.table_total"
    table_ids = {name: query(cluster, name, newest)[0][0] or 0 for name in nodes(cluster)}
    away, peer, *_ = [name for name in table_ids if table_ids[name] == max(table_ids.values())]
    range_id, version, _ = query(cluster, away, holds_it)[0]
    base = f"SELECT base_position FROM ringside.replica WHERE range_id = {range_id}"
    with fault(cluster, kind="crash", node=away):
        wait_for(lambda: nodes(cluster)[away]["leads"] == 0)
        for _ in range(400):
            counters.add(client, 0)
        wait_for(lambda: query(cluster, peer, base)[0][0] > version + 10)
    cluster.wait_healthy()
    wait_for(lambda: "snapshot" in new_events("kind"))
    assert query(cluster, away, holds_it) == query(cluster, peer, holds_it)
    counters.check()


@pytest.mark.long
def test_one_counter_through_two_api_processes(cluster):
    (port,) = free_ports(1)
    with one_more(
        cluster, "uvicorn", "--port", port, "--log-level", "warning", "console.processes.api:application"
    ):
        twins = cluster, copy(cluster)
        twins[1].api_url = f"http://127.0.0.1:{port}"
        with Counters(cluster, "shared", count=2, make_client=lambda n: twins[n % 2].client()) as counters:
            wait_for(lambda: len(counters.clients_served) == 8, 60)
            counters.wait_until_all_advance(300)
    counters.check()


@pytest.mark.long
def test_a_standby_engine_takes_over_from_a_frozen_one(cluster):
    with one_more(cluster, "console", "engine"), frozen(cluster.pids()["engine"]):
        victim = busiest_leader(cluster)["name"]
        with fault(cluster, kind="crash", node=victim):
            wait_for(lambda: nodes(cluster)[victim]["leads"] == 0, 60)


@pytest.mark.long
def test_reads_and_writes_go_on_without_the_control_database(cluster):
    wait_for(lambda: busiest_leader(cluster)["leads"] <= 6, 60)
    with Counters(cluster, "uncontrolled") as counters:
        counters.wait_until_all_advance()
        with frozen(cluster.pids()["control"]):
            counters.wait_until_all_advance(3)
    counters.check()


@pytest.mark.long
def test_a_split_ends_at_its_time(cluster, new_events):
    assert cluster.rest("POST", "faults/", {"kind": "split", "zone": "b", "seconds": 2})[0] == 201
    wait_for(lambda: any("split of zone b ended" in message for message in new_events("message")))
    cluster.wait_healthy()


@pytest.mark.long
def test_a_deleted_table_leaves_no_rows_even_on_a_node_that_was_away(cluster):
    with Counters(cluster, "deleted") as counters:
        counters.wait_until_all_advance()
    ((table_id,),) = query(cluster, "n1", "SELECT max(table_id) FROM ringside.table_total")
    with fault(cluster, kind="crash", node="n1"):
        cluster.client().delete_table(TableName="deleted")
        wait_for(lambda: "deleted" not in cluster.client().list_tables()["TableNames"])
    rows = f"SELECT count(*) FROM ringside.stored_row WHERE table_id = {table_id}"
    cluster.wait_healthy()
    wait_for(
        lambda: all(query(cluster, name, rows) == [(0,)] for name in nodes(cluster)), 150, interval_s=0.5
    )


@pytest.mark.parametrize("total", [96, pytest.param(1600, marks=pytest.mark.long)])
def test_a_sequence_neither_doubles_nor_skips_across_a_failover(cluster, total):
    keys = [f"k{turn}" for turn in range(total)]
    half = total // 2
    with sequence(cluster) as name, ExitStack() as faults:
        takers = Takers(cluster, name)
        with takers.taking(keys[:half]):
            wait_for(lambda: len(takers.numbers) >= half // 4, 300)
            victim = leader_of(cluster, name)
            faults.enter_context(fault(cluster, kind="crash", node=victim, seconds=1200))
        # The new leader must also know the keys that the old one answered.
        with takers.taking(keys[:CLIENTS] + keys[half:]):
            wait_for(lambda: leader_of(cluster, name) != victim)
        takers.assert_none_twice_or_skipped(total)


@pytest.mark.long
def test_one_sequence_through_two_web_processes_that_lose_replies(cluster):
    (port,) = free_ports(1)
    twin = copy(cluster)
    twin.url = f"http://127.0.0.1:{port}"
    web = {"RINGSIDE_PORT": str(port)}
    with one_more(cluster, "console.processes.web", **web), sequence(cluster) as name:
        twin.wait_healthy()
        here, there = Takers(cluster, name), Takers(twin, name)
        with fault(cluster, kind="lose-replies", node=leader_of(cluster, name), probability=0.3):
            while not (here.statuses[500] and there.statuses[500]):
                keys = [f"k{len(here.numbers) + turn}" for turn in range(2 * CLIENTS)]
                with here.taking(keys), there.taking(reversed(keys)):
                    pass
        assert here.numbers == there.numbers
        here.assert_none_twice_or_skipped(len(here.numbers))
