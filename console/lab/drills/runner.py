"""Carries a run from its health check to its verdict, and closes one whose worker has died."""

import logging
from collections.abc import Callable

from django.utils import timezone

from console.cluster import faults
from console.common.jobs.heartbeats import beating, stays_silent
from console.common.jobs.locks import exclusively
from console.data.tables import directory
from console.lab.drills import runs, surroundings
from console.lab.drills.format import DrillError, parse
from console.lab.drills.models import Run
from console.lab.drills.objectives import Circumstances, conclude
from console.lab.drills.plan import Plan
from console.lab.drills.report import Report
from console.lab.drills.scratch import Scratch
from console.lab.drills.script import lay_out
from console.lab.drills.surroundings import OUTAGE_ERRORS, persistently
from console.lab.drills.timeline import Timeline
from console.lab.drills.traffic_phase import Bout
from console.lab.drills.watching import Watching
from console.lab.workloads.base import WorkloadError
from console.lab.workloads.settings import SettingError
from storeengine.items.types import Document

logger = logging.getLogger(__name__)

_HEALTHY_BEFORE_S = 15
_HEALTHY_AFTER_S = 120

_running_here: set[int] = set()


class _NoVerdictError(Exception):
    pass


def tend(run: Run, worker_is_stopping: Callable[[], bool]) -> None:
    if run.pk in _running_here or worker_is_stopping():
        return
    queued = Run.objects.filter(id=run.pk, state=Run.State.QUEUED)
    if not queued.update(state=Run.State.RUNNING, seen_at=timezone.now()):
        _close_if_abandoned(run, worker_is_stopping)
        return
    _running_here.add(run.pk)
    try:
        _Runner(run, worker_is_stopping).carry_out()
    finally:
        _running_here.discard(run.pk)


def _close_if_abandoned(run: Run, worker_is_stopping: Callable[[], bool]) -> None:
    unchanged = Run.objects.filter(id=run.pk, state=Run.State.RUNNING, seen_at=run.seen_at)
    with exclusively("abandoned runs") as is_mine:
        if is_mine and stays_silent(unchanged, worker_is_stopping):
            runs.close(run, runs.ABANDONED)


class _Runner:
    def __init__(self, run: Run, worker_is_stopping: Callable[[], bool]) -> None:
        self._run = run
        self._report: Report = run.report
        self._worker_is_stopping = worker_is_stopping
        self._abort = ""
        self._bout: Bout | None = None
        self._scratch: Scratch | None = None

    def carry_out(self) -> None:
        """If this raises the run stays unfinished, and is later closed as abandoned."""
        with beating(self._publish, str(self._run)):
            try:
                self._drill(parse(self._run.source))
            except (_NoVerdictError, DrillError, SettingError, WorkloadError) as error:
                self._give_up(str(error))
            except OUTAGE_ERRORS:
                self._give_up("The control database was unavailable when the run needed it.")
            except Exception:
                logger.exception("%s failed", self._run)
                self._give_up("The run met an error of Ringside's own. The worker's log has it.")
            self._report["phase"] = "cleaning"
            persistently(lambda: surroundings.clean_up(self._run))
            histories: dict[str, list[Document]] = self._scratch.histories() if self._scratch else {}
            persistently(lambda: self._run.keep_histories(histories))
        persistently(lambda: runs.finish(self._run, self._report))

    def _drill(self, plan: Plan) -> None:
        bout, timeline = self._prepare(plan)
        self._report["phase"] = "running"
        bout.fight(plan.abort, self._reason_to_stop, self._heal)
        self._report["phase"] = "healing"
        persistently(bout.fetch)
        reading = bout.account()
        unhealthy = surroundings.wait_until_healthy(_HEALTHY_AFTER_S, self._worker_is_stopping, settled=True)
        if self._worker_is_stopping():
            raise _NoVerdictError(runs.ABANDONED)
        if unhealthy and (foreign := surroundings.foreign_fault(self._run)):
            raise _NoVerdictError(f"The cluster did not recover. {foreign}")
        if self._scratch:
            self._report["phase"] = "checking"
            self._report["checks"] = checks = self._scratch.check()
            self._report["totals"]["lost"] = sum(check["lost"] for check in checks)
            self._report["totals"]["stale_reads"] = sum(check["stale_reads"] for check in checks)
        interruption = bout.interruption or self._abort or _refusal(plan, timeline)
        circumstances = Circumstances(
            interruption, unhealthy, bout.is_recovered, persistently(bout.interference), reading.mistaken
        )
        conclude(self._report, plan.objectives, circumstances)

    def _prepare(self, plan: Plan) -> tuple[Bout, Timeline]:
        run = self._run
        self._report["phase"] = "preparing"
        ailment = surroundings.foreign_fault(run) or surroundings.wait_until_healthy(
            _HEALTHY_BEFORE_S, lambda: bool(self._reason_to_stop())
        )
        if ailment:
            raise _NoVerdictError(f"The cluster was not healthy, so nothing was started. {ailment}")
        cast = surroundings.cast(run.seed)
        script = lay_out(plan, cast, directory.names(), run.seed)
        tables = {}
        if plan.workloads:
            self._scratch = Scratch(plan.workloads, run.prefix, cast, run.seed)
            self._scratch.create()
            tables = {name: workload.table for name, workload in self._scratch.workloads.items()}
        if reason := self._reason_to_stop():
            raise _NoVerdictError(reason)
        traffic = self._scratch or Watching()
        origin = traffic.begin()
        self._report.update({"origin": origin, "nodes": dict(cast.zone_of), "seconds": script.seconds})
        timeline = Timeline(run, script, cast, tables, origin)
        self._bout = Bout(self._report, traffic, timeline, origin)
        return self._bout, timeline

    def _heal(self) -> None:
        persistently(lambda: faults.end_owned(self._run.owner))

    def _reason_to_stop(self) -> str:
        return runs.ABANDONED if self._worker_is_stopping() else self._abort

    def _give_up(self, reason: str) -> None:
        self._report.update({"verdict": "unknown", "summary": reason})

    def _publish(self) -> None:
        mine = Run.objects.filter(id=self._run.pk, state=Run.State.RUNNING)
        # Whoever sees a verdict may take it that the faults and the tables are gone.
        report = self._report | {"verdict": None}
        if not mine.update(report=report, seen_at=timezone.now()):
            self._abort = runs.ABANDONED
        elif by := mine.values_list("aborted_by", flat=True).first():
            self._abort = runs.aborted(by)
        if self._bout and report["phase"] == "running":
            self._bout.fetch()


def _refusal(plan: Plan, timeline: Timeline) -> str:
    """A random drill may go without a fault that the guard refuses, but any other is about its faults."""
    refused = [blow.outcome for blow in timeline.blows if blow.outcome["refusal"]]
    if not refused or (plan.random_faults and 2 * len(refused) < plan.random_faults):
        return ""
    return f"The {refused[0]['text']} could not be set. {refused[0]['refusal']}"
