"""Sets a run's faults at their times, and keeps what became of each."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from console.cluster import faults
from console.cluster.catalog.tables import entries
from console.cluster.fault_kinds import describe
from console.cluster.models import Fault
from console.lab.drills import casting
from console.lab.drills.models import Run
from console.lab.drills.plan import Step
from console.lab.drills.report import FaultOutcome, no_recovery
from console.lab.drills.roles import Cast
from console.lab.drills.script import Script
from console.lab.runs.health import persistently, wait_until_healthy
from storeengine.faults.rules import FaultError
from storeengine.items.types import Document

_HEALTHY_BEFORE_TURN_S = 20
_ROUNDING_S = 0.01
_CLOCK_STEP_S = 2


@dataclass(frozen=True, slots=True)
class PlayedFault:
    outcome: FaultOutcome
    hit: set[str]
    fault_id: int | None


class Timeline:
    def __init__(
        self, run: Run, script: Script, cast: Cast, tables: Mapping[str, str], origin: float
    ) -> None:
        """`tables` has each workload's scratch table or queue."""
        self.played: list[PlayedFault] = []
        self.seconds = script.seconds
        self._run = run
        self._script = script
        self._cast = cast
        self._tables = tables
        self._origin = origin
        self._steady_origin = time.monotonic() - (time.time() - origin)

    def now(self) -> float:
        return time.monotonic() - self._steady_origin

    @property
    def calm_at(self) -> float:
        return max((one.outcome["ended_at"] for one in self.played), default=0)

    @property
    def unplayed(self) -> int:
        return len(self._script.steps) - len(self.played)

    def play(self, stop: threading.Event) -> None:
        late_s = 0.0
        for step in self._script.steps:
            if stop.wait(step.at + late_s * self._script.keeps_gaps - self.now()):
                return
            if step.every and (ailment := wait_until_healthy(_HEALTHY_BEFORE_TURN_S, stop.is_set)):
                self.played.append(self._refused(step.body, f"The cluster had not recovered. {ailment}"))
                return
            self._cast.leads = persistently(casting.leads)
            if stop.is_set():
                return
            late_s = max(0, self.now() - step.at)
            self.seconds = round(self._script.seconds + late_s, 1)
            self.played.append(self._strike(step))

    def fetch_ends(self) -> None:
        """Somebody may have ended a fault early."""
        ends = dict(Fault.objects.filter(owner=self._run.owner).values_list("id", "ends_at"))
        for one in self.played:
            if one.fault_id in ends:
                ended_at = round(ends[one.fault_id].timestamp() - self._origin, 3)
                one.outcome["ended_at"] = min(ended_at, one.outcome["ended_at"])

    def interference(self, until: float) -> str:
        """A fault of this run that was cut short, or another's that acted before the run's second `until`."""
        if abs(time.time() - self._origin - self.now()) > _CLOCK_STEP_S:
            return "The clock was set during the run, and faults end by the clock."
        began, ended = (datetime.fromtimestamp(self._origin + at, UTC) for at in (0, until))
        planned_s = {one.fault_id: one.outcome["body"]["seconds"] for one in self.played}
        for fault in Fault.felt().filter(ends_at__gt=began, started_at__lt=ended):
            if fault.owner != self._run.owner:
                return f"The {fault} acted during the run, and was not this drill's."
            lasted_s = (fault.ends_at - fault.started_at).total_seconds()
            is_short = lasted_s < planned_s.get(fault.pk, 0) - _ROUNDING_S
            if is_short and fault.ends_at < ended and fault.remaining != 0:
                return f"The {fault} was ended early."
        return ""

    def _strike(self, step: Step) -> PlayedFault:
        body = self._cast.fill(step.body)
        try:
            if step.workload and self._tables:
                body[step.aim] = self._tables[step.workload]
            elif step.workload:
                body = _aimed_at_command(body)
            fault = faults.start(
                **body,
                started_by=f"Run {self._run.pk} of {self._run.drill}",
                owner=self._run.owner,
                expendable=list(self._tables.values()),
            )
        except FaultError as error:
            return self._refused(body, error.message)
        at = fault.started_at.timestamp() - self._origin
        return PlayedFault(
            self._outcome(body, at, at + body["seconds"], None), self._cast.hit_by(body), fault.pk
        )

    def _refused(self, body: Document, reason: str) -> PlayedFault:
        return PlayedFault(self._outcome(body, self.now(), self.now(), reason), set(), None)

    def _outcome(self, body: Document, at: float, ended_at: float, refusal: str | None) -> FaultOutcome:
        return {
            "at": round(at, 3),
            "ended_at": round(ended_at, 3),
            "text": describe(body).replace(self._run.prefix, ""),
            "body": body,
            "refusal": refusal,
            "recovery": no_recovery(),
        }


def _aimed_at_command(body: Document) -> Document:
    """A command stands in for every workload, so a fault on one of those hits all that it has."""
    if "index" not in body:
        return {name: value for name, value in body.items() if name not in ("table", "queue", "key")}
    for table in sorted(entries.load(deleting=False), key=lambda table: table.name):
        for index in table.definition.global_indexes:
            return body | {"table": table.name, "index": index.name}
    raise FaultError("The command has no table with a global index.", "index")
