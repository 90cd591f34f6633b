"""Threads beside the one that takes signals."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_BEAT_S = 5.0


def start_thread(work: Callable[[], object]) -> threading.Thread:
    """It is deaf to signals. One that it took would not wake the main thread, nor reach `child.run`."""
    thread = threading.Thread(target=work, daemon=True)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        thread.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return thread


@contextmanager
def heartbeat(call: Callable[[], object]) -> Iterator[None]:
    """Tells the cluster that this process lives. A lost cluster is for the block itself to notice."""
    is_over = threading.Event()

    def beat() -> None:
        while not is_over.wait(_BEAT_S):
            with suppress(Exception):
                call()

    start_thread(beat)
    try:
        yield
    finally:
        is_over.set()
