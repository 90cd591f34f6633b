"""The engine loop's duties for global tables."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from django.conf import settings

from console.cluster.catalog.tables import members
from console.cluster.client.parts import ClusterClient
from console.common.database import in_control_database
from console.data.regions import losses
from storeengine import regions
from storeengine.errors import RequestError
from storeengine.items.schema import MemberState, Table
from storeengine.leader.cursors import Backlog
from storeengine.operations.global_tables.applying import Applier
from storeengine.operations.global_tables.losses import Loss, Losses
from storeengine.operations.global_tables.members import MemberChanges
from storeengine.operations.global_tables.shipping import Shipped, Shipper
from storeengine.operations.global_tables.tombstones import drop_tombstones
from storeengine.operations.storage.stamps import membership_of

logger = logging.getLogger(__name__)

TOMBSTONES_S = 1800.0
_RETRY_S = 0.25


class RegionDuties:
    def __init__(
        self, cluster: ClusterClient, is_active: Callable[[], bool], on_shipped: Callable[[Shipped], None]
    ) -> None:
        self._cluster = cluster
        self._is_active = is_active
        backlog = Backlog(cluster.coordinator, settings.RINGSIDE_MAX_UNFED_ENTRIES // 4)
        applier = Applier(
            cluster.stores.intents,
            cluster.globe,
            backlog,
            cluster.globe.on_applied,
            fed_from=cluster.notices.add,
        )
        self.shipper = Shipper(
            applier,
            Losses(cluster.coordinator, _keep),
            cluster.globe,
            lambda: cluster.catalog.replicas,
            on_shipped,
        )
        self._changes = MemberChanges(applier, cluster.globe, self._advance)

    async def change_members(self) -> None:
        """Each table has a task of its own, so that a long fill holds up no other."""
        catalog, tasks = self._cluster.catalog, dict[str, asyncio.Task[None]]()
        async with asyncio.TaskGroup() as group:
            while True:
                self._changes.keep_only({table.id for table in catalog.replicas})
                tasks = {name: task for name, task in tasks.items() if not task.done()}
                for name in self._changing().keys() - tasks.keys():
                    tasks[name] = group.create_task(self._see_through(name))
                await catalog.next_reload()

    async def drop_tombstones(self) -> None:
        for group in self._groups().values():
            with suppress(RequestError):
                await drop_tombstones(self._cluster.stores.intents, self._cluster.globe, group)

    async def _see_through(self, name: str) -> None:
        while group := self._changing().get(name):
            try:
                if self._is_active():
                    await self._changes.carry_on(group)
            except RequestError as error:
                logger.debug("The replicas of %s are still changing: %s", group[0].name, error)
            except Exception:
                logger.exception("The replicas of %s could not be changed", group[0].name)
            if self._changing().get(name) == group:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._cluster.catalog.next_reload(), _RETRY_S)

    async def _advance(self, changing: Sequence[Table], state: MemberState) -> None:
        if state == "joining":
            await in_control_database(losses.share_with, changing[0])
        await in_control_database(members.advance, changing, state)
        with regions.place_of(changing[0]):
            await self._cluster.catalog.reload("")

    def _groups(self) -> dict[str, list[Table]]:
        groups: defaultdict[str, list[Table]] = defaultdict(list)
        for table in self._cluster.catalog.replicas:
            groups[membership_of(table).group].append(table)
        return groups

    def _changing(self) -> dict[str, list[Table]]:
        groups = self._groups().items()
        return {
            name: group
            for name, group in groups
            if any(membership_of(one).state != "active" for one in group)
        }


async def _keep(table: Table, found: Sequence[Loss]) -> None:
    await in_control_database(losses.keep, table, found)
