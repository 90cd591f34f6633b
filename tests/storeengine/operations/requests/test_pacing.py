import asyncio

import pytest

from storeengine.errors import ValidationError
from storeengine.operations.requests import pacing
from tests.support.dynamodb import key, puts

ITEMS = [key(str(number)) for number in range(10)]
PUTS = [{"Put": {"TableName": "simple", "Item": item}} for item in ITEMS]
INSERTS = [{"Statement": "INSERT INTO simple VALUE ?", "Parameters": [{"M": item}]} for item in ITEMS]


@pytest.mark.parametrize(
    ("operation", "members"),
    [
        ("BatchWriteItem", {"RequestItems": {"simple": puts(*ITEMS, ITEMS[0])}}),
        ("TransactWriteItems", {"TransactItems": [*PUTS, PUTS[0]]}),
        ("BatchExecuteStatement", {"Statements": [*INSERTS, INSERTS[0]]}),
        ("ExecuteTransaction", {"TransactStatements": [*INSERTS, INSERTS[0]]}),
    ],
)
async def test_other_tasks_run_between_slow_parts(call, monkeypatch, operation, members):
    monkeypatch.setattr(pacing, "_TURN_S", -1)
    request = asyncio.create_task(call(operation, **members))
    turns = 0
    while not request.done():
        await asyncio.sleep(0)
        turns += 1
    # The repeated key is found once every part has been parsed and planned.
    assert isinstance(request.exception(), ValidationError)
    assert turns >= 2 * len(ITEMS)


@pytest.mark.parametrize(
    ("operation", "member", "part_with"),
    [
        ("TransactWriteItems", "TransactItems", lambda item: {"Put": {"TableName": "simple", "Item": item}}),
        ("ExecuteTransaction", "TransactStatements", lambda item: INSERTS[0] | {"Parameters": [{"M": item}]}),
    ],
)
async def test_a_transaction_is_read_no_further_than_its_limit(call, operation, member, part_with):
    items = [*[{"v": {"S": "x" * 400_000}}] * 11, {"v": {"SS": []}}]
    with pytest.raises(ValidationError, match="cannot exceed 4MB"):
        await call(operation, **{member: list(map(part_with, items))})
