"""Counts as columns for charts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from time import time

from console.traffic.log.thinning import KEPT_S
from console.traffic.model.counts import Counts, sum_of
from storeengine.capacity.limits import Direction
from storeengine.items.types import Document

_SHORTEST_S = 60
# Every recorder has had this long to store a second before that second is drawn.
_SETTLING_S = 1
# A step that has only just begun says little about a rate.
_LEAST_PART_OF_STEP = 0.25


@dataclass(frozen=True, slots=True)
class Steps:
    starts: range
    end: int
    """The last step may be cut short by it."""

    @classmethod
    def since(cls, first_at: int, window_s: int) -> "Steps":
        """From the first request until now, in the shortest steps that thinning has left for all of it."""
        now = int(time())
        age_s = min(window_s, max(now - first_at, _SHORTEST_S))
        step_s = next(span_s for span_s, kept_s in KEPT_S.items() if age_s <= kept_s)
        start, end = (now - age_s) // step_s * step_s, now - _SETTLING_S
        if start < now - window_s:
            start += step_s
        return cls(range(start, end - int(step_s * _LEAST_PART_OF_STEP), step_s), end)

    def start_of(self, second: int) -> int | None:
        return second - second % self.starts.step if second < self.end else None

    def rates(self, amounts: Iterable[tuple[int, float]]) -> list[float]:
        """Each step's amount a second, from pairs of a second and an amount."""
        step_s, end = self.starts.step, self.end
        sums: defaultdict[int, float] = defaultdict(float)
        for second, amount in amounts:
            if second < end:
                sums[second - second % step_s] += amount
        return [round(sums[start] / min(step_s, end - start), 4) for start in self.starts]


def series_of(samples: Iterable[Counts], steps: Steps, table: str | None) -> Document:
    by_step: defaultdict[int | None, list[Counts]] = defaultdict(list)
    for sample in samples:
        by_step[steps.start_of(sample.first_at)].append(sample)
    totals = {start: sum_of(by_step[start]) for start in steps.starts}

    def units(counts: Counts, direction: Direction) -> float:
        return counts.total(direction, table) + counts.total(direction, table, failed=True)

    return {
        "step_s": steps.starts.step,
        "at": list(steps.starts),
        "calls": steps.rates((at, one.calls) for at, one in totals.items()),
        "read_units": steps.rates((at, units(one, Direction.READ)) for at, one in totals.items()),
        "write_units": steps.rates((at, units(one, Direction.WRITE)) for at, one in totals.items()),
        "errors": steps.rates((at, sum(one.errors.values())) for at, one in totals.items()),
        "throttles": steps.rates((at, one.throttles) for at, one in totals.items()),
        "retries": steps.rates((at, one.retries) for at, one in totals.items()),
        "p50_ms": [one.percentile_ms(50) for one in totals.values()],
        "p99_ms": [one.percentile_ms(99) for one in totals.values()],
    }
