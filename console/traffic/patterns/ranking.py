"""The recent patterns that a reader asked for, each with its part of the bill."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from console.traffic.log.reading import decode_counts, stored_patterns
from console.traffic.model.counts import Counts, sum_of
from console.traffic.model.seen import Seen
from console.traffic.patterns.replies import describe_counts, describe_pattern
from console.traffic.patterns.series import Steps, series_of
from console.traffic.patterns.windows import Window, of_table, recent_samples
from storeengine.capacity.bill import MONTH_S
from storeengine.errors import ResourceNotFoundError
from storeengine.items.types import Document
from storeengine.wire.sqs import dispatch as sqs

_BURST_CALLS = 3
_BURST_SHARE = 0.1


class Ranking:
    def __init__(
        self,
        seconds: int,
        table: str | None = None,
        application: str | None = None,
        idle: Iterable[Seen] = (),
    ) -> None:
        self._window_s, self._table = seconds, table
        self._samples = recent_samples(seconds, application)
        self._window = window = Window.of(self._samples, table, idle)
        self._steps = Steps.since(window.first_at, seconds)
        shown = of_table(window.patterns, table)
        self._usd = {seen.id: window.usd(seen, table) for seen in shown}
        self._total_usd = sum(self._usd.values())
        self.patterns = sorted(shown, key=lambda seen: (-self._usd[seen.id], -seen.counts.calls))

    def summary(self) -> Document:
        window = self._window
        totals = describe_counts(sum_of([seen.counts for seen in self.patterns]), self._table)
        applications = recent_samples(self._window_s).values_list("application", flat=True).distinct()
        return {
            "window": self._describe_window(),
            "totals": totals | self._dollars(self._total_usd),
            "tables": sorted({table for seen in window.patterns for table in seen.pattern.tables}),
            "applications": sorted(filter(None, applications)),
        }

    def describe(self, seen: Seen) -> Document:
        # The price list has nothing for queues, and nothing is not the same as free.
        usd = None if seen.pattern.operation in sqs.OPERATIONS else self._usd[seen.id]
        calls = (self._window.calls.get(digest, {}).items() for digest in seen.members)
        return {
            **describe_pattern(seen, self._table),
            **self._dollars(usd),
            "share": usd / self._total_usd if usd else usd,
            "is_burst": self._is_burst(seen.counts),
            "trend": self._steps.rates(chain.from_iterable(calls)),
        }

    def describe_in_full(self, seen: Seen) -> Document:
        rows = self._samples.filter(digest__in=seen.members).values_list("application", "counts")
        samples, by_application = [], Counter[str]()
        for application, encoded in rows:
            samples.append(decode_counts(encoded))
            by_application[application] += samples[-1].calls
        return {
            **self.describe(seen),
            "members": sorted(seen.members),
            "recorded": seen.counts.recorded,
            "request_bytes": seen.counts.request_bytes,
            "reply_bytes": seen.counts.reply_bytes,
            "calls_by_application": [
                {"application": name or None, "calls": calls} for name, calls in by_application.most_common()
            ],
            "window": self._describe_window(),
            "series": series_of(samples, self._steps, self._table),
        }

    def _is_burst(self, counts: Counts) -> bool:
        """Such as loading a table, which the monthly figure takes to happen again and again."""
        seconds = counts.last_at - counts.first_at + 1
        return counts.calls >= _BURST_CALLS and seconds <= self._window.seconds * _BURST_SHARE

    def _dollars(self, usd: float | None) -> Document:
        return {"usd": usd, "usd_a_month": usd and usd * MONTH_S / self._window.seconds}

    def _describe_window(self) -> Document:
        window = self._window
        return {
            "seconds": self._window_s,
            "first_at": window.first_at or None,
            "last_at": window.last_at or None,
            "measured_s": window.seconds if window.first_at else 0,
            "step_s": self._steps.starts.step,
        }


def pattern_in_full(
    digest: str, seconds: int, table: str | None = None, application: str | None = None
) -> Document:
    """The pattern that `digest` is merged into. It may have had no call in the window."""
    if pattern := stored_patterns([digest]).get(digest):
        idle = Seen(pattern, Counts(parts=[0] * len(pattern.parts)), {digest})
        ranking = Ranking(seconds, table, application, [idle])
        for seen in ranking.patterns:
            if digest in seen.members:
                return ranking.describe_in_full(seen)
    raise ResourceNotFoundError(f"There is no such pattern{' of that table' if table else ''}.")
