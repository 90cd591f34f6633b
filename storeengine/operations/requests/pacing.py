"""Shares the event loop while the parts of a large request are worked through."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

_TURN_S = 0.005

_Part = TypeVar("_Part")


async def paced(parts: Iterable[_Part]) -> AsyncIterator[_Part]:
    """The parts, with a turn for other tasks whenever their handling has taken a while.

    A legal request can take seconds to parse, and nodes whose probes waited that long would seem dead.
    Giving way after every part would instead make small requests slow in a busy process.
    """
    turn_ends = time.perf_counter() + _TURN_S
    for part in parts:
        yield part
        if time.perf_counter() > turn_ends:
            await asyncio.sleep(0)
            turn_ends = time.perf_counter() + _TURN_S
