"""Starting and describing an experiment's runs."""

import json

from django.db.models import QuerySet

from console.cluster import events
from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.models import ExperimentRun
from console.lab.experiments.tasks import run_experiments
from console.lab.runs import life
from storeengine.items.types import Document

KEPT_PER_EXPERIMENT = 20


def start(experiment: Experiment, settings: Values, *, started_by: str) -> ExperimentRun:
    """Raises SettingError, or ResourceInUseError while a drill or another run is unfinished."""
    values = experiment.resolve(settings)
    run = ExperimentRun(
        experiment=experiment.name, settings=values, code=experiment.code(values), started_by=started_by
    )
    life.ask(run, among=of_experiment(experiment.name), kept=KEPT_PER_EXPERIMENT)
    if not experiment.is_computed:
        events.record("drill", f"{started_by} started {run}.")
    run_experiments.send()
    return run


def of_experiment(name: str) -> QuerySet[ExperimentRun]:
    return ExperimentRun.objects.filter(experiment=name)


def summary(run: ExperimentRun) -> Document:
    whole = in_full(run)
    return {name: value for name, value in whole.items() if name not in ("figures", "facts", "code")}


def in_full(run: ExperimentRun) -> Document:
    own = ("experiment", "state", "step", "settings", "prefix", "started_by", "created_at", "ended_at")
    result = json.loads(run.result) if run.result else {"conclusion": "", "figures": [], "facts": {}}
    facts = {"id": run.pk} | {name: getattr(run, name) for name in own}
    return {**facts, "error": run.error, **result, "code": run.code}
