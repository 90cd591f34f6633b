"""The launcher's side of `console.launcher.forking`: processes that wait, already loaded, to be started."""

import ctypes
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_PR_SET_CHILD_SUBREAPER = 36


@contextmanager
def adopting() -> Iterator[bool]:
    """Meanwhile a descendant whose parent ends becomes our child. Gives whether the system can do that."""
    is_able = _adopt(1)
    try:
        yield is_able
    finally:
        _adopt(0)


def _adopt(flag: int) -> bool:
    arguments = map(ctypes.c_ulong, (flag, 0, 0, 0))
    return sys.platform == "linux" and not ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *arguments)


class Adopted:
    """A child that we did not start, with as much of `subprocess.Popen` as a service needs."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.returncode: int | None = None

    def poll(self) -> int | None:
        if self.returncode is None:
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            if ended:
                self.returncode = os.waitstatus_to_exitcode(status)
        return self.returncode

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


class Spare:
    def __init__(self, name: str, arguments: list[str], tag: str, output: int) -> None:
        """`arguments` are those that follow `python -m`."""
        self._gate, self.far_end = socket.socketpair()
        self._gate.setblocking(False)
        self.descriptors = (output, self.far_end.fileno())
        self.order: dict[str, Any] = {
            "name": name,
            "arguments": arguments,
            "tag": tag,
            "output": output,
            "gate": self.far_end.fileno(),
        }

    def release(self) -> Adopted | None:
        """Let it run. Gives None if it was never forked, has died, or has been released before."""
        with self._gate:
            try:
                process = Adopted(int(self._gate.recv(32)))
                if process.poll() is None:
                    self._gate.send(b".")
                    return process
            except (OSError, ValueError):
                pass
        return None
