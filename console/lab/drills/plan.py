"""A drill, as its file describes it."""

from collections.abc import Mapping
from dataclasses import dataclass

from storeengine.items.types import Document

MAX_CALLS = 100_000
MAX_SECONDS = 600
MAX_SEED = 2**32 - 1
MAX_WAIT_S = 600
"""For a command that outlasts the timeline."""


@dataclass(frozen=True, slots=True)
class Load:
    """One workload, on a scratch table or queue of its own."""

    name: str
    kind: str
    settings: Document
    line: int


@dataclass(frozen=True, slots=True)
class Step:
    """One fault of the timeline. Its body may still hold roles."""

    at: float
    body: Document
    line: int = 1
    workload: str | None = None
    """Whose table or queue it aims at."""
    every: float | None = None
    """The time between turns, if its target is each node or each zone."""
    aim: str = "table"
    """The member of the body that gets the name of the workload's table or queue."""

    @property
    def ends_at(self) -> float:
        return self.at + float(self.body["seconds"])

    @property
    def stops_control(self) -> bool:
        return self.body.get("process") == "control"


@dataclass(frozen=True, slots=True)
class Plan:
    name: str
    description: str
    seconds: float
    seed: int | None
    workloads: tuple[Load, ...]
    """With none, the drill watches the cluster's own traffic."""
    steps: tuple[Step, ...]
    random_faults: int
    objectives: Mapping[str, float]
    abort: Mapping[str, float]

    @property
    def watches(self) -> bool:
        return not self.workloads
