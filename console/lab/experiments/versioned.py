"""Leaderless scratch tables, used as the REST API uses them.

An AWS client would not do: it sees no siblings, and its writes read first, which would blur R with W.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TypeAlias

from console.lab.workloads.base import keyed_by
from console.lab.workloads.leaderless import replication_tags
from console.operate.replication import keys
from storeengine.errors import OutcomeUnknownError, UnavailableError
from storeengine.items.types import Document

FAILURES = (UnavailableError, OutcomeUnknownError)
_CANDIDATES = 400

During: TypeAlias = Callable[..., AbstractContextManager[object]]
"""Takes a fault's kind and members, and keeps it in force for a block."""


@dataclass(frozen=True, slots=True)
class Home:
    node: str
    zone: str


def definition(**replication: object) -> Document:
    """The members of CreateTable."""
    return keyed_by("pk", "sk") | {"Tags": replication_tags(mode="leaderless", **replication)}


def key_of(partition: str, number: int = 0) -> Document:
    return {"pk": {"S": partition}, "sk": {"S": str(number)}}


def holdings(table: str, key: Document) -> dict[Home, Document]:
    """What each of a key's homes holds. Unlike a read, this repairs nothing."""
    nodes = keys.inspect(table, key)["nodes"]
    return {Home(one["node"], one["zone"]): one for one in nodes if one["role"] == "home"}


def partitions_on(table: str, *homes: Home) -> Iterator[str]:
    """Partition keys that have these among their homes, out of the first few hundred."""
    for partition in (f"p{number}" for number in range(_CANDIDATES)):
        if holdings(table, key_of(partition)).keys() >= set(homes):
            yield partition
