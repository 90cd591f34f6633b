"""One process's way into the cluster: the engine's parts wired together, and fed from the control database.

Everything is cached, so requests are served while the control database is down.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import ProgrammingError

from console.cluster.catalog import region_list
from console.cluster.catalog.queue_cache import CachedQueues
from console.cluster.catalog.sandboxes.models import Sandbox
from console.cluster.catalog.table_cache import CachedCatalog
from console.cluster.client.commit_notices import CommitNotices
from console.cluster.client.isolation import LONG_FREEZE_S, Isolation
from console.cluster.client.link_faults import HEARTBEAT_S, LinkFaults
from console.cluster.control import startup
from console.cluster.control.release import refuse_unfit
from console.cluster.control.ring_records import load_ring
from console.common import memory_upkeep
from console.common.cache_reloading import Loader, follow
from console.common.database import in_control_database
from console.common.loops import running
from console.common.notifications import Topic
from console.common.space import shortage
from storeengine import regions
from storeengine.errors import UnavailableError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Coordinator
from storeengine.leader.cuts.service import Cuts
from storeengine.leader.past import Past, Staleness
from storeengine.leader.scales import Scales
from storeengine.leader.topology import MAX_ROUTE_AGE_S, Topology
from storeengine.leaderless.coordinator import QuorumCoordinator
from storeengine.leaderless.observer import Observer
from storeengine.leaderless.replicas import Replicas
from storeengine.nodes.admission_calls import Examine
from storeengine.nodes.detector import Detector
from storeengine.nodes.faulty_links import FaultyLinks
from storeengine.nodes.links import PostgresLinks
from storeengine.nodes.memory import MemoryBudget
from storeengine.nodes.space import Space
from storeengine.operations.dispatch import Operations
from storeengine.operations.metering.replicated import charge_replicated
from storeengine.operations.plans.admission import Admission
from storeengine.operations.storage.either_store import EitherStores
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.leader_store import LeaderStores, StoreOptions
from storeengine.operations.storage.own_writes import OwnWrites
from storeengine.operations.storage.store import Written
from storeengine.operations.storage.versioned_items import VersionedItems
from storeengine.queues.bins import QueueOptions
from storeengine.queues.service import Queues
from storeengine.sequences.service import Sequences

logger = logging.getLogger(__name__)

PROBE_INTERVAL_S = 0.5
LOAD_RETRY_S = 0.2


class ClusterClient:
    def __init__(
        self, role: str, probe_interval_s: float = PROBE_INTERVAL_S, observer: Observer | None = None
    ) -> None:
        self.faults = LinkFaults(role)
        self.topology = Topology()
        self._postgres = PostgresLinks()
        self.links = FaultyLinks(
            self._postgres, self.faults.on_links, lambda: self.topology.zone_of, self._serves
        )
        space = Space(lambda: shortage(settings.RINGSIDE_DATA))
        self.network = Detector(self.links, probe_interval_s, space)
        self.coordinator = Coordinator(self.topology, self.network)
        self.cuts = Cuts(self.coordinator)
        self.catalog = CachedCatalog(self.faults.region_delay_s)
        self.notices = CommitNotices(self.coordinator.replicator.committed)
        self.globe = Globe(
            self.catalog.replica,
            self.faults.region_delay_s,
            on_applied=self._charge,
            home_region=settings.RINGSIDE_REGION,
        )
        self.other_regions: dict[bytes, str] = {}
        """All but the home Region, by their names in a signature."""
        self.staleness: dict[int, Staleness] = {}
        """By sandbox, how old it wants its eventually consistent reads."""
        # The console and the jobs always see the present.
        self._past = Past(self.coordinator, self.network) if role == "api" else None
        leaders = LeaderStores(
            self.coordinator,
            self.notices.add,
            StoreOptions(max_unfed_entries=settings.RINGSIDE_MAX_UNFED_ENTRIES, globe=self.globe),
            OwnWrites(self.coordinator, self._is_troubled) if role == "api" else None,
            self._past,
        )
        self.replicas = Replicas(self.topology, self.network, observer or Observer())
        quorums = QuorumCoordinator(self.replicas)
        self.versions = VersionedItems(quorums, settings.SECRET_KEY.encode())
        self.stores = EitherStores(leaders, quorums)
        self.budget = MemoryBudget()
        self.operations = Operations(
            self.catalog,
            self.stores,
            region=settings.RINGSIDE_REGION,
            endpoint_url=settings.RINGSIDE_API_URL,
            admission=Admission(self.budget, Scales(self.coordinator, self.network)),
            packs_items=role == "api",
        )
        queue_catalog = CachedQueues()
        self.queues = Queues(queue_catalog, self.coordinator, QueueOptions(budget=self.budget))
        self.sequences = Sequences(self.operations)
        self.loaders: dict[Topic, Loader] = {
            Topic.FAULTS: self._load_faults,
            Topic.TOPOLOGY: self.load_ring,
            Topic.TABLES: self.catalog.hear,
            Topic.QUEUES: queue_catalog.hear,
        }
        """What keeps each cache current. Like `chores`, a process may add to it before it connects."""
        self.chores: list[Callable[[], Coroutine[Any, Any, None]]] = [self.notices.run]
        """These run for as long as the process is connected."""
        if self._past:
            self.chores.append(self._past.follow_probes)
        self.isolation = Isolation(self._confirmed_beats, self._reload)
        self._called_at = time.monotonic()

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Wait for the ring, then follow changes.

        Raises UnfitControlError if this release cannot use the control database.
        """
        logged = None
        while obstacle := await self._load_all():
            if obstacle != logged:
                logger.warning("Waiting for the ring. %s", obstacle)
                logged = obstacle
            await asyncio.sleep(LOAD_RETRY_S)
        memory_upkeep.settle()
        try:
            following = follow(
                self.loaders, every_s={Topic.FAULTS: HEARTBEAT_S, Topic.TOPOLOGY: MAX_ROUTE_AGE_S}
            )
            async with running(
                following,
                *(chore() for chore in self.chores),
                memory_upkeep.give_back(self._postgres.drop_buffers),
            ):
                yield
        finally:
            self.network.watch({})
            await self._postgres.close()
            with suppress(UnavailableError):
                await in_control_database(self.faults.leave)

    async def catch_up(self) -> None:
        """Before each call, where nothing watches `isolation`. A long pause may have been a freeze."""
        now = time.monotonic()
        if now - self._called_at > LONG_FREEZE_S:
            with suppress(UnavailableError):
                for topic in (Topic.TABLES, Topic.QUEUES):
                    await self.loaders[topic]("")
        self._called_at = now

    async def _load_all(self) -> str | None:
        """Returns what is in the way, if anything."""
        try:
            await in_control_database(refuse_unfit)
            for load in self.loaders.values():
                await load("")
        except UnavailableError as error:
            return startup.control_trouble(error.__cause__ or error)
        except ProgrammingError as error:
            return startup.control_trouble(error)
        return None if self.topology.routes else startup.NO_RING

    async def _load_regions(self) -> None:
        names = await in_control_database(region_list.others)
        regions.others = set(names)
        self.other_regions.clear()
        self.other_regions.update({name.encode(): name for name in names})

    async def _load_faults(self, _: str) -> None:
        """And all else that `wait_for_reload` waits for."""
        await self._load_regions()
        stale = Sandbox.objects.filter(stale_ms__gt=0).values_list("id", "stale_ms", "resets")
        found = await in_control_database(lambda: list(stale))
        self.staleness = {one: Staleness(stale_ms / 1000, resets) for one, stale_ms, resets in found}
        if self._past:
            await self._past.want(self.staleness)
        await self.faults.reload()

    def _charge(self, table: Table, key: ItemKey, written: Written) -> None:
        charge_replicated(self.operations.throttler, table, written)

    def _is_troubled(self, index_id: int) -> bool:
        zones, reaches = self.topology.zones, self.network.reaches
        return (
            bool(self.faults.on_links())
            or self.faults.stops_engine()
            or not all(reaches(zone, node) for zone in zones for node in self.topology.zone_of)
            or index_id in self.faults.index_lags_s(lambda: self.catalog.tables)
        )

    async def _reload(self) -> bool:
        return not await self._load_all()

    async def _confirmed_beats(self) -> dict[str, int]:
        nodes = await self.replicas.ask_all(Examine(with_replicas=False))
        return {member: one.confirmed_beat for member, one in nodes.items()}

    def _serves(self, zone: str, range_id: int, member: str) -> bool:
        return member in self.topology.routes[range_id].members and self.network.reaches(zone, member)

    async def load_ring(self, _: str = "") -> None:
        nodes, routes = await in_control_database(load_ring)
        self.isolation.heard()
        await self._postgres.set_nodes(nodes)
        self.topology.set_nodes({node.name: node.zone for node in nodes})
        self.network.watch(self.topology.zone_of)
        self.topology.learn(routes)
