"""A script that runs one command, and outlives all that the command starts.

Its input is a socket. It answers there with the command's status, and it ends the command if the other side
closes, as that does even when its process is killed. It starts once for each run, so it imports little.
"""

import os
import select
import signal
import sys
import time

_LINGER_S = 0.5
"""For helpers that end by themselves once their parent has."""
_POLITE_S = 2.0
_POLL_S = 0.005
_PR_SET_CHILD_SUBREAPER = 36


def _keep(command: list[str]) -> None:
    _adopt_orphans()
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    try:
        leader = os.posix_spawnp(
            command[0],
            command,
            os.environ,
            file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
            setpgroup=0,
            # Python ignores these two for itself.
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
        )
    except OSError as error:
        os.write(2, os.fsencode(f"{command[0]} cannot be run: {error.strerror}.\n"))
        os.write(0, b"127" if isinstance(error, FileNotFoundError) else b"126")
        return
    try:
        if (status := _status_of(leader, woken)) is not None:
            os.write(0, b"%d" % status)
            _have_ended(leader, _LINGER_S)
    finally:
        _end_all(leader)


def _adopt_orphans() -> None:
    """A daemon can leave its session and clear its variables, but it stays our descendant."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _status_of(leader: int, woken: int) -> int | None:
    """None if it is to be stopped."""
    while 0 not in select.select([0, woken], [], [])[0] and signal.SIGTERM not in os.read(woken, 4096):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == leader:
                return os.waitstatus_to_exitcode(ended[1])
    return None


def _end_all(leader: int) -> None:
    """SIGTERM comes first, as a command such as `docker run` must pass it on."""
    if _have_ended(leader, 0):
        return
    _send(leader, signal.SIGTERM)
    if _have_ended(leader, _POLITE_S):
        return
    # Each death hands us that process's children. One that is another user's cannot be ended.
    while _send(leader, signal.SIGKILL) and not _have_ended(leader, _POLL_S):
        pass


def _have_ended(leader: int, within_s: float) -> bool:
    deadline = time.monotonic() + within_s
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            if sys.platform == "linux" or not _send(leader, 0):
                return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_S)


def _send(leader: int, number: int) -> bool:
    """To the groups of our children, whose ids cannot be reused until we reap them. True if any got it."""
    was_sent = False
    for target in _targets() if sys.platform == "linux" else {-leader}:
        try:
            os.kill(target, number)
        except (ProcessLookupError, PermissionError):
            continue
        was_sent = True
    return was_sent


def _targets() -> set[int]:
    targets = set()
    for pid in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208 - pathlib is slow to import
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:  # noqa: PTH123
                parent, group = map(int, file.read().rpartition(b")")[2].split()[1:3])
        except (OSError, ValueError):
            continue
        if parent == os.getpid():
            targets.add(int(pid) if group == os.getpgrp() else -group)
    return targets


if __name__ == "__main__":
    _keep(sys.argv[1:])
