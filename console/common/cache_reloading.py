"""Keeping a process's caches in step with the control database."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeAlias

from console.common.loops import running
from console.common.notifications import Topic, listen
from storeengine.errors import UnavailableError

logger = logging.getLogger(__name__)

Loader: TypeAlias = Callable[[str], Awaitable[None]]
"""Reloads one subject of a topic, or all of it if the subject is empty."""

RETRY_S = 0.25


async def follow(loaders: Mapping[Topic, Loader], every_s: Mapping[Topic, float]) -> None:
    """Run a topic's loader after each notification, and at least `every_s` where that is given.

    A burst of notifications is merged, and a load that fails is repeated.
    """
    pending: dict[Topic, asyncio.Queue[str]] = {topic: asyncio.Queue() for topic in loaders}

    async def reload(topic: Topic) -> None:
        queue = pending[topic]
        while True:
            try:
                async with asyncio.timeout(every_s.get(topic)):
                    subjects = {await queue.get()}
            except TimeoutError:
                subjects = {""}
            subjects.update(queue.get_nowait() for _ in range(queue.qsize()))
            try:
                await loaders[topic](subjects.pop() if len(subjects) == 1 else "")
            except Exception as error:
                if not isinstance(error, UnavailableError):
                    logger.exception("Could not reload %s", topic.name.lower())
                queue.put_nowait("")
                await asyncio.sleep(RETRY_S)

    async with running(*map(reload, loaders)):
        async for topic, subject in listen(*loaders):
            pending[topic].put_nowait(subject)
