"""A run as JUnit XML. An unknown verdict is an error, so that CI never takes it for a pass."""

import re
from collections.abc import Iterator
from itertools import islice
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from console.lab.drills.models import Run
from console.lab.drills.report import Report
from console.lab.history import Operation

MAX_HISTORY_LINES = 20_000
"""XML parsers refuse a text of more than a few megabytes."""

_TAGS = {"failed": "failure", "unknown": "error"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(run: Run) -> str:
    report: Report = run.report
    cases = [("Verdict", run.verdict, report["summary"], "\n".join(_evidence(report)))]
    cases += [(one["title"], one["verdict"], one["detail"], "") for one in report["objectives"]]
    verdicts = [verdict for _, verdict, _, _ in cases]
    counts = {
        "tests": str(len(cases)),
        "failures": str(verdicts.count("failed")),
        "errors": str(verdicts.count("unknown")),
        "time": f"{((run.ended_at or run.seen_at) - run.created_at).total_seconds():.3f}",
    }
    root = Element("testsuites", counts, name="Ringside")
    began = run.created_at.strftime("%Y-%m-%dT%H:%M:%S")
    suite = SubElement(root, "testsuite", counts, name=run.drill, timestamp=began)
    properties = SubElement(suite, "properties")
    figures = {"run": run.pk, "seed": run.seed, "recovery_seconds": report["recovery"]["seconds"]}
    for name, value in {**figures, **report["totals"]}.items():
        if value is not None:
            SubElement(properties, "property", name=name, value=str(value))
    for title, verdict, message, evidence in cases:
        case = SubElement(suite, "testcase", name=title, classname=f"drills.{run.drill}")
        if tag := _TAGS.get(verdict or "unknown"):
            SubElement(case, tag, message=message, type=str(verdict)).text = evidence or message
    SubElement(suite, "system-out").text = "\n".join(_log(run))
    indent(root)
    return _NOT_IN_XML.sub("\ufffd", f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')


def _evidence(report: Report) -> Iterator[str]:
    for check in report["checks"]:
        for violation in check["violations"]:
            yield f"{check['workload']}: {violation['message']}"
            yield from (f"  {one['started_s']:.3f} s  {one['text']}" for one in violation["proof"])
        yield from (f"Lost: {one['ended_s']:.3f} s  {one['text']}" for one in check["lost_writes"])


def _log(run: Run) -> Iterator[str]:
    yield from (f"{mark['at']:.3f} s  {mark['text']}" for mark in run.report["marks"])
    lines = (
        f"{one.started_s:.3f} to {one.ended_s:.3f} s  {workload} client {one.client}  {one}"
        for workload, history in run.histories().items()
        for one in map(Operation.from_json, history)
    )
    yield from islice(lines, MAX_HISTORY_LINES)
    if next(lines, None):
        yield "The rest of the history is in the JSON and HTML downloads."
