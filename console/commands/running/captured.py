"""Runs commands away from the terminal, with a time limit. Nothing that one starts outlives it."""

import os
import selectors
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from console.commands.running import keeper
from console.common.launching.errors import LaunchError

_TAIL_BYTES = 16_000
_BLOCK_BYTES = 1 << 16
_TICK_S = 0.1


@dataclass(frozen=True)
class Captured:
    status: int | None
    """Minus the signal that ended it, or None if it was stopped."""
    seconds: float
    output: str
    """The end of both of its streams."""


class Capturer:
    """Several threads may run a command each."""

    def __init__(self, echo: Callable[[bytes], None] = lambda _: None) -> None:
        """`echo` is shown the output as it comes."""
        self.is_stopped = False
        self._echo = echo

    def stop(self) -> None:
        """Ends the commands that are running, and any that come later."""
        self.is_stopped = True

    def run(self, command: Sequence[str], environment: Mapping[str, str], limit_s: float) -> Captured:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                process = subprocess.Popen(
                    # The user's PYTHONPATH and the like are for the command.
                    [sys.executable, "-I", "-S", keeper.__file__, *command],
                    env=environment,
                    stdin=theirs.fileno(),
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            with process:
                try:
                    return self._follow(process, ours, limit_s)
                finally:
                    ours.close()

    def _follow(self, process: subprocess.Popen[bytes], line: socket.socket, limit_s: float) -> Captured:
        assert process.stdout
        began, output, tail = time.monotonic(), process.stdout.fileno(), b""
        status, seconds, is_kept = None, None, True
        with selectors.DefaultSelector() as selector:
            selector.register(output, selectors.EVENT_READ)
            selector.register(line, selectors.EVENT_READ)
            # The keeper's end is what counts, as the pipe may be held by a process that it could not end.
            while is_kept:
                for ready, _ in selector.select(_TICK_S):
                    if ready.fileobj is not line:
                        tail = (tail + (block := os.read(output, _BLOCK_BYTES)))[-_TAIL_BYTES:]
                        self._echo(block)
                        if not block:
                            selector.unregister(output)
                    elif not (said := line.recv(16)):
                        is_kept = False
                    elif seconds is None:
                        status, seconds = int(said), time.monotonic() - began
                if is_kept and seconds is None and (self.is_stopped or time.monotonic() - began > limit_s):
                    seconds = time.monotonic() - began
                    line.shutdown(socket.SHUT_WR)
        os.set_blocking(output, False)
        self._echo(rest := process.stdout.read(16 * _BLOCK_BYTES) or b"")
        tail = (tail + rest)[-_TAIL_BYTES:]
        text = tail.replace(b"\0", b"").decode(errors="ignore")
        if seconds is None:
            raise LaunchError(f"The process that watched the command was ended. {text[-500:]}".strip())
        return Captured(status, seconds, text)
