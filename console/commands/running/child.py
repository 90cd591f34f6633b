"""Runs a command as if the user had run it: on our streams and terminal, with our signals and its status."""

import os
import resource
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from console.commands.terminal import tell

_ENDING = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
_PASSED_ON = (*_ENDING, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM)
_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_SI_KERNEL = 0x80

INTERRUPTED = tuple(-number for number in _ENDING)
"""The statuses of a command that was told to end."""


class Signalled(BaseException):
    pass


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """A signal that comes while no command runs ends this process, but after the block has cleaned up."""

    def unwind(number: int, _: object) -> None:
        raise Signalled(number)

    for number in _ENDING:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, unwind)
    try:
        yield
    except Signalled as signalled:
        exit_as(-signalled.args[0])


def run(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """The exit status, or minus the signal that ended it. It shares our group, so job control works."""
    awaited = {signal.SIGCHLD, *_PASSED_ON}
    # Without a handler, a system may drop this signal even while it is blocked.
    signal.signal(signal.SIGCHLD, lambda *_: None)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        try:
            # Python ignores these two for itself.
            restored = (signal.SIGPIPE, signal.SIGXFSZ)
            child = os.posix_spawnp(
                command[0], list(command), environment, setsigmask=mask, setsigdef=restored
            )
        except OSError as error:
            tell(f"{command[0]} cannot be run: {error.strerror}.")
            return 127 if isinstance(error, FileNotFoundError) else 126
        while True:
            number, child_has_it = _next_signal(awaited)
            if number != signal.SIGCHLD:
                if not child_has_it:
                    os.kill(child, number)
            elif (ended := os.waitpid(child, os.WNOHANG))[0]:
                return os.waitstatus_to_exitcode(ended[1])
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def exit_as(status: int) -> NoReturn:
    """A shell stops a loop or a script only if its child really died of the signal."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler to take away.
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
        # A container's first process does not die of its own signals.
        sys.exit(128 - status)
    sys.exit(status)


def _next_signal(awaited: set[signal.Signals]) -> tuple[int, bool]:
    """And whether the terminal sent it to the whole group. Many programs take a second Ctrl-C as a kill."""
    if sys.platform == "linux":
        sent = signal.sigwaitinfo(awaited)
        return sent.si_signo, sent.si_signo in _FROM_KEYBOARD and sent.si_code == _SI_KERNEL
    number = signal.sigwait(awaited)
    with suppress(OSError), Path(os.ctermid()).open("rb", buffering=0) as terminal:
        return number, number in _FROM_KEYBOARD and os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return number, False
