"""Makes the runs that the cluster asks for, and tells it how each ended."""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from console.commands.running import child
from console.commands.running.captured import Capturer
from console.commands.terminal import tell
from console.common.launching.errors import LaunchError
from pytest_ringside.background import start_thread
from pytest_ringside.errors import RestError
from pytest_ringside.remote_shake import RemoteShake
from pytest_ringside.shake_text import harmless
from pytest_ringside.variables import confined

_ASK_EVERY_S = 1.0
_LEAST_CHECK_LIMIT_S = 60.0
_TIMED_OUT = 124


class Runner:
    def __init__(self, shake: RemoteShake, command: Sequence[str], check: str | None) -> None:
        self._shake = shake
        self._command = command
        self._check = ["/bin/sh", "-c", check] if check else None
        self._capturer = Capturer()

    def run_all(self, on_progress: Callable[[Mapping[str, Any]], None]) -> None:
        endings: SimpleQueue[Exception | None] = SimpleQueue()
        threads: list[threading.Thread] = []

        def work(run: Mapping[str, Any]) -> None:
            try:
                self._run_captured(run)
            except Exception as error:
                endings.put(error)
            else:
                endings.put(None)

        with self._shake.attended():
            try:
                while not (reply := self._shake.ask_for_run())["has_ended"]:
                    on_progress(reply)
                    if reply["run"]:
                        threads = [*filter(threading.Thread.is_alive, threads)]
                        threads.append(start_thread(partial(work, reply["run"])))
                        continue
                    with suppress(Empty):
                        error = endings.get(timeout=_ASK_EVERY_S)
                        # A shake that was stopped in the console refuses the endings of its runs.
                        if error and not self._shake.report()["ended_at"]:
                            raise error
            finally:
                self._capturer.stop()
                for thread in threads:
                    thread.join()

    def run_attached(self) -> int:
        """The one run of a repeat. Gives the command's status."""
        with self._shake.attended():
            if not (run := self._shake.ask_for_run()["run"]):
                raise LaunchError("The shake was stopped before its run began.")
            variables, began = confined(os.environ, run["env"]), time.monotonic()
            status = child.run(self._command, run["defaults"] | variables)
            seconds = time.monotonic() - began
            try:
                if self._check and status not in child.INTERRUPTED:
                    self._shake.calm_run(run)
                    failure = child.run(self._check, variables)
                    tell(f"The check failed with status {failure}." if failure else "The check passed.")
                self._shake.finish_run(run, {"status": status, "seconds": seconds})
                self._shake.ask_for_run()
                tell(harmless(self._shake.report()["summary"]))
            except RestError as error:
                # The command's own status matters more.
                tell(f"What the fault hit is not known. {error}")
        return status

    def _run_captured(self, run: Mapping[str, Any]) -> None:
        variables = confined(os.environ, run["env"])
        ending = asdict(self._capturer.run(self._command, run["defaults"] | variables, run["limit_s"]))
        if self._check and ending["status"] is not None and not self._capturer.is_stopped:
            self._shake.calm_run(run)
            ending |= self._checked(self._check, variables, max(run["limit_s"], _LEAST_CHECK_LIMIT_S))
        if not self._capturer.is_stopped:
            self._shake.finish_run(run, ending)

    def _checked(self, check: list[str], variables: Mapping[str, str], limit_s: float) -> dict[str, Any]:
        done = self._capturer.run(check, variables, limit_s)
        if done.status is None:
            output = f"{done.output}\nThe check was stopped, as it was still running after {limit_s:.0f} s."
            return {"check_status": _TIMED_OUT, "check_output": output}
        return {"check_status": done.status, "check_output": done.output}
