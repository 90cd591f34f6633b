"""The table catalog: the control database's rows, behind a cache of all of them."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

from console.cluster.catalog.backup_list import StoredBackups
from console.cluster.catalog.backups.entries import refuse_while_backed_up
from console.cluster.catalog.copies import Copies
from console.cluster.catalog.tables import deleted, entries
from console.common.database import in_control_database
from storeengine import sandboxes
from storeengine.errors import UnavailableError
from storeengine.items.schema import Table, TableDefinition

COMMIT_WAIT_S = 2.0
MAX_DELETED_NAMES = 256


class CachedCatalog(Copies[Table]):
    def __init__(self) -> None:
        super().__init__(entries.load, entries.everywhere)
        self._deleted: dict[tuple[int, str], list[Table]] = {}
        self._reloaded = asyncio.Event()
        self.backups = StoredBackups(self._wait_for_ranges)
        self.generation = 0
        """Rises whenever the cache may have changed."""

    @property
    def tables(self) -> list[Table]:
        return list(self._known.values())

    async def next_reload(self) -> None:
        await self._reloaded.wait()

    async def table(self, name: str, *, fresh: bool = False) -> Table | None:
        cached = self.cached(name)
        # Nodes catch a table that is gone. Nothing would catch one that has been made since.
        if fresh or cached is None or not cached.is_serving:
            try:
                await self.reload(name)
            except UnavailableError:
                if cached is None:
                    raise
        return self.cached(name)

    def known_deleted(self, name: str) -> list[Table]:
        return self._deleted.get((sandboxes.current(), name), [])

    async def deleted(self, name: str = "") -> list[Table]:
        try:
            tables = await in_control_database(deleted.load, name)
        except UnavailableError:
            own = (one for (sandbox, _), one in self._deleted.items() if sandbox == sandboxes.current())
            known = [table for one in own for table in one if name in ("", table.name)]
            if name and not known and self.cached(name) is None:
                raise
            return known
        self._deleted.pop((sandboxes.current(), name), None)
        if name and tables:
            self._deleted[sandboxes.current(), name] = tables
            if len(self._deleted) > MAX_DELETED_NAMES:
                del self._deleted[next(iter(self._deleted))]
        return tables

    async def names(self, after: str | None, limit: int) -> list[str]:
        try:
            return await in_control_database(entries.names, after or "", limit)
        except UnavailableError:
            return sorted(table.name for table in self._own() if table.name > (after or ""))[:limit]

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
        self._learn([changed])
        with suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(COMMIT_WAIT_S):
                if changed.status != "ACTIVE":
                    # The notification of its end may have been followed already.
                    await self.reload(changed.name)
                while (table := self.cached(changed.name)) is not None and table.id == changed.id:
                    if not table.deleting and table.committed_version >= changed.version:
                        return table
                    await self.next_reload()
        return None

    def _learn(self, found: Iterable[Table]) -> None:
        super()._learn(found)
        self.generation += 1
        self._reloaded.set()
        self._reloaded.clear()
