"""Where a log stood a set time ago, for the `index-lag` fault and for stale reads."""

from bisect import bisect_right
from collections import deque
from operator import itemgetter


class Arrivals:
    """When a range's committed positions were noticed. It remembers only what the longest delay needs."""

    def __init__(self) -> None:
        self._seen: deque[tuple[float, int]] = deque([(float("-inf"), 0)])

    def note(self, now: float, position: int, longest_delay_s: float) -> None:
        if position > self._seen[-1][1]:
            self._seen.append((now, position))
        while len(self._seen) > 1 and self._seen[1][0] <= now - longest_delay_s:
            self._seen.popleft()

    def position_at(self, moment: float) -> int:
        """The newest position noticed by then, or the oldest that is remembered."""
        return self._seen[max(0, bisect_right(self._seen, moment, key=itemgetter(0)) - 1)][1]
