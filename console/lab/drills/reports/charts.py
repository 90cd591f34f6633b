"""Throughput, errors and latency on one time axis, with faults, detections and promotions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from console.lab.drills.report import FaultOutcome, Report, Series
from console.lab.drills.reports.axes import Linear, Logarithmic, Ordered, Span, Tick, span
from console.lab.drills.templatetags.drill_words import figure, moment

_MARK_LANES = {"detection": "Detections", "promotion": "Promotions", "abort": "Aborted"}


class Bar(NamedTuple):
    span: Span
    text: str


class Curve(NamedTuple):
    label: str
    style: str
    series: Series
    values: Sequence[float | None]


class Line(NamedTuple):
    label: str
    style: str
    path: str


@dataclass(frozen=True)
class Panel:
    title: str
    unit: str
    ticks: list[Tick]
    """Placed from the top, as SVG counts."""
    lines: list[Line]


@dataclass(frozen=True)
class Timeline:
    ticks: list[Tick]
    panels: list[Panel]
    faults: list[Bar]
    marks: list[tuple[str, str, list[Tick]]]
    """A lane for each kind: the kind, its title and its marks."""
    steps: list[Bar]
    """What pointing at each step says."""


def fault_bars(faults: Sequence[FaultOutcome], axis: Linear | Ordered, prefix: str = "") -> list[Bar]:
    return [
        Bar(span(axis.place(fault["at"]), axis.place(fault["ended_at"])), prefix + fault["text"])
        for fault in faults
        if not fault["refusal"]
    ]


def timeline(report: Report) -> Timeline:
    axis, series = _time_axis(report), report["series"]
    latencies = [
        Curve("p99", "series-3", series, series["p99_ms"]),
        Curve("p50", "series-2 dashed", series, series["p50_ms"]),
    ]
    panels = _panels(
        axis,
        [Curve("", "series-1", series, series["ok"])],
        [Curve("", "error", series, series["errors"])],
        latencies,
    )
    marks = [(kind, title, _marks(report, kind, axis)) for kind, title in _MARK_LANES.items()]
    lanes = [lane for lane in marks if lane[2]]
    return Timeline(axis.ticks, panels, fault_bars(report["faults"], axis), lanes, _steps(series, axis))


def overlaid(reports: dict[str, Report]) -> Timeline:
    """Two runs, by name, each from the start of its traffic."""
    axis = _time_axis(*reports.values())
    served, errors, latencies, faults = [], [], [], []
    for (name, report), style in zip(reports.items(), ("series-1", "series-3 dashed"), strict=False):
        series = report["series"]
        served.append(Curve(name, style, series, series["ok"]))
        errors.append(Curve(name, style, series, series["errors"]))
        latencies.append(Curve(f"{name}, p99", style, series, series["p99_ms"]))
        faults += fault_bars(report["faults"], axis, f"{name}: ")
    return Timeline(axis.ticks, _panels(axis, served, errors, latencies), faults, [], [])


def _time_axis(*reports: Report) -> Linear:
    ends = [report["seconds"] for report in reports]
    ends += [at + report["series"]["step_s"] for report in reports for at in report["series"]["at"][-1:]]
    ends += [mark["at"] for report in reports for mark in report["marks"]]
    return Linear(max(ends), 10, "s")


def _panels(axis: Linear, served: list[Curve], errors: list[Curve], latencies: list[Curve]) -> list[Panel]:
    def most(curves: list[Curve]) -> float:
        return max((value or 0 for curve in curves for value in curve.values), default=0)

    def panel(title: str, unit: str, curves: list[Curve], scale: Linear | Logarithmic) -> Panel:
        ticks = [Tick(round(100 - tick.place, 2), tick.label) for tick in scale.ticks]
        lines = [Line(curve.label, curve.style, _path(curve, axis, scale)) for curve in curves]
        return Panel(title, unit, ticks, lines)

    return [
        panel("Throughput", "calls served a second", served, Linear(most(served), 4, round_up=True)),
        panel("Errors", "calls a second", errors, Linear(max(most(errors), 2), 2, round_up=True)),
        panel("Latency", "ms, log scale", latencies, Logarithmic(most(latencies))),
    ]


def _path(curve: Curve, axis: Linear, scale: Linear | Logarithmic) -> str:
    """Level across each step, and broken where a step has no value."""
    moves, is_drawing = [], False
    for at, value in zip(curve.series["at"], curve.values, strict=True):
        if value is not None:
            height = round(100 - scale.place(value), 2)
            moves.append(f"V{height}" if is_drawing else f"M{axis.place(at)} {height}")
            moves.append(f"H{axis.place(at + curve.series['step_s'])}")
        is_drawing = value is not None
    return "".join(moves)


def _marks(report: Report, kind: str, axis: Linear) -> list[Tick]:
    marks = (mark for mark in report["marks"] if mark["kind"] == kind)
    return [Tick(axis.place(mark["at"]), f"{moment(mark['at'])}: {mark['text']}") for mark in marks]


def _steps(series: Series, axis: Linear) -> list[Bar]:
    rows = zip(series["at"], series["ok"], series["errors"], series["p50_ms"], series["p99_ms"], strict=True)
    return [
        Bar(
            span(axis.place(at), axis.place(at + series["step_s"]), least=0),
            f"{moment(at, 0)}: {figure(served)} served and {figure(errors)} errors a second, "
            f"p50 {figure(p50_ms, 'ms')}, p99 {figure(p99_ms, 'ms')}",
        )
        for at, served, errors, p50_ms, p99_ms in rows
    ]
