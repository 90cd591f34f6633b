from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.dynamodb import table_request
from tests.support.tables import EVERY_TYPE, fresh_name, rest_table


@pytest.fixture(scope="module")
def table(cluster):
    with rest_table(cluster, id="S", at="N") as table:
        yield table


@pytest.fixture
def key(request):
    return {"id": {"S": request.node.name[:200]}, "at": {"N": "1"}}


def stored(table, key):
    return [version["Item"] for version in table.call("get", Key=key)["versions"]]


def test_a_table_is_created_listed_described_and_deleted(cluster):
    name = fresh_name()
    request = {**table_request(name, id="B"), "Replication": {"Mode": "leader"}}
    status, created = cluster.rest("POST", "tables/", request)
    assert (status, created["TableStatus"], created["KeySchema"]) == (201, "ACTIVE", request["KeySchema"])
    assert cluster.client().describe_table(TableName=name)["Table"]["TableId"] == created["TableId"]
    assert cluster.rest("GET", f"tables/{name}/") == (200, created)
    assert created in cluster.rest("GET", "tables/")[1]["results"]

    status, reply = cluster.rest("POST", "tables/", request)
    assert (status, reply["code"]) == (409, "ResourceInUseException")
    assert cluster.rest("DELETE", f"tables/{name}/") == (204, None)
    status, reply = cluster.rest("POST", f"tables/{name}/scan/", {})
    assert (status, reply["code"]) == (404, "ResourceNotFoundException")


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"Replication": {"Mode": "leaderless", "N": 1}}, "R is 2 and N is 1"),
        ({"Replication": {"Mode": "leader", "W": 1}}, "Replication.W"),
        ({"Replication": "leader"}, "Replication"),
        ({"KeySchema": []}, "eySchema"),
        ({"BillingMode": "FREE"}, "FREE"),
    ],
)
def test_a_bad_table_is_not_made(cluster, members, cause):
    name = fresh_name()
    status, reply = cluster.rest("POST", "tables/", {**table_request(name, id="S"), **members})
    assert status == 400
    assert cause in reply["detail"]
    assert cluster.rest("GET", f"tables/{name}/")[0] == 404


def test_every_type_comes_back_exactly(table):
    key = {"id": {"S": " a\0b "}, "at": {"N": "9007199254740993"}}
    table.put({**key, **EVERY_TYPE})
    assert stored(table, key) == [{**key, **EVERY_TYPE}]


def test_a_legal_item_may_take_megabytes_of_json(table, key):
    item = {**key, "large": {"L": [{"N": "1" + "0" * 125}] * 22_000}}
    table.put(item)
    assert stored(table, key) == [item]
    table.call("delete", Key=key)


def test_expressions_reach_the_engine(table, key):
    table.put(*({**key, "at": {"N": str(at)}, "n": {"N": "0.3"}} for at in (1, 2, 3)))
    step = {":step": {"N": "0.1"}}
    change = {"UpdateExpression": "SET n = n - :step", "ExpressionAttributeValues": step}
    updated = table.call("update", Key=key, ReturnValues="UPDATED_NEW", **change)
    assert updated == {"Attributes": {"n": {"N": "0.2"}}}

    query = {"KeyConditionExpression": "id = :id", "ExpressionAttributeValues": {":id": key["id"]}}
    query |= {"Limit": 2, "ScanIndexForward": False, "ConsistentRead": True}
    first = table.call("query", **query)
    second = table.call("query", **query, ExclusiveStartKey=first["LastEvaluatedKey"])
    assert [item["at"]["N"] for item in first["Items"] + second["Items"]] == ["3", "2", "1"]

    status, reply = table.attempt("delete", Key=key, ConditionExpression="attribute_not_exists(n)")
    assert (status, reply["code"]) == (409, "ConditionalCheckFailedException")


def test_get_is_consistent_unless_told_otherwise(table, key):
    def units(**members):
        reply = table.call("get", Key=key, ReturnConsumedCapacity="TOTAL", **members)
        return reply["ConsumedCapacity"]["CapacityUnits"]

    assert (units(), units(ConsistentRead=False)) == (1, 0.5)


def test_contexts_chain_from_absence_to_absence(table, key):
    absent = table.call("get", Key=key)
    assert absent["versions"] == []
    context = absent["context"]
    for count in ("1.0", "2"):
        item = {**key, "at": {"N": "1.00"}, "count": {"N": count}, "tags": {"SS": ["b", "a"]}}
        context = table.call("put", Item=item, context=context)["context"]
        assert table.call("get", Key=key)["context"] == context
    assert table.call("delete", Key=key, context=context)["context"] == absent["context"]
    assert stored(table, key) == []


@pytest.mark.parametrize(("verb", "member"), [("put", "Item"), ("delete", "Key")])
@pytest.mark.parametrize("existed", [True, False])
def test_an_old_context_gets_the_current_version(table, key, verb, member, existed):
    if existed:
        table.put(key)
    context = table.call("get", Key=key)["context"]
    theirs = {**key, "added": {"S": "by another"}}
    table.put(theirs)
    status, reply = table.attempt(verb, **{member: key}, context=context)
    assert (status, reply["versions"]) == (409, [{"Item": theirs}])
    assert stored(table, key) == [theirs]
    table.call(verb, **{member: key}, context=reply["context"])


def test_one_of_many_writers_with_a_context_wins(table, key):
    context = table.call("get", Key=key)["context"]
    items = [{**key, "writer": {"N": str(writer)}} for writer in range(8)]
    with ThreadPoolExecutor(8) as threads:
        statuses = list(threads.map(lambda item: table.attempt("put", Item=item, context=context)[0], items))
    assert sorted(statuses) == [200] + [409] * 7
    assert stored(table, key) == [items[statuses.index(200)]]


def test_a_projection_gives_the_whole_items_context(table, key):
    context = table.call("put", Item={**key, "a": {"N": "1"}, "b": {"N": "2"}})["context"]
    reply = table.call("get", Key=key, ProjectionExpression="#a", ExpressionAttributeNames={"#a": "a"})
    assert reply == {"versions": [{"Item": {"a": {"N": "1"}}}], "context": context}


def test_a_damaged_or_foreign_context_is_400(cluster, table, key):
    good = table.call("get", Key=key)["context"]
    other_key = table.call("get", Key={**key, "at": {"N": "2"}})["context"]
    with rest_table(cluster, id="S", at="N") as other:
        other_table = other.call("get", Key=key)["context"]
    for context in (other_key, other_table, good[:-1], "x" + good[1:], "é.é", "", "\0", 7, {}):
        status, reply = table.attempt("put", Item=key, context=context)
        assert status == 400, context
        assert "context" in str(reply)
    assert stored(table, key) == []


@pytest.mark.parametrize("value", [{"SS": []}, {"N": 1}, {"N": "1" * 39}, {"S": "x" * 410_000}, "bare"])
def test_a_bad_item_gets_one_error_with_or_without_a_context(table, key, value):
    context = table.call("get", Key=key)["context"]
    status, reply = table.attempt("put", Item={**key, "bad": value}, context=context)
    assert status == 400
    assert reply == table.attempt("put", Item={**key, "bad": value})[1]
    assert stored(table, key) == []


@pytest.mark.parametrize(
    ("verb", "members", "cause"),
    [
        ("get", {"zone": "z"}, "a, b, c"),
        ("get", {"TableName": "other"}, "TableName"),
        ("get", {"ExpressionAttributeNames": {"#a": "a"}}, "ExpressionAttributeNames"),
        ("update", {"context": "x"}, "context"),
        ("delete", {"Context": "x"}, "Context"),
        ("delete", {"contxt": "x"}, "contxt"),
        ("delete", {"context": "x", "ConditionExpression": "attribute_exists(id)"}, "ConditionExpression"),
    ],
)
def test_a_member_that_would_do_nothing_is_refused(table, key, verb, members, cause):
    status, reply = table.attempt(verb, Key=key, **members)
    assert status == 400
    assert cause in str(reply)


@pytest.mark.parametrize("verb", ["get", "put", "update", "delete", "query"])
def test_wrong_shapes_are_400(table, verb):
    member = {"put": "Item", "query": "ExclusiveStartKey"}.get(verb, "Key")
    for junk in (None, 1, "x", [], {}, {"id": None}, {"id": {"N": "1"}, "at": {"N": "1"}}):
        for extra in ({}, {"context": "x"}):
            assert table.attempt(verb, **{member: junk}, **extra)[0] == 400, (junk, extra)
