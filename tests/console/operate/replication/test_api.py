"""Flows, inspections and traces over REST, on a healthy cluster."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.sync.client import connect

from tests.support.tables import EVERY_TYPE, rest_table
from tests.support.waiting import wait_for

KEY = {"id": {"S": "one"}}


@pytest.fixture
def table(cluster):
    with rest_table(cluster, id="S") as table:
        yield table


@pytest.fixture
def leaderless(cluster):
    with rest_table(cluster, id="S", Replication={"Mode": "leaderless"}) as table:
        yield table


def carried(flows, table):
    totals = Counter()
    for count in flows["counts"]:
        if count["table"] == table.name:
            totals[count["zone"], count["kind"]] += count["writes"]
    return totals


def flows_of(table):
    status, flows = table.cluster.rest("GET", f"flows/?table={table.name}")
    assert status == 200, flows
    return flows


def test_counts_stay_exact_for_a_watcher_that_does_not_keep_up(cluster, table):
    address = cluster.url.replace("http", "ws", 1) + "/ws/cluster/?sections=flows&paced"
    headers = {"Authorization": f"Bearer {cluster.env['RINGSIDE_TOKEN']}"}
    client = cluster.client(zone="b")
    with connect(address, additional_headers=headers, proxy=None) as socket:
        socket.recv(30)
        for number in range(150):
            client.put_item(TableName=table.name, Item={"id": {"S": str(number)}})
        table.call("put", Item=KEY, zone="c")
        expected = {("b", "append"): 150, ("b", "shipment"): 300, ("c", "append"): 1, ("c", "shipment"): 2}

        def first_message():
            with connect(address, additional_headers=headers, proxy=None) as newcomer:
                return json.loads(newcomer.recv(30))

        wait_for(lambda: carried(first_message()["flows"], table).items() >= expected.items())

        # The watcher has slept through all of it, and one message brings it up to date.
        with pytest.raises(TimeoutError):
            socket.recv(0.3)
        socket.send("next")
        flows = json.loads(socket.recv(30))["flows"]
    assert carried(flows, table).items() >= expected.items()
    assert flows_of(table)["complete"]


def test_every_replica_shows_the_same_committed_item(cluster, table):
    assert [node["versions"] for node in table.call("inspect", Key=KEY)["nodes"]] == [[], [], []]
    table.call("trace", operation="put", Item=KEY | EVERY_TYPE)
    item = table.call("get", Key=KEY)["versions"][0]["Item"]
    found = table.call("inspect", Key=KEY)
    assert int(found["token"], 16) * 32 >> 64 == found["range"]
    assert sorted(node["zone"] for node in found["nodes"]) == ["a", "b", "c"]
    assert sorted(node["role"] for node in found["nodes"]) == ["follower", "follower", "leader"]
    position = found["nodes"][0]["versions"][0]["position"]
    for node in found["nodes"]:
        assert node["versions"] == [{"Item": item, "position": position, "committed": True}]


def test_a_write_is_traced_to_its_quorum_and_past_it(table):
    roles = {node["node"]: node["role"] for node in table.call("inspect", Key=KEY)["nodes"]}
    trace = table.call("trace", operation="put", Item=KEY, zone="c")
    append, *shipments = calls = trace["calls"]
    assert [(call["kind"], roles[call["node"]], call["zone"], call["outcome"]) for call in calls] == [
        ("append", "leader", "c", "ok"),
        *[("shipment", "follower", "c", "ok")] * 2,
    ]
    (quorum,) = trace["quorums"]
    first_ms = min(call["ended_ms"] for call in shipments)
    assert append["ended_ms"] <= shipments[0]["sent_ms"] < first_ms <= quorum["at_ms"] <= trace["answered_ms"]
    assert append["node"] in quorum["nodes"]
    assert table.items() == [KEY]


def test_only_a_consistent_read_needs_a_quorum(table):
    table.call("trace", operation="put", Item=KEY)
    consistent = table.call("trace", operation="get", Key=KEY)
    eventual = table.call("trace", operation="get", Key=KEY, ConsistentRead=False)
    assert [call["kind"] for call in consistent["calls"]] == ["read", "confirm", "confirm"]
    assert (len(consistent["quorums"]), len(eventual["calls"]), eventual["quorums"]) == (1, 1, [])
    assert consistent["reply"]["versions"] == eventual["reply"]["versions"] == [{"Item": KEY}]


def test_updates_that_share_a_worker_each_get_their_own_calls(table):
    add = {"UpdateExpression": "ADD n :one", "ExpressionAttributeValues": {":one": {"N": "1"}}}
    with ThreadPoolExecutor(8) as threads:
        traces = threads.map(lambda _: table.call("trace", operation="update", Key=KEY, **add), range(24))
        kinds = {tuple(call["kind"] for call in trace["calls"] if not call["purpose"]) for trace in traces}
    assert kinds == {("read", "append", "shipment", "shipment")}


def test_a_failed_condition_has_a_trace(table):
    trace = table.call("trace", operation="put", Item=KEY, ConditionExpression="attribute_exists(id)")
    assert (trace["reply"], trace["error"]["code"]) == (None, "ConditionalCheckFailedException")
    assert trace["calls"][0]["kind"] == "read"


def test_a_leaderless_key_shows_siblings_and_tombstones_on_its_homes(leaderless):
    written = leaderless.call("trace", operation="put", Item=KEY, zone="a")
    assert len({call["node"] for call in written["calls"]}) == 3
    assert len(written["quorums"][-1]["nodes"]) >= 2
    context = written["reply"]["context"]
    leaderless.call("trace", operation="put", Item=KEY | {"n": {"N": "1"}}, context=context, zone="a")
    leaderless.call("trace", operation="delete", Key=KEY, context=context, zone="a")

    nodes = leaderless.call("inspect", Key=KEY)["nodes"]
    assert [node["role"] for node in nodes] == ["home"] * 3 + ["stand_in"] * 3
    held = [[version["Item"] for version in node["versions"]] for node in nodes]
    assert held == [[None, KEY | {"n": {"N": "1"}}]] * 3 + [[]] * 3
    assert len({version["dot"] for node in nodes for version in node["versions"]}) == 2
    assert carried(flows_of(leaderless), leaderless)["a", "replica_write"] == 9


def test_bad_requests_are_refused_by_cause_and_write_nothing(cluster, table):
    for verb, body, cause in [
        ("inspect", {}, "Key"),
        ("inspect", {"Key": []}, "Key"),
        ("inspect", {"Key": {"id": {"N": "1"}}}, "does not match the schema"),
        ("inspect", {"Key": {"id": {"S": ""}}}, "empty string"),
        ("inspect", {"Key": {"id": {"S": "x" * 3000}}}, "size limit"),
        ("inspect", {"Key": KEY, "zone": "a"}, "no such member"),
        ("trace", {"Item": KEY}, "operation"),
        ("trace", {"operation": "scan"}, "not a valid choice"),
        ("trace", {"operation": ["put"], "Item": KEY}, "not a valid choice"),
        ("trace", {"operation": "put", "Item": KEY, "zone": "z"}, "no such zone"),
        ("trace", {"operation": "put", "Item": {"other": {"S": "x"}}}, "Missing the key"),
    ]:
        status, reply = table.attempt(verb, **body)
        assert (status, cause in str(reply)) == (400, True), (body, reply)
    assert table.items() == []
    assert cluster.rest("GET", "flows/?table=missing")[0] == 404
    assert cluster.rest("POST", "tables/missing/inspect/", {"Key": KEY})[0] == 404
    assert cluster.rest("POST", "tables/missing/trace/", {"operation": "get", "Key": KEY})[0] == 404
