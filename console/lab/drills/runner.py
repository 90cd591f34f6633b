"""Carries a drill's run from its health check to its verdict."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from console.cluster import faults
from console.cluster.fault_kinds import KINDS, Family
from console.common import waiting
from console.common.jobs.shutdown import worker_is_stopping
from console.data.tables import directory
from console.lab.drills import application, casting
from console.lab.drills.command_traffic import CommandTraffic
from console.lab.drills.format import parse
from console.lab.drills.models import Run
from console.lab.drills.objectives import Circumstances, conclude
from console.lab.drills.own_traffic import OwnTraffic
from console.lab.drills.plan import MAX_WAIT_S, Plan
from console.lab.drills.regions import reading as regions_reading
from console.lab.drills.regions.outboxes import OutboxWatch
from console.lab.drills.report import Report
from console.lab.drills.script import lay_out, second_region_line
from console.lab.drills.timeline import Timeline
from console.lab.drills.traffic_phase import TrafficPhase
from console.lab.drills.watching import Watching
from console.lab.runs import regions
from console.lab.runs.health import persistently, wait_until_healthy
from console.lab.runs.life import ABANDONED
from console.lab.runs.runner import RunError, Runner
from console.traffic.trails import lifecycle as trails
from storeengine import sandboxes
from storeengine.items.types import Document

_HEALTHY_AFTER_S = 120
_FIRST_REQUEST_S = 300
_RUNNER_S = MAX_WAIT_S + 60
"""For the command to end, and again for its check."""


class DrillRunner(Runner[Run]):
    model = Run

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._report: Report = run.report
        self._traffic_phase: TrafficPhase | None = None
        self._own_traffic: OwnTraffic | None = None
        self._command = CommandTraffic(run, run.report["command"]) if "command" in run.report else None

    def work(self) -> Document:
        try:
            with sandboxes.entered(self.run.sandbox):
                self._drill(parse(self.run.source))
        finally:
            self._report["phase"] = "cleaning"
            histories = self._own_traffic.histories() if self._own_traffic else {}
            persistently(lambda: self.run.keep_histories(histories))
            if self._command:
                persistently(self._command.clear_if_forsaken)
        return {"report": self._report}

    def progress(self) -> Document:
        # Whoever sees a verdict may take it that the faults and the tables are gone.
        return {"report": self._report | {"verdict": None}}

    def beat(self) -> None:
        super().beat()
        if self._command:
            self._command.listen()
        if self._traffic_phase and self._report["phase"] == "running":
            self._traffic_phase.fetch()

    def reason_to_stop(self) -> str:
        return super().reason_to_stop() or (self._command.trouble() if self._command else "")

    def _drill(self, plan: Plan) -> None:
        phase, timeline = self._prepare(plan)
        self._report["phase"] = "running"
        prefix = "" if self._report["watches"] else self.run.prefix
        outboxes = OutboxWatch(prefix) if _breaks_regions(plan) else None
        with outboxes.watched() if outboxes else nullcontext():
            phase.play(plan.abort, self.reason_to_stop, self._heal)
        ended_early, until_s = bool(self._command and self._command.has_ended), timeline.now()
        if self._command and not phase.interruption:
            self._report["phase"] = "finishing"
            self._wait_for_runner(lambda command: command.has_ended)
        self._report["phase"] = "healing"
        persistently(phase.fetch)
        reading = phase.update_report()
        unmet = self._read_trail(timeline, until_s, ended_early) if self._report["watches"] else ""
        if self._command and self._command.service:
            phase.is_recovered |= self._command.service.is_recovered
            phase.update_report()
        unhealthy = wait_until_healthy(_HEALTHY_AFTER_S, worker_is_stopping, settled=True)
        if worker_is_stopping():
            raise RunError(ABANDONED)
        if unhealthy and (foreign := self._foreign_fault()):
            raise RunError(f"The cluster did not recover. {foreign}")
        if outboxes:
            persistently(
                lambda: regions_reading.add_to(self._report, self.run.trail or 0, prefix, outboxes.waits)
            )
        if self._own_traffic:
            self._report["phase"] = "checking"
            self._report["checks"] = checks = self._own_traffic.check()
            self._report["totals"]["lost"] = sum(check["lost"] for check in checks)
            self._report["totals"]["stale_reads"] = sum(check["stale_reads"] for check in checks)
        elif self._command and not phase.interruption:
            self._report["phase"] = "checking"
            self._wait_for_runner(lambda command: command.is_checked)
        interruption = phase.interruption or self.reason_to_stop() or _refusal(plan, timeline)
        circumstances = Circumstances(
            interruption,
            unhealthy,
            phase.is_recovered,
            persistently(phase.interference),
            reading.mistaken,
            unmet,
        )
        conclude(self._report, plan.objectives, circumstances)

    def _prepare(self, plan: Plan) -> tuple[TrafficPhase, Timeline]:
        run = self.run
        self._report["phase"] = "preparing"
        self.require_health(self._foreign_fault())
        cast = casting.cast(run.seed)
        script = lay_out(plan, cast, None if self._command else directory.names(), run.seed)
        tables = {}
        if self._report["watches"] or _breaks_regions(plan):
            with trails.starting(is_exact=False) as trail:
                run.trail = trail.pk
                run.if_unfinished().update(trail=trail.pk)
        if not self._report["watches"]:
            if second_region_line(plan):
                cast.regions = regions.at_least(2)
            self._own_traffic = OwnTraffic(plan.workloads, run.prefix, cast, run.seed)
            self._own_traffic.create()
            tables = {name: workload.table for name, workload in self._own_traffic.workloads.items()}
        self.stop_if_asked()
        if self._command:
            self._report["phase"] = "waiting"
            self.beat()
            self.wait_for(self._command.has_begun, "the command to send a request", _FIRST_REQUEST_S)
            if not self._command.is_sending:
                script = replace(script, steps=[])
        traffic = self._own_traffic or self._command or Watching(run.sandbox)
        origin = traffic.begin()
        self._report.update({"origin": origin, "nodes": dict(cast.zone_of), "seconds": script.seconds})
        timeline = Timeline(run, script, cast, tables, origin)
        self._traffic_phase = TrafficPhase(self._report, traffic, timeline, origin)
        return self._traffic_phase, timeline

    def _wait_for_runner(self, is_done: Callable[[CommandTraffic], bool]) -> None:
        if command := self._command:
            waiting.until(lambda: is_done(command), _RUNNER_S, give_up=self.reason_to_stop)

    def _read_trail(self, timeline: Timeline, until_s: float, ended_early: bool) -> str:
        """Returns which fault a command did not meet."""
        command, report = self._command, self._report
        is_cut = not (command and command.has_ended) or report["command"]["was_stopped"]
        cut_at = time.time() if is_cut else None
        seen, service, missed = persistently(lambda: application.read(self.run, report, cut_at, until_s))
        report["application"] = seen
        if command is None:
            return ""
        command.service = service if seen["is_complete"] else None
        if not command.is_sending:
            return "The command sent no request for items or messages."
        if ended_early and timeline.unplayed:
            total = timeline.unplayed + len(timeline.played)
            which = f"{timeline.unplayed} of the {total} faults" if timeline.played else "the first fault"
            return f"The command ended before {which}. Make it run longer, or give `--repeat`."
        return f"No request of the command met the {missed[0]['text']}." if missed else ""

    def _heal(self) -> None:
        persistently(lambda: faults.end_owned(self.run.owner))

    def _foreign_fault(self) -> str:
        fault = faults.in_force().exclude(owner=self.run.owner).first()
        return f"The {fault} is in force, and is not this drill's." if fault else ""


def _breaks_regions(plan: Plan) -> bool:
    kinds = (KINDS[step.body["kind"]] for step in plan.steps)
    return any(kind.family is Family.REGION for kind in kinds)


def _refusal(plan: Plan, timeline: Timeline) -> str:
    """A random drill may go without a fault that the guard refuses, but any other is about its faults."""
    refused = [one.outcome for one in timeline.played if one.outcome["refusal"]]
    if not refused or (plan.random_faults and 2 * len(refused) < plan.random_faults):
        return ""
    return f"The {refused[0]['text']} could not be set. {refused[0]['refusal']}"
