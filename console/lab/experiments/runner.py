"""Carries out a run of an experiment, and cleans up after one whose worker has died."""

import logging
import time
from collections.abc import Callable
from contextlib import closing

from django.utils import timezone

from console.cluster.faults import FaultError
from console.common.jobs.heartbeats import beating, stays_silent
from console.common.jobs.locks import exclusively
from console.lab.drills.surroundings import OUTAGE_ERRORS, persistently, wait_until_healthy
from console.lab.experiments import library, runs
from console.lab.experiments.figures import Result
from console.lab.experiments.lab import ExperimentError, Lab
from console.lab.experiments.models import ExperimentRun
from console.lab.workloads.client import CallError
from storeengine.errors import RequestError

logger = logging.getLogger(__name__)

_State = ExperimentRun.State
_HEALTHY_BEFORE_S = 20
_LONGEST_S = 180

_running_here: set[int] = set()


def tend(run: ExperimentRun, worker_is_stopping: Callable[[], bool]) -> None:
    if run.pk in _running_here or worker_is_stopping():
        return
    own = ExperimentRun.objects.filter(id=run.pk)
    if own.filter(state=_State.QUEUED).update(state=_State.RUNNING, seen_at=timezone.now()):
        _running_here.add(run.pk)
        try:
            _Runner(run, worker_is_stopping).carry_out()
        finally:
            _running_here.discard(run.pk)
        return
    with exclusively("abandoned experiments") as is_mine:
        if is_mine and stays_silent(own.filter(ended_at=None, seen_at=run.seen_at), worker_is_stopping):
            runs.close(run, runs.ABANDONED)


class _Runner:
    def __init__(self, run: ExperimentRun, worker_is_stopping: Callable[[], bool]) -> None:
        self._run = run
        self._worker_is_stopping = worker_is_stopping
        self._deadline = time.monotonic() + _LONGEST_S
        self._step = ""
        self._stop = ""

    def carry_out(self) -> None:
        """If this raises the run stays unfinished, and is later closed as abandoned."""
        error = result = ""
        with beating(self._beat, str(self._run)):
            try:
                result = self._experiment().to_json()
            except Exception as cause:
                error = self._explain(cause)
            self._announce("Cleaning up")
            persistently(lambda: runs.close(self._run, error, result))

    def _experiment(self) -> Result:
        run, experiment = self._run, library.find(self._run.experiment)
        with closing(Lab(run.prefix, run.owner, self._announce, self._reason_to_stop)) as lab:
            if not experiment.is_computed:
                lab.step("Checking that the cluster is healthy")
                if ailment := wait_until_healthy(_HEALTHY_BEFORE_S, lambda: bool(self._reason_to_stop())):
                    raise ExperimentError(f"The cluster was not healthy, so nothing was started. {ailment}")
            return experiment.run(lab, experiment.resolve(run.settings))

    def _explain(self, cause: Exception) -> str:
        if isinstance(cause, ExperimentError):
            return str(cause)
        if isinstance(cause, CallError):
            return f"A call that the experiment needs failed. {cause}"
        if isinstance(cause, FaultError | RequestError):
            return cause.message
        if isinstance(cause, OUTAGE_ERRORS):
            return "The control database was unavailable when the run needed it."
        logger.error("%s failed", self._run, exc_info=cause)
        return "The run met an error of Ringside's own. The worker's log has it."

    def _announce(self, step: str) -> None:
        self._step = step

    def _reason_to_stop(self) -> str:
        if self._worker_is_stopping():
            return runs.ABANDONED
        if time.monotonic() > self._deadline:
            return f"The run was given up after {_LONGEST_S} s."
        return self._stop

    def _beat(self) -> None:
        mine = ExperimentRun.objects.filter(id=self._run.pk, ended_at=None)
        if not mine.update(step=self._step, seen_at=timezone.now()):
            self._stop = runs.ABANDONED
        elif by := mine.values_list("stopped_by", flat=True).first():
            self._stop = runs.stopped(by)
