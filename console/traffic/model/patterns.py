"""A pattern is a request without its values. These types are stored, so they may only gain fields."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

Action: TypeAlias = Literal["get", "query", "scan", "put", "update", "delete", "check", "call"]
WRITES: tuple[Action, ...] = ("put", "update", "delete")
"""What a part does to items, whichever operation carries it. A `call` touched none, or was refused first."""

Term: TypeAlias = tuple[str, str, str]
"""A key attribute, an operator as in a key condition, and the template of its value."""

BATCHES = frozenset({"BatchGetItem", "BatchWriteItem", "BatchExecuteStatement"})


class Part(Struct, frozen=True, order=True, omit_defaults=True, gc=False):
    """What a request does to one kind of item. Only batches and transactions have several."""

    action: Action
    table: str = ""
    key: tuple[Term, ...] = ()
    consistent: bool = False
    projection: tuple[str, ...] = ()
    condition: str = ""
    update: str = ""
    index: str = ""
    filter: str = ""
    descending: bool = False
    has_limit: bool = False
    only_counts: bool = False
    queue: str = ""
    is_other: bool = False
    """It stands for all that came after its table had too many patterns, and so has no details."""

    @property
    def key_in_words(self) -> str:
        return " AND ".join(
            f"begins_with({name}, {template})"
            if operator == "begins_with"
            else f"{name} {operator} {template}"
            for name, operator, template in self.key
        )


class Pattern(Struct, frozen=True, order=True, gc=False):
    operation: str
    parts: tuple[Part, ...]
    """Distinct and sorted. There is at least one."""

    @property
    def digest(self) -> str:
        return blake2b(msgspec.json.encode(self), digest_size=8).hexdigest()

    @property
    def tables(self) -> list[str]:
        return sorted({part.table for part in self.parts if part.table})


def tallied(operation: str, parts: Iterable[tuple[Part, int]]) -> tuple[Pattern, list[int]]:
    """The pattern of parts that may repeat, and how many there are of each of its own."""
    counts: Counter[Part] = Counter()
    for part, count in parts:
        counts[part] += count
    order = sorted(counts)
    return Pattern(operation, tuple(order)), [counts[part] for part in order]
