"""Runs every trigger of the cluster as tasks of one loop, so that a slow handler holds up no other."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.db import IntegrityError

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.data.triggers.delivery import Delivery
from console.data.triggers.models import Invocation, Place, Trigger
from console.data.triggers.queue_delivery import QueueDelivery
from console.data.triggers.stream_delivery import StreamDelivery
from storeengine import regions

_LOOK_S = 0.25


@dataclass(frozen=True, slots=True)
class _Running:
    delivery: Delivery
    task: asyncio.Task[None]


def supervise(should_stop: Callable[[], bool]) -> None:
    """Until no trigger has work. A worker that has lost the job's lock finds out at its next look."""
    # Nobody waits for the results of those that an earlier run left.
    Invocation.objects.all().delete()
    running: dict[int, _Running] = {}
    try:
        while not should_stop():
            running = {pk: one for pk, one in running.items() if not one.task.done()}
            wanted = {one.pk: one for one in Trigger.due()}
            if not (wanted or running):
                return
            starting = [place for pk in wanted.keys() - running.keys() if (place := _prepare(wanted[pk]))]
            runtime.run(partial(_follow, running, wanted, starting, _take_orders(list(wanted))))
            time.sleep(_LOOK_S)
    finally:
        if running:
            runtime.run(partial(_cancel, running))


def _prepare(trigger: Trigger) -> Place | None:
    try:
        return Place.objects.get_or_create(trigger=trigger)[0]
    except IntegrityError:
        return None


def _take_orders(ids: list[int]) -> dict[int, dict[str, str]]:
    given = dict(Place.objects.filter(pk__in=ids).exclude(orders={}).values_list("pk", "orders"))
    return {pk: one for pk, one in given.items() if Place.objects.filter(pk=pk, orders=one).update(orders={})}


async def _follow(
    running: dict[int, _Running],
    wanted: dict[int, Trigger],
    starting: list[Place],
    orders: dict[int, dict[str, str]],
    cluster: ClusterClient,
) -> None:
    for place in starting:
        trigger = wanted[place.pk]
        with regions.place_of(trigger):
            delivery = (StreamDelivery if trigger.table else QueueDelivery)(cluster, trigger, place.progress)
            running[place.pk] = _Running(delivery, asyncio.create_task(delivery.run()))
    for pk, one in running.items():
        was, now = one.delivery.trigger, wanted.get(pk)
        if now is None or (now.url, now.settings_text) != (was.url, was.settings_text):
            one.delivery.stopping.set()
        one.delivery.orders |= orders.get(pk, {})


async def _cancel(running: dict[int, _Running], _: ClusterClient) -> None:
    for one in running.values():
        one.task.cancel()
    await asyncio.wait([one.task for one in running.values()])
