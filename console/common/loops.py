"""Runs the endless loops of a process."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any


@asynccontextmanager
async def running(*loops: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run endless coroutines beside a block. If one fails, so does the block."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(loop) for loop in loops]
        yield
        for task in tasks:
            task.cancel()


async def every(
    pause_s: float,
    is_due: Callable[[], object],
    work: Callable[[], Awaitable[object]],
    *passing: type[Exception],
) -> None:
    """After each pause, do the work if it is due. An error that is `passing` ends only that round."""
    while True:
        await asyncio.sleep(pause_s)
        if is_due():
            with suppress(*passing):
                await work()
