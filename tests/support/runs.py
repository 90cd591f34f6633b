"""Runs of drills in a database that has no cluster behind it."""

from django.utils import timezone

from console.lab.drills.models import Run
from console.lab.drills.report import blank


def make_run(verdict=None, drill="leader-crash", source="seconds: 20\n", **members):
    """A run that is finished if it has a verdict. `members` go into its report."""
    report = blank(drill, "", seed=7, watches=False, seconds=20)
    report |= {"verdict": verdict, "phase": "over" if verdict else "queued", **members}
    ending = {"state": "finished", "ended_at": timezone.now()} if verdict else {}
    return Run.objects.create(drill=drill, source=source, seed=7, report=report, **ending)
