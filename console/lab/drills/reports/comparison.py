"""Two runs side by side."""

import difflib
from typing import Any, NamedTuple

from console.lab.drills.models import Run
from console.lab.drills.reports import charts
from console.lab.drills.templatetags.drill_words import figure

_MEASURES = [
    ("Recovery time", "recovery", "seconds", "s"),
    ("Detection", "recovery", "detection_s", "s"),
    ("Promotion", "recovery", "promotion_s", "s"),
    ("Writes acknowledged", "totals", "acknowledged", "count"),
    ("Writes lost", "totals", "lost", "count"),
    ("Stale reads", "totals", "stale_reads", "count"),
    ("Calls", "totals", "calls", "count"),
    ("Error rate", "totals", "error_rate", "share"),
    ("Latency, p50", "totals", "p50_ms", "ms"),
    ("Latency, p99", "totals", "p99_ms", "ms"),
]


class Measure(NamedTuple):
    title: str
    unit: str
    first: float | None
    second: float | None

    @property
    def change(self) -> str:
        if self.first is None or self.second is None:
            return figure(None)
        if not (difference := self.second - self.first):
            return "Same"
        size = figure(abs(difference), self.unit).replace("%", " points")
        return ("+" if difference > 0 else "\N{MINUS SIGN}") + size


def context(first: Run, second: Run) -> dict[str, Any]:
    runs = (first, second)
    return {
        "runs": runs,
        "measures": [
            Measure(title, unit, first.report[part][name], second.report[part][name])
            for title, part, name, unit in _MEASURES
        ],
        "objectives": _objectives(runs),
        "timeline": charts.overlaid({f"Run {run.pk}": run.report for run in runs}),
        "changes": _changes(first.source, second.source),
    }


def _objectives(runs: tuple[Run, Run]) -> list[tuple[str, list[Any]]]:
    """Every objective that either run has, with None for a run that lacks it."""
    by_name = [{one["name"]: one for one in run.report["objectives"]} for run in runs]
    either = by_name[0] | by_name[1]
    return [(one["title"], [own.get(name) for own in by_name]) for name, one in either.items()]


def _changes(before: str, after: str) -> list[str]:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="")
    return list(lines)[2:]
