"""Deleting the messages that are past their retention, and finishing purges and deletions."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from console.cluster import runtime
from console.cluster.catalog.queues import entries
from console.cluster.catalog.queues.models import AbandonedStorage
from console.cluster.client.parts import ClusterClient
from storeengine import regions
from storeengine.errors import RequestError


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


async def _clear(storage_id: int, cluster: ClusterClient) -> None:
    await cluster.queues.clear(storage_id)


async def _expire(name: str, cluster: ClusterClient) -> int:
    return await cluster.queues.expire(name)
