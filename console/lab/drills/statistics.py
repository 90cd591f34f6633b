"""Throughput, errors, latency and pauses, from a history. Final reads count in none of them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from console.lab.history import Operation, Outcome


@dataclass(frozen=True, slots=True)
class Summary:
    calls: int
    served: int
    acknowledged: int
    errors: int
    indeterminate: int
    """These are among the errors."""
    conflicts: int
    error_rate: float | None
    """From 0 to 1. This and the latencies are None without calls."""
    p50_ms: float | None
    p99_ms: float | None
    """Of all calls: leaving out those that timed out would make an outage look fast."""


@dataclass(frozen=True, slots=True)
class Pause:
    """How long a client waited to be served. Until then it keeps its key and action."""

    client: int
    key: str
    started_s: float
    ended_s: float
    recovered: bool
    """False if the history ends first. The true pause is then longer."""

    @property
    def seconds(self) -> float:
        return round(self.ended_s - self.started_s, 6)


def summarize(operations: Iterable[Operation]) -> Summary:
    calls = [one for one in operations if not one.is_final]
    latencies_s = sorted(one.ended_s - one.started_s for one in calls)
    served, errors = sum(one.is_served for one in calls), sum(one.is_error for one in calls)
    return Summary(
        calls=len(calls),
        served=served,
        acknowledged=sum(one.acknowledged_writes for one in calls),
        errors=errors,
        indeterminate=sum(one.outcome is Outcome.INDETERMINATE for one in calls),
        conflicts=len(calls) - served - errors,
        error_rate=errors / len(calls) if calls else None,
        p50_ms=_percentile_ms(latencies_s, 50),
        p99_ms=_percentile_ms(latencies_s, 99),
    )


def intervals(
    operations: Iterable[Operation], *, until_s: float, since_s: float = 0, interval_s: float = 1
) -> list[Summary]:
    """A summary of the calls that ended in each interval from `since_s`, empty intervals included."""
    buckets: list[list[Operation]] = [[] for _ in range(math.ceil((until_s - since_s) / interval_s))]
    for one in operations:
        place = math.floor((one.ended_s - since_s) / interval_s)
        if 0 <= place < len(buckets):
            buckets[place].append(one)
    return [summarize(bucket) for bucket in buckets]


def pauses(operations: Iterable[Operation]) -> list[Pause]:
    """Every wait, from one quick call to a long run of errors. `operations` are in the history's order."""
    found = []
    waiting: dict[int, Pause] = {}
    for one in operations:
        if one.is_final:
            continue
        earlier = waiting.pop(one.client, None)
        pause = Pause(one.client, one.key, (earlier or one).started_s, one.ended_s, one.is_served)
        if pause.recovered:
            found.append(pause)
        else:
            waiting[one.client] = pause
    return [*found, *waiting.values()]


def longest_pause(
    operations: Iterable[Operation], *, since_s: float = 0, until_s: float = math.inf
) -> Pause | None:
    """The longest of the waits that overlap a span of time, such as a fault's."""
    overlapping = (one for one in pauses(operations) if one.ended_s >= since_s and one.started_s <= until_s)
    return max(overlapping, key=lambda one: one.seconds, default=None)


def _percentile_ms(ordered_s: Sequence[float], percent: int) -> float | None:
    if not ordered_s:
        return None
    return round(1000 * ordered_s[math.ceil(len(ordered_s) * percent / 100) - 1], 2)
