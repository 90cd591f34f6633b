"""Writes, each read back at once, under several choices of N, R and W."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from statistics import median
from typing import TypeVar

from console.experiments.versioned import FAILURES, key_of
from console.leaderless.items import LeaderlessItems

T = TypeVar("T")

# With a very slow node, or on a slow machine, a trial ends early with fewer requests.
TRIAL_S = 5


@dataclass(frozen=True, slots=True)
class Quorums:
    n: int
    r: int
    w: int

    def __str__(self) -> str:
        return f"N={self.n} R={self.r} W={self.w}"

    @property
    def overlap(self) -> bool:
        return self.r + self.w > self.n


@dataclass(slots=True)
class Calls:
    served_ms: list[float] = field(default_factory=list)
    failed: int = 0

    @property
    def total(self) -> int:
        return len(self.served_ms) + self.failed

    @property
    def median_ms(self) -> float | None:
        return round(median(self.served_ms), 1) if self.served_ms else None

    def make(self, call: Callable[..., T], *arguments: object) -> T | None:
        started = time.perf_counter()
        try:
            reply = call(*arguments)
        except FAILURES:
            self.failed += 1
            return None
        self.served_ms.append(1000 * (time.perf_counter() - started))
        return reply


@dataclass(slots=True)
class Trial:
    """A read is stale if it misses a write that was acknowledged before it began."""

    writes: Calls = field(default_factory=Calls)
    reads: Calls = field(default_factory=Calls)
    stale: int = 0


def write_and_read(table: str, zone: str, partitions: Sequence[str], numbers: range) -> Trial:
    """Each number names an item, which must be new to the table."""
    items, trial, deadline = LeaderlessItems(table, zone), Trial(), time.monotonic() + TRIAL_S
    for number, partition in zip(numbers, cycle(partitions)):
        key = key_of(partition, number)
        written = trial.writes.make(items.put, {"Item": key}, None)
        found = trial.reads.make(items.get, {"Key": key})
        if written and found and not found["versions"]:
            trial.stale += 1
        if time.monotonic() > deadline:
            break
    return trial
