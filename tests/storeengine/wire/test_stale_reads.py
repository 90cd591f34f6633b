import pytest

from storeengine.wire import stale_reads
from tests.support.dynamodb import key, puts, table_request
from tests.support.random_reads import RandomTable
from tests.support.stage import RingBackend, Stage


@pytest.fixture
async def stage():
    stage = Stage(RingBackend())
    for name in ("orders", "users"):
        await stage.ok("CreateTable", **table_request(name, pk="S"))
    return stage


def put(stage, name, number, table="orders"):
    return stage.ok("PutItem", TableName=table, Item=key(name) | {"n": {"N": str(number)}})


async def get(stage, name, **members):
    reply = await stage.ok("GetItem", TableName="orders", Key=key(name), **members)
    return int(reply["Item"]["n"]["N"]) if "Item" in reply else None


def any_read(table):
    keys = list({repr(one): one for one in (table.key() for _ in range(4))}.values())
    select = f"SELECT n FROM {table.name} WHERE pk = ? AND sk = ?"
    statements = [{"Statement": select, "Parameters": list(one.values())} for one in keys]
    by_key = [
        ("GetItem", {"TableName": table.name, "Key": keys[0], "ProjectionExpression": "n"}),
        ("BatchGetItem", {"RequestItems": {table.name: {"Keys": keys}}}),
        ("BatchExecuteStatement", {"Statements": statements}),
        ("ExecuteStatement", statements[0]),
    ]
    operation, request = table.chance.choice(by_key) if table.chance.random() < 0.3 else table.paged_read()
    return operation, request | {"ReturnConsumedCapacity": "INDEXES"}


def any_write(table):
    items = {repr((one["pk"], one["sk"])): one for one in (table.item() for _ in range(3))}
    batch = ("BatchWriteItem", {"RequestItems": {table.name: puts(*items.values())}})
    single = ("PutItem", {"TableName": table.name, "Item": table.item()})
    return table.chance.choice([batch, single, ("DeleteItem", {"TableName": table.name, "Key": table.key()})])


@pytest.mark.parametrize("seed", range(9))
async def test_a_stale_answer_is_the_one_from_before_a_write_and_the_next_is_current(seed):
    stage, twin, table, stale = Stage(RingBackend()), Stage(RingBackend()), RandomTable(seed), 0
    for one in (stage, twin):
        await one.ok("CreateTable", **table.definition())
    for _ in range(40):
        stage.clear()
        stage.set("stale-read")
        operation, request = any_read(table)
        answers = [await twin.ok(operation, **request)]
        for write, members in (any_write(table) for _ in range(3)):
            for one in (stage, twin):
                await one.ok(write, **members)
            answers.append(await twin.ok(operation, **request))
        answer = await stage.ok(operation, **request)
        assert answer in answers, (operation, request)
        shown = [(one.get("Item"), one.get("Items"), one.get("Responses")) for one in answers]
        if shown[-2] != shown[-1] and "Limit" not in request:
            assert answer == answers[-2], (operation, request)
            stale += 1
        assert await stage.ok(operation, **request) == answers[-1]
    assert stale


async def test_consistent_reads_see_the_write_and_use_up_no_count(stage):
    stage.set("stale-read", count=1)
    await put(stage, "a", 1)
    await put(stage, "a", 2)
    assert await get(stage, "a", ConsistentRead=True) == 2
    assert (await stage.ok("Scan", TableName="orders", ConsistentRead=True))["Items"][0]["n"] == {"N": "2"}
    assert await get(stage, "b") is None
    assert [await get(stage, "a"), await get(stage, "a")] == [1, 2]


async def test_a_batch_that_asks_again_never_goes_back_in_another_table(stage):
    stage.set("stale-read")
    await put(stage, "a", 1, "users")
    await put(stage, "a", 1)

    async def found():
        wanted = {name: {"Keys": [key("a")]} for name in ("users", "orders")}
        return {
            name
            for name, got in (await stage.ok("BatchGetItem", RequestItems=wanted))["Responses"].items()
            if got
        }

    assert [await found(), await found()] == [{"users"}, {"users", "orders"}]


async def test_only_the_key_that_is_aimed_at_is_stale(stage):
    stage.set("stale-read", table="orders", key=key("a"))
    await stage.ok("BatchWriteItem", RequestItems={"orders": puts(key("a"), key("b"))})
    reply = await stage.ok("BatchGetItem", RequestItems={"orders": {"Keys": [key("a"), key("b")]}})
    assert reply["Responses"] == {"orders": [key("b")]}


async def test_a_stale_page_can_be_cut_too(stage):
    await put(stage, "a", 1)
    stage.set("stale-read")
    stage.set("short-page", entries=1)
    await put(stage, "a", 2)
    page = await stage.ok("Scan", TableName="orders")
    assert (page["Items"][0]["n"], page["LastEvaluatedKey"]) == ({"N": "1"}, key("a"))


@pytest.mark.parametrize(("limit", "value"), [("MAX_WRITES", 3), ("MAX_BYTES", 150)])
async def test_only_so_much_is_remembered(stage, monkeypatch, limit, value):
    monkeypatch.setattr(stale_reads, limit, value)
    stage.set("stale-read")
    for number in range(30):
        await put(stage, str(number), number)
    assert [await get(stage, "0"), await get(stage, "29")] == [0, None]


async def test_nothing_is_hidden_or_kept_after_the_end(stage):
    stage.set("stale-read")
    await put(stage, "a", 1)
    stage.ended = True
    assert await get(stage, "a") == 1
    (rule,) = stage.rules
    stage.clear()
    stage.ended = False
    stage.injector.set_rules([rule])
    assert await get(stage, "a") == 1
