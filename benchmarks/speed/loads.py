"""The table, its items, and the requests that are measured."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from storeengine.items.types import Document

TABLE = "bench"
ITEMS = 10_000
ITEMS_PER_PARTITION = 10
ITEM_BYTES = 1000
BATCH_ITEMS = 25
_OTHER_BYTES = 60
_EDITIONS = 1, 2


@dataclass(frozen=True)
class Load:
    name: str
    operation: str
    bodies: Callable[[], Iterator[Document]]


def key(number: int) -> Document:
    partition, place = divmod(number, ITEMS_PER_PARTITION)
    return {"pk": {"S": f"user-{partition:07}"}, "sk": {"N": str(place)}}


def item(number: int, size_bytes: int = ITEM_BYTES, edition: int = 0) -> Document:
    visits = number + edition * ITEMS
    text = random.Random(visits).randbytes((size_bytes - _OTHER_BYTES) // 2).hex()
    return key(number) | {"visits": {"N": str(visits)}, "active": {"BOOL": True}, "text": {"S": text}}


def batch_write(numbers: range | list[int], table: str = TABLE, size_bytes: int = ITEM_BYTES) -> Document:
    return {"RequestItems": {table: [{"PutRequest": {"Item": item(one, size_bytes)}} for one in numbers]}}


def _drawn(items: int) -> list[int]:
    """Items of the whole table, each once, in an order that is the same in every run."""
    return random.Random(0).sample(range(items), min(items, ITEMS))


def _each(name: str, operation: str, body: Callable[[int], Document], table: str, items: int = ITEMS) -> Load:
    return Load(name, operation, lambda: ({"TableName": table, **body(one)} for one in _drawn(items)))


def _groups(name: str, operation: str, size: int, body: Callable[[list[int]], Document]) -> Load:
    numbers = _drawn(ITEMS)
    return Load(name, operation, lambda: (body(numbers[at : at + size]) for at in range(0, ITEMS, size)))


def gets(table: str = TABLE, items: int = ITEMS) -> Load:
    return _each("GetItem", "GetItem", lambda number: {"Key": key(number)}, table, items)


def queries(table: str = TABLE, items: int = ITEMS) -> Load:
    def body(number: int) -> Document:
        return {"KeyConditionExpression": "pk = :pk", "ExpressionAttributeValues": {":pk": key(number)["pk"]}}

    return _each(f"Query, {ITEMS_PER_PARTITION} items", "Query", body, table, items)


def hot_counter(table: str) -> Load:
    body = {"Key": key(0), "UpdateExpression": "ADD visits :one"}
    values = {"ExpressionAttributeValues": {":one": {"N": "1"}}}
    return _each("UpdateItem, one hot counter", "UpdateItem", lambda _: body | values, table, 1)


def _puts() -> Iterator[Document]:
    """Editions take turns, as a put that changes nothing is cheaper, and reaches no index or stream."""
    for edition in _EDITIONS:
        for number in _drawn(ITEMS):
            yield {"TableName": TABLE, "Item": item(number, edition=edition)}


PUT = Load("PutItem", "PutItem", _puts)
GET = gets()
OTHERS = (
    _each(
        "GetItem, consistent", "GetItem", lambda number: {"Key": key(number), "ConsistentRead": True}, TABLE
    ),
    queries(),
    _each("Scan, 25 items", "Scan", lambda number: {"Limit": 25, "ExclusiveStartKey": key(number)}, TABLE),
    _groups(
        f"BatchGetItem, {BATCH_ITEMS} items",
        "BatchGetItem",
        BATCH_ITEMS,
        lambda numbers: {"RequestItems": {TABLE: {"Keys": list(map(key, numbers))}}},
    ),
    _groups(f"BatchWriteItem, {BATCH_ITEMS} items", "BatchWriteItem", BATCH_ITEMS, batch_write),
    _groups(
        "TransactWriteItems, 2 items",
        "TransactWriteItems",
        2,
        lambda numbers: {
            "TransactItems": [{"Put": {"TableName": TABLE, "Item": item(one)}} for one in numbers]
        },
    ),
    _groups(
        "TransactGetItems, 2 items",
        "TransactGetItems",
        2,
        lambda numbers: {
            "TransactItems": [{"Get": {"TableName": TABLE, "Key": key(one)}} for one in numbers]
        },
    ),
)
