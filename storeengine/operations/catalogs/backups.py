"""What the operations need of the list of backups. Its methods raise UnavailableError when it is down."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from storeengine.items.backups import Backup
from storeengine.items.schema import Table, TableDefinition


@dataclass(frozen=True, slots=True)
class Selection:
    """Backups with a label past `after`, asked for from `since` up to but not including `before`."""

    table_names: frozenset[str] | None = None
    since: float | None = None
    before: float | None = None
    after: str = ""
    is_system: bool | None = None
    """None for both types."""


class BackupCatalog(Protocol):
    """A backup that is DELETED is neither found nor listed."""

    async def create(self, table_name: str, name: str, check: Callable[[Table], None]) -> Backup | None:
        """Start a backup, wait briefly for it to end, and return it as it then is. None without the table.

        `check` sees the table in the same atomic step, and may refuse with a RequestError.
        """

    async def find(self, label: str) -> Backup | None: ...

    async def select(self, selection: Selection, limit: int) -> list[Backup]:
        """Oldest first."""

    async def delete(self, label: str) -> Backup | None:
        """Raises BackupInUseError while a table is being restored from it."""

    async def restore(self, label: str, definition: TableDefinition) -> Table | None:
        """Add a table that is CREATING until it holds the backup's items, and wait briefly for that.

        None if the backup is gone. Raises ResourceInUseError if the table's name is taken.
        """

    async def restore_from_history(self, definitions: Sequence[TableDefinition]) -> list[Table]:
        """The same for tables whose origins are histories: all of them, or none.

        From then on those histories are kept for them. Raises a RequestError if one is gone already.
        """
