"""A trigger as the REST API shows it. Its lag is read from its source, so it is true with no worker too."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

import msgspec

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.common import webhook
from console.data.triggers import streams
from console.data.triggers.models import Place, Trigger
from console.data.triggers.records import Progress
from storeengine.errors import RequestError
from storeengine.items.types import Document

_LAG_TIMEOUT_S = 3.0


def settings_of(trigger: Trigger) -> Document:
    """As an edit has `seen` them."""
    version = webhook.version(trigger.url, trigger.pk)
    return {**msgspec.to_builtins(trigger.settings), "enabled": trigger.enabled, "url": version}


def describe(triggers: Sequence[Trigger]) -> list[Document]:
    places = Place.objects.in_bulk([one.pk for one in triggers])
    pairs = [(one, places.get(one.pk) or Place()) for one in triggers]
    return runtime.run(partial(_describe_all, pairs))


async def _describe_all(pairs: list[tuple[Trigger, Place]], cluster: ClusterClient) -> list[Document]:
    return await asyncio.gather(*(_describe(cluster, *pair) for pair in pairs))


async def _describe(cluster: ClusterClient, trigger: Trigger, place: Place) -> Document:
    progress, settings = place.progress, settings_of(trigger)
    is_served = trigger.enabled and (bool(trigger.url) or place.is_attended)
    oldest, problem = None, progress.problem if is_served else ""
    try:
        async with asyncio.timeout(_LAG_TIMEOUT_S):
            oldest = await _oldest_waiting(cluster, trigger, progress)
    except RequestError as error:
        problem = error.message
    except TimeoutError:
        problem = "Its records could not be read in time."
    blocks = list(progress.blocks.values()) if is_served or trigger.table else []
    states = {
        "paused": not trigger.enabled,
        "troubled": bool(problem),
        "unattended": not is_served,
        "blocked": bool(blocks),
        "behind": oldest is not None,
        "current": True,
    }
    counts = ("delivered", "filtered", "discarded", "failed_calls", "last_error", "last_error_at")
    return {
        "name": trigger.name,
        "table": trigger.table or None,
        "queue": trigger.queue or None,
        **settings,
        "url": webhook.masked(trigger.url),
        "url_version": settings["url"],
        "state": next(state for state, holds in states.items() if holds),
        "problem": problem,
        "lag_s": None if oldest is None else round(max(0, time.time() - oldest), 1),
        **{name: getattr(progress, name) for name in counts},
        "blocking": msgspec.to_builtins(sorted(blocks, key=lambda block: block.since)),
    }


async def _oldest_waiting(cluster: ClusterClient, trigger: Trigger, progress: Progress) -> float | None:
    if trigger.queue:
        return next((one.sent_at_ms / 1000 for one in await cluster.queues.peek(trigger.queue, 1)), None)
    oldest = (
        await streams.oldest_waiting(cluster, progress.stream, progress.positions)
        if progress.stream
        else None
    )
    if oldest is None and (arn := await streams.latest_arn(cluster, trigger.table)) != progress.stream:
        return await streams.oldest_waiting(cluster, arn, {})
    return oldest
