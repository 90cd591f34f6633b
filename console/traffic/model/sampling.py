"""Chooses the requests that leave a record when there are too many. All are counted either way."""

from storeengine.traces import Trace

BURST = 5000
PER_S = 250
"""For each sandbox of an `api` process. Notable requests have as much again."""
SLOW_S = 0.1


def is_notable(trace: Trace) -> bool:
    if trace.failure is not None or trace.is_put_off or trace.faults or trace.undone:
        return True
    return trace.seconds >= SLOW_S and trace.operation != "ReceiveMessage"


class Allowance:
    """Each second's records follow each other, so they still show what a client did next."""

    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = BURST

    def take(self) -> bool:
        if not self.left:
            return False
        self.left -= 1
        return True

    def refill(self) -> None:
        """Once a second."""
        self.left = min(BURST, self.left + PER_S)
