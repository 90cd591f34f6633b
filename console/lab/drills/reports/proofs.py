"""A violation as a timeline: the calls that cannot all be true, and the faults in force between them."""

from dataclasses import dataclass
from typing import Any

from console.lab.drills.report import Report
from console.lab.drills.reports.axes import Ordered, Span, Tick, span
from console.lab.drills.reports.charts import Bar, fault_bars
from console.lab.drills.templatetags.drill_words import Look
from console.lab.history import Operation, Outcome


@dataclass(frozen=True)
class Call:
    operation: Operation
    look: Look
    span: Span
    doubt: Span | None
    """A write without an answer may land at any later time."""

    @property
    def took_ms(self) -> float:
        return 1000 * (self.operation.ended_s - self.operation.started_s)


@dataclass(frozen=True)
class Proof:
    workload: str
    title: str
    message: str
    calls: list[Call]
    faults: list[Bar]
    ticks: list[Tick]
    is_first_of_its_kind: bool


def proofs(report: Report) -> list[Proof]:
    return [_proof(report, check, one) for check in report["checks"] for one in check["violations"]]


def _proof(report: Report, check: dict[str, Any], violation: dict[str, Any]) -> Proof:
    operations = [_operation(document) for document in violation["proof"]]
    moments = [at for one in operations for at in (one.started_s, one.ended_s)]
    first, last = min(moments, default=0), max(moments, default=0)
    faults = [
        fault
        for fault in report["faults"]
        if moments and not fault["refusal"] and fault["at"] < last and fault["ended_at"] > first
    ]
    axis = Ordered(moments + [at for fault in faults for at in (fault["at"], fault["ended_at"])])
    lost = {write["id"] for write in check["lost_writes"]}
    alike = (one for one in check["violations"] if one["kind"] == violation["kind"])
    return Proof(
        check["workload"],
        violation["kind"].replace("-", " ").capitalize(),
        violation["message"],
        [_call(one, axis, is_lost=one.id in lost) for one in operations],
        fault_bars(faults, axis),
        axis.ticks,
        next(alike) is violation,
    )


def _operation(document: dict[str, Any]) -> Operation:
    return Operation.from_json({name: value for name, value in document.items() if name != "text"})


def _call(operation: Operation, axis: Ordered, *, is_lost: bool) -> Call:
    end = axis.place(operation.ended_s)
    doubt = span(end, 100) if operation.outcome is Outcome.INDETERMINATE else None
    look = Look("Acknowledged, then lost", "error", "error") if is_lost else _look(operation)
    return Call(operation, look, span(axis.place(operation.started_s), end), doubt)


def _look(operation: Operation) -> Look:
    if operation.outcome is Outcome.INDETERMINATE:
        return Look("May have landed", "warning", "warning")
    if operation.outcome is Outcome.FAILED:
        return Look("Changed nothing", "neutral", "close")
    if operation.is_write:
        return Look("Acknowledged", "ok", "check")
    return Look("Read after healing" if operation.is_final else "Read", "info", "search")
