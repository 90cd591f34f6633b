"""API faults at an endpoint without a cluster. Transactions and streams are tested in tests/wire."""

import asyncio

import pytest

from storeengine.faults.rules import FaultError, Part, Rule
from storeengine.items.schema import KeyAttribute, KeySchema
from storeengine.wire.fault_rules import check_key, rule_of
from tests.support.dynamodb import index, key, puts, table_request, throughput
from tests.support.stage import Stage

THROTTLED, SERVER_ERROR = "ThrottlingException", "InternalServerError"


@pytest.fixture
async def stage():
    stage = Stage()
    for name, members in (("orders", {}), ("users", {"ProvisionedThroughput": throughput(100, 100)})):
        assert not await stage.code("CreateTable", **table_request(name, pk="S", sk="N", **members))
    return stage


async def test_a_throttle_is_the_one_that_the_billing_mode_gives(stage):
    stage.set("throttle")
    on_demand = await stage.call("PutItem", TableName="orders", Item=key("a", 1))
    provisioned = await stage.call("Scan", TableName="users")
    assert (on_demand.status, on_demand.code) == (400, THROTTLED)
    assert on_demand.json["throttlingReasons"][0]["reason"] == "TableWriteKeyRangeThroughputExceeded"
    assert provisioned.code == "ProvisionedThroughputExceededException"
    [reason] = provisioned.json["ThrottlingReasons"]
    assert reason["reason"] == "TableReadProvisionedThroughputExceeded"
    assert reason["resource"].endswith(":table/users")
    assert stage.stored() == 0


async def test_a_throttled_index_refuses_its_reads_and_the_writes_to_its_table(stage):
    indexes = [index(name, units=(9, 9), colour="S") for name in ("one", "two")]
    members = {"GlobalSecondaryIndexes": indexes, "ProvisionedThroughput": throughput(9, 9)}
    assert not await stage.code("CreateTable", **table_request("paints", pk="S", sk="N", **members))
    stage.set("throttle", table="paints", index="two")
    write = await stage.call("PutItem", TableName="paints", Item=key("a", 1))
    read = await stage.call("Scan", TableName="paints", IndexName="two")
    for reply, direction in ((write, "Write"), (read, "Read")):
        [reason] = reply.json["ThrottlingReasons"]
        assert reason["reason"] == f"Index{direction}ProvisionedThroughputExceeded"
        assert reason["resource"].endswith(":table/paints/index/two")
    assert not await stage.code("Scan", TableName="paints", IndexName="one")
    assert not await stage.code("GetItem", TableName="paints", Key=key("a", 1))
    assert not await stage.put()


@pytest.mark.parametrize(
    "body", [{}, {"table": "paints", "key": key("a")}, {"table": "paints", "operations": ["GetItem"]}]
)
def test_a_throttle_of_an_index_that_could_never_act_is_refused(body):
    with pytest.raises(FaultError, match="index"):
        rule_of(1, "throttle", {"index": "two", **body})


async def test_a_whole_key_hits_one_item_however_its_number_is_written(stage):
    stage.set("error", table="orders", key=key("a", "5.0"))
    assert [await stage.put(*each) for each in (("a", "0.5e1"), ("a", 6), ("b", 5))] == [SERVER_ERROR, "", ""]
    assert await stage.query("a") == ""


async def test_a_partition_key_hits_its_items_and_queries_but_no_scan(stage):
    stage.set("error", table="orders", key=key("a"))
    assert [await stage.put("a", 7), await stage.query("a")] == [SERVER_ERROR] * 2
    assert [await stage.query("b"), await stage.code("Scan", TableName="orders")] == ["", ""]


async def test_a_table_is_hit_by_its_arn_too(stage):
    arn = (await stage.call("DescribeTable", TableName="orders")).json["Table"]["TableArn"]
    stage.set("error", table="orders", operations=["PutItem", "ListTagsOfResource"])
    assert await stage.put(table=arn) == SERVER_ERROR
    assert await stage.code("ListTagsOfResource", ResourceArn=arn) == SERVER_ERROR


async def test_a_statement_is_a_read_or_a_write_by_its_verb(stage):
    stage.set("throttle", operations="writes")
    insert = "INSERT INTO orders VALUE {'pk': 'a', 'sk': 1}"
    assert await stage.code("ExecuteStatement", Statement=insert) == THROTTLED
    assert await stage.code("ExecuteStatement", Statement="SELECT * FROM orders") == ""
    stage.set("throttle", table="orders", key=key("b"))
    select = "SELECT * FROM orders WHERE pk IN ['a', '{}']"
    assert await stage.code("ExecuteStatement", Statement=select.format("b")) == THROTTLED
    assert await stage.code("ExecuteStatement", Statement=select.format("c")) == ""


@pytest.mark.parametrize(
    ("kind", "code"), [("throttle", "ThrottlingError"), ("conflict", "TransactionConflict")]
)
async def test_a_batch_of_statements_has_an_error_for_each_that_is_hit(stage, kind, code):
    stage.set(kind, table="orders", key=key("b"))
    texts = ["nonsense", *(f"INSERT INTO orders VALUE {{'pk': '{name}', 'sk': 1}}" for name in "abc")]
    reply = await stage.call("BatchExecuteStatement", Statements=[{"Statement": text} for text in texts])
    codes = [response.get("Error", {}).get("Code") for response in reply.json["Responses"]]
    assert codes == ["ValidationError", None, code, None]
    assert stage.stored() == 2


async def test_a_throttled_batch_hands_back_what_matches_or_fails_if_all_does(stage):
    stage.set("throttle", table="orders", key=key("b"))
    assert await stage.unprocessed([key("a", 1), key("b", 1), key("c", 1)]) == [key("b", 1)]
    assert await stage.code("BatchWriteItem", RequestItems={"orders": puts(key("b", 1))}) == THROTTLED
    assert stage.stored() == 2


async def test_an_error_fails_a_whole_batch_before_any_of_it_is_written(stage):
    stage.set("error", table="users")
    items = {"orders": puts(key("a", 1)), "users": puts(key("a", 1))}
    assert await stage.code("BatchWriteItem", RequestItems=items) == SERVER_ERROR
    assert stage.stored() == stage.stored("users") == 0


async def test_a_loop_that_resends_unprocessed_entries_ends(stage):
    stage.set("unprocessed", entries=4)
    items, sizes = [key("a", number) for number in range(10)], []
    while items:
        items = await stage.unprocessed(items)
        sizes.append(len(items))
    assert sizes == [4, 3, 2, 1, 0]
    assert stage.stored() == 10


@pytest.mark.parametrize(("operations", "failed"), [("writes", 0), ("BatchExecuteStatement", 2)])
async def test_statements_are_left_unprocessed_only_if_they_are_named(stage, operations, failed):
    stage.set("unprocessed", entries=9, operations=operations)
    inserts = [{"Statement": f"INSERT INTO orders VALUE {{'pk': '{name}', 'sk': 1}}"} for name in "abc"]
    responses = (await stage.ok("BatchExecuteStatement", Statements=inserts))["Responses"]
    codes = [response.get("Error", {}).get("Code") for response in responses]
    assert codes == [None] * (3 - failed) + ["ThrottlingError"] * failed
    assert stage.stored() == 3 - failed


async def test_a_conflict_spares_plain_reads(stage):
    stage.set("conflict", count=1)
    assert await stage.code("GetItem", TableName="orders", Key=key("a", 1), ConsistentRead=True) == ""
    assert [await stage.put(), await stage.put()] == ["TransactionConflictException", ""]


async def test_an_error_after_a_write_waits_for_one_that_lands(stage):
    stage.set("error-after-write", count=1)
    assert await stage.query("a") == ""
    assert await stage.put(ConditionExpression="attribute_exists(pk)") == "ConditionalCheckFailedException"
    missing = [{"Statement": "UPDATE orders SET n = 1 WHERE pk = 'a' AND sk = 1"}]
    assert await stage.code("BatchExecuteStatement", Statements=missing) == ""
    assert (await stage.put(), stage.stored()) == (SERVER_ERROR, 1)
    assert await stage.put() == ""


async def test_what_is_invalid_or_not_about_items_uses_up_no_count(stage):
    stage.set("error", count=1)
    assert await stage.code("PutItem", TableName="orders", Item={}) == "ValidationException"
    assert await stage.put(table="absent") == "ResourceNotFoundException"
    assert await stage.code("DescribeTable", TableName="orders") == ""
    assert await stage.code("DescribeStream", StreamArn=5) == "SerializationException"
    assert await stage.code("Dance") == "UnknownOperationException"
    assert (await stage.endpoint.post("ListTables", b"[]")).code == "SerializationException"
    assert await stage.put() == SERVER_ERROR


async def test_an_operation_on_tables_is_hit_by_name(stage):
    stage.set("throttle", table="orders", operations="DescribeTable")
    stage.set("error-after-write", operations="CreateTable")
    assert await stage.code("DescribeTable", TableName="orders") == THROTTLED
    assert await stage.code("CreateTable", **table_request("fresh", pk="S")) == SERVER_ERROR
    assert await stage.code("DescribeTable", TableName="fresh") == ""


async def test_a_count_is_exact_for_requests_that_arrive_together(stage):
    stage.set("error", count=3)
    codes = await asyncio.gather(*(stage.put(sort=number) for number in range(20)))
    assert (codes.count(SERVER_ERROR), stage.stored()) == (3, 17)
    stage.injector.set_rules(stage.rules)
    assert stage.injector.rules == ()


async def test_a_count_waits_while_it_cannot_be_claimed(stage):
    stage.set("error", count=1)
    stage.is_down = True
    assert await stage.put() == ""
    stage.is_down = False
    assert await stage.put() == SERVER_ERROR


async def test_a_seed_repeats_its_hits_through_reloads_and_other_traffic(stage):
    async def hits(seed, *, disturbed=False):
        stage.rules.clear()
        stage.set("error", table="orders", probability=0.3, seed=seed)
        codes = []
        for _ in range(200):
            codes.append(await stage.put())
            if disturbed:
                stage.injector.set_rules(stage.rules)
                await stage.put(table="users")
        return codes

    first = await hits(7)
    assert 40 < first.count(SERVER_ERROR) < 80
    assert first == await hits(7, disturbed=True) != await hits(8)


async def test_a_probability_of_zero_hits_nothing(stage):
    stage.set("error", probability=0)
    assert await stage.put() == ""


@pytest.mark.parametrize("how_often", [{}, {"count": 1}])
async def test_latency_holds_a_request_until_its_fault_ends(stage, how_often):
    stage.set("latency", delay_ms=3_600_000, table="orders", **how_often)
    held = asyncio.ensure_future(stage.put())
    assert await stage.put(table="users") == ""
    await asyncio.wait([held], timeout=0.15)
    assert stage.stored() == 0
    stage.ended = True
    assert await held == ""


async def test_a_fault_ends_though_nobody_removes_it(stage):
    stage.set("error")
    stage.ended = True
    assert await stage.put() == ""


async def test_another_service_brings_its_own_kinds_and_filters(stage):
    stage.injector.set_rules([Rule(1, "duplicate", traits=frozenset([("queue", "jobs")]))])
    for queue, is_hit in (("jobs", True), ("mail", False)):
        part = Part("ReceiveMessage", "reads", frozenset([("queue", queue)]))
        assert await stage.injector.strikes("duplicate", {0: part}) is is_hit


@pytest.mark.parametrize(
    ("kind", "body", "field"),
    [
        ("error", {"operations": ["Putitem"]}, "operations"),
        ("error-after-write", {"operations": "reads"}, "operations"),
        ("conflict", {"operations": ["GetItem"]}, "operations"),
        ("unprocessed", {"operations": ["PutItem"]}, "operations"),
        ("error", {"operations": ["Scan"], "key": key("a")}, "operations"),
        ("error", {"operations": ["ListTables"], "table": "orders"}, "operations"),
        ("error", {"key": {"pk": "a"}}, "key"),
        ("error", {"key": {"pk": {"N": "many"}}}, "key"),
        ("error", {"key": {"pk": {"B": "!"}}}, "key"),
        ("error", {"key": {"pk": {"BOOL": True}}}, "key"),
        ("error", {"key": key("")}, "key"),
        ("error", {"pattern": "GetItem"}, "pattern"),
        ("short-page", {"operations": ["GetItem"]}, "operations"),
        ("empty-page", {"key": key("a", 1)}, "key"),
        ("stale-read", {"operations": "writes"}, "operations"),
        ("stale-read", {"operations": "TransactGetItems"}, "operations"),
        ("reorder", {"operations": "ReceiveMessage"}, "operations"),
        ("unprocessed", {"queue": "jobs", "operations": "reads"}, "operations"),
    ],
)
def test_a_fault_that_could_never_act_is_refused(kind, body, field):
    with pytest.raises(FaultError) as refusal:
        rule_of(1, kind, body)
    assert refusal.value.field == field


def test_a_key_must_fit_its_table():
    schema = KeySchema(KeyAttribute("pk", "S"), KeyAttribute("sk", "N"))
    check_key(schema, key("a"))
    check_key(schema, key("a", 1))
    for misfit in ({"sk": {"N": "1"}}, {"pk": {"N": "1"}}, {"id": {"S": "a"}}):
        with pytest.raises(FaultError, match=r"pk \(S\), then sk \(N\)"):
            check_key(schema, misfit)


@pytest.mark.parametrize("table", ["orders", "users"])
@pytest.mark.parametrize("kind", ["throttle", "conflict"])
async def test_a_call_that_is_refused_for_now_is_observed_as_put_off(stage, kind, table):
    insert = {"Statement": f"INSERT INTO {table} VALUE {{'pk': 'a', 'sk': 9}}"}
    calls = {
        "PutItem": {"TableName": table, "Item": key("a", 1)},
        "BatchWriteItem": {"RequestItems": {table: puts(key("a", 1), key("b", 1))}},
        "BatchExecuteStatement": {"Statements": [insert, insert | {"Statement": "nonsense"}]},
    }

    async def put_off():
        return [
            await stage.call(operation, **request) and stage.endpoint.was_put_off
            for operation, request in calls.items()
        ]

    assert await put_off() == [False] * 3
    assert await stage.put(table=table, ConditionExpression="attribute_not_exists(pk)")
    assert not stage.endpoint.was_put_off
    stage.set(kind, table=table, key={"pk": {"S": "a"}})
    assert await put_off() == [True] * 3
