from types import SimpleNamespace

import pytest
from botocore.exceptions import ClientError

from console.traffic.what_if.changes import NewIndex
from storeengine.items.schema import KeyAttribute
from tests.support.sandboxes import sandbox
from tests.support.tables import rest_table
from tests.support.waiting import wait_for
from tests.support.what_if import (
    LATE,
    ORDERS,
    ask,
    measure,
    open_shop,
    order,
    reaches,
    recording,
    scratch_sandboxes,
)

OF_CUSTOMER = {
    "TableName": "Orders",
    "IndexName": "by-customer",
    "KeyConditionExpression": "customer = :c",
    "ExpressionAttributeValues": {":c": {"S": "CUSTOMER#0"}},
}


@pytest.fixture(scope="module")
def shop(cluster):
    """Three late orders come in, and after each one a report pages through all that are late."""
    with sandbox(cluster) as inside:
        client = inside.client()
        open_shop(client)
        arn = client.describe_table(TableName="Orders")["Table"]["TableArn"]
        with recording(inside) as recording_id:
            for number in (1000, 1010, 1020):
                client.put_item(TableName=arn, Item=order(number, "late"))
                pages = client.get_paginator("scan").paginate(**LATE, PaginationConfig={"PageSize": 50})
                assert len(list(pages)) == 3
            client.query(**OF_CUSTOMER)
            client.put_item(TableName="Orders", Item={"pk": {"S": "ODD#1"}, "status": {"N": "1"}})
            with pytest.raises(ClientError, match="ConditionalCheckFailed"):
                client.delete_item(
                    TableName="Orders",
                    Key={"pk": {"S": "ORDER#1"}},
                    ConditionExpression="attribute_not_exists(pk)",
                )
        # The copies are of the start, whatever has happened since.
        client.delete_item(TableName="Orders", Key={"pk": {"S": "ORDER#0"}})
        yield SimpleNamespace(inside=inside, client=client, id=recording_id)


def pattern(result, operation):
    return next(one for one in result["patterns"] if one["operation"] == operation)


def test_a_scan_gets_an_index_whose_saving_is_measured(cluster, shop):
    (proposal,) = shop.inside.rest("GET", f"recordings/{shop.id}/proposals/")[1]["results"]
    assert proposal["index"]["partition"] == [{"name": "status", "type": "S"}]
    assert (proposal["index"]["projection"], proposal["index"]["included"]) == ("INCLUDE", ["amount"])
    run = reaches(
        shop.inside,
        ask(shop.inside, shop.id, proposal=proposal["patterns"][0], runs_a_month=10**6),
        "finished",
        "failed",
    )
    result = run["result"]
    assert result, run["error"]

    scan = pattern(result, "Scan")
    assert (scan["before"]["calls"], scan["before"]["scanned"]) == (9, 3 * ORDERS + 6)
    assert (scan["after"]["calls"], scan["after"]["scanned"], scan["after"]["read_units"]) == (
        3,
        7 + 8 + 9,
        1.5,
    )
    assert (scan["rewritten"], result["differed"], result["uncompared"], result["left_out"]) == (3, 0, 0, 0)
    # Each order is one more unit in the new index. The odd item, of one unit, is now refused.
    assert result["after"]["write_units"] == result["before"]["write_units"] + 3 - 1
    assert pattern(result, "DeleteItem")["after"]["write_units"] == 2
    (example,) = [one for each in result["patterns"] for one in each["examples"]]
    assert (result["failed"], "ODD#1" in example["request"], "Type mismatch" in example["words"]) == (
        1,
        True,
        True,
    )
    assert result["unrecorded_writes"] == []
    assert result["after"]["stored_bytes"] > result["before"]["stored_bytes"]
    by_pattern = sum(one["before"]["usd_a_month"] - one["after"]["usd_a_month"] for one in result["patterns"])
    assert by_pattern - 0.01 < result["saving_usd_a_month"] < by_pattern

    assert not scratch_sandboxes(cluster, run["id"])
    table = shop.client.describe_table(TableName="Orders")["Table"]
    assert [one["IndexName"] for one in table["GlobalSecondaryIndexes"]] == ["by-customer"]
    patterns = shop.inside.rest("GET", "patterns/?table=Orders")[1]["results"]
    assert [one["calls"] for one in patterns if one["operation"] in ("Scan", "Query")] == [9, 1]


def test_writes_that_a_recording_missed_are_named_and_priced(cluster):
    with sandbox(cluster) as inside:
        client = inside.client()
        open_shop(client, 20)
        with recording(inside) as recording_id:
            client.scan(**LATE)
        (proposal,) = inside.rest("GET", f"recordings/{recording_id}/proposals/")[1]["results"]
        result = measure(inside, recording_id, proposal=proposal["patterns"][0])
        assert result["unrecorded_writes"] == [
            {"table": "Orders", "writes_a_month": None, "usd_a_month": None}
        ]

        trial = inside.rest("POST", f"patterns/{proposal['patterns'][0]}/try-index/")[1]
        assert trial["recording"] != recording_id
        client.scan(**LATE)
        inside.rest("POST", f"recordings/{trial['recording']}/stop/")
        run = reaches(inside, trial["id"], "finished", "failed")
    assert run["result"], run["error"]
    (missed,) = run["result"]["unrecorded_writes"]
    (scans,) = [one for one in run["changes"]["rates"] if one["patterns"] == proposal["patterns"]]
    # Twenty writes for two Scans, and an entry of the narrow index is one unit.
    assert missed["writes_a_month"] == pytest.approx(10 * scans["calls_a_month"])
    assert missed["usd_a_month"] == pytest.approx(missed["writes_a_month"] * 0.625 / 1e6)


def test_a_narrower_projection_and_too_little_capacity_show_what_they_break(shop):
    result = measure(
        shop.inside,
        shop.id,
        projections=[{"table": "Orders", "index": "by-customer", "projection": "KEYS_ONLY"}],
        billing={"mode": "provisioned", "read_units": 5, "write_units": 100},
        runs_a_month=30 * 24 * 3600,
    )
    assert pattern(result, "Scan")["before"] == pattern(result, "Scan")["after"]
    assert result["patterns"][0]["operation"] == "Query"
    (example,) = pattern(result, "Query")["examples"]
    assert example["words"] == "15 of its 15 items differ. One now lacks amount, note, status."
    assert result["after"]["write_units"] == result["before"]["write_units"] - 3
    hours = {line["name"]: line["arithmetic"].split()[0] for line in result["after"]["bill"]}
    assert (hours["Provisioned reads"], hours["Provisioned writes"]) == ("10", "200")
    assert [(one["index"], one["direction"]) for one in result["after"]["shortfalls"]] == [(None, "read")]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"projections": [{"table": "Orders", "index": "nope"}]}, "has no index nope"),
        ({"projections": [{"table": "Nope", "index": "nope"}]}, "holds no table Nope"),
        (
            {"indexes": [{"table": "Orders", "name": "new", "partition": [{"name": "pk", "type": "N"}]}]},
            "type S",
        ),
        (
            {"indexes": [{"table": "Orders", "name": "?", "partition": [{"name": "a", "type": "N"}]}]},
            "indexName",
        ),
        ({"proposal": "0"}, "no Scan or wasteful Query"),
        ({"billing": {"mode": "on_demand", "read_units": 5}}, "Only provisioned"),
        (
            {"projections": [{"table": "Orders", "index": "by-customer", "included": ["a"]}]},
            "NonKeyAttributes",
        ),
        ({"billing": {"mode": "free"}}, "Must be one of"),
    ],
)
def test_an_impossible_change_is_refused_at_once(shop, changes, words):
    status, reply = shop.inside.rest("POST", f"recordings/{shop.id}/what-ifs/", changes)
    assert (status, words in str(reply)) == (400, True), reply


def test_tables_made_meanwhile_are_replayed_and_values_go_with_the_recording(cluster, shop):
    with sandbox(cluster) as inside:
        client = inside.client()
        with recording(inside) as recording_id:
            open_shop(client, 20)
            add = {
                "TableName": "Orders",
                "Key": {"pk": {"S": "ORDER#0"}},
                "UpdateExpression": "ADD amount :one",
            }
            add["ExpressionAttributeValues"] = {":one": {"N": "1"}}
            client.transact_write_items(TransactItems=[{"Update": add}])
            client.execute_statement(Statement="SELECT * FROM Orders WHERE status = 'late' AND amount > 0")
            for segment in range(3):
                client.scan(**LATE, Segment=segment, TotalSegments=3)
            client.delete_table(TableName="Orders")
        proposals = inside.rest("GET", f"recordings/{recording_id}/proposals/")[1]["results"]
        (select,) = [one for one in proposals if one["operation"] == "ExecuteStatement"]
        run_id = ask(inside, recording_id, proposal=select["patterns"][0])
        run = reaches(inside, run_id, "finished", "failed")
        result = run["result"]
        assert result, run["error"]
        assert (result["rewritten"], result["failed"], result["differed"]) == (1, 0, 0)
        assert pattern(result, "ExecuteStatement")["after"]["scanned"] == 1
        assert pattern(result, "Scan")["after"]["scanned"] == 20

        assert shop.inside.rest("GET", f"what-ifs/{run_id}/")[0] == 404
        assert shop.inside.rest("GET", f"recordings/{recording_id}/proposals/")[0] == 404
        cancelled = ask(inside, recording_id)
        assert inside.rest("POST", f"what-ifs/{cancelled}/cancel/")[1]["state"] in ("cancelled", "finished")
        assert inside.rest("DELETE", f"recordings/{recording_id}/")[0] == 204
        assert inside.rest("GET", f"what-ifs/{run_id}/")[0] == 404
        wait_for(lambda: not scratch_sandboxes(cluster, cancelled), 90)


def test_an_index_made_meanwhile_is_proposed_and_can_be_narrowed(cluster):
    with sandbox(cluster) as inside:
        client = inside.client()
        open_shop(client, 20)
        index = NewIndex("Orders", "by-status", (KeyAttribute("status", "S"),))
        with recording(inside) as recording_id:
            client.scan(**LATE)
            client.update_table(**index.as_update(None))
            client.put_item(TableName="Orders", Item=order(20))
            client.scan(**LATE)
        (proposal,) = inside.rest("GET", f"recordings/{recording_id}/proposals/")[1]["results"]
        assert (proposal["index"], proposal["query"]["IndexName"]) == (None, "by-status")
        narrower = {"table": "Orders", "index": "by-status", "projection": "INCLUDE", "included": ["amount"]}
        result = measure(inside, recording_id, proposal=proposal["patterns"][0], projections=[narrower])
    assert (result["rewritten"], result["failed"], result["differed"]) == (1, 0, 0)
    assert (result["before"]["write_units"], result["after"]["write_units"]) == (6, 5)


def test_with_no_change_both_copies_consume_what_the_application_did(cluster):
    with sandbox(cluster) as inside, rest_table(inside, "Carts", pk="S", Replication={"Mode": "leaderless"}):
        client = inside.client()
        open_shop(client, 20)
        client.put_item(TableName="Carts", Item=order(1))
        keys = [{"pk": {"S": f"ORDER#{number}"}} for number in range(5)]
        replies = []

        def call(operation, **request):
            replies.append(getattr(client, operation)(**request, ReturnConsumedCapacity="TOTAL"))

        with recording(inside) as recording_id:
            for number in range(10):
                # Each index read comes straight after a write that it must see.
                call("put_item", TableName="Orders", Item=order(100 + 10 * number))
                call("query", **OF_CUSTOMER)
            call("batch_get_item", RequestItems={name: {"Keys": keys} for name in ("Orders", "Carts")})
            for _ in range(2):
                call(
                    "transact_write_items",
                    TransactItems=[{"Delete": {"TableName": "Orders", "Key": keys[1]}}],
                    ClientRequestToken="once",
                )
            client.update_table(
                TableName="Orders", GlobalSecondaryIndexUpdates=[{"Delete": {"IndexName": "by-customer"}}]
            )
            wait_for(
                lambda: "GlobalSecondaryIndexes" not in client.describe_table(TableName="Orders")["Table"], 90
            )
            call("put_item", TableName="Orders", Item=order(500))
        result = measure(inside, recording_id)
    assert result["before"] == result["after"]
    assert (result["failed"], result["differed"], result["left_out"]) == (0, 0, 0)
    assert pattern(result, "Query")["after"]["scanned"] == sum(range(3, 13))
    others = [reply["ConsumedCapacity"] for reply in replies if "Items" not in reply]
    consumed = sum(
        one["CapacityUnits"] for each in others for one in (each if isinstance(each, list) else [each])
    )
    measured = [one["after"] for one in result["patterns"] if one["operation"] != "Query"]
    assert sum(one["read_units"] + one["write_units"] for one in measured) == consumed
