import pytest

READ_USD = 0.125e-6
OPEN = {
    "FilterExpression": "#state = :state",
    "ExpressionAttributeNames": {"#state": "state"},
    "ExpressionAttributeValues": {":state": {"S": "open"}},
}


async def test_a_scan_is_priced_at_what_it_consumed(shop):
    await shop.stock(100, size=1000)
    reply = await shop.send("Scan", ReturnConsumedCapacity="TOTAL", **OPEN)
    (insight,) = shop.insights()
    assert insight.kind == "scan"
    assert "1 call read 100 items and returned 10." in insight.evidence
    assert insight.usd == pytest.approx(reply["ConsumedCapacity"]["CapacityUnits"] * READ_USD)
    assert insight.saving_usd == pytest.approx(0.9 * insight.usd)


async def test_a_scan_that_wants_everything_promises_no_saving(shop):
    await shop.stock(10)
    await shop.send("ExecuteStatement", Statement="SELECT * FROM Shop")
    assert [(one.kind, one.saving_usd) for one in shop.insights()] == [("scan", None)]


async def test_a_look_at_the_first_items_and_a_refused_scan_are_no_scans(shop):
    await shop.stock(100)
    await shop.send("Scan", Limit=10)
    await shop.send("Scan", IndexName="Missing")
    assert shop.insights() == []


async def test_a_filter_that_discards_most(shop):
    await shop.stock(100, size=1000)
    await shop.query(1, state="open")
    (insight,) = shop.insights()
    assert insight.title == "A filter discards 90% of what a Query reads"
    assert insight.saving_usd == pytest.approx(0.9 * insight.usd)


async def test_a_filter_saves_nothing_below_the_smallest_charge(shop):
    await shop.stock(40)
    await shop.query(1, state="open")
    assert [(one.kind, one.saving_usd) for one in shop.insights()] == [("filter", 0)]


@pytest.mark.parametrize(("orders", "size", "state"), [(100, 1000, "done"), (5, 0, "open")])
async def test_a_filter_that_keeps_most_or_reads_a_handful_is_fine(shop, orders, size, state):
    await shop.stock(orders, size=size)
    for _ in range(20):
        await shop.query(1, state=state)
    assert shop.insights() == []


async def test_a_full_page_that_is_never_followed(shop):
    await shop.stock(5, size=300_000)
    cursor = (await shop.query(1))["LastEvaluatedKey"]
    assert shop.insights(now=shop.now + 1) == []
    (insight,) = shop.insights(now=shop.now + 20)
    assert (insight.kind, insight.usd) == ("unread_page", None)
    await shop.query(1, ExclusiveStartKey=cursor)
    assert shop.insights() == []


async def test_a_limit_that_a_filter_leaves_unmet(shop):
    await shop.stock(30)
    await shop.query(1, state="open", Limit=10)
    (insight,) = shop.insights()
    assert "Limit counts items before the filter" in insight.evidence


async def test_the_first_few_are_a_whole_answer(shop):
    await shop.stock(30)
    for limit in (1, 10, 100):
        await shop.query(1, Limit=limit, ScanIndexForward=False)
    assert shop.insights() == []
