"""A shake as files that need no Ringside to be read."""

from msgspec import to_builtins

from console.common.files.junit import Case, suite_as_xml
from console.common.pages.report_files import as_one_file
from console.lab.shakes.model.report import Report
from console.lab.shakes.models import SavedShake
from console.lab.shakes.reports import page
from pytest_ringside.shake_text import finding_text

_PASSES = ("survived", "gave-up", "deferred")


def as_html(saved: SavedShake, report: Report) -> str:
    return as_one_file("shakes/file.html", "shakes", page.context(saved, report))


def as_junit(saved: SavedShake, report: Report) -> str:
    """No verdict is an error, so that CI never takes it for a pass."""
    cases = [_case(square) for line in page.grid_of(report) for square in line if square]
    if report.verdict == "unknown":
        text = f"{report.summary}\n{report.output}".strip()
        cases.insert(0, Case("shake", "Verdict", "error", "unknown", report.summary, text))
    return suite_as_xml(
        saved.name,
        cases,
        began=saved.started_at,
        seconds=report.seconds,
        properties={"shake": saved.pk, "runs": report.runs, "clean_runs": report.clean_runs},
        log=report.summary,
    )


def _case(square: page.Square) -> Case:
    names = f"shake.{square.row.operation}", f"{square.row.pattern}, when {square.when}"
    if new := [finding for _, finding in square.findings if not finding.is_accepted]:
        text = "\n\n".join(finding_text(to_builtins(finding)) for finding in new)
        return Case(*names, "failure", new[0].mistake, new[0].summary, text)
    message = f"Accepted: {square.findings[0][1].summary}" if square.findings else square.look.meaning
    return Case(*names, None if square.cell in _PASSES else "skipped", square.cell, message)
