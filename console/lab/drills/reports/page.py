"""What templates/drills/report/ shows of a run, in the console and in the HTML file alike."""

from typing import Any, NamedTuple

from console.lab.drills.models import Run
from console.lab.drills.report import FaultOutcome, Recovery, Report
from console.lab.drills.reports import charts, proofs
from console.lab.drills.reports.axes import Linear, Span, span

PHASES = {
    "queued": "Waiting for a worker.",
    "preparing": "Checking the cluster's health, and making the scratch tables.",
    "waiting": "Waiting for the command to send.",
    "running": "Following the drill's timeline.",
    "finishing": "The faults are over. Waiting for the command to end.",
    "healing": "Ending the faults, and waiting for the cluster to be whole.",
    "checking": "Reading the data back, and checking the history.",
    "cleaning": "Removing the scratch tables.",
}
_OF_COMMAND = {
    "preparing": "Checking the cluster's health.",
    "checking": "Waiting for the command's check.",
    "cleaning": "Cleaning up.",
}


class FaultRow(NamedTuple):
    fault: FaultOutcome
    parts: list[tuple[str, Span]]
    """Its outage as a bar, on a scale that all rows share."""
    other_s: float | None


def context(run: Run) -> dict[str, Any]:
    report: Report = run.report
    longest = Linear(max((fault["recovery"]["seconds"] or 0 for fault in report["faults"]), default=0), 1)
    return {
        "run": run,
        "report": report,
        "phases": [one for one in PHASES if "command" in report or one not in ("waiting", "finishing")],
        "doing": (PHASES | _OF_COMMAND if "command" in report else PHASES).get(report["phase"], ""),
        "timeline": charts.timeline(report),
        "proofs": proofs.proofs(report),
        "fault_rows": [_fault_row(fault, longest) for fault in report["faults"]],
    }


def _fault_row(fault: FaultOutcome, axis: Linear) -> FaultRow:
    recovery = fault["recovery"]
    other_s = _other_s(recovery)
    lengths = {"series-2": recovery["detection_s"], "series-3": recovery["promotion_s"], "neutral": other_s}
    parts, so_far = [], 0.0
    for style, seconds in lengths.items():
        if seconds:
            parts.append((style, span(axis.place(so_far), axis.place(so_far := so_far + seconds))))
    return FaultRow(fault, parts, other_s)


def _other_s(recovery: Recovery) -> float | None:
    if recovery["seconds"] is None:
        return None
    explained_s = (recovery["detection_s"] or 0) + (recovery["promotion_s"] or 0)
    # The parts are rounded each on its own, which can leave a millisecond over.
    return rest_s if (rest_s := recovery["seconds"] - explained_s) > 0.002 else 0
