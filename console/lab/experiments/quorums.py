"""Writes, each read back at once, under several choices of N, R and W."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from statistics import median
from typing import TypeAlias, TypeVar

from console.data.tables.leaderless_items import LeaderlessItems
from console.lab.experiments.versioned import FAILURES, key_of
from console.lab.workloads.base import Deadline

T = TypeVar("T")

# With a very slow node, or on a slow machine, trials end early with fewer requests.
_TRIALS_S = 6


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


Trials: TypeAlias = Mapping[Quorums, Trial]


@dataclass(slots=True)
class Subject:
    """A table, and partitions of it that have a home on the node that will suffer."""

    table: str
    partitions: Sequence[str]
    _numbers: Iterator[int] = field(default_factory=count)

    def write_and_read(self, write_zone: str, read_zone: str, trial: Trial) -> None:
        number = next(self._numbers)
        key = key_of(self.partitions[number % len(self.partitions)], number)
        written = trial.writes.make(LeaderlessItems(self.table, write_zone).put, {"Item": key}, None)
        found = trial.reads.make(LeaderlessItems(self.table, read_zone).get, {"Key": key})
        if written and found and not found["versions"]:
            trial.stale += 1


def try_all(subjects: Mapping[Quorums, Subject], write_zone: str, read_zone: str, requests: int) -> Trials:
    """In turns, so that all meet the same load and none waits for another."""
    trials, deadline = {one: Trial() for one in subjects}, Deadline(_TRIALS_S)
    for _ in range(requests):
        for one, subject in subjects.items():
            subject.write_and_read(write_zone, read_zone, trials[one])
        if deadline.is_over:
            break
    return trials


def conclude(healthy: Trials, slow: Trials, lagging: Trials, dead: Trials, delay_ms: int) -> list[str]:
    return [_on_slowness(healthy, slow, delay_ms), _on_staleness(lagging), _on_death(dead)]


def _on_slowness(healthy: Trials, slow: Trials, delay_ms: int) -> str:
    def waited(before: Calls, after: Calls) -> bool:
        if before.median_ms is None or after.median_ms is None:
            return False
        return after.median_ms - before.median_ms >= delay_ms / 2

    writes = [one for one in slow if waited(healthy[one].writes, slow[one].writes)]
    reads = [one for one in slow if waited(healthy[one].reads, slow[one].reads)]
    return (
        f"While the node was {delay_ms} ms slow, the median rose by half of that or more for writes under "
        f"{_listed(writes)}, and for reads under {_listed(reads)}."
    )


def _on_staleness(lagging: Trials) -> str:
    stale = [one for one, trial in lagging.items() if trial.stale]
    if not stale:
        return "While the node lagged, no read was stale: one of the first R answers always had the write."
    counts = ", ".join(f"{lagging[one].stale} of {lagging[one].reads.total} under {one}" for one in stale)
    said = f"While the node lagged, some reads missed an acknowledged write: {counts}."
    if any(one.overlap for one in stale):
        return (
            f"{said} That includes a setting with R + W > N, which is a guarantee only with a strict quorum."
        )
    return f"{said} None did where R + W > N."


def _on_death(dead: Trials) -> str:
    writes = [one for one, trial in dead.items() if trial.writes.failed]
    reads = [one for one, trial in dead.items() if trial.reads.failed]
    if not writes and not reads:
        return "With the node dead, every request was served."
    return f"With the node dead, writes failed under {_listed(writes)}, and reads under {_listed(reads)}."


def _listed(settings: Sequence[Quorums]) -> str:
    *others, last = [str(one) for one in settings] or ["no setting"]
    return f"{', '.join(others)} and {last}" if others else last
