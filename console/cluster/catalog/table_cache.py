"""The table catalog: the control database's rows, behind a cache of all of them."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

from console.cluster.catalog.backup_list import StoredBackups
from console.cluster.catalog.backups.entries import refuse_while_copied
from console.cluster.catalog.copies import Copies
from console.cluster.catalog.tables import deleted, entries, members
from console.common.database import in_control_database
from console.common.sandboxed import subject
from storeengine import regions
from storeengine.errors import UnavailableError
from storeengine.items.schema import Table, TableDefinition
from storeengine.operations.catalogs.tables import ChangeMembers

COMMIT_WAIT_S = 2.0
MAX_DELETED_NAMES = 256


class CachedCatalog(Copies[Table]):
    def __init__(self, delay_s: members.Delay = members.no_delay) -> None:
        super().__init__(entries.load, entries.in_sandbox, entries.everywhere)
        self._delay_s = delay_s
        self._deleted: dict[str, list[Table]] = {}
        self._reloaded = asyncio.Event()
        self.backups = StoredBackups(self._wait_for_ranges)
        self.generation = 0
        """Rises whenever the cache may have changed."""
        self._replicas_at = 0
        self._replicas: list[Table] = []
        self._replicas_by_id: dict[int, Table] = {}

    @property
    def tables(self) -> list[Table]:
        return list(self._known.values())

    @property
    def replicas(self) -> list[Table]:
        """The members of all global tables. It is the same list until one of them changes."""
        if self._replicas_at != self.generation:
            found = [
                table for table in self._known.values() if table.definition.membership and not table.deleting
            ]
            self._replicas_at = self.generation
            if found != self._replicas:
                self._replicas, self._replicas_by_id = found, {table.id: table for table in found}
        return self._replicas

    def replica(self, table_id: int) -> Table | None:
        return self._replicas_by_id.get(table_id) if self.replicas else None

    async def next_reload(self) -> None:
        await self._reloaded.wait()

    async def table(self, name: str, *, fresh: bool = False) -> Table | None:
        cached = self.cached(name)
        # Nodes catch a table that is gone. Nothing would catch one that has been made since.
        if fresh or cached is None or not cached.takes_requests:
            try:
                await self.reload(name)
            except UnavailableError:
                if cached is None:
                    raise
            cached = self.cached(name)
            return None if cached and cached.definition.is_witness else cached
        return cached

    async def peers(self, table: Table) -> list[Table]:
        try:
            return await in_control_database(members.peers_of, table)
        except UnavailableError:
            known = table.definition.membership.peers if table.definition.membership else ()
            return list(filter(None, (self.replica(peer.table_id) for peer in known)))

    def known_deleted(self, name: str) -> list[Table]:
        return self._deleted.get(subject(name), [])

    async def deleted(self, name: str = "") -> list[Table]:
        try:
            tables = await in_control_database(deleted.load, name)
        except UnavailableError:
            own = filter(regions.is_here, (table for one in self._deleted.values() for table in one))
            known = [table for table in own if name in ("", table.name)]
            if name and not known and self.cached(name) is None:
                raise
            return known
        self._deleted.pop(subject(name), None)
        if name and tables:
            self._deleted[subject(name)] = tables
            if len(self._deleted) > MAX_DELETED_NAMES:
                del self._deleted[next(iter(self._deleted))]
        return tables

    async def names(self, after: str | None, limit: int) -> list[str]:
        try:
            return await in_control_database(entries.names, after or "", limit)
        except UnavailableError:
            names = (table.name for table in self._own() if not table.definition.is_witness)
            return sorted(name for name in names if name > (after or ""))[:limit]

    async def create(self, definition: TableDefinition) -> Table:
        table = await in_control_database(entries.create, definition)
        return await self._wait_for_ranges(table) or table

    async def update(self, name: str, change: Callable[[Table], TableDefinition]) -> Table | None:
        table = await in_control_database(members.update, name, change, self._delay_s)
        if table is not None:
            await self._wait_for_ranges(table)
        return table

    async def change_members(self, name: str, change: ChangeMembers) -> Table | None:
        table = await in_control_database(members.change, name, change, self._delay_s)
        if table is not None:
            await self._wait_for_ranges(table)
            # So that a request to another of its Regions, through this process, finds it.
            with suppress(UnavailableError):
                await self.reload("")
        return table

    async def delete(self, name: str, check: Callable[[Table], None] | None = None) -> Table | None:
        table = await in_control_database(members.delete, name, check, refuse_while_copied)
        if table is not None:
            await self._wait_for_ranges(table)
        return table

    async def _wait_for_ranges(self, changed: Table) -> Table | None:
        """Give the engine loop a moment to commit a change. Returns the table as it then is."""
        self._learn([changed])
        with suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(COMMIT_WAIT_S):
                if changed.status != "ACTIVE":
                    # The notification of its end may have been followed already.
                    await self.reload(changed.name)
                while (table := self.cached(changed.name)) is not None and table.id == changed.id:
                    is_settled = table.definition.membership is None or table.status == "ACTIVE"
                    if is_settled and not table.deleting and table.committed_version >= changed.version:
                        return table
                    await self.next_reload()
        return None

    def _learn(self, found: Iterable[Table]) -> None:
        super()._learn(found)
        self.generation += 1
        self._reloaded.set()
        self._reloaded.clear()
