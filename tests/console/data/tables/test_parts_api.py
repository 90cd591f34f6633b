"""Indexes, settings, transactions and the stream, through the REST API."""

import pytest

from tests.support.dynamodb import attribute_definitions, index, throughput
from tests.support.tables import rest_table
from tests.support.waiting import wait_for

STREAM = {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"}


@pytest.fixture(scope="module")
def table(cluster):
    with rest_table(cluster, id="S") as table:
        yield table


def test_an_index_is_added_filled_queried_and_deleted(table):
    table.put({"id": {"S": "a"}, "size": {"N": "7"}, "other": {"S": "x"}})
    definition, types = index("by-size", "KEYS_ONLY", size="N")
    status, added = table.rest(
        "POST", "indexes/", {**definition, "AttributeDefinitions": attribute_definitions(types)}
    )
    assert (status, added["is_global"]) == (202, True)
    assert (added["backfill"] is None) == (added["IndexStatus"] == "ACTIVE")

    wait_for(lambda: table.rest("GET", "indexes/by-size/")[1]["IndexStatus"] == "ACTIVE")
    assert table.rest("GET", "indexes/")[1]["results"][0]["backfill"] is None
    wait_for(
        lambda: table.call("scan", IndexName="by-size")["Items"] == [{"id": {"S": "a"}, "size": {"N": "7"}}]
    )

    assert table.rest("DELETE", "indexes/by-size/") == (204, None)
    wait_for(lambda: table.rest("GET", "indexes/by-size/")[0] == 404)


def test_a_tag_with_any_key_is_set_and_removed(table):
    tag = {"Key": "team/a b", "Value": ""}
    assert table.rest("POST", "tags/", {"Tags": [tag]}) == (204, None)
    assert table.rest("GET", "tags/")[1]["results"] == [tag]
    assert table.rest("DELETE", "tags/team/a%20b/") == (204, None)
    assert table.rest("GET", "tags/")[1]["results"] == []


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("PATCH", "", {}, 400, "At least one"),
        ("PATCH", "", {"TableName": "other"}, 400, "differs"),
        ("PATCH", "", {"Replication": {"Mode": "leaderless"}}, 400, "mode cannot be changed"),
        ("POST", "indexes/", {}, 400, "null"),
        ("DELETE", "indexes/absent/", None, 404, "not found"),
        ("PUT", "ttl/", {"Enabled": True}, 400, "attributeName"),
        ("POST", "tags/", {}, 400, "ags"),
        ("POST", "stream/", {}, 400, "no stream"),
        ("POST", "stream/", {"cursor": "abc"}, 400, "damaged"),
        ("POST", "stream/", {"limit": 0}, 400, "limit"),
    ],
)
def test_a_bad_request_names_its_cause(table, method, path, body, status, cause):
    found, reply = table.rest(method, path, body)
    assert found == status
    assert cause in str(reply)


def test_a_cancelled_transaction_is_a_conflict_with_its_reasons(cluster, table):
    put = {"TableName": table.name, "Item": {"id": {"S": "t"}}, "ConditionExpression": "attribute_exists(id)"}
    status, reply = cluster.rest("POST", "transactions/write/", {"TransactItems": [{"Put": put}]})
    assert status == 409
    assert [reason["Code"] for reason in reply["CancellationReasons"]] == ["ConditionalCheckFailed"]


def test_a_throttle_is_429_and_names_its_resource(cluster):
    strict = [{"Key": "ringside:throttling", "Value": "strict"}]
    with rest_table(cluster, id="S", ProvisionedThroughput=throughput(1, 1), Tags=strict) as table:
        item = {"id": {"S": "a"}, "text": {"S": "x" * 300_000}}
        table.put(item)
        reasons = [
            {"reason": "TableWriteProvisionedThroughputExceeded", "resource": table.describe()["TableArn"]}
        ]
        transaction = {"TransactItems": [{"Put": {"TableName": table.name, "Item": item}}]}
        for status, reply in (
            table.attempt("put", Item=item),
            cluster.rest("POST", "transactions/write/", transaction),
        ):
            assert (status, reply["reasons"]) == (429, reasons)


def test_one_cursor_gives_every_shards_records_once_and_in_order(cluster, table):
    with rest_table(cluster, id="N", StreamSpecification=STREAM) as streamed:
        streamed.put({"id": {"N": "99"}, "round": {"N": "0"}})
        cursor = streamed.call("stream")["cursor"]
        assert "another table" in table.attempt("stream", cursor=cursor)[1]["detail"]
        written = [(str(key), str(turn)) for turn in range(3) for key in range(6)]
        streamed.put(*({"id": {"N": key}, "round": {"N": turn}} for key, turn in written))
        assert streamed.rest("PATCH", body={"StreamSpecification": {"StreamEnabled": False}})[0] == 200
        seen = []

        def has_ended():
            nonlocal cursor
            page = streamed.call("stream", cursor=cursor, limit=5)
            assert len(page["records"]) <= 5
            images = [record["dynamodb"]["NewImage"] for record in page["records"]]
            seen.extend((image["id"]["N"], image["round"]["N"]) for image in images)
            cursor = page["cursor"]
            return cursor is None

        wait_for(has_ended)
        assert sorted(seen, key=lambda change: change[0]) == sorted(written)
