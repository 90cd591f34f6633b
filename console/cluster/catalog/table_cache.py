"""The table catalog: the control database's rows, behind a cache of all of them."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from console.cluster.catalog.backup_list import StoredBackups
from console.cluster.catalog.backups.entries import refuse_while_backed_up
from console.cluster.catalog.tables import deleted, entries
from console.common.database import in_control_database
from storeengine.errors import UnavailableError
from storeengine.items.schema import Table, TableDefinition

COMMIT_WAIT_S = 2.0
MAX_DELETED_NAMES = 256


class CachedCatalog:
    def __init__(self) -> None:
        self._tables: dict[str, Table] = {}
        self._deleted: dict[str, list[Table]] = {}
        self._reloaded = asyncio.Event()
        self.backups = StoredBackups(self._wait_for_ranges)
        self.generation = 0
        """Rises whenever the cache may have changed."""

    @property
    def tables(self) -> list[Table]:
        return list(self._tables.values())

    async def reload(self, name: str) -> None:
        """Read one table again, or all if `name` is empty."""
        known = {one.name: one.id for one in self._tables.values() if name in ("", one.name)}
        found = {table.name: table for table in await in_control_database(entries.load, name)}
        for gone in known.keys() - found.keys():
            # It may have been made again since that read.
            if gone in self._tables and self._tables[gone].id == known[gone]:
                del self._tables[gone]
        self._learn(*found.values())

    async def next_reload(self) -> None:
        await self._reloaded.wait()

    async def table(self, name: str, *, fresh: bool = False) -> Table | None:
        cached = self._tables.get(name)
        # Nodes catch a table that is gone. Nothing would catch one that has been made since.
        if fresh or cached is None or not cached.is_serving:
            try:
                await self.reload(name)
            except UnavailableError:
                if cached is None:
                    raise
        return self._tables.get(name)

    def known_deleted(self, name: str) -> list[Table]:
        return self._deleted.get(name, [])

    async def deleted(self, name: str = "") -> list[Table]:
        try:
            tables = await in_control_database(deleted.load, name)
        except UnavailableError:
            known = [table for one in self._deleted.values() for table in one if name in ("", table.name)]
            if name and not known and name not in self._tables:
                raise
            return known
        self._deleted.pop(name, None)
        if name and tables:
            self._deleted[name] = tables
            if len(self._deleted) > MAX_DELETED_NAMES:
                del self._deleted[next(iter(self._deleted))]
        return tables

    async def names(self, after: str | None, limit: int) -> list[str]:
        try:
            return await in_control_database(entries.names, after or "", limit)
        except UnavailableError:
            return sorted(name for name in self._tables if name > (after or ""))[:limit]

    async def create(self, definition: TableDefinition) -> Table:
        table = await in_control_database(entries.create, definition)
        return await self._wait_for_ranges(table) or table

    async def update(self, name: str, change: Callable[[Table], TableDefinition]) -> Table | None:
        table = await in_control_database(entries.update, name, change)
        if table is not None:
            await self._wait_for_ranges(table)
        return table

    async def delete(self, name: str, check: Callable[[Table], None] | None = None) -> Table | None:
        table = await in_control_database(entries.mark_deleting, name, check, refuse_while_backed_up)
        if table is not None:
            await self._wait_for_ranges(table)
        return table

    async def _wait_for_ranges(self, changed: Table) -> Table | None:
        """Give the engine loop a moment to commit a change. Returns the table as it then is."""
        self._learn(changed)
        with suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(COMMIT_WAIT_S):
                if changed.status != "ACTIVE":
                    # The notification of its end may have been followed already.
                    await self.reload(changed.name)
                while (table := self._tables.get(changed.name)) is not None and table.id == changed.id:
                    if not table.deleting and table.committed_version >= changed.version:
                        return table
                    await self.next_reload()
        return None

    def _learn(self, *tables: Table) -> None:
        for table in tables:
            # Reads run on several threads, so an older one may end later.
            known = self._tables.get(table.name)
            if known is None or (known.id, known.revision) < (table.id, table.revision):
                self._tables[table.name] = table
        self.generation += 1
        self._reloaded.set()
        self._reloaded.clear()
