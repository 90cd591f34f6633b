"""The same bursts of writes to one partition key, and to that key with a shard number after it.

A burst is one BatchWriteItem, whose parts are admitted together. So what is throttled depends on the key's
limit, and not on how fast this machine can send.
"""

import time
from collections import Counter
from dataclasses import dataclass

from console.lab.workloads.client import CallError, Client
from storeengine.capacity.limits import STRICT_BURST_S
from storeengine.errors import ThrottledError
from storeengine.items.sizes import item_size
from storeengine.items.types import Document, Item

# Together these stay under a new table's own limit, so only a key's can be met.
MAX_WRITES = 25
MAX_ITEM_KB = 150

TABLE: Document = {
    "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
    "AttributeDefinitions": [
        {"AttributeName": "pk", "AttributeType": "S"},
        {"AttributeName": "sk", "AttributeType": "N"},
    ],
    "BillingMode": "PAY_PER_REQUEST",
    "Tags": [{"Key": "ringside:throttling", "Value": "strict"}],
}


@dataclass(frozen=True, slots=True)
class Load:
    bursts: int
    writes: int
    item_kb: int


@dataclass(frozen=True, slots=True)
class Outcome:
    """Writes are counted by partition key. `queries` and `read_units` are the price of the newest item."""

    accepted: Counter[str]
    throttled: Counter[str]
    accepted_by_burst: list[int]
    queries: int
    read_units: float


def write_and_read(client: Client, table: str, key: str, shards: int, load: Load) -> Outcome:
    """`table` is made from TABLE. With one shard the key is hot. Raises CallError."""
    keys = [f"{key}#{shard}" for shard in range(shards)] if shards > 1 else [key]
    offered: Counter[str] = Counter()
    throttled: Counter[str] = Counter()
    accepted_by_burst = []
    for burst in range(load.bursts):
        # The buckets fill again, also after an earlier call on this table.
        time.sleep(STRICT_BURST_S)
        numbers = range(burst * load.writes, (burst + 1) * load.writes)
        items = [_item(keys[number % shards], number, load.item_kb) for number in numbers]
        refused = _write(client, table, items)
        offered.update(item["pk"]["S"] for item in items)
        throttled.update(item["pk"]["S"] for item in refused)
        accepted_by_burst.append(len(items) - len(refused))
    read_units = sum(_read_newest(client, table, key) for key in keys)
    return Outcome(offered - throttled, throttled, accepted_by_burst, len(keys), read_units)


def _item(key: str, number: int, size_kb: int) -> Item:
    bare: Item = {"pk": {"S": key}, "sk": {"N": str(number)}, "body": {"S": ""}}
    return bare | {"body": {"S": "x" * (size_kb * 1024 - item_size(bare))}}


def _write(client: Client, table: str, items: list[Item]) -> list[Item]:
    """Returns those that were throttled."""
    puts = [{"PutRequest": {"Item": item}} for item in items]
    try:
        reply = client.call("BatchWriteItem", {"RequestItems": {table: puts}})
    except CallError as error:
        if error.code != ThrottledError.code:
            raise
        return items
    return [put["PutRequest"]["Item"] for put in reply["UnprocessedItems"].get(table, [])]


def _read_newest(client: Client, table: str, key: str) -> float:
    request = {
        "TableName": table,
        "KeyConditionExpression": "pk = :key",
        "ExpressionAttributeValues": {":key": {"S": key}},
        "ProjectionExpression": "sk",
        "ScanIndexForward": False,
        "Limit": 1,
        "ConsistentRead": True,
        "ReturnConsumedCapacity": "TOTAL",
    }
    return float(client.call("Query", request)["ConsumedCapacity"]["CapacityUnits"])
