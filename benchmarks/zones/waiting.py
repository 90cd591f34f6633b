import time
from collections.abc import Callable

PATIENCE_S = 180
_POLL_S = 0.25


class FailedError(Exception):
    """The deployment did not do what it must."""


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline_s:
            raise FailedError(f"Waited {PATIENCE_S} s in vain for {what}.")
        time.sleep(_POLL_S)
