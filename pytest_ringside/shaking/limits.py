"""Stops a test that hangs. pytest-timeout and many tests use SIGALRM, so this uses another signal."""

import signal
import threading
from collections.abc import Callable
from types import FrameType

from pytest_ringside.background import start_thread

_AGAIN_S = 0.2


class Overdue(BaseException):
    """Not an Exception, which a loop of retries would swallow."""


class Limit:
    """Raises Overdue in the main thread, again and again, while `function` runs late."""

    def __init__(self) -> None:
        self.was_reached = False
        self._seconds = 0.0
        self._is_inside = False
        self._is_due: Callable[[], bool] = bool
        self._over = threading.Event()

    def start(self, seconds: float, is_due: Callable[[], bool] = lambda: True) -> None:
        """Any thread may call it, before or during `guard`."""
        self._seconds, self._is_due = seconds, is_due
        start_thread(self._watch)

    def guard(self, function: Callable[[], object]) -> None:
        __tracebackhide__ = True
        if threading.current_thread() is not threading.main_thread():
            self._over.set()
            function()
            return
        earlier = signal.signal(signal.SIGURG, self._interrupt)
        try:
            self._is_inside = True
            function()
        finally:
            self._is_inside = False
            self._over.set()
            # SIGURG is ignored by default, so one that comes late does no harm.
            signal.signal(signal.SIGURG, earlier)

    def _watch(self) -> None:
        pause_s = self._seconds
        while not self._over.wait(pause_s):
            if self._is_due():
                self.was_reached = True
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGURG)
            pause_s = _AGAIN_S

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        __tracebackhide__ = True
        if self._is_inside and self.was_reached:
            raise Overdue(f"Stopped after {self._seconds:.0f} s.")
