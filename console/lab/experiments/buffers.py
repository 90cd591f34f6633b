"""Writes into a crash, and what is left of them on each of their two homes.

With N=2 and W=2 only one node is down at a time, so other tables keep their majorities.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count

from console.common import waiting
from console.data.tables.items import Items
from console.data.tables.leaderless_items import LeaderlessItems
from console.lab.experiments.quorums import Calls
from console.lab.experiments.versioned import FAILURES, During, Home, definition, key_of
from console.lab.workloads.base import Deadline
from storeengine.errors import UnavailableError
from storeengine.items.types import Document

_RETURN_S = 25


def table_for(*, buffered: bool) -> Document:
    return definition(n=2, r=1, w=2, sloppy=False, buffered=buffered)


@dataclass(slots=True)
class Target:
    """One partition of a table. Writes go through the zone of `keeper`, which so holds the durable copy."""

    table: str
    partition: str
    keeper: Home
    copier: Home
    acknowledged: set[int] = field(default_factory=set)
    _numbers: Iterator[int] = field(default_factory=count)

    def write(self) -> None:
        number = next(self._numbers)
        LeaderlessItems(self.table, self.keeper.zone).put({"Item": key_of(self.partition, number)}, None)
        self.acknowledged.add(number)

    def missing_from(self, zone: str) -> set[int]:
        """The acknowledged writes that a read from there does not find, once a home answers."""
        for _ in waiting.tries(_RETURN_S, every_s=0.2):
            with suppress(*FAILURES):
                return self.acknowledged - set(self._query(zone))
        raise UnavailableError(f"No home of the scratch table answered within {_RETURN_S} s.")

    def wait_until_writable(self) -> None:
        for _ in waiting.tries(_RETURN_S, every_s=0.2):
            with suppress(*FAILURES):
                return self.write()
        raise UnavailableError(f"The scratch table took no write within {_RETURN_S} s.")

    def _query(self, zone: str) -> Iterator[int]:
        request: Document = {
            "KeyConditionExpression": "pk = :pk",
            "ExpressionAttributeValues": {":pk": {"S": self.partition}},
        }
        while True:
            page = Items(self.table, zone).call("Query", request)
            yield from (int(item["sk"]["S"]) for item in page["Items"])
            if "LastEvaluatedKey" not in page:
                return
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]


def time_writes(targets: list[Target], writes: int, seconds: float) -> list[Calls]:
    """In turns, so that all meet the same load."""
    timed, deadline = [Calls() for _ in targets], Deadline(seconds)
    for _ in range(writes):
        for target, calls in zip(targets, timed, strict=True):
            calls.make(target.write)
        if deadline.is_over:
            break
    return timed


@contextmanager
def after_a_crash(target: Target, during: During) -> Iterator[set[int]]:
    """Crash the copier amid writes, and give those that it returns without.

    Until the block ends the two homes cannot reach each other, or repair would hide the loss.
    """
    target.wait_until_writable()
    with ExitStack() as apart:
        with ExitStack() as down:
            with _writing(target):
                down.enter_context(during("crash", node=target.copier.node))
            for source, destination in ((target.keeper, target.copier), (target.copier, target.keeper)):
                apart.enter_context(during("cut", from_zone=source.zone, node=destination.node))
        yield target.missing_from(target.copier.zone)


@contextmanager
def _writing(target: Target) -> Iterator[None]:
    stop = threading.Event()

    def write() -> None:
        with suppress(*FAILURES):
            while not stop.is_set():
                target.write()

    with ThreadPoolExecutor(1) as thread:
        writer = thread.submit(write)
        try:
            yield
        finally:
            stop.set()
    writer.result()


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one table went through. `lost_writes` is None unless its keeper was wiped."""

    acknowledged: int
    crashes: int
    lost_copies: int
    lost_writes: int | None = None


def conclude(flushed: Outcome, buffered: Outcome) -> list[str]:
    said = [
        f"Crashed amid writes, the node returned without {buffered.lost_copies} of the copies that it had "
        f"acknowledged from its buffer, and without {flushed.lost_copies} of those that it had flushed first."
    ]
    if not buffered.lost_copies:
        said.append(
            "PostgreSQL had written its buffer out by the time of each crash, as any flushed write to the "
            "same node makes it do. A quieter cluster loses more."
        )
    if buffered.lost_writes is not None:
        said.append(
            f"Once the disk with the durable copies was wiped, the buffered table lacked "
            f"{buffered.lost_writes} of its {buffered.acknowledged} acknowledged writes, and the other "
            f"{flushed.lost_writes} of its {flushed.acknowledged}."
        )
    return said
