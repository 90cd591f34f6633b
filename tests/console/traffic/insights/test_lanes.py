import pytest

IDLE = frozenset({("Shop", "ByState")})


async def write(shop, seconds, user_of):
    """150 units a second."""
    for second in range(seconds):
        for number in range(second * 15, (second + 1) * 15):
            await shop.put(user_of(number), number, size=10_000, state=str(number))
        shop.end_second()


async def test_a_key_that_takes_most_writes(shop):
    await write(shop, 6, lambda number: 7 if number % 5 else number)
    (insight,) = shop.insights()
    assert (insight.kind, insight.key, insight.usd) == ("hot_key", {"PK": {"S": "USER#7"}}, None)
    assert (
        insight.evidence
        == "PK = USER#7 took 80% of the write units in 6 busy seconds, and 120 in one of them."
    )


async def test_an_index_key_that_every_write_shares(shop):
    for second in range(5):
        for number in range(100):
            await shop.put(second * 100 + number)
        shop.end_second()
    (insight,) = shop.insights()
    assert (insight.index, insight.key) == ("ByState", {"state": {"S": "done"}})


async def test_a_key_that_is_throttled_is_hot_at_once(shop):
    arn = (await shop.send("DescribeTable"))["Table"]["TableArn"]
    await shop.send("TagResource", ResourceArn=arn, Tags=[{"Key": "ringside:throttling", "Value": "strict"}])
    for order in range(8):
        await shop.put(7, order, size=300_000)
    shop.end_second()
    (insight,) = shop.insights()
    assert "It was throttled" in insight.evidence


@pytest.mark.parametrize(
    ("seconds", "user_of"), [(6, lambda number: number % 10), (4, lambda number: 7)], ids=["spread", "brief"]
)
async def test_load_that_is_spread_or_brief_makes_no_hot_key(shop, seconds, user_of):
    await write(shop, seconds, user_of)
    assert shop.insights() == []


async def test_the_one_key_of_a_tiny_test_is_not_hot(shop):
    for _ in range(60):
        await shop.put(1)
        shop.end_second()
    assert shop.insights() == []


async def test_an_index_that_is_written_and_never_read(shop):
    for user in range(100):
        await shop.put(user)
    assert shop.insights(idle_indexes=IDLE) == [], "It is only being loaded."
    for user in range(20):
        await shop.query(user)
    assert shop.insights() == [], "It is too young."
    (insight,) = shop.insights(idle_indexes=IDLE)
    assert (insight.kind, insight.index) == ("unread_index", "ByState")
    assert insight.saving_usd == pytest.approx(100 * 0.625e-6)
    condition = {"state": {"ComparisonOperator": "EQ", "AttributeValueList": [{"S": "open"}]}}
    await shop.send("Query", IndexName="ByState", KeyConditions=condition)
    assert shop.insights(idle_indexes=IDLE) == []
