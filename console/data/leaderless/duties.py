"""What the engine loop and the worker do for leaderless tables. Each duty is safe to run twice at once."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from console.cluster import events
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from console.cluster.control.ring_records import ControlEpochs
from console.cluster.models import Event
from console.common.database import in_control_database
from console.common.loops import every, running
from storeengine import regions
from storeengine.errors import UnavailableError
from storeengine.leaderless.hints import Handoff
from storeengine.leaderless.mending import Mender
from storeengine.leaderless.reaping import Reaper
from storeengine.leaderless.recounts import Recounter
from storeengine.leaderless.replicas import leaderless
from storeengine.leaderless.shifts import Settler
from storeengine.ring.members import node_name

HANDOFF_S = 0.5
SETTLE_S = 1.0
RECOUNT_S = 1.0
REAP_S = 10.0
MEND_S = 0.5


async def run(cluster: ClusterClient, should_work: Callable[[], bool]) -> None:
    """Deliver hints, settle moves, count copies, reap and mend. With no such table, no node is called."""
    handoff, settler = Handoff(cluster.replicas), Settler(cluster.replicas, ControlEpochs())
    async with running(
        every(SETTLE_S, should_work, lambda: settler.settle(cluster.catalog.tables), UnavailableError),
        every(
            RECOUNT_S, should_work, partial(_recount, cluster, Recounter(cluster.replicas)), UnavailableError
        ),
        every(REAP_S, should_work, partial(_reap, cluster, Reaper(cluster.replicas)), UnavailableError),
        every(MEND_S, should_work, partial(_mend, cluster, Mender(cluster.replicas))),
    ):
        while True:
            if not (should_work() and await handoff.deliver(cluster.catalog.tables)):
                await asyncio.sleep(HANDOFF_S)


async def _recount(cluster: ClusterClient, recounter: Recounter) -> None:
    for table in await recounter.caught_up(cluster.catalog.tables):
        with regions.place_of(table):
            await in_control_database(entries.mark_recounted, table)


async def _mend(cluster: ClusterClient, mender: Mender) -> None:
    for member, count in (await mender.mend(cluster.catalog.tables)).items():
        node = node_name(member)
        message = f"Damaged rows of leaderless tables on {node} were repaired: {count}."
        with suppress(UnavailableError):
            await in_control_database(
                events.record, "repair", message, level=Event.Level.WARNING, nodes=[node]
            )


async def _reap(cluster: ClusterClient, reaper: Reaper) -> None:
    if leaderless(cluster.catalog.tables):
        # A node that has joined unknown to this process could hold what a tombstone covers.
        await cluster.load_ring()
        await reaper.reap(cluster.catalog.tables)
