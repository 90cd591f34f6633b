"""A run as JUnit XML. An unknown verdict is an error, so that CI never takes it for a pass."""

from collections.abc import Iterator
from itertools import islice

from console.common.files.junit import Case, Mark, suite_as_xml
from console.lab.drills.models import Run
from console.lab.drills.report import Report
from console.lab.drills.wording import application_in_words, regions_in_words
from console.lab.history import Operation

MAX_HISTORY_LINES = 20_000
"""XML parsers refuse a text of more than a few megabytes."""

_MARKS: dict[str, Mark] = {"failed": "failure", "unknown": "error"}


def render(run: Run) -> str:
    report: Report = run.report
    cases = [("Verdict", run.verdict, report["summary"], "\n".join(_evidence(report)))]
    cases += [(one["title"], one["verdict"], one["detail"], "") for one in report["objectives"]]
    figures = {"run": run.pk, "seed": run.seed, "recovery_seconds": report["recovery"]["seconds"]}
    return suite_as_xml(
        run.drill,
        [
            Case(
                f"drills.{run.drill}",
                title,
                _MARKS.get(verdict or "unknown"),
                str(verdict),
                message,
                evidence,
            )
            for title, verdict, message, evidence in cases
        ],
        began=run.created_at,
        seconds=((run.ended_at or run.seen_at) - run.created_at).total_seconds(),
        properties={**figures, **report["totals"]},
        log="\n".join(_log(run)),
    )


def _evidence(report: Report) -> Iterator[str]:
    yield from application_in_words(report)
    for check in report["checks"]:
        for violation in check["violations"]:
            yield f"{check['workload']}: {violation['message']}"
            yield from (f"  {one['started_s']:.3f} s  {one['text']}" for one in violation["proof"])
        yield from (f"Lost: {one['ended_s']:.3f} s  {one['text']}" for one in check["lost_writes"])


def _log(run: Run) -> Iterator[str]:
    yield from application_in_words(run.report)
    yield from regions_in_words(run.report)
    yield from (f"{mark['at']:.3f} s  {mark['text']}" for mark in run.report["marks"])
    lines = (
        f"{one.started_s:.3f} to {one.ended_s:.3f} s  {workload} client {one.client}  {one}"
        for workload, history in run.histories().items()
        for one in map(Operation.from_json, history)
    )
    yield from islice(lines, MAX_HISTORY_LINES)
    if next(lines, None):
        yield "The rest of the history is in the JSON and HTML downloads."
