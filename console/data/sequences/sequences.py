"""Creating, listing and deleting sequences, and taking their numbers."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from console.cluster import runtime
from console.data.sequences import records, table
from console.data.sequences.allotting import Block, Claim
from console.data.sequences.batches import BatchSpec, Outcome
from console.data.sequences.dispenser import Dispenser
from console.data.sequences.records import TABLE, Counter, no_such_sequence
from storeengine.errors import (
    ConditionFailedError,
    RequestError,
    ResourceInUseError,
    ResourceNotFoundError,
    TransactionCancelledError,
    ValidationError,
)
from storeengine.items.types import Document, Item
from storeengine.leader.coordinator import all_of
from storeengine.operations.dispatch import Operations

_ABSENT = {"ConditionExpression": f"attribute_not_exists({records.SORT_KEY})"}
_PRESENT = {"ConditionExpression": f"attribute_exists({records.SORT_KEY})"}


def create(name: str, start: int, key_lifetime_s: int) -> Counter:
    table.prepare()
    counter = Counter(name, secrets.token_hex(8), start, start - 1, key_lifetime_s)
    _write_together(
        "Put",
        [{"Item": counter.item(), **_ABSENT}, {"Item": records.listing_key(name)}],
        ResourceInUseError(f"There is already a sequence named {name}."),
    )
    return counter


def delete(name: str) -> None:
    """Its receipts are left to expire."""
    if not table.exists():
        raise no_such_sequence(name)
    _write_together(
        "Delete",
        [{"Key": records.counter_key(name), **_PRESENT}, {"Key": records.listing_key(name)}],
        no_such_sequence(name),
    )


def names() -> list[str]:
    """Eventually consistent, like `counters`, so that a list needs no leader."""
    if not table.exists():
        return []
    request: Document = {
        "TableName": TABLE,
        "KeyConditionExpression": "#partition = :names",
        "ExpressionAttributeNames": {"#partition": records.PARTITION_KEY},
        "ExpressionAttributeValues": {":names": {"S": records.NAMES_PARTITION}},
    }
    found = []
    while True:
        page = runtime.call("Query", request)
        found += [item[records.SORT_KEY]["S"] for item in page["Items"]]
        if "LastEvaluatedKey" not in page:
            return found
        request["ExclusiveStartKey"] = page["LastEvaluatedKey"]


def counters(wanted: Sequence[str]) -> list[Item]:
    """The counters' items, without those that have gone since they were listed."""
    found = runtime.run(lambda cluster: all_of(_get(cluster.operations, name) for name in wanted))
    return [item for item in found if item]


def find(name: str) -> Counter:
    item = table.exists() and runtime.run(lambda cluster: _get(cluster.operations, name, consistent=True))
    if not item:
        raise no_such_sequence(name)
    return Counter.of(item)


def resume(name: str, next_number: int) -> Counter:
    """Let a paused sequence go on from a number. To repeat this changes nothing."""
    while (counter := find(name)).is_paused:
        if next_number <= counter.last_number:
            raise ValidationError(
                f"{name} has given out the numbers up to {counter.last_number}, so its next must be higher."
            )
        # A table from a backup has no time to live, and would keep every receipt.
        table.prepare()
        _replace_number(counter, replace(counter, last_number=next_number - 1, is_paused=False))
    if counter.last_number + 1 < next_number:
        raise ResourceInUseError(f"{name} is not paused, and its next number is {counter.last_number + 1}.")
    return counter


def _replace_number(old: Counter, new: Counter) -> None:
    """Unless it has changed since it was read."""
    request = {
        "TableName": TABLE,
        "Key": records.counter_key(old.name),
        "UpdateExpression": "SET last_number = :new",
        "ConditionExpression": "last_number = :old",
        "ExpressionAttributeValues": {":old": old.item()["last_number"], ":new": new.item()["last_number"]},
    }
    with suppress(ConditionFailedError):
        runtime.call("UpdateItem", request)


def take(name: str, claim: Claim) -> Block:
    return runtime.run(lambda cluster: _dispenser(cluster.operations).take(name, claim))


@cache
def _dispenser(operations: Operations) -> Dispenser:
    return Dispenser(partial(_grant, operations))


async def _grant(operations: Operations, name: str, claims: list[Claim]) -> list[Outcome]:
    try:
        return await operations.serve(lambda context: context.perform(BatchSpec(name, claims)))
    except ResourceNotFoundError:
        raise no_such_sequence(name) from None


async def _get(operations: Operations, name: str, *, consistent: bool = False) -> Item | None:
    request = {"TableName": TABLE, "Key": records.counter_key(name), "ConsistentRead": consistent}
    return (await operations.call("GetItem", request)).get("Item")


def _write_together(action: str, writes: list[Document], refusal: RequestError) -> None:
    """Raises `refusal` if the first write's condition fails."""
    parts = [{action: {"TableName": TABLE, **write}} for write in writes]
    try:
        runtime.call("TransactWriteItems", {"TransactItems": parts})
    except TransactionCancelledError as error:
        if isinstance(error.causes[0], ConditionFailedError):
            raise refusal from None
        raise
