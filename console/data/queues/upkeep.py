"""Deleting the messages that are past their retention, and finishing purges, deletions and move tasks."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from console.cluster import runtime
from console.cluster.catalog.queues import entries
from console.cluster.catalog.queues.models import AbandonedStorage
from console.cluster.client.parts import ClusterClient
from storeengine import regions
from storeengine.errors import RequestError
from storeengine.queues import move_tasks
from storeengine.queues.definitions import Queue

_MOVES_AT_ONCE = 4


def tidy(should_stop: Callable[[], bool]) -> None:
    """What fails for one queue is left to the next run, and does not hold up the others."""
    for storage_id in AbandonedStorage.objects.values_list("id", flat=True):
        with suppress(RequestError):
            if not should_stop():
                runtime.run(partial(_clear, storage_id))
    for queue in entries.everywhere():
        with regions.place_of(queue), suppress(RequestError):
            has_more = True
            while has_more and not should_stop():
                has_more = runtime.run(partial(_expire, queue.name)) > 0


def move_messages(should_stop: Callable[[], bool]) -> None:
    while not should_stop() and (queues := entries.with_active_moves()):
        runtime.run(partial(_advance_moves, queues))


async def _advance_moves(queues: list[Queue], cluster: ClusterClient) -> None:
    """It takes a second at least, as that is what the tasks' rates refer to."""
    turns = asyncio.Semaphore(_MOVES_AT_ONCE)

    async def advance(queue: Queue) -> None:
        async with turns:
            with regions.place_of(queue), suppress(RequestError):
                await move_tasks.advance(cluster.queues, queue.name)

    await asyncio.gather(asyncio.sleep(1), *map(advance, queues))


async def _clear(storage_id: int, cluster: ClusterClient) -> None:
    await cluster.queues.clear(storage_id)


async def _expire(name: str, cluster: ClusterClient) -> int:
    return await cluster.queues.expire(name)
