"""`ringside up --detach`. Until it is ready the launcher keeps our output, so a failure is told as usual."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def detach(log: Path) -> Callable[[], None]:
    """Returns only in a new background process, which calls the result once it is ready."""
    reading, writing = os.pipe()
    sys.stdout.flush()
    if child := os.fork():
        os.close(writing)
        sys.exit(_wait_until_ready(child, reading))
    os.close(reading)
    os.setsid()
    _redirect(os.open(os.devnull, os.O_RDONLY), 0)

    def let_go() -> None:
        # Whoever reads our output, as `$(...)` does, waits until nobody holds it.
        _redirect(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), 1, 2)
        with suppress(BrokenPipeError):
            os.write(writing, b".")
        os.close(writing)

    return let_go


def _wait_until_ready(child: int, reading: int) -> int:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: os.kill(child, signal.SIGTERM))
    if os.read(reading, 1):
        return 0
    # A launcher that was told to stop exits with 0, but there is no cluster.
    return max(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 1)


def _redirect(descriptor: int, *streams: int) -> None:
    for stream in streams:
        os.dup2(descriptor, stream)
    if descriptor not in streams:
        os.close(descriptor)
