"""What a recording holds. It needs no Django."""

from msgspec import Struct

from console.traffic.insights.rules.insight import Insight
from console.traffic.model.seen import Seen


class Contents(Struct):
    """A stored format, so it may only gain fields."""

    patterns: list[Seen]
    busy_s: int = 1
    """The seconds in which a request came, and at least 1. A file holds no times, so counts as one second."""
    insights: list[Insight] = []
    """Found when it stopped, as the records and samples that they rest on do not last."""

    @property
    def calls(self) -> int:
        return sum(seen.counts.calls for seen in self.patterns)
