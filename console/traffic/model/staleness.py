"""Reads that missed a write which had been acknowledged before they began.

A read is suspected if it returned a state that such a write had replaced. It is cleared if any write, even
one that is answered later or never seen to land, could have brought that state back in time.
"""

import math
from collections import Counter, OrderedDict, deque
from dataclasses import dataclass
from typing import TypeVar

from console.traffic.model.steps import Step
from console.traffic.model.touches import ABSENT, Touch

K = TypeVar("K")

_MAX_KEPT = 100_000
_LATE_S = 30
"""No write lands later than this after its answer, or is answered later than this after it has landed."""


@dataclass(slots=True)
class _Suspect:
    pattern: str
    at: float
    states: list[tuple[str, str]]
    cleared: frozenset[tuple[str, str]] = frozenset()


class StaleReads:
    """Show it the steps in the order of their answers."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._made_at: OrderedDict[tuple[str, str], float] = OrderedDict()
        self._replaced_at: OrderedDict[tuple[str, str], float] = OrderedDict()
        self._unknown_at: OrderedDict[str, float] = OrderedDict()
        self._suspects: deque[_Suspect] = deque()
        self._by_item: dict[str, deque[_Suspect]] = {}

    def note(self, step: Step) -> None:
        while self._suspects and (
            self._suspects[0].at < step.at - _LATE_S or len(self._suspects) > _MAX_KEPT
        ):
            self._settle_oldest()
        for touch in step.touches:
            if touch.after or touch.is_unknown:
                self._note_write(step, touch)
        if "stale-read" in step.faults and not step.error:
            self._counts[step.pattern] += 1
        elif states := [(one.item, one.before) for one in step.touches if self._is_outdated(step, one)]:
            self._suspects.append(suspect := _Suspect(step.pattern, step.at, states))
            for item, _ in states:
                self._by_item.setdefault(item, deque()).append(suspect)

    def by_pattern(self) -> Counter[str]:
        while self._suspects:
            self._settle_oldest()
        return self._counts

    def _note_write(self, step: Step, touch: Touch) -> None:
        for suspect in reversed(self._by_item.get(touch.item, ())):
            if suspect.at < step.began_at:
                break
            suspect.cleared |= {
                (item, state)
                for item, state in suspect.states
                if item == touch.item and (touch.is_unknown or state == touch.after)
            }
        if touch.is_unknown:
            _keep(self._unknown_at, touch.item, step.at)
            return
        replaced, made = (touch.item, touch.before), (touch.item, touch.after)
        self._replaced_at.pop(made, None)
        _keep(self._made_at, made, step.at)
        # A write that made the state and overlaps this one may have come after it.
        if not step.error and self._made_at.get(replaced, -math.inf) < step.began_at:
            _keep(self._replaced_at, replaced, step.at)

    def _is_outdated(self, step: Step, touch: Touch) -> bool:
        if touch.is_write or not touch.before or (touch.may_expire and touch.before == ABSENT):
            return False
        replaced_at = self._replaced_at.get((touch.item, touch.before), math.inf)
        unknown_at = self._unknown_at.get(touch.item, -math.inf)
        return unknown_at + _LATE_S < replaced_at < step.began_at

    def _settle_oldest(self) -> None:
        suspect = self._suspects.popleft()
        self._counts[suspect.pattern] += not suspect.cleared.issuperset(suspect.states)
        for item, _ in suspect.states:
            self._by_item[item].popleft()
            if not self._by_item[item]:
                del self._by_item[item]


def _keep(times: OrderedDict[K, float], key: K, at: float) -> None:
    times[key] = at
    times.move_to_end(key)
    if len(times) > _MAX_KEPT:
        times.popitem(last=False)
