"""Items that a write moves between the read of a local index and their fetch from the table."""

import pytest

from storeengine.operations.dispatch import Operations
from storeengine.operations.queries.page_reader import PageReader
from tests.support.dynamodb import index, key, table_request
from tests.support.memory import MemoryBackend

BY_RANK = index("by-rank", "KEYS_ONLY", pk="S", r="N")
UNDER_50 = {
    "KeyConditionExpression": "pk = :pk AND r < :limit",
    "ExpressionAttributeValues": {":pk": {"S": "a"}, ":limit": {"N": "50"}},
}


@pytest.mark.parametrize(
    ("operation", "members", "new_rank", "expected"),
    [
        ("Query", UNDER_50, 35, [[10, 30, 35, 40]]),
        ("Query", UNDER_50, 60, [[10, 30, 40]]),
        ("Query", UNDER_50, None, [[10, 30, 40]]),
        ("Query", UNDER_50 | {"Limit": 3}, 5, [[5, 10, 30], [40]]),
        ("Query", UNDER_50 | {"Limit": 3}, 35, [[10, 30], [35, 40]]),
        ("Query", UNDER_50 | {"Limit": 3, "ScanIndexForward": False}, 35, [[40, 35, 30], [10]]),
        ("Scan", {}, 60, [[10, 30, 40, 60]]),
        ("Scan", {"ExclusiveStartKey": key("a", 10) | {"r": {"N": "10"}}}, 5, [[30, 40]]),
    ],
)
def test_an_item_that_moves_is_shown_once_at_its_new_place(
    play, monkeypatch, operation, members, new_rank, expected
):
    async def scene(calm):
        catalog = MemoryBackend()
        # It numbers tables by this, and low ids are taken.
        catalog.rows = dict.fromkeys(range(50))
        call = Operations(catalog, calm.shared, region="us-east-1").call
        await call("CreateTable", table_request("ranked", pk="S", sk="N", LocalSecondaryIndexes=[BY_RANK]))

        async def put(number, rank):
            ranked = {} if rank is None else {"r": {"N": str(rank)}}
            await call("PutItem", {"TableName": "ranked", "Item": key("a", number) | ranked})

        for number in (10, 20, 30, 40):
            await put(number, number)
        fetch = PageReader._get_all

        async def fetch_late(*arguments):
            await put(20, new_rank)
            return await fetch(*arguments)

        monkeypatch.setattr(PageReader, "_get_all", fetch_late)
        request = {"TableName": "ranked", "IndexName": "by-rank", "Select": "ALL_ATTRIBUTES", **members}
        pages = []
        for _ in expected:
            reply = await call(operation, request | {"ConsistentRead": True})
            pages.append([int(item["r"]["N"]) for item in reply["Items"]])
            request["ExclusiveStartKey"] = reply.get("LastEvaluatedKey")
        assert (pages, request["ExclusiveStartKey"]) == (expected, None)

    play(scene)
