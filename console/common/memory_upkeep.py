"""Keeps the cycle collector off the hot path of a long-lived process, and gives its free memory back."""

import asyncio
import ctypes
import gc
from collections.abc import Callable

import psutil

LOOK_EVERY_S = 15
SLACK_BYTES = 24 << 20

_EARLY_TRIES = (1, 2, 4, 8)
_LOOKS_PER_TRY = 16


def settle() -> None:
    """Call once the process has started. What it has loaded by then lives for ever, and need not be scanned.

    A request makes hundreds of objects that live for milliseconds. At the default threshold of 700 they are
    scanned, and promoted, before they are freed.
    """
    gc.freeze()
    gc.set_threshold(5_000, 10, 10)


async def give_back(drop_buffers: Callable[[], None]) -> None:
    """Return what large requests have left behind. The GNU C library keeps freed memory until it is asked.

    What is in use now may be free later, so a process that stays large goes on trying, ever less often.
    """
    trim = getattr(ctypes.CDLL(None), "malloc_trim", lambda _: 0)
    first_bytes = left_bytes = _resident_bytes()
    looks = 0
    while True:
        await asyncio.sleep(LOOK_EVERY_S)
        size_bytes = _resident_bytes()
        looks = 1 if size_bytes > left_bytes + SLACK_BYTES else looks + 1
        if size_bytes > first_bytes + SLACK_BYTES and (looks in _EARLY_TRIES or looks % _LOOKS_PER_TRY == 0):
            drop_buffers()
            gc.collect()
            await asyncio.to_thread(trim, 0)
            left_bytes = _resident_bytes()


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss
