"""What the operations need of the table catalog. Its methods raise UnavailableError when it is down.

Names are those of the current sandbox and Region.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from storeengine.items.schema import Table, TableDefinition
from storeengine.operations.catalogs.backups import BackupCatalog


@dataclass(frozen=True, slots=True)
class MemberChange:
    """Regions are given by name. `joining` has the definition of each new replica, without its membership."""

    joining: dict[str, TableDefinition]
    leaving: tuple[str, ...] = ()
    witness: str | None = None
    is_strong: bool = False
    updated: dict[str, TableDefinition] = field(default_factory=dict)
    """Members with other overrides, which their peers do not follow."""


ChangeMembers: TypeAlias = Callable[[Table, Mapping[str, Table]], MemberChange]
"""Sees the table, and all members by the names of their Regions. It may raise a RequestError."""


class Catalog(Protocol):
    @property
    def tables(self) -> list[Table]:
        """Every table of every sandbox, from a cache that may be old."""

    @property
    def backups(self) -> BackupCatalog: ...

    async def table(self, name: str, *, fresh: bool = False) -> Table | None:
        """The table, from a cache that may be old. With `fresh`, from the source if that answers."""

    async def peers(self, table: Table) -> list[Table]:
        """The other members of its global table, from the source if that answers."""

    def known_deleted(self, name: str) -> list[Table]:
        """What `deleted` last gave for a name, if that is still in the cache."""

    async def deleted(self, name: str = "") -> list[Table]:
        """The deleted tables whose streams are still kept: those that had a name, or all."""

    async def names(self, after: str | None, limit: int) -> list[str]:
        """Table names past `after`, in byte order."""

    async def create(self, definition: TableDefinition) -> Table:
        """Add a table. Raises ResourceInUseError if the name is taken.

        One with global indexes is CREATING until every range knows of them, which this waits briefly for.
        """

    async def update(self, name: str, change: Callable[[Table], TableDefinition]) -> Table | None:
        """Replace a table's definition atomically, and return the table as that left it.

        `change` may raise a RequestError. If the layout changes, this waits briefly until every range
        knows. The engine then fills an index that is "building", and drops what is marked as deleting.
        """

    async def change_members(self, name: str, change: ChangeMembers) -> Table | None:
        """Start adding or removing replicas of a table, wait briefly for that, and return it as it began."""

    async def delete(self, name: str, check: Callable[[Table], None] | None = None) -> Table | None:
        """Start deleting a table, wait briefly for that to end, and return it as DELETING.

        `check` sees the table in the same atomic step, and may refuse with a RequestError.
        """
