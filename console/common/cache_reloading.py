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
MAX_SUBJECTS = 100
"""A process that is further behind than this catches up sooner by reloading the whole topic."""


async def follow(loaders: Mapping[Topic, Loader], every_s: Mapping[Topic, float]) -> None:
    """Run a topic's loader after each notification, and at least `every_s` where that is given.

    A burst of notifications reloads each of its subjects once. After a load fails, all is reloaded.
    """
    pending: dict[Topic, asyncio.Queue[str]] = {topic: asyncio.Queue() for topic in loaders}

    async def reload(topic: Topic) -> None:
        queue = pending[topic]
        while True:
            try:
                async with asyncio.timeout(every_s.get(topic)):
                    subjects = [await queue.get()]
            except TimeoutError:
                subjects = [""]
            subjects.extend(queue.get_nowait() for _ in range(queue.qsize()))
            if "" in subjects or len(set(subjects)) > MAX_SUBJECTS:
                subjects = [""]
            try:
                for subject in dict.fromkeys(subjects):
                    await loaders[topic](subject)
            except Exception as error:
                if not isinstance(error, UnavailableError):
                    logger.exception("Could not reload %s", topic.name.lower())
                queue.put_nowait("")
                await asyncio.sleep(RETRY_S)

    async with running(*map(reload, loaders)):
        async for topic, subject in listen(*loaders):
            pending[topic].put_nowait(subject)
