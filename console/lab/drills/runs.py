"""Starting, deleting and describing a drill's runs."""

import secrets
import time

from console.cluster import events
from console.data.tables import directory
from console.lab.drills import casting, versions
from console.lab.drills.format import parse
from console.lab.drills.models import Run
from console.lab.drills.report import Report, blank
from console.lab.drills.script import lay_out
from console.lab.drills.tasks import run_drills
from console.lab.runs import life
from console.lab.runs.models import State
from storeengine.errors import ResourceInUseError
from storeengine.items.types import Document

KEPT_RUNS = 500


def start(source: str, *, started_by: str, seed: int | None = None, command: Document | None = None) -> Run:
    """Raises DrillError, or ResourceInUseError while another run or an experiment is unfinished.

    `command` has the `name`, `sandbox` and `has_check` of one that the caller runs in place of the workloads.
    """
    plan = parse(source)
    if seed is None:
        seed = secrets.randbelow(1_000_000) if plan.seed is None else plan.seed
    script = lay_out(plan, casting.cast(seed), None if command else directory.names(), seed)
    report = blank(plan.name, plan.description, seed=seed, watches=plan.watches, seconds=script.seconds)
    run = Run(drill=plan.name, source=source, seed=seed, report=report, started_by=started_by)
    if command:
        run.sandbox, report["watches"] = command["sandbox"], True
        report["command"] = {
            "name": command["name"],
            "has_check": command["has_check"],
            "status": None,
            "was_stopped": False,
            "check_status": None,
        }
    life.ask(run, among=Run.objects.all(), kept=KEPT_RUNS)
    events.record("drill", f"{started_by or 'Somebody'} started {run}.")
    run_drills.send()
    return run


def hear(run: Run, news: Document) -> None:
    """From the runner of its command, which shows by this that it lives. The worker reads it."""
    run.if_unfinished().update(told=news | {"at": time.time()})


def delete(run: Run) -> None:
    if not run.is_over:
        raise ResourceInUseError(f"The {run} is not over. Abort it first.")
    run.delete()


def summary(run: Run) -> Document:
    report: Report = run.report
    return {
        "id": run.pk,
        "drill": run.drill,
        "as_saved": versions.is_as_saved(run.drill, run.source),
        "seed": run.seed,
        # However it ended, it has a verdict.
        "state": State.FINISHED if run.is_over else run.state,
        "phase": report["phase"],
        "verdict": report["verdict"],
        "summary": report["summary"],
        "acknowledged": report["totals"]["acknowledged"],
        "lost": report["totals"]["lost"],
        "recovery_seconds": report["recovery"]["seconds"],
        "started_by": run.started_by,
        "aborted_by": run.stopped_by,
        "created_at": run.created_at,
        "seen_at": run.seen_at,
        "ended_at": run.ended_at,
    }


def in_full(run: Run) -> Document:
    return summary(run) | {"source": run.source, "report": run.report}
