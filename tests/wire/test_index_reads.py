"""A client reads its own writes from a global index, unless its sandbox asks for stale reads."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError

from tests.support.dynamodb import index, key, table_request
from tests.support.faults import fault
from tests.support.sandboxes import sandbox
from tests.support.stalls import again_if_stalled
from tests.support.waiting import wait_for

TABLE = {"TableName": "Paints"}
INDEX = {**TABLE, "IndexName": "by-colour"}
COUNTS = [25, pytest.param(1000, marks=pytest.mark.exhaustive)]


def with_table(inside):
    indexes = [index("by-colour", colour="S")]
    request = table_request("Paints", pk="S", GlobalSecondaryIndexes=indexes)
    assert inside.rest("POST", "tables/", request)[0] == 201
    return inside.client()


def paint(name, colour):
    return {**key(name), "colour": {"S": colour}}


def coloured(client, colour, **more):
    condition = {"KeyConditionExpression": "colour = :c", "ExpressionAttributeValues": {":c": {"S": colour}}}
    return [item["pk"]["S"] for item in client.query(**INDEX, **condition, **more)["Items"]]


def is_seen_at_once(client, number):
    client.put_item(**TABLE, Item=paint(f"p{number}", f"c{number % 7}"))
    return f"p{number}" in coloured(client, f"c{number % 7}")


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("stale_ms", [0, 60_000])
@again_if_stalled
def test_index_queries_straight_after_their_writes_all_see_them_or_none_does(cluster, stale_ms, count):
    with sandbox(cluster, stale_ms=stale_ms) as inside, ThreadPoolExecutor(4) as pool:
        client = with_table(inside)
        seen = pool.map(is_seen_at_once, [client] * count, range(count))
        assert sum(seen) == (0 if stale_ms else count)


@again_if_stalled
def test_every_kind_of_write_is_in_the_index_at_once(cluster):
    with sandbox(cluster) as inside:
        client, names = with_table(inside), list("abcdef")
        client.batch_write_item(
            RequestItems={"Paints": [{"PutRequest": {"Item": paint(n, "red")}} for n in names]}
        )
        assert client.scan(**INDEX)["Count"] == len(names)
        client.transact_write_items(
            TransactItems=[{"Put": {**TABLE, "Item": paint(n, "blue")}} for n in "ab"]
        )
        assert sorted(coloured(client, "red")) == list("cdef")
        assert sorted(coloured(client, "blue")) == list("ab")
        client.update_item(**TABLE, Key=key("a"), UpdateExpression="REMOVE colour")
        assert coloured(client, "blue") == ["b"]
        client.delete_item(**TABLE, Key=key("b"))
        assert coloured(client, "blue") == []
        client.execute_statement(Statement="UPDATE Paints SET colour = 'green' WHERE pk = 'c'")
        select = """SELECT * FROM "Paints"."by-colour" WHERE colour = 'green'"""
        assert client.execute_statement(Statement=select)["Items"] == [paint("c", "green")]


def test_a_throttle_can_aim_at_an_index(cluster):
    with sandbox(cluster) as inside:
        client = with_table(inside)
        with fault(inside, kind="throttle", table="Paints", index="by-colour"):
            assert client.scan(**TABLE)["Count"] == 0
            with pytest.raises(ClientError, match="global secondary indexes"):
                client.put_item(**TABLE, Item=paint("a", "red"))


@again_if_stalled
def test_a_stale_sandbox_shows_old_items_to_eventual_reads_alone(cluster):
    with sandbox(cluster) as inside, sandbox(cluster) as other:
        client, old, new = with_table(inside), paint("a", "red"), paint("a", "blue")

        def switch(stale_ms):
            return inside.rest("PATCH", f"sandboxes/{inside.id}/", {"stale_ms": stale_ms})

        def eventual_reads():
            by_key = {"KeyConditionExpression": "pk = :k", "ExpressionAttributeValues": {":k": {"S": "a"}}}
            return [
                [client.get_item(**TABLE, Key=key("a")).get("Item")],
                client.batch_get_item(RequestItems={"Paints": {"Keys": [key("a")]}})["Responses"]["Paints"],
                client.query(**TABLE, **by_key, ScanIndexForward=False)["Items"],
                client.scan(**TABLE)["Items"],
                client.scan(**INDEX)["Items"],
                client.execute_statement(Statement="SELECT * FROM Paints WHERE pk = 'a'")["Items"],
            ]

        client.put_item(**TABLE, Item=old)
        assert coloured(client, "red") == ["a"]
        assert switch(60_001)[0] == switch(-1)[0] == 400
        assert switch(60_000)[1]["stale_ms"] == 60_000
        client.put_item(**TABLE, Item=new)
        assert eventual_reads() == [[old]] * 6
        assert client.get_item(**TABLE, Key=key("a"), ConsistentRead=True)["Item"] == new
        is_blue = {"ConditionExpression": "colour = :c", "ExpressionAttributeValues": {":c": new["colour"]}}
        client.put_item(**TABLE, Item=new, **is_blue)
        assert is_seen_at_once(with_table(other), 0)

        switch(300)
        before = time.monotonic()
        client.put_item(**TABLE, Item=paint("a", "green"))
        wait_for(lambda: client.get_item(**TABLE, Key=key("a"))["Item"] == paint("a", "green"))
        assert time.monotonic() - before >= 0.3
        wait_for(lambda: coloured(client, "green"))

        switch(0)
        client.put_item(**TABLE, Item=old)
        assert eventual_reads() == [[old]] * 6


def test_a_local_index_is_stale_with_what_it_fetches_from_its_table(cluster):
    indexes = [index("local", "KEYS_ONLY", pk="S", colour="S")]
    request = table_request("Paints", pk="S", sk="N", LocalSecondaryIndexes=indexes)
    by_key = {"KeyConditionExpression": "pk = :k", "ExpressionAttributeValues": {":k": {"S": "a"}}}
    whole = {**TABLE, "IndexName": "local", "Select": "ALL_ATTRIBUTES"}
    old, new = (key("a", 1) | {"colour": {"S": one}, "note": {"S": one}} for one in ("red", "blue"))
    with sandbox(cluster) as inside:
        assert inside.rest("POST", "tables/", request)[0] == 201
        client = inside.client()
        client.put_item(**TABLE, Item=old)
        assert inside.rest("PATCH", f"sandboxes/{inside.id}/", {"stale_ms": 60_000})[0] == 200
        client.put_item(**TABLE, Item=new)
        assert client.query(**whole, **by_key)["Items"] == client.scan(**whole)["Items"] == [old]
        assert client.query(**whole, **by_key, ConsistentRead=True)["Items"] == [new]


@again_if_stalled
def test_stale_reads_show_at_once_what_a_copy_or_a_reset_brings(cluster):
    with sandbox(cluster) as source:
        with_table(source).put_item(**TABLE, Item=paint("a", "red"))
        with sandbox(cluster, copy_of=source.id, stale_ms=60_000) as inside:
            client = inside.client()
            assert coloured(client, "red") == ["a"]
            client.put_item(**TABLE, Item=paint("b", "red"))
            assert coloured(client, "red") == ["a"]
            for step in ("save", "reset"):
                assert inside.rest("POST", f"sandboxes/{inside.id}/{step}/")[0] == 200
            client.put_item(**TABLE, Item=paint("c", "red"))
            assert sorted(coloured(client, "red")) == ["a", "b"]
