"""Asking for a run, aborting it and ending it. `runner` carries it out."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from console.cluster import events
from console.cluster.models import Event
from console.common.jobs.celery import send
from console.data.tables import directory
from console.lab.drills import surroundings, versions
from console.lab.drills.format import parse
from console.lab.drills.models import Run
from console.lab.drills.report import Report, blank
from console.lab.drills.script import lay_out
from console.lab.drills.turns import taking_turn
from storeengine.errors import ResourceInUseError, ResourceNotFoundError
from storeengine.items.types import Document

KEPT_RUNS = 500
ABANDONED = "The worker stopped during the run."

_SILENCE = timedelta(seconds=30)
_UNFINISHED = (Run.State.QUEUED, Run.State.RUNNING)


def start(source: str, *, started_by: str, seed: int | None = None) -> Run:
    """Raises DrillError, or ResourceInUseError while another run or an experiment is unfinished."""
    plan = parse(source)
    if seed is None:
        seed = secrets.randbelow(1_000_000) if plan.seed is None else plan.seed
    script = lay_out(plan, surroundings.cast(seed), directory.names(), seed)
    report = blank(plan.name, plan.description, seed=seed, watches=plan.watches, seconds=script.seconds)
    with taking_turn():
        run = Run.objects.create(
            drill=plan.name, source=source, seed=seed, report=report, started_by=started_by
        )
    events.record("drill", f"{started_by or 'Somebody'} started {run}.")
    Run.objects.filter(id__in=Run.objects.values("id")[KEPT_RUNS:]).delete()
    send("console.lab.drills.tasks.run_drills")
    return run


def find(run_id: int | str) -> Run:
    if run := Run.objects.filter(id=run_id).first():
        return run
    raise ResourceNotFoundError(f"There is no run {run_id}.")


def abort(run: Run, by: str) -> None:
    """Its worker heals, checks what it has, and cleans up. A run that is over is left alone."""
    by = by or "Somebody"
    with transaction.atomic():
        run.refresh_from_db(from_queryset=Run.objects.select_for_update())
        if run.is_over:
            return
        Run.objects.filter(id=run.pk).update(aborted_by=by)
        if run.state == Run.State.QUEUED:
            finish(run, run.report | {"verdict": "unknown", "summary": aborted(by)})
    if run.state == Run.State.RUNNING and timezone.now() - run.seen_at > _SILENCE:
        close(run, ABANDONED)
    run.refresh_from_db()


def aborted(by: str) -> str:
    return f"Aborted by {by}."


def close(run: Run, reason: str) -> None:
    """End a run in place of its worker. Should that wake up, it finds the run over, and cleans up again."""
    surroundings.clean_up(run)
    report: Report = run.report
    if origin := report["origin"]:
        now = round(timezone.now().timestamp() - origin, 3)
        for fault in report["faults"]:
            fault["ended_at"] = min(fault["ended_at"], now)
    finish(run, report | {"verdict": "unknown", "summary": reason, "objectives": []})


@transaction.atomic
def finish(run: Run, report: Report) -> None:
    unfinished = Run.objects.filter(id=run.pk, state__in=_UNFINISHED)
    if unfinished.update(
        state=Run.State.FINISHED, report=report | {"phase": "over"}, ended_at=timezone.now()
    ):
        level = Event.Level.INFO if report["verdict"] == "passed" else Event.Level.WARNING
        events.record(
            "drill", f"The verdict of {run} is {report['verdict']}. {report['summary']}", level=level
        )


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
        "state": run.state,
        "phase": report["phase"],
        "verdict": report["verdict"],
        "summary": report["summary"],
        "acknowledged": report["totals"]["acknowledged"],
        "lost": report["totals"]["lost"],
        "recovery_seconds": report["recovery"]["seconds"],
        "started_by": run.started_by,
        "aborted_by": run.aborted_by,
        "created_at": run.created_at,
        "seen_at": run.seen_at,
        "ended_at": run.ended_at,
    }


def in_full(run: Run) -> Document:
    return summary(run) | {"source": run.source, "report": run.report}
