import random

import pytest

from console.traffic.insights.rules.observed import Gap
from storeengine.errors import UnavailableError

READ_USD = 0.125e-6


async def test_gets_in_a_loop_want_a_batch_which_saves_no_units(shop):
    for user in range(20):
        await shop.get(user)
    (insight,) = shop.insights()
    assert (insight.kind, insight.saving_usd) == ("get_loop", 0)
    assert "BatchGetItem" in insight.fix
    assert "19 round trips" in insight.price


async def test_gets_in_one_partition_want_a_query_which_saves_what_it_is_said_to(shop):
    await shop.stock(20, size=500)
    for order in range(20):
        await shop.get(1, order)
    (insight,) = shop.insights()
    units = (await shop.query(1, ReturnConsumedCapacity="TOTAL"))["ConsumedCapacity"]["CapacityUnits"]
    assert "one Query" in insight.fix
    assert insight.saving_usd == pytest.approx((10 - units) * READ_USD)


async def test_a_get_for_each_result_of_a_query_is_found_among_other_gets(shop):
    await shop.stock(6)
    await shop.query(1)
    for user in range(6):
        await shop.get(user, after_s=0.01)
        for port in (2, 3, 4):
            await shop.get(user, port=10 * user + port, after_s=0)
    (insight,) = shop.insights()
    assert "The longest had 6, after a Query" in insight.evidence
    assert len(insight.patterns) == 2


async def test_independent_clients_and_polling_are_no_loop(shop):
    for user in range(50):
        await shop.get(user, port=user + 2, after_s=0)
    for _ in range(100):
        await shop.get(1)
    assert shop.insights() == []


@pytest.mark.parametrize(("per_s", "connections"), [(5, 1), (40, 1), (300, 4)])
@pytest.mark.parametrize("users", [1, 400])
async def test_a_servers_steady_gets_through_a_pool_are_no_loop(shop, per_s, connections, users):
    chance = random.Random(1)
    for order in range(400):
        await shop.get(
            order % users, order, port=chance.randrange(connections), after_s=chance.expovariate(per_s)
        )
    assert shop.insights() == []


async def test_a_read_and_then_a_blind_put_has_no_price(shop):
    for user in range(50):
        await shop.put(user)
    for user in (0, 2):
        for step in (shop.get, shop.put):
            await step(user)
            await step(user + 1)
    (insight,) = shop.insights()
    assert (insight.kind, insight.usd, insight.saving_usd) == ("read_then_put", None, None)
    assert insight.evidence.startswith("4 of the 54 puts")
    assert insight.requests == [shop.records[-3].id, shop.records[-1].id]


@pytest.mark.parametrize(
    "how",
    [{"order": 1}, {"port": 2}, {"after_s": 30}, {"ConditionExpression": "attribute_not_exists(PK)"}],
    ids=["another item", "another client", "much later", "with a condition"],
)
async def test_a_put_that_overwrites_nothing_just_read(shop, how):
    for user in range(5):
        await shop.get(user)
        await shop.put(user, **how)
    assert shop.insights() == []


async def test_random_reads_and_puts_meet_only_by_chance(shop):
    chance = random.Random(1)
    for _ in range(400):
        await chance.choice([shop.get, shop.put])(chance.randrange(20))
    assert shop.insights("read_then_put") == []


async def write_batch(shop, *users, **how):
    puts = [{"PutRequest": {"Item": shop.key(user) | {"note": {"S": "x"}}}} for user in users]
    return await shop.send("BatchWriteItem", RequestItems={"Shop": puts}, **how)


@pytest.fixture
async def left_over(shop):
    """What a batch of three writes handed back."""
    shop.endpoint.backend.failures[b"USER#2"] = UnavailableError("down")
    left = (await write_batch(shop, 1, 2, 3))["UnprocessedItems"]
    shop.endpoint.backend.failures.clear()
    return left


async def test_unprocessed_writes_that_are_dropped(shop, left_over):
    await write_batch(shop, 1, 4)
    await shop.get(2)
    assert shop.insights(now=shop.now + 1) == []
    (insight,) = shop.insights(now=shop.now + 20)
    assert insight.evidence == "1 batch handed back 1 entry that no later request named."
    assert insight.requests == [shop.records[0].id]


async def test_unprocessed_keys_that_are_dropped(shop):
    shop.endpoint.backend.failures[b"USER#2"] = UnavailableError("down")
    await shop.send("BatchGetItem", RequestItems={"Shop": {"Keys": [shop.key(1), shop.key(2)]}})
    assert [one.title for one in shop.insights()] == ["Unprocessed keys are never sent again"]


async def test_a_resend_counts_from_any_connection(shop, left_over):
    await shop.send("BatchWriteItem", RequestItems=left_over, port=2, after_s=3)
    assert shop.insights() == []


async def test_a_resend_may_have_left_no_record(shop, left_over):
    await shop.send("BatchWriteItem", RequestItems=left_over)
    lost = shop.records.pop()
    assert shop.insights(gaps=[Gap(lost.pattern, lost.at - 1, lost.at + 1)]) == []
    assert len(shop.insights(gaps=[Gap(lost.pattern, lost.at - 9, lost.at - 8)])) == 1
