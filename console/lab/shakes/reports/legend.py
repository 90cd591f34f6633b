"""What each cell of the grid, and each verdict, means."""

from typing import NamedTuple

from console.lab.shakes.model.report import Cell


class Look(NamedTuple):
    label: str
    tone: str
    icon: str
    meaning: str = ""


CELLS: dict[Cell, Look] = {
    "finding": Look("Finding", "error", "error", "Something went wrong, and did again when it was repeated."),
    "accepted": Look("Accepted", "info", "info", "A finding that the file of accepted findings lists."),
    "survived": Look("Survived", "ok", "check", "The command succeeded, and left the data of a clean run."),
    "gave-up": Look("Gave up", "neutral", "sign-out", "The command failed openly. That is no finding."),
    "deferred": Look(
        "Left for later",
        "neutral",
        "queue",
        "The command succeeded, and left work in its queue, or a lease to run out.",
    ),
    "suspect": Look("Suspect", "warning", "search", "Something went wrong, which is not confirmed."),
    "unsteady": Look(
        "Unsteady", "warning", "curve", "Something went wrong, but not in the same way when it was repeated."
    ),
    "undecided": Look(
        "Undecided",
        "warning",
        "warning",
        "The run was out of time, failed before its fault, or was too large.",
    ),
    "no-effect": Look("No effect", "neutral", "close", "The fault hit no request, so the run shows nothing."),
    "running": Look("Running", "info", "play", "Its run is under way."),
    "waiting": Look("Waiting", "neutral", "stale", "Its run is planned."),
    "not-tried": Look("Not tried", "neutral", "pause", "The shake ended before its run."),
}

STATES = {
    "learning": Look("Learning", "info", "play", "The command runs with no faults, to show its patterns."),
    "shaking": Look("Shaking", "info", "play", "The command runs once for each fault."),
    "passed": Look("Passed", "ok", "ok"),
    "failed": Look("Failed", "error", "error"),
    "unknown": Look("No verdict", "warning", "warning"),
}
"""A verdict, or the state before it."""
