"""Ranges that have lost most of their disks: the rest serve, and an admin rebuilds them."""

import re
import shutil
import time
from contextlib import suppress
from copy import copy

import pytest
from botocore.exceptions import ClientError

from storeengine.sequences.records import TABLE, counter_key
from tests.support.backups import recovery_of, set_recovery
from tests.support.cluster import ringside
from tests.support.disks import on_node
from tests.support.dynamodb import table_request
from tests.support.faults import fault, nodes, set_fault
from tests.support.regions import global_table, with_regions
from tests.support.ring import accepted, placement
from tests.support.scrubs import scrub
from tests.support.streams import Consumer, stream_of
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

COUNT = 96
ORDERS = table_request("orders", id="N") | stream_of()
ORDERS["AttributeDefinitions"].append({"AttributeName": "colour", "AttributeType": "S"})
ORDERS["GlobalSecondaryIndexes"] = [
    {
        "IndexName": "by-colour",
        "KeySchema": [{"AttributeName": "colour", "KeyType": "HASH"}],
        "Projection": {"ProjectionType": "ALL"},
    }
]


def with_orders(cluster):
    client = cluster.client()
    client.create_table(**ORDERS)
    client.get_waiter("table_exists").wait(TableName="orders", WaiterConfig={"Delay": 1})
    paint(cluster, "red")
    return cluster


def paint(cluster, colour):
    client = cluster.client(retries={"total_max_attempts": 5})
    for number in range(COUNT):
        client.put_item(
            TableName="orders", Item={"id": {"N": str(number)}, "colour": {"S": f"{colour} {number}"}}
        )


def scanned(cluster, **options):
    items = cluster.client().scan(TableName="orders", **options)["Items"]
    return {int(item["id"]["N"]): item["colour"]["S"] for item in items}


def wait_until_the_index_matches(cluster):
    def matches():
        with suppress(ClientError):
            return scanned(cluster, IndexName="by-colour") == scanned(cluster, ConsistentRead=True)

    wait_for(matches, 120, interval_s=0.5)


def lost_ranges(cluster, count):
    def look():
        lost = accepted(cluster, "GET", "cluster/")["lost_ranges"]
        return len(lost) == count and lost

    return wait_for(look, 120, interval_s=0.3)


def back_up(cluster, name):
    client = cluster.client()
    arn = client.create_backup(TableName="orders", BackupName=name)["BackupDetails"]["BackupArn"]
    wait_for(lambda: "AVAILABLE" in str(client.describe_backup(BackupArn=arn)), 120, interval_s=0.3)


def backups(cluster):
    return [one["BackupName"] for one in cluster.client().list_backups()["BackupSummaries"]]


def saved_copy(cluster):
    """A sandbox whose save has the orders, and which has lost them since."""
    inside = copy(cluster)
    made = accepted(cluster, "POST", "sandboxes/", {"copy_of": 0})
    inside.id, inside.env = made["id"], made["env"]
    accepted(cluster, "POST", f"sandboxes/{inside.id}/save/")
    inside.client().delete_table(TableName="orders")
    return inside


def rebuild(cluster):
    """As a script would. Returns what it was shown."""
    shown = ringside("rebuild", "--data", cluster.data)
    assert shown.returncode == 1, shown.stderr
    done = ringside("rebuild", "--data", cluster.data, "--plan", re.search(r"--plan (\w+)", shown.stdout)[1])
    assert done.returncode == 0, done.stderr
    cluster.wait_healthy()
    return shown.stdout


def test_after_two_wipes_it_starts_and_the_surviving_replicas_bring_everything_back(start_cluster):
    cluster = with_orders(start_cluster("--no-demo"))
    back_up(cluster, "whole")
    wait_until_the_index_matches(cluster)
    before = scanned(cluster, ConsistentRead=True)
    inside = saved_copy(cluster)
    for number in range(16):
        accepted(cluster, "POST", "sequences/", {"name": f"s{number}"})
    doomed = [one for one, holders in placement(cluster).items() if {"n1", "n2"} <= holders]
    set_fault(cluster, kind="wipe", node="n1", seconds=900)
    set_fault(cluster, kind="wipe", node="n2", seconds=900, force=True)
    cluster.stop()
    assert f"{len(doomed)} of 32 ranges cannot serve" in cluster.start().output
    assert "wait for n1 and n2" in ringside("rebuild", "--data", cluster.data).stderr
    ringside("heal", "--data", cluster.data)
    assert lost_ranges(cluster, len(doomed)) == doomed
    cluster.stop()
    assert f"{len(doomed)} of 32 ranges cannot serve" in cluster.start().output

    def others_are_refilled():
        ranges = accepted(cluster, "GET", "cluster/")["ranges"]
        return all(one["state"] == "healthy" for one in ranges if one["id"] not in doomed)

    wait_for(others_are_refilled, 180, interval_s=0.5)
    for segment in set(range(32)) - set(doomed):
        assert (
            scanned(cluster, ConsistentRead=True, Segment=segment, TotalSegments=32).items() <= before.items()
        )
    for command in ("status", "doctor"):
        assert "ringside rebuild" in ringside(command, "--data", cluster.data).stdout

    shown = accepted(cluster, "POST", "rebuilds/preview/", {})
    assert [(one["range"], one["copy"]) for one in shown["ranges"]] == [(one, "replica") for one in doomed]
    assert "by-colour of orders" in " ".join(shown["losses"])
    with fault(cluster, kind="crash", node="n4"):
        assert cluster.rest("POST", "rebuilds/", {"plan": shown["plan"]})[0] == 409
    assert accepted(cluster, "GET", "rebuilds/")["results"] == []
    wait_for(others_are_refilled, 120, interval_s=0.5)
    with fault(cluster, kind="crash", process="worker"):
        first, second = (cluster.rest("POST", "rebuilds/", {"plan": shown["plan"]}) for _ in "12")
        wait_for(lambda: "No worker" in str(accepted(cluster, "GET", "rebuilds/")["results"][0]["obstacle"]))
    assert (first[0], second[0], first[1]["id"]) == (202, 200, second[1]["id"])
    cluster.wait_healthy(180)
    wait_for(lambda: accepted(cluster, "GET", f"rebuilds/{first[1]['id']}/")["ended_at"])
    assert scanned(cluster, ConsistentRead=True) == before
    assert backups(cluster) == ["whole"]
    assert scrub(cluster)["findings"] == []
    accepted(cluster, "POST", f"sandboxes/{inside.id}/reset/")
    assert scanned(inside) == scanned(inside, IndexName="by-colour") == before
    for number in range(16):
        home = accepted(cluster, "POST", f"tables/{TABLE}/inspect/", {"Key": counter_key(f"s{number}")})
        status, _ = cluster.rest("POST", f"sequences/s{number}/next/", {})
        assert status == (409 if home["range"] in doomed else 200)
    assert any(one["paused"] for one in accepted(cluster, "GET", "sequences/")["results"])
    assert cluster.rest("POST", "rebuilds/preview/", {})[0] == 409
    paint(cluster, "blue")
    wait_until_the_index_matches(cluster)
    wait_for(lambda: {node["membership"] for node in nodes(cluster).values()} == {"member"})


def test_ranges_without_any_copy_start_empty_and_nothing_derived_pretends_otherwise(start_cluster):
    cluster = with_orders(start_cluster("--no-demo"))
    back_up(cluster, "torn")
    set_recovery(cluster.client(), "orders")
    wait_until_the_index_matches(cluster)
    inside = saved_copy(cluster)
    reader = Consumer(cluster, "orders")
    earlier = {record["dynamodb"]["SequenceNumber"] for record in reader.wait_for(COUNT)}
    holders = placement(cluster)
    victims = holders[0]
    emptied = [one for one in holders if holders[one] == victims]
    keys = {one: scanned(cluster, ConsistentRead=True, Segment=one, TotalSegments=32) for one in holders}
    damaged = next(one for one in holders if len(holders[one] & victims) == 2 and keys[one])
    gone = {key for one in (*emptied, damaged) for key in keys[one]}
    cluster.stop()
    for name in victims:
        shutil.rmtree(cluster.data / "nodes" / name)
    cluster.start()
    lost_ranges(cluster, sum(len(one & victims) > 1 for one in holders.values()))
    (survivor,) = holders[damaged] - victims
    orders = "SELECT min(table_id) FROM table_total"
    spoil = f"UPDATE stored_row SET value = value || ' ' WHERE (range_id, table_id) = ({damaged}, ({orders}))"
    on_node(cluster, survivor, spoil)

    began = time.time()
    shown = rebuild(cluster)
    assert "Point-in-time recovery starts again" in shown
    earliest = wait_for(
        lambda: recovery_of(cluster.client(), "orders").get("EarliestRestorableDateTime"), 120
    )
    assert earliest.timestamp() > began
    assert f"What is left of range {damaged} is damaged" in shown
    assert f"In {len(emptied)} of 32 ranges no copy is left" in shown
    assert "are deleted: torn of orders" in shown
    assert gone
    assert scanned(cluster, ConsistentRead=True).keys() == set(range(COUNT)) - gone
    assert backups(cluster) == []
    status, reply = cluster.rest("POST", f"sandboxes/{inside.id}/reset/")
    assert (status, "Save the sandbox again" in reply["detail"]) == (409, True)
    wait_until_the_index_matches(cluster)
    paint(cluster, "blue")
    later = {record["dynamodb"]["SequenceNumber"] for record in reader.wait_for(2 * COUNT)[COUNT:]}
    assert len(later - earlier) == COUNT
    wait_until_the_index_matches(cluster)


def test_the_regions_of_a_global_table_give_each_other_what_they_lost(start_cluster):
    cluster = with_regions(start_cluster("--no-demo"))
    home, europe = clients = global_table(cluster, "shared")

    def names(client):
        return {item["pk"]["S"] for item in client.scan(TableName="shared", ConsistentRead=True)["Items"]}

    puts = [{"PutRequest": {"Item": {"pk": {"S": str(number)}}}} for number in range(25)]
    home.batch_write_item(RequestItems={"shared": puts})
    wait_for(lambda: len(names(europe)) == len(puts), 60)
    holders = placement(cluster)
    victims = holders[0]
    kept = {
        item["pk"]["S"]
        for client in clients
        for one in holders
        if holders[one] != victims
        for item in client.scan(TableName="shared", Segment=one, TotalSegments=32)["Items"]
    }
    cluster.stop()
    for name in victims:
        shutil.rmtree(cluster.data / "nodes" / name)
    cluster.start()
    lost_ranges(cluster, sum(len(one & victims) > 1 for one in holders.values()))
    rebuild(cluster)
    assert names(home) == names(europe) == kept
