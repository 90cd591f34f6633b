"""On-demand backups into an archive and out of it. No key hashes a backup's id, so rows stay as they are."""

import json
import time
from collections.abc import Iterator

from console.archive.parts import BackupHead, BackupRows, Part, Withdrawal
from console.archive.retries import patiently
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.client.parts import ClusterClient
from storeengine.errors import StaleSchemaError
from storeengine.items.schema import TableDefinition
from storeengine.nodes.records import KEPT_VERSION, SchemaVersion, Span
from storeengine.operations.backups import storage
from storeengine.operations.requests.backup_names import new_label


def heads() -> list[BackupHead]:
    return [
        BackupHead(
            id=entry.id,
            label=entry.label,
            name=entry.name,
            created_at=entry.created_at,
            item_count=entry.item_count,
            size_bytes=entry.size_bytes,
            table_uuid=str(entry.table_uuid),
            table_created_at=entry.table_created_at,
            definition=TableDefinition.from_document(json.loads(entry.definition)),
            region=entry.region,
            expires_at=entry.expires_at,
        )
        for entry in BackupEntry.in_sandbox.filter(status=BackupEntry.Status.AVAILABLE)
    ]


def contents(head: BackupHead, range_count: int) -> Iterator[Part]:
    try:
        for range_id in range(range_count):
            span: Span | None = storage.items_from(head.id)
            while span is not None:
                rows, span = patiently(_read, range_id, span)
                if rows:
                    yield BackupRows(head.id, rows)
    except StaleSchemaError:
        yield Withdrawal(head.id)


async def write(cluster: ClusterClient, backup_id: int, part: BackupRows) -> None:
    await storage.put_rows(cluster.coordinator, backup_id, part.rows)


def publish(head: BackupHead, backup_id: int, range_count: int) -> None:
    # A cluster with system backups counts as empty, as nobody can delete those. This may be one of them.
    BackupEntry.in_sandbox.filter(label=head.label).exclude(expires_at=None).update(
        label=new_label(time.time()), status=BackupEntry.Status.DELETED
    )
    BackupEntry.objects.create(
        id=backup_id,
        region=head.region,
        label=head.label,
        name=head.name,
        status=BackupEntry.Status.AVAILABLE,
        created_at=head.created_at,
        expires_at=head.expires_at,
        range_id=range_count,
        item_count=head.item_count,
        size_bytes=head.size_bytes,
        table_name=head.definition.name,
        table_uuid=head.table_uuid,
        table_created_at=head.table_created_at,
        definition=json.dumps(head.definition.to_document()),
    )


async def _read(
    cluster: ClusterClient, range_id: int, span: Span
) -> tuple[list[tuple[bytes, bytes]], Span | None]:
    coordinator, schema = cluster.coordinator, SchemaVersion(span.table_id, KEPT_VERSION)
    (rows,) = await coordinator.read(coordinator.caller(), range_id, schema, [span], consistent=True)
    rest = span.past(rows[-1].key) if span.is_cut_short(rows) else None
    return [(row.key, row.value) for row in rows], rest
