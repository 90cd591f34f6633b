"""The user's handler, as a child process. Each kind takes an invocation, and gives the result to report."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from console.common.launching.errors import LaunchError

_LOAD_S = 60


class Command:
    """It is started for each event, which it reads on standard input."""

    def __init__(self, words: Sequence[str], variables: Mapping[str, str]) -> None:
        if shutil.which(words[0]) is None:
            raise LaunchError(f"There is no command {words[0]}.")
        self._words, self._variables = words, variables

    def invoke(self, invocation: dict[str, Any]) -> dict[str, str]:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            self._words, stdin=pipe, stdout=pipe, env=self._variables, start_new_session=True
        ) as child:
            try:
                output, _ = child.communicate(invocation["event"].encode() + b"\n", invocation["timeout_s"])
            except subprocess.TimeoutExpired:
                return _timed_out(invocation["timeout_s"])
            finally:
                if child.returncode is None:
                    _kill(child)
        text = output.decode(errors="replace")
        print(text, end="", flush=True)
        return _exited(child.returncode) if child.returncode else {"reply": _reply_in(text)}

    def close(self) -> None:
        pass


class Function:
    """As in Lambda, its process is kept between events, unless it crashes or takes too long."""

    def __init__(self, name: str, variables: Mapping[str, str]) -> None:
        self._name, self._variables = name, variables
        self._child: subprocess.Popen[bytes] | None = None
        self._start()

    def invoke(self, invocation: dict[str, Any]) -> dict[str, str]:
        if self._child is None or self._child.poll() is not None:
            self.close()
            self._start()
        with suppress(BrokenPipeError):
            print(json.dumps(invocation), file=self._invocations, flush=True)
        return self._result(invocation["timeout_s"])

    def close(self) -> None:
        if self._child is not None:
            _kill(self._child)
            self._child = None
            self._results.close()
            with suppress(BrokenPipeError):
                self._invocations.close()

    def _start(self) -> None:
        (its_in, my_out), (my_in, its_out) = os.pipe(), os.pipe()
        # The user's Python has the handler's libraries, which Ringside's may lack.
        python, bootstrap = (
            shutil.which("python3") or sys.executable,
            Path(__file__).with_name("bootstrap.py"),
        )
        self._child = subprocess.Popen(
            [python, "-u", bootstrap, self._name, str(its_in), str(its_out)],
            stdin=subprocess.DEVNULL,
            pass_fds=(its_in, its_out),
            env=self._variables,
            start_new_session=True,
        )
        os.close(its_in)
        os.close(its_out)
        self._invocations, self._results = os.fdopen(my_out, "w"), os.fdopen(my_in)
        if error := self._result(_LOAD_S).get("error"):
            self.close()
            raise LaunchError(f"{python} could not load {self._name}. {error}")

    def _result(self, timeout_s: float) -> dict[str, str]:
        child = self._child
        assert child is not None
        has_spoken = select.select([self._results], [], [], timeout_s)[0]
        if has_spoken and (line := self._results.readline()).endswith("\n"):
            return dict(json.loads(line))
        if has_spoken:
            with suppress(subprocess.TimeoutExpired):
                child.wait(1)
        self.close()
        return _exited(child.returncode) if has_spoken else _timed_out(timeout_s)


def _reply_in(output: str) -> str:
    """All of it if that is JSON, and else its last line, so that a command may log before it replies."""
    try:
        json.loads(output)
    except ValueError:
        return output.strip().rpartition("\n")[2]
    return output


def _kill(child: subprocess.Popen[bytes]) -> None:
    if child.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def _timed_out(timeout_s: float) -> dict[str, str]:
    return {"error": f"Task timed out after {timeout_s} seconds."}


def _exited(status: int) -> dict[str, str]:
    return {"error": f"The handler exited with status {status}."}
