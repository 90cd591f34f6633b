"""Backups as the REST API shows them, with the progress that DynamoDB's descriptions have no place for."""

from collections.abc import Sequence

from console.cluster.catalog import region_list
from console.cluster.catalog.backups import entries
from console.cluster.catalog.backups.models import BackupEntry, RestoreProgress
from storeengine.items.schema import Origin, Table
from storeengine.items.types import Document
from storeengine.operations.requests.backup_names import backup_arn
from storeengine.ring.tokens import RANGE_COUNT


def arn_of(entry: BackupEntry) -> str:
    return backup_arn(region_list.name_of(entry.region), entry.table_name, entry.label)


def present(backups: Sequence[BackupEntry]) -> list[Document]:
    restores = _restores_by_label()
    return [_present(entry, restores.get(entry.label, [])) for entry in backups]


def _present(entry: BackupEntry, restores: list[Document]) -> Document:
    backup = entries.backup_of(entry)
    definition = backup.definition
    return {
        "id": entry.label,
        "arn": arn_of(entry),
        "name": entry.name,
        "table": entry.table_name,
        "mode": "leaderless" if definition.replication else "leader",
        "status": entry.status,
        "type": backup.type,
        "created_at": entry.created_at,
        "expires_at": entry.expires_at,
        "item_count": entry.item_count,
        "size_bytes": entry.size_bytes,
        "ranges_done": entry.range_id,
        "ranges": RANGE_COUNT,
        "obstacle": entry.obstacle,
        "indexes": [index.name for index in definition.live_indexes],
        "restores": restores,
    }


def _restores_by_label() -> dict[str, list[Document]]:
    saved = RestoreProgress.objects.in_bulk()
    restores: dict[str, list[Document]] = {}
    for table, origin in entries.restoring():
        restores.setdefault(origin.label, []).append(_running(table, saved.get(table.id, RestoreProgress())))
    return restores


def present_restores(restores: Sequence[tuple[Table, Origin]]) -> list[Document]:
    """Those from a history. How many items there were is known only at the end."""
    saved = RestoreProgress.objects.in_bulk()
    return [
        _running(table, progress := saved.get(table.id, RestoreProgress()))
        | {
            "source_table": origin.table_name,
            "source_region": origin.region,
            "at": origin.taken_at,
            "ranges_done": progress.range_id,
            "ranges": RANGE_COUNT,
        }
        for table, origin in restores
    ]


def _running(table: Table, progress: RestoreProgress) -> Document:
    return {"table": table.name, "items_done": progress.item_count, "obstacle": progress.obstacle}
