"""What an experiment can draw. js/experiments/figures.js draws each kind from its JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

Tone = Literal["good", "bad", "warn"]


@dataclass(frozen=True, slots=True)
class Marked:
    """A table's cell or a headline number that is shown with a colour and a sign."""

    value: str | float
    tone: Tone


Cell = str | float | Marked | None


@dataclass(frozen=True, slots=True)
class Figure:
    title: str
    note: str = field(default="", kw_only=True)
    """How to read it."""


@dataclass(frozen=True, slots=True)
class Numbers(Figure):
    """A few headline numbers, by their labels."""

    values: Mapping[str, Cell]


@dataclass(frozen=True, slots=True)
class Bars(Figure):
    """Horizontal, a group for each label. Each series has a value for each label, or None."""

    labels: Sequence[str]
    series: Mapping[str, Sequence[float | None]]
    unit: str = ""


@dataclass(frozen=True, slots=True)
class Lines(Figure):
    """Each series has a value for each of `x`, or None. A logarithmic axis needs values above zero."""

    x: Sequence[float]
    series: Mapping[str, Sequence[float | None]]
    x_label: str
    y_label: str
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True, slots=True)
class Table(Figure):
    """The first cell of each row is its heading."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a lane, or without an `end` a moment."""

    label: str
    start: float
    end: float | None = None
    tone: Tone | None = None


@dataclass(frozen=True, slots=True)
class Timeline(Figure):
    """Spans that overlap in a lane are stacked. Without a `unit` the axis shows only their order."""

    lanes: Mapping[str, Sequence[Span]]
    unit: str = "s"


@dataclass(frozen=True, slots=True)
class Ring(Figure):
    """A way through places numbered from 0, with an arrow for each hop."""

    places: int
    path: Sequence[int]


@dataclass(frozen=True, slots=True)
class Result:
    conclusion: str
    """A few sentences, made from what was measured, that are true also if the effect did not show."""
    figures: Sequence[Figure]
    facts: Mapping[str, object]
    """The measurements as JSON, for scripts and tests."""

    def to_json(self) -> str:
        figures = [{"kind": type(figure).__name__.lower(), **asdict(figure)} for figure in self.figures]
        whole = {"conclusion": self.conclusion, "figures": figures, "facts": self.facts}
        return json.dumps(whole, allow_nan=False)
