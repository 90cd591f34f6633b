"""Two writes and two reads of one attribute, in the three timings of Amazon SimpleDB's developer guide."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from random import Random

from console.lab.workloads.client import Client
from storeengine.items.types import Document

NOTHING = "nothing"
READS = ("R1", "R2")


@dataclass(frozen=True, slots=True)
class Call:
    """`colour` is what it wrote or read."""

    colour: str
    start_s: float
    end_s: float

    def overlaps(self, other: "Call") -> bool:
        return self.start_s < other.end_s and other.start_s < self.end_s


Round = Mapping[str, Call]
"""W1, W2, R1 and R2, on an item of their own."""


class Timing(Enum):
    """Each has the colours of W1 and W2."""

    IN_TURN = "red", "ruby"
    READ_DURING_WRITE = "ruby", "garnet"
    WRITES_OVERLAP = "garnet", "brick"

    def allowed(self, read: str, is_consistent: bool) -> list[str]:
        first, second = self.value
        if not is_consistent:
            return [NOTHING, first, second]
        is_open = self is Timing.WRITES_OVERLAP or (self, read) == (Timing.READ_DURING_WRITE, "R1")
        return [first, second] if is_open else [second]

    def held_in(self, calls: Round) -> bool:
        """Threads can miss an overlap, and such a round is another timing's."""
        if self is Timing.IN_TURN:
            return True
        return calls["W2"].overlaps(calls["R1" if self is Timing.READ_DURING_WRITE else "W1"])

    def went_back(self, calls: Round) -> bool:
        """Whether R2 certainly saw an older state than R1. Overlapping writes have no known order."""
        earlier, later = (calls[read].colour for read in READS)
        if self is Timing.WRITES_OVERLAP:
            return later == NOTHING != earlier
        states = [NOTHING, *self.value]
        return states.index(later) < states.index(earlier)


class Pair:
    """Two clients that play rounds together. A table's key is the string `pk`."""

    def __init__(
        self, connect: Callable[[], Client], table: str, is_consistent: bool, pause_s: float
    ) -> None:
        self._first, self._second = connect(), connect()
        self._table = table
        self._is_consistent = is_consistent
        self._pause_s = pause_s

    def play(self, timing: Timing, item: str, random: Random) -> Round:
        """Raises CallError."""
        key = {"pk": {"S": item}}
        first, second = timing.value
        if timing is Timing.WRITES_OVERLAP:
            w1, w2 = _together(
                lambda: self._write(self._first, key, first), lambda: self._write(self._second, key, second)
            )
        else:
            w1 = self._write(self._first, key, first)
            self._pause(random)
        if timing is Timing.READ_DURING_WRITE:
            # R1 starts anywhere within the time that W1 took, so it lands on either side of W2's commit.
            w2, r1 = _together(
                lambda: self._write(self._second, key, second),
                lambda: self._read(self._first, key),
                head_start_s=random.uniform(0, w1.end_s - w1.start_s),
            )
        else:
            if timing is Timing.IN_TURN:
                w2 = self._write(self._second, key, second)
            self._pause(random)
            r1 = self._read(self._first, key)
        self._pause(random)
        return {"W1": w1, "W2": w2, "R1": r1, "R2": self._read(self._second, key)}

    def _pause(self, random: Random) -> None:
        time.sleep(random.uniform(0, self._pause_s))

    def _write(self, client: Client, key: Document, colour: str) -> Call:
        start_s = time.monotonic()
        client.send("PutItem", {"TableName": self._table, "Item": {**key, "colour": {"S": colour}}})
        return Call(colour, start_s, time.monotonic())

    def _read(self, client: Client, key: Document) -> Call:
        request = {"TableName": self._table, "Key": key, "ConsistentRead": self._is_consistent}
        start_s = time.monotonic()
        item = client.call("GetItem", request).get("Item")
        return Call(item["colour"]["S"] if item else NOTHING, start_s, time.monotonic())


def _together(
    one: Callable[[], Call], other: Callable[[], Call], head_start_s: float = 0
) -> tuple[Call, Call]:
    has_started = threading.Event()

    def lead() -> Call:
        has_started.set()
        return one()

    with ThreadPoolExecutor(1) as thread:
        leading = thread.submit(lead)
        has_started.wait()
        time.sleep(head_start_s)
        following = other()
        return leading.result(), following
