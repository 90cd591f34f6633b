"""Asking for a run of an experiment, stopping it and ending it. `runner` carries it out."""

import json
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from console.cluster import events, faults
from console.common.jobs.celery import send
from console.lab.drills import surroundings
from console.lab.drills.turns import taking_turn
from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.models import ExperimentRun
from storeengine.errors import ResourceNotFoundError
from storeengine.items.types import Document

KEPT_PER_EXPERIMENT = 20
ABANDONED = "The worker stopped during the run."

_State = ExperimentRun.State
_SILENCE = timedelta(seconds=30)


def start(experiment: Experiment, settings: Values, *, started_by: str) -> ExperimentRun:
    """Raises SettingError, or ResourceInUseError while a drill or another run is unfinished."""
    values = experiment.resolve(settings)
    with taking_turn():
        run = ExperimentRun.objects.create(
            experiment=experiment.name, settings=values, code=experiment.code(values), started_by=started_by
        )
    if not experiment.is_computed:
        events.record("drill", f"{started_by} started {run}.")
    own = of_experiment(experiment.name)
    own.filter(id__in=own.values("id")[KEPT_PER_EXPERIMENT:]).delete()
    send("console.lab.experiments.tasks.run_experiments")
    return run


def of_experiment(name: str) -> QuerySet[ExperimentRun]:
    return ExperimentRun.objects.filter(experiment=name)


def find(run_id: int | str) -> ExperimentRun:
    if run := ExperimentRun.objects.filter(id=run_id).first():
        return run
    raise ResourceNotFoundError(f"There is no run {run_id} of an experiment.")


def stop(run: ExperimentRun, by: str) -> None:
    """Its faults end now, and its worker cleans up after the step in hand. One that is over is left alone."""
    unfinished = ExperimentRun.objects.filter(id=run.pk, ended_at=None)
    unfinished.update(stopped_by=by)
    unfinished.filter(state=_State.QUEUED).update(
        state=_State.STOPPED, error=stopped(by), ended_at=timezone.now()
    )
    if unfinished.filter(seen_at__lt=timezone.now() - _SILENCE).exists():
        close(run, ABANDONED)
    elif unfinished.exists():
        faults.end_owned(run.owner)
    run.refresh_from_db()


def stopped(by: str) -> str:
    return f"Stopped by {by}."


def close(run: ExperimentRun, error: str = "", result: str = "") -> None:
    """Clean up, and end with a result or with why there is none. It is safe to repeat, from any process."""
    surroundings.clean_up(run)
    unfinished = ExperimentRun.objects.filter(id=run.pk, ended_at=None)
    ending = {"step": "", "ended_at": timezone.now()}
    # Stopping ends its faults early, so whatever it measured afterwards would mislead.
    if by := unfinished.values_list("stopped_by", flat=True).first():
        unfinished.update(state=_State.STOPPED, error=stopped(by), **ending)
    elif error:
        unfinished.update(state=_State.FAILED, error=error, **ending)
    else:
        unfinished.update(state=_State.FINISHED, result=result, **ending)


def summary(run: ExperimentRun) -> Document:
    whole = in_full(run)
    return {name: value for name, value in whole.items() if name not in ("figures", "facts", "code")}


def in_full(run: ExperimentRun) -> Document:
    own = ("experiment", "state", "step", "settings", "prefix", "started_by", "created_at", "ended_at")
    result = json.loads(run.result) if run.result else {"conclusion": "", "figures": [], "facts": {}}
    facts = {"id": run.pk} | {name: getattr(run, name) for name in own}
    return {**facts, "error": run.error, **result, "code": run.code}
