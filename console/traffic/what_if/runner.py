"""Carries out a what-if in two scratch sandboxes, and closes one whose worker has died.

Heartbeats keep the sandboxes from expiring. So whatever else goes wrong, they are gone a minute later.
"""

import asyncio
import logging
import time
from functools import partial

import msgspec
from django.db import DatabaseError, transaction
from django.utils import timezone

from console.cluster import runtime
from console.cluster.catalog.sandboxes import use
from console.cluster.catalog.sandboxes.models import Sandbox
from console.cluster.client.parts import ClusterClient
from console.common.database import in_control_database
from console.common.jobs.heartbeats import beating, stays_silent
from console.common.jobs.shutdown import worker_is_stopping
from console.data.sandboxes import lifecycle
from console.data.transfers.watch import printable
from console.designer.costs.price_list import current_prices
from console.traffic.log import values
from console.traffic.what_if.changes import Changes
from console.traffic.what_if.copies import Copy, own_operations
from console.traffic.what_if.material import Material
from console.traffic.what_if.models import State, WhatIf
from console.traffic.what_if.replay import Replay
from console.traffic.what_if.results import result_of
from storeengine import sandboxes
from storeengine.errors import RequestError, UnavailableError
from storeengine.leader.coordinator import all_of
from storeengine.nodes.errors import NodeError

logger = logging.getLogger(__name__)

ABANDONED = "The worker stopped during the run."
LONGEST_S = 3600
SCRATCH_IDLE_S = 60

_COPYING_SHARE = 0.2
_LOOK_EVERY_S = 0.2


def run_queued() -> None:
    while not worker_is_stopping() and (run := WhatIf.objects.filter(state=State.QUEUED).last()):
        if run.if_in(State.QUEUED).update(state=State.RUNNING, seen_at=timezone.now()):
            with sandboxes.entered(run.recording.sandbox):
                _Runner(run).carry_out()


def close_abandoned() -> None:
    for run in WhatIf.objects.filter(state=State.RUNNING):
        silent = run.if_in(State.RUNNING).filter(seen_at=run.seen_at)
        if stays_silent(silent, worker_is_stopping):
            _delete_scratch(run)
            silent.update(state=State.FAILED, error=ABANDONED)


def _delete_scratch(run: WhatIf) -> None:
    for sandbox in Sandbox.objects.filter(pk__in=run.scratch):
        lifecycle.delete(sandbox)


class _Runner:
    def __init__(self, run: WhatIf) -> None:
        self._run = run
        self._row = run.if_in(State.RUNNING)
        self._deadline = time.monotonic() + LONGEST_S
        self._is_wanted = True

    def carry_out(self) -> None:
        """If this raises, the run is later closed as abandoned."""
        with beating(self._beat, str(self._run)):
            try:
                ending = {"state": State.FINISHED, "progress": 1, "result": self._measure()}
            except Exception as cause:
                ending = {"state": State.FAILED, "error": printable(self._explain(cause))}
            _delete_scratch(self._run)
            self._row.update(**ending)

    def _measure(self) -> bytes:
        run = self._run
        with transaction.atomic():
            run.scratch = [
                Sandbox.objects.create(owner=run.owner, name=f"{run}, {side}", idle_s=SCRATCH_IDLE_S).pk
                for side in ("before", "after")
            ]
            self._row.update(scratch=run.scratch)
        material = Material.of(run.recording)
        replay = runtime.run(partial(self._watch, material, msgspec.json.decode(run.changes, type=Changes)))
        result = result_of(replay, material.seconds, current_prices())
        return msgspec.json.encode(result | {"is_cut_short": material.is_cut_short})

    async def _watch(self, material: Material, changes: Changes, cluster: ClusterClient) -> Replay:
        """It is stopped from outside, as one step may wait long."""
        replay = asyncio.ensure_future(self._replay(material, changes, cluster))
        try:
            while not replay.done():
                self._stop_if_asked()
                await asyncio.wait([replay], timeout=_LOOK_EVERY_S)
            return replay.result()
        finally:
            replay.cancel()
            await asyncio.wait([replay])

    async def _replay(self, material: Material, changes: Changes, cluster: ClusterClient) -> Replay:
        run = self._run
        used = changes.tables.union(*(step.tables for step in material.steps))
        tables = [table for name, table in material.at_start.items() if name in used]
        with own_operations(cluster) as operations:
            before, after = (Copy(cluster, operations, sandbox) for sandbox in run.scratch)
            for done, table in enumerate(tables):
                run.progress = _COPYING_SHARE * done / len(tables)
                items = await in_control_database(values.items, run.recording_id, table.name)
                await all_of([before.create(table, items), after.create(changes.applied_to(table), items)])
            replay = Replay(before, after, changes, material.volumes(changes))
            for done, step in enumerate(material.steps):
                run.progress = _COPYING_SHARE + (1 - _COPYING_SHARE) * done / len(material.steps)
                await replay.take(step)
            await all_of([before.weigh_all(), after.weigh_all()])
        return replay

    def _beat(self) -> None:
        use.note(self._run.scratch)
        self._is_wanted = bool(self._row.update(seen_at=timezone.now(), progress=self._run.progress))

    def _stop_if_asked(self) -> None:
        if worker_is_stopping() or not self._is_wanted:
            raise UnavailableError(ABANDONED)
        if time.monotonic() > self._deadline:
            raise UnavailableError(f"The run was given up after {LONGEST_S // 60} minutes.")

    def _explain(self, cause: Exception) -> str:
        if isinstance(cause, RequestError):
            return cause.message
        if isinstance(cause, DatabaseError | NodeError):
            return "A database was unavailable when the run needed it."
        if self._row.exists():
            logger.error("%s failed", self._run, exc_info=cause)
        return "The run met an error of Ringside's own. The worker's log has it."
