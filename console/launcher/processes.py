"""Recognises and ends the processes that a launcher started, orphans included.

Each of them carries a random tag that was drawn for one run of one launcher. Nothing is matched by its
program's name alone, and psutil checks a process's start time before each signal, in case its id was reused.
"""

import os
import signal
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import psutil

from console.common import waiting

TAG_VARIABLE = "RINGSIDE_PROCESS_TAG"

_KILL_TIMEOUT_S = 10.0
_STOP_TIMEOUT_S = 2.0
_POLL_S = 0.005


class Process(Protocol):
    """A child of the launcher."""

    pid: int

    def poll(self) -> int | None: ...

    def send_signal(self, number: int, /) -> None: ...

    def kill(self) -> None: ...


def postgres_processes(tag: str) -> list[psutil.Process]:
    """The postmasters and backends whose `cluster_name` is `tag`, or begins with it and a slash.

    Backends leave their parent's session, and in a container even root may not read another user's working
    folder or environment. The title, where PostgreSQL shows `cluster_name`, is open to all.
    """

    def matches(process: psutil.Process) -> bool:
        if process.name() != "postgres":
            return False
        words = " ".join(process.cmdline()).split()
        names = (word.removeprefix("cluster_name=").removesuffix(":") for word in words)
        return any(_is_under(name, tag) for name in names)

    return _select(matches)


def procfile_processes(tag: str, folder: Path) -> list[psutil.Process]:
    """The processes that were started in `folder` with the tag in their environment, and their children."""
    return _select(
        lambda process: (
            process.cwd() == str(folder) and _is_under(process.environ().get(TAG_VARIABLE, ""), tag)
        )
    )


def kill(find: Callable[[], list[psutil.Process]]) -> None:
    """SIGKILL what `find` returns until it returns nothing, as a process may fork after it was listed."""
    while found := find():
        send(found, signal.SIGKILL)
        if not wait_until_dead(found, timeout_s=_KILL_TIMEOUT_S):
            raise TimeoutError(f"Processes outlived SIGKILL: {[process.pid for process in found]}")


def freeze(find: Callable[[], list[psutil.Process]]) -> list[psutil.Process]:
    """SIGSTOP what `find` returns until it returns nothing new, and return all that was stopped."""
    frozen: list[psutil.Process] = []
    while found := [process for process in find() if process not in frozen]:
        send(found, signal.SIGSTOP)
        frozen += found
        # One that is in the middle of a fork stops only once its child exists.
        waiting.until(lambda: all(map(_is_still, found)), _STOP_TIMEOUT_S, every_s=_POLL_S)
    return frozen


def send(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def wait_until_dead(processes: list[psutil.Process], *, timeout_s: float) -> bool:
    return waiting.until(lambda: not any(map(is_alive, processes)), timeout_s, every_s=_POLL_S)


def is_alive(process: psutil.Process) -> bool:
    """A zombie counts as dead: it holds nothing, and a container's first process may never reap it."""
    try:
        return process.is_running() and process.status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    except psutil.NoSuchProcess:
        return False


def _is_still(process: psutil.Process) -> bool:
    try:
        return process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    except psutil.NoSuchProcess:
        return True


def _is_under(name: str, tag: str) -> bool:
    return name == tag or name.startswith(f"{tag}/")


def _select(matches: Callable[[psutil.Process], bool]) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if pid != os.getpid() and matches(process) and is_alive(process):
                found.append(process)
    return found
