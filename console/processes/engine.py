"""The `engine` process: the sub-second duties. One is active, and any others stand by."""

import asyncio
import signal
from contextlib import suppress

from django.conf import settings

from console.cluster.client.commit_notices import received_notices
from console.cluster.client.parts import PROBE_INTERVAL_S
from console.cluster.control import presence
from console.cluster.control.ring_records import ControlEpochs
from console.cluster.upkeep.disk_duty import DiskDuty
from console.cluster.upkeep.engine_lock import EngineLock
from console.cluster.upkeep.losses import Losses
from console.cluster.upkeep.reporter import Reporter
from console.cluster.upkeep.ring_duty import RingDuty
from console.cluster.upkeep.schema_duty import commit_schemas
from console.common import waiting
from console.common.loops import every, running
from console.data.capacity.provisions import follow_provisions
from console.data.leaderless import duties as leaderless
from console.data.regions.duties import TOMBSTONES_S, RegionDuties
from console.operate.replication.crossings import Crossings
from console.processes.wiring import cluster_client
from storeengine.errors import RequestError
from storeengine.leader.cuts.pins import PinSweeper
from storeengine.leader.duties import Policy
from storeengine.leader.feeds import Feed, Feeder
from storeengine.leader.health import ClusterHealth
from storeengine.leader.past import LOG_MARGIN_S
from storeengine.leader.sweeper import Sweeper
from storeengine.leader.upkeep import TICK_S, Upkeep
from storeengine.operations.storage.rows import feed_of

SWEEP_S = 2.0
EXPIRE_S = 30.0


class Engine:
    def __init__(self) -> None:
        crossings = Crossings()
        self._cluster = cluster = cluster_client(
            "engine", TICK_S, lambda: self._feeder.take_lags() if self._lock.should_work else {}, crossings
        )
        self._lock = EngineLock(self._reaches_every_range)
        self._losses = Losses(cluster.topology, cluster.links, cluster.network)
        self._reporter = Reporter(cluster.topology, lambda: self._losses.shares)
        policy = Policy(log_retention_entries=settings.RINGSIDE_LOG_RETENTION)
        self._upkeep = Upkeep(cluster.topology, cluster.network, ControlEpochs(), self._reporter.note, policy)
        self._health: ClusterHealth | None = None
        self._ring = RingDuty(cluster, lambda: self._health if self._lock.should_work else None)
        self._disks = DiskDuty(cluster, self._is_active)
        self._feeder = Feeder(cluster.coordinator, self._current_feeds, delays_s=self._index_lags_s)
        self._feeds: tuple[int, list[Feed]] = (-1, [])
        self._regions = RegionDuties(cluster, self._is_active, crossings.add)
        self._sweeper = Sweeper(cluster.stores.intents)

    async def run(self) -> None:
        """Work until SIGINT or SIGTERM."""
        task = asyncio.create_task(self._work())
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    async def _work(self) -> None:
        async with (
            self._cluster.connected(),
            running(
                presence.show("engine"),
                self._lock.run(),
                self._reporter.run(),
                commit_schemas(self._cluster, self._is_active),
                self._losses.run(),
                follow_provisions(self._cluster.catalog),
                self._disks.admit(),
                self._disks.beat(),
                self._ring.end_changes(),
                self._ring.adopt_new_disks(),
                leaderless.run(self._cluster, self._is_active),
                self._follow_commits(),
                self._regions.change_members(),
                every(TOMBSTONES_S, self._is_active, self._regions.drop_tombstones),
                every(SWEEP_S, self._is_active, self._sweeper.resolve_abandoned),
                every(EXPIRE_S, self._is_active, self._drop_decisions, RequestError),
                every(EXPIRE_S, self._is_active, PinSweeper(self._cluster.coordinator).drop_abandoned),
            ),
        ):
            try:
                await waiting.until_async(self._has_heard_from_all, TICK_S, every_s=0.01)
                while True:
                    if self._lock.should_work:
                        self._upkeep.kept_s = self._log_kept_s()
                        self._health = health = self._upkeep.tick()
                        self._reporter.observe(health, self._ring.hints)
                        self._wake_feeds(health)
                    is_at_rest = self._lock.should_work and self._upkeep.is_at_rest
                    self._cluster.network.interval_s = PROBE_INTERVAL_S if is_at_rest else TICK_S
                    await asyncio.sleep(TICK_S)
            finally:
                await asyncio.gather(self._upkeep.stop(), self._feeder.stop(), self._regions.shipper.stop())

    def _has_heard_from_all(self) -> bool:
        sightings = self._cluster.network.sightings().values()
        return self._lock.should_work and all(one.replicas for one in sightings)

    def _reaches_every_range(self) -> bool:
        topology, reaches = self._cluster.topology, self._cluster.network.reaches
        return all(
            any(route.has_quorum_from(zone, reaches) for zone in topology.zones)
            for route in topology.routes.values()
        )

    def _current_feeds(self) -> list[Feed]:
        catalog = self._cluster.catalog
        if self._feeds[0] != catalog.generation:
            tables = [table for table in catalog.tables if table.is_serving]
            feeds = [feed_of(table, index) for table in tables for index in table.definition.global_indexes]
            self._feeds = catalog.generation, feeds
        return self._feeds[1]

    def _index_lags_s(self) -> dict[int, float]:
        return self._cluster.faults.index_lags_s(lambda: self._cluster.catalog.tables)

    def _log_kept_s(self) -> float:
        return max((one.age_s + LOG_MARGIN_S for one in self._cluster.staleness.values()), default=0.0)

    def _wake_feeds(self, health: ClusterHealth) -> None:
        self._regions.shipper.look_around()
        for one in health.ranges:
            marks = [replica.state.mark for replica in one.replicas.values()]
            self._wake(one.route.range_id, max(marks, default=0))

    def _wake(self, range_id: int, committed: int) -> None:
        self._feeder.wake(range_id, committed)
        self._regions.shipper.wake(range_id, committed)

    async def _follow_commits(self) -> None:
        async for range_id, point in received_notices():
            if self._lock.should_work:
                self._cluster.coordinator.replicator.learn_committed(range_id, point)
                self._wake(range_id, point.position)

    async def _drop_decisions(self) -> None:
        while self._lock.should_work and await self._sweeper.drop_expired():
            pass

    def _is_active(self) -> bool:
        return self._lock.should_work
