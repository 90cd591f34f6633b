"""The catalog as a key that is limited to tables sees it."""

from collections.abc import Callable
from dataclasses import dataclass

from storeengine.errors import AccessDeniedError
from storeengine.items.schema import Table, TableDefinition
from storeengine.operations.catalogs.limited_backups import LimitedBackups
from storeengine.operations.catalogs.tables import Catalog, ChangeMembers

_NAMES_PER_READ = 1000


@dataclass(frozen=True, slots=True)
class LimitedCatalog:
    """Lists leave other tables out. Asking for one by name is refused, whether or not it exists."""

    whole: Catalog
    allowed: frozenset[str]

    @property
    def tables(self) -> list[Table]:
        return [table for table in self.whole.tables if table.name in self.allowed]

    @property
    def backups(self) -> LimitedBackups:
        return LimitedBackups(self.whole.backups, self.allowed, self._check)

    async def table(self, name: str, *, fresh: bool = False) -> Table | None:
        self._check(name)
        return await self.whole.table(name, fresh=fresh)

    async def peers(self, table: Table) -> list[Table]:
        return await self.whole.peers(table)

    def known_deleted(self, name: str) -> list[Table]:
        self._check(name)
        return self.whole.known_deleted(name)

    async def deleted(self, name: str = "") -> list[Table]:
        return [table for table in await self.whole.deleted(name) if table.name in self.allowed]

    async def names(self, after: str | None, limit: int) -> list[str]:
        found: list[str] = []
        while len(found) < limit and (page := await self.whole.names(after, _NAMES_PER_READ)):
            found += (name for name in page if name in self.allowed)
            after = page[-1]
        return found[:limit]

    async def create(self, definition: TableDefinition) -> Table:
        self._check(definition.name)
        return await self.whole.create(definition)

    async def update(self, name: str, change: Callable[[Table], TableDefinition]) -> Table | None:
        self._check(name)
        return await self.whole.update(name, change)

    async def change_members(self, name: str, change: ChangeMembers) -> Table | None:
        self._check(name)
        return await self.whole.change_members(name, change)

    async def delete(self, name: str, check: Callable[[Table], None] | None = None) -> Table | None:
        self._check(name)
        return await self.whole.delete(name, check)

    def _check(self, name: str) -> None:
        if name not in self.allowed:
            raise AccessDeniedError(
                f"Not authorized to use the table {name}: the key is limited to other tables"
            )
