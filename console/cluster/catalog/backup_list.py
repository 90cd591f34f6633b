"""The list of backups, as the operations use it. It has no cache: only the control database is asked."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from console.cluster.catalog.backups import entries
from console.cluster.catalog.jobs import COPY_BACKUPS
from console.common.database import in_control_database
from storeengine.errors import UnavailableError
from storeengine.items.backups import Backup
from storeengine.items.schema import Table, TableDefinition
from storeengine.operations.catalogs.backups import Selection

COPY_WAIT_S = 2.0
_LOOK_EVERY_S = 0.05


class StoredBackups:
    """`wait_until_serving` gives a new table a moment to become active."""

    def __init__(self, wait_until_serving: Callable[[Table], Awaitable[Table | None]]) -> None:
        self._wait_until_serving = wait_until_serving

    async def create(self, table_name: str, name: str, check: Callable[[Table], None]) -> Backup | None:
        backup = await in_control_database(entries.create, table_name, name, check)
        if backup is None:
            return None
        COPY_BACKUPS.send_soon()
        with suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(COPY_WAIT_S):
                while backup.status == "CREATING":
                    await asyncio.sleep(_LOOK_EVERY_S)
                    backup = await self.find(backup.label) or backup
        return backup

    async def find(self, label: str) -> Backup | None:
        return await in_control_database(entries.find, label)

    async def select(self, selection: Selection, limit: int) -> list[Backup]:
        return await in_control_database(entries.select, selection, limit)

    async def delete(self, label: str) -> Backup | None:
        backup = await in_control_database(entries.mark_deleted, label)
        COPY_BACKUPS.send_soon()
        return backup

    async def restore(self, label: str, definition: TableDefinition) -> Table | None:
        table = await in_control_database(entries.start_restore, label, definition)
        if table is not None:
            COPY_BACKUPS.send_soon()
            await self._wait_until_serving(table)
        return table

    async def restore_from_history(self, definitions: Sequence[TableDefinition]) -> list[Table]:
        tables = await in_control_database(entries.start_history_restores, definitions)
        COPY_BACKUPS.send_soon()
        await asyncio.gather(*map(self._wait_until_serving, tables))
        return tables
