"""Carries a drill's run from its health check to its verdict."""

from console.cluster import faults
from console.common.jobs.shutdown import worker_is_stopping
from console.data.tables import directory
from console.lab.drills import casting
from console.lab.drills.format import parse
from console.lab.drills.models import Run
from console.lab.drills.objectives import Circumstances, conclude
from console.lab.drills.own_traffic import OwnTraffic
from console.lab.drills.plan import Plan
from console.lab.drills.report import Report
from console.lab.drills.script import lay_out
from console.lab.drills.timeline import Timeline
from console.lab.drills.traffic_phase import TrafficPhase
from console.lab.drills.watching import Watching
from console.lab.runs.health import persistently, wait_until_healthy
from console.lab.runs.life import ABANDONED
from console.lab.runs.runner import RunError, Runner
from storeengine.items.types import Document

_HEALTHY_AFTER_S = 120


class DrillRunner(Runner[Run]):
    model = Run

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._report: Report = run.report
        self._traffic_phase: TrafficPhase | None = None
        self._own_traffic: OwnTraffic | None = None

    def work(self) -> Document:
        try:
            self._drill(parse(self.run.source))
        finally:
            self._report["phase"] = "cleaning"
            histories = self._own_traffic.histories() if self._own_traffic else {}
            persistently(lambda: self.run.keep_histories(histories))
        return {"report": self._report}

    def progress(self) -> Document:
        # Whoever sees a verdict may take it that the faults and the tables are gone.
        return {"report": self._report | {"verdict": None}}

    def beat(self) -> None:
        super().beat()
        if self._traffic_phase and self._report["phase"] == "running":
            self._traffic_phase.fetch()

    def _drill(self, plan: Plan) -> None:
        phase, timeline = self._prepare(plan)
        self._report["phase"] = "running"
        phase.play(plan.abort, self.reason_to_stop, self._heal)
        self._report["phase"] = "healing"
        persistently(phase.fetch)
        reading = phase.update_report()
        unhealthy = wait_until_healthy(_HEALTHY_AFTER_S, worker_is_stopping, settled=True)
        if worker_is_stopping():
            raise RunError(ABANDONED)
        if unhealthy and (foreign := self._foreign_fault()):
            raise RunError(f"The cluster did not recover. {foreign}")
        if self._own_traffic:
            self._report["phase"] = "checking"
            self._report["checks"] = checks = self._own_traffic.check()
            self._report["totals"]["lost"] = sum(check["lost"] for check in checks)
            self._report["totals"]["stale_reads"] = sum(check["stale_reads"] for check in checks)
        interruption = phase.interruption or self.reason_to_stop() or _refusal(plan, timeline)
        circumstances = Circumstances(
            interruption, unhealthy, phase.is_recovered, persistently(phase.interference), reading.mistaken
        )
        conclude(self._report, plan.objectives, circumstances)

    def _prepare(self, plan: Plan) -> tuple[TrafficPhase, Timeline]:
        run = self.run
        self._report["phase"] = "preparing"
        self.require_health(self._foreign_fault())
        cast = casting.cast(run.seed)
        script = lay_out(plan, cast, directory.names(), run.seed)
        tables = {}
        if plan.workloads:
            self._own_traffic = OwnTraffic(plan.workloads, run.prefix, cast, run.seed)
            self._own_traffic.create()
            tables = {name: workload.table for name, workload in self._own_traffic.workloads.items()}
        self.stop_if_asked()
        traffic = self._own_traffic or Watching()
        origin = traffic.begin()
        self._report.update({"origin": origin, "nodes": dict(cast.zone_of), "seconds": script.seconds})
        timeline = Timeline(run, script, cast, tables, origin)
        self._traffic_phase = TrafficPhase(self._report, traffic, timeline, origin)
        return self._traffic_phase, timeline

    def _heal(self) -> None:
        persistently(lambda: faults.end_owned(self.run.owner))

    def _foreign_fault(self) -> str:
        fault = faults.in_force().exclude(owner=self.run.owner).first()
        return f"The {fault} is in force, and is not this drill's." if fault else ""


def _refusal(plan: Plan, timeline: Timeline) -> str:
    """A random drill may go without a fault that the guard refuses, but any other is about its faults."""
    refused = [one.outcome for one in timeline.played if one.outcome["refusal"]]
    if not refused or (plan.random_faults and 2 * len(refused) < plan.random_faults):
        return ""
    return f"The {refused[0]['text']} could not be set. {refused[0]['refusal']}"
