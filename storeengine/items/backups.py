"""What a backup is."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from storeengine.items.schema import TableDefinition

BackupStatus: TypeAlias = Literal["CREATING", "AVAILABLE", "DELETED"]

SYSTEM_BACKUP_DAYS = 35


@dataclass(frozen=True, slots=True)
class Backup:
    """Nodes keep its rows under `id`, which is drawn as a table's is. `label` ends its ARN.

    `definition` is the table's when the backup was asked for. The figures grow while it is CREATING.
    """

    id: int
    label: str
    name: str
    status: BackupStatus
    created_at: float
    table_uuid: str
    table_created_at: float
    definition: TableDefinition
    item_count: int = 0
    size_bytes: int = 0
    expires_at: float | None = None
    """Only a system backup has it. That is the rows of a deleted table, so its `id` is the table's."""

    @property
    def type(self) -> str:
        return "USER" if self.expires_at is None else "SYSTEM"

    @property
    def table_name(self) -> str:
        return self.definition.name
