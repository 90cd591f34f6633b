"""Each kind of job has room of its own in a worker, so no number of long jobs holds up another kind."""

import threading
from collections.abc import Callable
from typing import Any

from console.common.jobs.shutdown import worker_is_stopping


class Lane:
    """Runs one kind of job, on at most `width` threads. No thread waits for its turn."""

    def __init__(self, job: Callable[..., None], width: int) -> None:
        self._job = job
        self._free = width
        self._lock = threading.Lock()
        self._wanted: list[tuple[Any, ...]] = []

    def run(self, *args: Any) -> None:
        """If the lane is full, the next thread to finish does this run, once for all that are alike."""
        with self._lock:
            if args not in self._wanted:
                self._wanted.append(args)
            if not self._free:
                return
            self._free -= 1
        try:
            while (wanted := self._next_or_leave()) is not None:
                self._job(*wanted)
        except BaseException:
            with self._lock:
                self._free += 1
            raise

    def _next_or_leave(self) -> tuple[Any, ...] | None:
        with self._lock:
            if self._wanted and not worker_is_stopping():
                return self._wanted.pop(0)
            self._free += 1
            return None
