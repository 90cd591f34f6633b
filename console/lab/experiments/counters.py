"""Four ways for many clients to draw ids from a counter, and what each gives out."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import TypeAlias

from console.lab.history import CONDITION_FAILED
from console.lab.workloads.client import CallError, Client
from storeengine.items.types import Document

# On a slow machine a race ends early, with fewer ids.
RACE_S = 8
_SDK_ATTEMPTS = 10

TABLE: Document = {
    "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}],
}

Method: TypeAlias = Callable[["IdTaker"], int | None]
"""One attempt to draw an id. None asks for another."""


@dataclass(frozen=True, slots=True)
class Race:
    """`ids` has each client's, in the order in which it drew them."""

    ids: list[list[int]]
    calls: int

    @property
    def holders(self) -> Counter[int]:
        """How many times each id was given."""
        return Counter(one for drawn in self.ids for one in drawn)

    @property
    def given(self) -> int:
        return sum(map(len, self.ids))

    @property
    def duplicates(self) -> int:
        return self.given - len(self.holders)

    @property
    def skipped(self) -> int:
        return max(self.holders, default=0) - len(self.holders)


class IdTaker:
    """One client. All first reads come before any write, as for requests that arrive together."""

    def __init__(self, client: Client, table: str, counter: str, start: threading.Barrier) -> None:
        self.calls = 0
        self._client = client
        self._table = table
        self._key = {"pk": {"S": counter}}
        self._start: threading.Barrier | None = start

    def get_add_put(self) -> int:
        drawn = self._read() + 1
        self._put(drawn)
        return drawn

    def conditional_put(self) -> int | None:
        seen = self._read()
        try:
            self._put(
                seen + 1,
                ConditionExpression="attribute_not_exists(n) OR n = :seen",
                ExpressionAttributeValues={":seen": {"N": str(seen)}},
            )
        except CallError as error:
            if error.code != CONDITION_FAILED:
                raise
            return None
        return seen + 1

    def atomic_add(self) -> int:
        reply = self._call(
            "UpdateItem",
            Key=self._key,
            UpdateExpression="ADD n :one",
            ExpressionAttributeValues={":one": {"N": "1"}},
            ReturnValues="UPDATED_NEW",
        )
        return int(reply["Attributes"]["n"]["N"])

    def retried_add(self) -> int:
        """As an SDK does it: a call that may have landed is simply sent again."""
        for _ in range(_SDK_ATTEMPTS - 1):
            try:
                return self.atomic_add()
            except CallError as error:
                if not error.is_transient:
                    raise
        return self.atomic_add()

    def _read(self) -> int:
        item = self._call("GetItem", Key=self._key, ConsistentRead=True).get("Item")
        if self._start is not None:
            self._start.wait(RACE_S)
            self._start = None
        return int(item["n"]["N"]) if item else 0

    def _put(self, number: int, **condition: object) -> None:
        self._call("PutItem", Item={**self._key, "n": {"N": str(number)}}, **condition)

    def _call(self, operation: str, **members: object) -> Document:
        self.calls += 1
        return self._client.call(operation, {"TableName": self._table, **members})


def race(connect: Callable[[], Client], table: str, method: Method, clients: int, ids_each: int) -> Race:
    """Each method has its own counter in `table`, which is made from TABLE. Raises CallError."""
    start, deadline = threading.Barrier(clients), time.monotonic() + RACE_S

    def draw() -> tuple[list[int], int]:
        ids: list[int] = []
        with closing(connect()) as client:
            taker = IdTaker(client, table, method.__name__, start)
            while len(ids) < ids_each and (not ids or time.monotonic() < deadline):
                if (drawn := method(taker)) is not None:
                    ids.append(drawn)
        return ids, taker.calls

    with ThreadPoolExecutor(clients) as threads:
        takers = [threads.submit(draw) for _ in range(clients)]
    # A client that fails leaves the others at the barrier, and its error is the one that explains.
    takers.sort(key=lambda taker: isinstance(taker.exception(), threading.BrokenBarrierError))
    results = [taker.result() for taker in takers]
    return Race([ids for ids, _ in results], sum(calls for _, calls in results))
