"""A shake as it is shown. This is a stored format, and what `--json` prints."""

from typing import Literal, TypeAlias

from msgspec import Struct

from console.lab.shakes.model.baseline import Difference
from console.lab.shakes.model.judging import Symptom
from console.lab.shakes.model.observing import Shown

Cell: TypeAlias = Literal[
    "finding",
    "accepted",
    "suspect",
    "running",
    "unsteady",
    "undecided",
    "gave-up",
    "deferred",
    "survived",
    "no-effect",
    "waiting",
    "not-tried",
]
"""Of several trials in one cell, the one that comes first here is shown."""

Mistake: TypeAlias = Literal[
    "twice",
    "own-write",
    "duplicate",
    "redelivered",
    "order",
    "unprocessed",
    "page",
    "stale",
    "late",
    "dropped",
    "half-done",
]


class Column(Struct):
    name: str
    words: str


class Row(Struct):
    id: str
    operation: str
    pattern: str
    calls: int
    cells: dict[str, Cell]
    """By column. What cannot happen to the pattern is left out."""


class Sighting(Struct):
    pattern: str
    """The id of a row."""
    happening: str
    """The name of a column."""


class Fix(Struct):
    words: str
    sdk: str = ""
    code: str = ""


class Finding(Struct):
    id: str
    """What the file of accepted findings lists."""
    mistake: Mistake
    symptom: Symptom
    summary: str
    is_accepted: bool
    seen: list[Sighting]
    operation: str
    request: str
    """Its JSON, which is cut short if it is long."""
    caller: str
    around: list[Shown]
    differences: list[Difference]
    more_differences: int
    fix: Fix
    runs: int
    run: str
    """Names the run, for `--repeat`."""
    repeat: str
    output: str


class Report(Struct):
    state: Literal["learning", "shaking", "ended"] = "learning"
    verdict: Literal["passed", "failed", "unknown"] = "unknown"
    summary: str = ""
    output: str = ""
    """Of the run that kept it from a verdict."""
    seconds: float = 0.0
    runs: int = 0
    clean_runs: int = 0
    is_side_by_side: bool = False
    done: int = 0
    planned: int = 0
    """These two count trials. Each is one run, or more if it must be confirmed."""
    calls_not_tried: int = 0
    """Trials on further calls of a pattern, for which there was no time."""
    irregular: list[str] = []
    """The patterns that were not tried, as only some clean runs have them."""
    columns: list[Column] = []
    rows: list[Row] = []
    findings: list[Finding] = []
    varying: list[tuple[str, str]] = []
    """Each table or queue, with an attribute that differs between clean runs. An empty one is for items."""
    unused_accepted: list[str] = []
