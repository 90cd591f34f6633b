"""Claims a run and carries it out, with heartbeats. It also closes a run whose worker has died."""

import logging
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

from django.utils import timezone

from console.cluster.faults import FaultError
from console.common import waiting
from console.common.jobs.heartbeats import beating, stays_silent
from console.common.jobs.locks import exclusively
from console.common.jobs.shutdown import worker_is_stopping
from console.lab.runs import life
from console.lab.runs.health import OUTAGE_ERRORS, persistently, wait_until_healthy
from console.lab.runs.life import R
from console.lab.runs.models import State
from console.lab.runs.scratch import clean_up
from console.lab.workloads.base import WorkloadError
from console.lab.workloads.client import CallError
from console.lab.workloads.settings import SettingError
from storeengine.errors import RequestError
from storeengine.items.types import Document

logger = logging.getLogger(__name__)

T = TypeVar("T")

_HEALTHY_BEFORE_S = 20


class RunError(Exception):
    """Ends a run without a result. Its message is shown to the user."""


class Runner(ABC, Generic[R]):
    model: type[R]
    longest_s = math.inf

    def __init__(self, run: R) -> None:
        self.run = run
        self._deadline = time.monotonic() + self.longest_s
        self._told_to_stop = ""

    @abstractmethod
    def work(self) -> Document:
        """Returns the run's fields that hold its result. Its faults and scratch tables are removed for it."""

    @abstractmethod
    def progress(self) -> Document:
        """The run's fields that each heartbeat stores. It is called from another thread."""

    @classmethod
    def tend(cls) -> None:
        """Carry out the runs of this kind, oldest first, unless another worker is doing so."""
        while not worker_is_stopping() and (run := cls.model.unfinished().last()):
            row = run.if_unfinished()
            if row.filter(state=State.QUEUED).update(state=State.RUNNING, seen_at=timezone.now()):
                cls(run)._carry_out()
                continue
            with exclusively(f"abandoned {run.owner}") as is_mine:
                if not (is_mine and stays_silent(row.filter(seen_at=run.seen_at), worker_is_stopping)):
                    return
                life.close_abandoned(run)

    def beat(self) -> None:
        row = self.run.if_unfinished()
        row.update(seen_at=timezone.now(), **self.progress())
        stored = row.only("stopped_by").first()
        self._told_to_stop = stored.stop_message if stored else life.ABANDONED

    def reason_to_stop(self) -> str:
        if worker_is_stopping():
            return life.ABANDONED
        if time.monotonic() > self._deadline:
            return f"The run was given up after {self.longest_s:g} s."
        return self._told_to_stop

    def stop_if_asked(self) -> None:
        if reason := self.reason_to_stop():
            raise RunError(reason)

    def wait_for(self, look: Callable[[], T | None], what: str, timeout_s: float = 30) -> T:
        """The first true answer of `look`."""
        if found := waiting.until(look, timeout_s, give_up=self.stop_if_asked):
            return found
        raise RunError(f"Waited {timeout_s:g} s in vain for {what}.")

    def require_health(self, ailment: str = "") -> None:
        if ailment := ailment or wait_until_healthy(_HEALTHY_BEFORE_S, self.reason_to_stop):
            raise RunError(f"The cluster was not healthy, so nothing was started. {ailment}")

    def _carry_out(self) -> None:
        """If this raises the run stays unfinished, and is later closed as abandoned."""
        with beating(self.beat, str(self.run)):
            try:
                error, result = "", self.work()
            except Exception as cause:
                error, result = self._explain(cause), {}
            persistently(lambda: clean_up(self.run))
            persistently(lambda: life.end(self.run, error, **self.progress() | result))

    def _explain(self, cause: Exception) -> str:
        if isinstance(cause, RunError | SettingError | WorkloadError):
            return str(cause)
        if isinstance(cause, CallError):
            return f"A call that the run needs failed. {cause}"
        if isinstance(cause, FaultError | RequestError):
            return cause.message
        if isinstance(cause, OUTAGE_ERRORS):
            return "The control database was unavailable when the run needed it."
        logger.error("%s failed", self.run, exc_info=cause)
        return "The run met an error of Ringside's own. The worker's log has it."
