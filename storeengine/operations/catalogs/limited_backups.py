"""The list of backups as a key that is limited to tables sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from storeengine.items.backups import Backup
from storeengine.items.schema import Table, TableDefinition
from storeengine.operations.catalogs.backups import BackupCatalog, Selection


@dataclass(frozen=True, slots=True)
class LimitedBackups:
    """`check_name` refuses a table's name that is not among `allowed`."""

    whole: BackupCatalog
    allowed: frozenset[str]
    check_name: Callable[[str], None]

    async def create(self, table_name: str, name: str, check: Callable[[Table], None]) -> Backup | None:
        self.check_name(table_name)
        return await self.whole.create(table_name, name, check)

    async def find(self, label: str) -> Backup | None:
        backup = await self.whole.find(label)
        return backup if backup is not None and backup.table_name in self.allowed else None

    async def select(self, selection: Selection, limit: int) -> list[Backup]:
        names = self.allowed if selection.table_names is None else selection.table_names & self.allowed
        return await self.whole.select(replace(selection, table_names=names), limit)

    async def delete(self, label: str) -> Backup | None:
        return await self.whole.delete(label) if await self.find(label) else None

    async def restore(self, label: str, definition: TableDefinition) -> Table | None:
        self.check_name(definition.name)
        return await self.whole.restore(label, definition) if await self.find(label) else None

    async def restore_from_history(self, definitions: Sequence[TableDefinition]) -> list[Table]:
        for definition in definitions:
            self.check_name(definition.name)
            self.check_name(definition.origin.table_name if definition.origin else "")
        return await self.whole.restore_from_history(definitions)
