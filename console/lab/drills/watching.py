"""The user's own traffic, as the `api` processes count it, by the second.

A call is an error if it got a 5xx or was put off. Any other 4xx is the answer that the call deserved.
"""

import math
import time
from collections.abc import Iterable, Mapping

from console.cluster.metrics.models import Sample
from console.cluster.metrics.tally import Tally
from console.lab.drills.objectives import RECENT_S
from console.lab.drills.report import Series, Totals
from console.lab.drills.traffic import Reading, Wait, ongoing_s

# Every `api` process has stored a second by this long after its start.
_SETTLING_S = 2


class Watching:
    _any_error_is_outage = True
    """If not, a second is part of an outage only if none of its calls was served."""

    def __init__(self, sandbox: int) -> None:
        self._origin = 0
        self._sandbox = sandbox
        self._seconds: Mapping[int, Tally] = {}

    def begin(self) -> float:
        self._origin = math.ceil(time.time())
        time.sleep(max(0, self._origin - time.time()))
        return self._origin

    def fetch(self) -> None:
        self._seconds = Sample.objects.filter(at__gte=self._origin, span_s=1, sandbox=self._sandbox).tallies(
            1
        )

    def read(self, until_s: float) -> Reading:
        count = int(min(until_s, time.time() - self._origin - _SETTLING_S + 1))
        seconds = [self._seconds.get(self._origin + second, Tally()) for second in range(count)]
        return reading_of(seconds, any_error_is_outage=self._any_error_is_outage)

    def end(self) -> None:
        time.sleep(_SETTLING_S)


def reading_of(seconds: list[Tally], *, any_error_is_outage: bool = True) -> Reading:
    whole, latest = _sum(seconds), _sum(seconds[-RECENT_S:])
    waits = _waits(seconds, any_error_is_outage)
    series: Series = {
        "step_s": 1,
        "at": list(range(len(seconds))),
        "ok": [one.requests - one.unserved for one in seconds],
        "errors": [one.unserved for one in seconds],
        "p50_ms": [one.percentile_ms(50) for one in seconds],
        "p99_ms": [one.percentile_ms(99) for one in seconds],
    }
    totals: Totals = {
        "calls": whole.requests,
        "errors": whole.unserved,
        "error_rate": _error_rate(whole),
        "p50_ms": whole.percentile_ms(50),
        "p99_ms": whole.percentile_ms(99),
        "acknowledged": None,
        "lost": None,
        "stale_reads": None,
    }
    recent = {
        "outage_s": ongoing_s(waits),
        "error_rate": _error_rate(latest),
        "p99_ms": latest.percentile_ms(99),
    }
    return Reading(series, totals, waits, recent, mistaken=max(0, whole.client_errors - whole.put_off))


def _waits(seconds: list[Tally], any_error_is_outage: bool) -> list[Wait]:
    """Each second's slowest call, and each run of seconds with errors until one has calls and none."""
    waits = []
    failing: Wait | None = None
    for second, tally in enumerate(seconds):
        if (slowest_ms := tally.percentile_ms(100)) is None:
            continue
        began_at = max(0, second + 0.5 - slowest_ms / 1000)
        waits.append(Wait(began_at, second + 0.5))
        if tally.unserved >= (1 if any_error_is_outage else tally.requests):
            failing = Wait(failing.began_at if failing else min(began_at, second), second + 1, is_over=False)
        elif failing:
            waits.append(Wait(failing.began_at, failing.ended_at))
            failing = None
    return [*waits, failing] if failing else waits


def _sum(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for one in tallies:
        total.add(one)
    return total


def _error_rate(tally: Tally) -> float | None:
    return tally.unserved / tally.requests if tally.requests else None
