"""Chooses the requests that leave a record when there are too many. All are counted either way."""

from storeengine.traces import Trace

BURST = 5000
PER_S = 250
"""For each sandbox of an `api` process. Notable requests have as much again."""
BUSY_PER_S = 1500
PER_BUSY_S = 25
"""The ordinary records of a second, once requests come faster than BUSY_PER_S."""
SLOW_S = 0.1

_PACE_STEP = 256


def is_notable(trace: Trace) -> bool:
    if trace.failure is not None or trace.is_put_off or trace.faults or trace.undone:
        return True
    return trace.seconds >= SLOW_S and trace.operation != "ReceiveMessage"


class Allowance:
    """Each second's records follow each other, so they still show what a client did next."""

    __slots__ = ("_paced_at", "_saved", "left")

    def __init__(self) -> None:
        self.left = BURST
        self._saved = 0
        self._paced_at = 0.0

    def take(self) -> bool:
        if not self.left:
            return False
        self.left -= 1
        return True

    def take_unless_rushed(self, now: float) -> bool:
        """Load that has just begun is known by its pace, before its first second is over."""
        if not self.left:
            return False
        if self.left % _PACE_STEP == 0:
            if 0 <= now - self._paced_at < _PACE_STEP / BUSY_PER_S:
                self.left, self._saved = 0, self._saved + self.left
                return False
            self._paced_at = now
        return self.take()

    def refill(self, *, is_busy: bool = False) -> None:
        """Once a second."""
        stock, self._paced_at = self.left + self._saved, 0.0
        if is_busy:
            self.left, self._saved = PER_BUSY_S, max(0, stock - PER_BUSY_S)
        else:
            self.left, self._saved = min(BURST, stock + PER_S), 0
