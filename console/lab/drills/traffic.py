"""What a run asks of its traffic, be that its own workloads or the user's application."""

from dataclasses import dataclass
from typing import Protocol

from console.lab.drills.report import Series, Totals


@dataclass(frozen=True, slots=True)
class Wait:
    """A stretch in which some client was not served. Times are seconds since the traffic began."""

    began_at: float
    ended_at: float
    is_over: bool = True

    @property
    def seconds(self) -> float:
        return self.ended_at - self.began_at


@dataclass(frozen=True, slots=True)
class Reading:
    series: Series
    totals: Totals
    waits: list[Wait]
    recent: dict[str, float | None]
    """What each abort condition is held against."""
    is_short: bool = False
    """Whether a workload has yet to reach its quota of writes."""
    mistaken: int = 0
    """At least this many watched calls were refused for what they asked, and show little of the cluster."""
    has_ended: bool = False
    """Whether the command that sent it is over."""


class Traffic(Protocol):
    def begin(self) -> float:
        """Returns the Unix time from which everything is counted."""

    def fetch(self) -> None:
        """Bring in what `read` needs from the control database, which may be down."""

    def read(self, until_s: float) -> Reading: ...

    def end(self) -> None: ...


def ongoing_s(waits: list[Wait]) -> float:
    return max((wait.seconds for wait in waits if not wait.is_over), default=0)
