"""Where things go in a drawing, in percent of its width or height, so that it fits any page."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from console.lab.drills.templatetags.drill_words import figure, moment


class Tick(NamedTuple):
    place: float
    label: str


class Span(NamedTuple):
    left: float
    width: float


def span(left: float, right: float, least: float = 0.25) -> Span:
    return Span(left, round(max(right - left, least), 2))


def _round_step(at_least: float) -> float:
    return next(step for power in count(-1) for lead in (1, 2, 5) if (step := lead * 10.0**power) >= at_least)


class Linear:
    def __init__(self, most: float, steps: int, unit: str = "", *, round_up: bool = False) -> None:
        most = max(most, 1)
        step = _round_step(most / steps)
        self.most = math.ceil(most / step) * step if round_up else most
        values = (index * step for index in range(int(self.most / step + 1e-9) + 1))
        self.ticks = [Tick(self.place(value), figure(value, unit)) for value in values]

    def place(self, value: float) -> float:
        return round(100 * min(max(value / self.most, 0), 1), 2)


class Logarithmic:
    """From 1 to a power of ten. An outage's seconds would flatten ordinary latencies on a linear axis."""

    def __init__(self, most: float) -> None:
        self._decades = math.ceil(math.log10(max(most, 100)))
        self.ticks = [Tick(self.place(10**power), figure(10**power)) for power in range(self._decades + 1)]

    def place(self, value: float) -> float:
        return round(100 * math.log10(max(value, 1)) / self._decades, 2)


class Ordered:
    """Spaces its moments evenly. A proof rests on order, and its calls may be a thousandth of its gaps."""

    _MOST_LABELS = 10

    def __init__(self, moments: Iterable[float]) -> None:
        self._moments = sorted(set(moments))
        labelled = self._moments[:: math.ceil(len(self._moments) / self._MOST_LABELS) or 1]
        self.ticks = [Tick(self.place(at), moment(at, 3)) for at in labelled]

    def place(self, at: float) -> float:
        ranks = bisect_left(self._moments, at) + bisect_right(self._moments, at)
        return round(50 * ranks / len(self._moments), 2)
