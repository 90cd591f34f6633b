"""The user's side of a drill whose workload is a command: it runs that and its check when the run says so."""

import math
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from console.commands.client import RestClient, RestError
from console.commands.running.captured import Capturer
from console.commands.terminal import tell
from console.common.launching.errors import LaunchError
from pytest_ringside.background import start_thread
from pytest_ringside.variables import confined


class DrilledCommand:
    def __init__(self, command: Sequence[str], check: str | None, wait_s: float, *, repeats: bool) -> None:
        """`wait_s` is how long the command may outlast the timeline."""
        if shutil.which(command[0]) is None:
            raise LaunchError(
                f"{command[0]} cannot be run: there is no such program, or it is not executable."
            )
        self._command = command
        self._check = check
        self._wait_s = wait_s
        self._repeats = repeats
        self._capturer, self._checker = Capturer(_echo), Capturer(_echo)
        self._threads: dict[str, threading.Thread] = {}
        self._news: dict[str, Any] = {}
        self._stop_at = math.inf
        self._failure: Exception | None = None

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Nothing that it has started outlives the block."""
        try:
            yield
        finally:
            self._capturer.stop()
            self._checker.stop()
            for thread in self._threads.values():
                thread.join()

    def tend(self, client: RestClient, variables: Mapping[str, str], run: Mapping[str, Any]) -> None:
        """Call it with each look at the run."""
        if self._failure:
            raise LaunchError(f"The command could not be followed. {self._failure}")
        phase = run["phase"]
        self._repeats &= phase not in ("finishing", "healing", "checking", "cleaning")
        if phase == "waiting":
            self._begin("status", self._capturer, self._command, variables)
        elif phase == "finishing" and self._stop_at == math.inf and "status" not in self._news:
            tell(f"The faults are over. The command has {self._wait_s:g} s to end, and is then stopped.")
            self._stop_at = time.monotonic() + self._wait_s
        elif phase == "checking" and self._check:
            self._begin("check_status", self._checker, ["/bin/sh", "-c", self._check], variables)
        if time.monotonic() >= self._stop_at or phase in ("healing", "checking", "cleaning"):
            self._capturer.stop()
        # The drill may have taken the control database down. The next call says it all again.
        with suppress(RestError):
            client.call("POST", f"runs/{run['id']}/command/", dict(self._news))

    def _begin(
        self, name: str, capturer: Capturer, command: Sequence[str], variables: Mapping[str, str]
    ) -> None:
        def work() -> None:
            try:
                for turn in count(1):
                    status = capturer.run(command, confined(os.environ, variables), math.inf).status
                    if status and turn > 1:
                        tell(
                            f"Run {turn} of the command failed. It began with the data that the others left."
                        )
                    if status != 0 or not self._repeats:
                        break
            except (LaunchError, OSError) as error:
                self._failure = error
                return
            if status is not None:
                self._news[name] = status
            elif name == "status" and time.monotonic() >= self._stop_at:
                self._news |= {"status": 0, "was_stopped": True}

        if name not in self._threads:
            self._threads[name] = start_thread(work)


def _echo(output: bytes) -> None:
    """Standard output is for the report."""
    with suppress(OSError):
        sys.stderr.buffer.write(output)
        sys.stderr.buffer.flush()
