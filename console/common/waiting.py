"""Waits for a condition, or retries a step, until a deadline. It needs no Django.

The first try comes at once and the last when the time is up, so a limit of zero still gives one try.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

T = TypeVar("T")
Errors = type[Exception] | tuple[type[Exception], ...]
GiveUp = Callable[[], object] | None
"""Is asked after each try that fails. A true answer ends the wait, as the deadline would."""

EVERY_S = 0.05


def tries(limit_s: float, *, every_s: float = EVERY_S, give_up: GiveUp = None) -> Iterator[None]:
    """For a loop whose body does not fit in a function. It runs out when the time is up."""
    for pause_s in _pauses(limit_s, every_s, give_up):
        time.sleep(pause_s)
        yield


def until(look: Callable[[], T], limit_s: float, *, every_s: float = EVERY_S, give_up: GiveUp = None) -> T:
    """The first true answer of `look`, or its last, false one."""
    for _ in tries(limit_s, every_s=every_s, give_up=give_up):
        if found := look():
            break
    return found


def retry(
    step: Callable[[], T], errors: Errors, limit_s: float, *, every_s: float = EVERY_S, give_up: GiveUp = None
) -> T:
    """The result of `step`, which is repeated while it raises one of `errors`. The last of them is raised."""
    for _ in tries(limit_s, every_s=every_s, give_up=give_up):
        try:
            return step()
        except errors as error:
            last = error
    raise last


async def until_async(
    look: Callable[[], object], limit_s: float, *, every_s: float = EVERY_S, give_up: GiveUp = None
) -> bool:
    """Whether `look`, which may be a coroutine function, gave a true answer in time."""
    for pause_s in _pauses(limit_s, every_s, give_up):
        await asyncio.sleep(pause_s)
        found = look()
        if await found if isinstance(found, Awaitable) else found:
            return True
    return False


async def retry_async(
    step: Callable[[], Awaitable[T]], errors: Errors, limit_s: float, *, every_s: float = EVERY_S
) -> T:
    for pause_s in _pauses(limit_s, every_s, None):
        await asyncio.sleep(pause_s)
        try:
            return await step()
        except errors as error:
            last = error
    raise last


def _pauses(limit_s: float, every_s: float, give_up: GiveUp) -> Iterator[float]:
    deadline = time.monotonic() + limit_s
    yield 0
    while not (give_up and give_up()) and (left_s := deadline - time.monotonic()) > 0:
        yield min(every_s, left_s)
