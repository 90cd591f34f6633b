"""Creating, listing and deleting sequences, and taking their numbers."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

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
from storeengine.sequences import records, table
from storeengine.sequences.allotting import Block, Claim
from storeengine.sequences.batches import BatchSpec, Outcome
from storeengine.sequences.dispenser import Dispenser
from storeengine.sequences.records import TABLE, Counter, no_such_sequence

_ABSENT = {"ConditionExpression": f"attribute_not_exists({records.SORT_KEY})"}
_PRESENT = {"ConditionExpression": f"attribute_exists({records.SORT_KEY})"}


class Sequences:
    """For one event loop."""

    def __init__(self, operations: Operations) -> None:
        self._operations = operations
        self._dispenser = Dispenser(self._grant)

    async def create(self, name: str, start: int, key_lifetime_s: int) -> Counter:
        await table.prepare(self._operations)
        counter = Counter(name, secrets.token_hex(8), start, start - 1, key_lifetime_s)
        await self._write_together(
            "Put",
            [{"Item": counter.item(), **_ABSENT}, {"Item": records.listing_key(name)}],
            ResourceInUseError(f"There is already a sequence named {name}."),
        )
        return counter

    async def delete(self, name: str) -> None:
        """Its receipts are left to expire."""
        if not await self._has_table():
            raise no_such_sequence(name)
        await self._write_together(
            "Delete",
            [{"Key": records.counter_key(name), **_PRESENT}, {"Key": records.listing_key(name)}],
            no_such_sequence(name),
        )

    async def names(
        self,
    ) -> list[str]:
        """Eventually consistent, like `counters`, so that a list needs no leader."""
        if not await self._has_table():
            return []
        request: Document = {
            "TableName": TABLE,
            "KeyConditionExpression": "#partition = :names",
            "ExpressionAttributeNames": {"#partition": records.PARTITION_KEY},
            "ExpressionAttributeValues": {":names": {"S": records.NAMES_PARTITION}},
        }
        found = []
        while True:
            page = await self._operations.call("Query", request)
            found += [item[records.SORT_KEY]["S"] for item in page["Items"]]
            if "LastEvaluatedKey" not in page:
                return found
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]

    async def counters(self, wanted: Sequence[str]) -> list[Item]:
        """The counters' items, without those that have gone since they were listed."""
        found = await all_of(map(self._get, wanted))
        return [item for item in found if item]

    async def find(self, name: str) -> Counter:
        item = await self._has_table() and await self._get(name, consistent=True)
        if not item:
            raise no_such_sequence(name)
        return Counter.of(item)

    async def resume(self, name: str, next_number: int) -> Counter:
        """Let a paused sequence go on from a number. To repeat this changes nothing."""
        while (counter := await self.find(name)).is_paused:
            if next_number <= (last := counter.last_number):
                raise ValidationError(
                    f"{name} has given out the numbers up to {last}, so its next must be higher."
                )
            # A table from a backup has no time to live, and would keep every receipt.
            await table.prepare(self._operations)
            await self._replace_number(
                counter, replace(counter, last_number=next_number - 1, is_paused=False)
            )
        if (upcoming := counter.last_number + 1) < next_number:
            raise ResourceInUseError(f"{name} is not paused, and its next number is {upcoming}.")
        return counter

    async def _replace_number(self, old: Counter, new: Counter) -> None:
        """Unless it has changed since it was read."""
        request = {
            "TableName": TABLE,
            "Key": records.counter_key(old.name),
            "UpdateExpression": "SET last_number = :new",
            "ConditionExpression": "last_number = :old",
            "ExpressionAttributeValues": {
                ":old": old.item()["last_number"],
                ":new": new.item()["last_number"],
            },
        }
        with suppress(ConditionFailedError):
            await self._operations.call("UpdateItem", request)

    async def take(self, name: str, claim: Claim) -> Block:
        return await self._dispenser.take(name, claim)

    async def _grant(self, name: str, claims: list[Claim]) -> list[Outcome]:
        try:
            return await self._operations.serve(lambda context: context.perform(BatchSpec(name, claims)))
        except ResourceNotFoundError:
            raise no_such_sequence(name) from None

    async def _has_table(self) -> bool:
        return await self._operations.serve(table.stored_definition) is not None

    async def _get(self, name: str, *, consistent: bool = False) -> Item | None:
        request = {"TableName": TABLE, "Key": records.counter_key(name), "ConsistentRead": consistent}
        return (await self._operations.call("GetItem", request)).get("Item")

    async def _write_together(self, action: str, writes: list[Document], refusal: RequestError) -> None:
        """Raises `refusal` if the first write's condition fails."""
        parts = [{action: {"TableName": TABLE, **write}} for write in writes]
        try:
            await self._operations.call("TransactWriteItems", {"TransactItems": parts})
        except TransactionCancelledError as error:
            if isinstance(error.causes[0], ConditionFailedError):
                raise refusal from None
            raise
