"""What the watched application met, from the run's trail."""

from dataclasses import asdict, dataclass, field
from typing import cast

from console.cluster.fault_kinds import KINDS, Family
from console.lab.drills.models import Run
from console.lab.drills.report import Application, FaultOutcome, PatternOutcome, Report
from console.lab.drills.traffic import Wait
from console.traffic.model.experience import Experience, Met, in_order
from console.traffic.model.patterns import Pattern
from console.traffic.model.steps import Step, Stretch, is_work
from console.traffic.recordings.files.wording import entry_in_words, printable
from console.traffic.trails import lifecycle as trails

_MAX_PATTERNS = 200
_THAW_S = 2


@dataclass(slots=True)
class Service:
    """How the timeline's requests were served. The metrics know no retries, and leave out served receives."""

    requests: int = 0
    errors: int = 0
    waits: list[Wait] = field(default_factory=list)
    is_recovered: bool = True


def read(
    run: Run, report: Report, cut_at: float | None, until_s: float
) -> tuple[Application, Service, list[FaultOutcome]]:
    """With the faults that surely no request met. `cut_at` is None if the application ended itself."""
    trail, origin = run.trail or 0, report["origin"] or 0
    whole = Stretch(is_complete=trails.stop(trail))
    experience, service = Experience(whole), Service()
    missed = [fault for fault in report["faults"] if not fault["refusal"]]
    for step in in_order(trails.stretches(trail), whole):
        experience.note(step)
        service.is_recovered = not step.is_unserved
        if step.began_at - origin <= until_s:
            service.requests += 1
            service.errors += step.is_unserved
        if missed and (step.faults or is_work(whole.patterns[step.pattern])):
            missed = [fault for fault in missed if not meets(step, fault, origin)]
    worst_first = sorted(experience.by_pattern(cut_at).items(), key=lambda one: _harm(one[1]), reverse=True)
    patterns = [_outcome(pattern, met) for pattern, met in worst_first[:_MAX_PATTERNS]]
    service.waits = [Wait(began - origin, ended - origin) for began, ended in experience.waits.values()]
    service.waits += [
        Wait(one["at"], min(one["ended_at"], until_s)) for one in report["faults"] if _stops_api(one)
    ]
    application: Application = {"is_complete": whole.is_complete, "patterns": patterns}
    return application, service, missed if whole.is_complete else []


def meets(step: Step, fault: FaultOutcome, origin: float) -> bool:
    """An outage or a fault on requests must have hit it. Any other need only have been in force."""
    kind = fault["body"]["kind"]
    if (KINDS[kind].family is Family.API or kind == "outage") and kind not in step.faults:
        return False
    ended_at = fault["ended_at"] + (_THAW_S if _stops_api(fault) else 0)
    return step.at - origin >= fault["at"] and step.began_at - origin <= ended_at


def _stops_api(fault: FaultOutcome) -> bool:
    """Nothing is served meanwhile, and a request that waits seems to begin only afterwards."""
    return fault["body"].get("process") == "api" and not fault["refusal"]


def _harm(met: Met) -> tuple[int, ...]:
    return (
        *(met.changed_twice, met.maybe_changed_twice, met.never_resent, met.failed),
        *(met.landed_twice, met.stale_reads, met.calls),
    )


def _outcome(pattern: Pattern, met: Met) -> PatternOutcome:
    tables = [*map(printable, pattern.tables)]
    names = {"pattern": entry_in_words(pattern), "operation": pattern.operation, "tables": tables}
    return cast("PatternOutcome", names | asdict(met))
