import pytest

from storeengine.wire import cut_pages
from tests.support.dynamodb import key, table_request
from tests.support.random_reads import RandomTable, contents, pages_of
from tests.support.stage import RingBackend, Stage

QUERY = {
    "TableName": "orders",
    "KeyConditionExpression": "pk = :a",
    "ExpressionAttributeValues": {":a": {"S": "a"}},
    "ReturnConsumedCapacity": "TOTAL",
}


@pytest.fixture
async def stage():
    """Each of its items costs one read unit."""
    stage = Stage(RingBackend())
    await stage.ok("CreateTable", **table_request("orders", pk="S", sk="N"))
    for sort in (10, 20, 21):
        await stage.ok("PutItem", TableName="orders", Item=key("a", sort) | {"text": {"S": "x" * 8100}})
    return stage


def sizes_and_units(pages):
    return [(page["Count"], page["ConsumedCapacity"]["CapacityUnits"]) for page in pages]


@pytest.mark.parametrize("seed", range(9))
async def test_a_caller_that_follows_cursors_gets_every_item_once_and_in_order(seed, monkeypatch):
    monkeypatch.setattr(cut_pages, "_MAX_GUESSES", 12)
    stage, table, emptied = Stage(RingBackend()), RandomTable(seed), 0
    await stage.ok("CreateTable", **table.definition())
    for _ in range(10):
        await stage.ok("PutItem", TableName=table.name, Item=table.item())
    for turn in range(20):
        read = table.paged_read()
        stage.clear()
        whole = await pages_of(stage.ok, *read)
        stage.set("empty-page", probability=table.chance.choice([0.5, 1]), seed=turn)
        stage.set("short-page", entries=table.chance.choice([1, 2]))
        cut = await pages_of(stage.ok, *read)
        assert contents(cut) == contents(whole), read
        assert all(len(page.get("Items", ())) <= 2 for page in cut)
        emptied += sum(page.get("ScannedCount") == 0 for page in cut[:-1])
    assert emptied


async def test_a_cut_page_is_charged_for_what_it_holds(stage):
    stage.set("short-page", entries=2, count=1)
    assert sizes_and_units(await pages_of(stage.ok, "Query", QUERY)) == [(2, 2), (1, 1)]
    stage.set("empty-page", count=1)
    scan = {"TableName": "orders", "ReturnConsumedCapacity": "TOTAL"}
    assert sizes_and_units(await pages_of(stage.ok, "Scan", scan)) == [(0, 0.5), (3, 3)]


async def test_a_query_begins_with_an_empty_page_only_if_it_has_a_filter(stage):
    stage.set("empty-page")
    assert (await stage.ok("Query", **QUERY))["Count"] == 3
    page = await stage.ok("Query", **QUERY, FilterExpression="attribute_exists(n)")
    assert (page["ScannedCount"], page["LastEvaluatedKey"]) == (0, key("a", 9))


async def test_a_page_holds_one_item_if_no_key_fits_before_it_and_a_query_guesses_no_partition(
    stage, monkeypatch
):
    monkeypatch.setattr(cut_pages, "_MAX_GUESSES", 10**12)
    stage.set("empty-page")
    page = await stage.ok("Query", **QUERY, ExclusiveStartKey=key("a", 20))
    assert (page["Count"], page["LastEvaluatedKey"]) == (1, key("a", 21))


async def test_a_statement_whose_first_partition_is_empty_has_an_empty_page(stage):
    stage.set("empty-page", count=1)
    select = {"Statement": "SELECT sk FROM orders WHERE pk IN ['A', 'a'] AND n IS MISSING ORDER BY pk"}
    assert [len(page["Items"]) for page in await pages_of(stage.ok, "ExecuteStatement", select)] == [0, 3]


async def test_a_limit_that_is_short_already_uses_up_no_count(stage):
    stage.set("short-page", entries=2, count=1)
    assert [(await stage.ok("Query", **QUERY, Limit=limit))["Count"] for limit in (2, 3, 3)] == [2, 2, 3]
