"""The items of the sequences' table.

A sequence is one partition: its counter, and a receipt for each idempotency key. One more partition lists
the names, so that a list need not scan past the receipts.
"""

from dataclasses import dataclass
from typing import Self

from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.types import Item

TABLE = "ringside.sequences"
PARTITION_KEY, SORT_KEY, TTL_ATTRIBUTE = "sequence", "entry", "expires_at"
# No sequence can have this name.
NAMES_PARTITION = "#names"
NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9_.-]{0,79}"
# The largest integer that every JSON parser reads exactly.
MAX_NUMBER = 2**53 - 1

_PAUSED_AT = "paused_at"


def _key(partition: str, entry: str) -> Item:
    return {PARTITION_KEY: {"S": partition}, SORT_KEY: {"S": entry}}


def counter_key(name: str) -> Item:
    return _key(name, "counter")


def receipt_key(name: str, idempotency_key: str) -> Item:
    return _key(name, f"key#{idempotency_key}")


def listing_key(name: str) -> Item:
    return _key(NAMES_PARTITION, name)


def no_such_sequence(name: str) -> ResourceNotFoundError:
    return ResourceNotFoundError(f"There is no sequence named {name}.")


@dataclass(frozen=True, slots=True)
class Counter:
    """`generation` tells a sequence from an earlier one of its name, whose receipts may still be there.

    While it is paused its number is stored inside a map, so that an SDK's `ADD` is refused too.
    """

    name: str
    generation: str
    start: int
    last_number: int
    key_lifetime_s: int
    is_paused: bool = False

    @staticmethod
    def is_key_of(item: Item) -> bool:
        name = item.get(PARTITION_KEY, {}).get("S")
        return name not in (None, NAMES_PARTITION) and counter_key(name).items() <= item.items()

    @classmethod
    def of(cls, item: Item) -> Self:
        paused_at = item.get("last_number", {}).get("M", {}).get(_PAUSED_AT)
        return cls(
            item[PARTITION_KEY]["S"],
            _text(item, "generation"),
            _integer(item, "start"),
            _integer(item | {"last_number": paused_at} if paused_at else item, "last_number"),
            _integer(item, "key_lifetime_s"),
            is_paused=bool(paused_at),
        )

    def item(self) -> Item:
        numbers = _numbers(start=self.start, last_number=self.last_number, key_lifetime_s=self.key_lifetime_s)
        if self.is_paused:
            numbers["last_number"] = {"M": {_PAUSED_AT: numbers["last_number"]}}
        return {**counter_key(self.name), "generation": {"S": self.generation}, **numbers}


@dataclass(frozen=True, slots=True)
class Receipt:
    """The block that an idempotency key was given."""

    generation: str
    first: int
    count: int
    expires_at: int

    @classmethod
    def of(cls, item: Item) -> Self:
        numbers = (_integer(item, attribute) for attribute in ("first", "count", TTL_ATTRIBUTE))
        return cls(_text(item, "generation"), *numbers)

    def item(self, name: str, idempotency_key: str) -> Item:
        numbers = _numbers(first=self.first, count=self.count, expires_at=self.expires_at)
        return {**receipt_key(name, idempotency_key), "generation": {"S": self.generation}, **numbers}


def _numbers(**numbers: int) -> Item:
    return {attribute: {"N": str(number)} for attribute, number in numbers.items()}


def _integer(item: Item, attribute: str) -> int:
    try:
        return int(item[attribute]["N"])
    except (KeyError, ValueError):
        raise _damaged(item, attribute, "a whole number") from None


def _text(item: Item, attribute: str) -> str:
    try:
        return str(item[attribute]["S"])
    except KeyError:
        raise _damaged(item, attribute, "a string") from None


def _damaged(item: Item, attribute: str, wanted: str) -> ValidationError:
    """Anyone can edit the table."""
    where = f"{item[PARTITION_KEY]['S']} / {item[SORT_KEY]['S']}"
    return ValidationError(f"The item {where} in {TABLE} is damaged: {attribute} must be {wanted}.")
