"""Copying a sandbox, as it is at one cut, into a new annex. Each table becomes a backup there."""

import json
import time
from datetime import UTC, datetime
from functools import partial

from django.db import transaction

from console.cluster import runtime
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.queues import entries as queues
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.sandboxes.models import Annex, Sandbox
from console.cluster.catalog.tables import entries as tables
from console.cluster.client.parts import ClusterClient
from console.cluster.models import Rebuild
from console.data.backups import reading
from console.data.backups.merging import merged_pieces
from console.data.sandboxes import annexes, copying, keeping
from storeengine import sandboxes
from storeengine.errors import UnavailableError
from storeengine.items.member_copies import grouped, staying
from storeengine.items.schema import Table
from storeengine.leader.coordinator import all_of
from storeengine.leader.cuts.service import Cut
from storeengine.operations.backups import storage
from storeengine.operations.requests.backup_names import new_label
from storeengine.operations.storage.rows import row_id
from storeengine.queues.definitions import Queue
from storeengine.queues.moving import stagings_of


def take(source: int, owner: Sandbox) -> Annex:
    with sandboxes.entered(source):
        _, _, ids = _listed()
        resets, rebuilds = _resets(source), Rebuild.objects.count()
        with reading.at_a_cut(runtime.run, stagings_of(one.storage_id for one in queues.in_sandbox())) as cut:
            its_tables, its_queues, ids_after = _listed()
            if ids_after != ids or _resets(source) != resets:
                raise UnavailableError("Tables or queues were being made or deleted meanwhile.")
            with transaction.atomic():
                annex = annexes.open_for(owner)
                groups = grouped(its_tables)
                backups = [(table, _backup_in(annex, table)) for one in groups for table in staying(one)]
                queue_copies = {queue_in(annex, queue): queue for queue in its_queues}
            plain = [(table, backup) for table, backup in backups if not table.definition.membership]
            queue_rows = runtime.run(partial(_fill, annex, cut, plain, queue_copies))
            for group in groups:
                if group[0].definition.membership:
                    _fill_replicas(annex, cut, group, [backup for table, backup in backups if table in group])
    BackupEntry.everywhere.bulk_update([backup for _, backup in backups], ["item_count", "size_bytes"])
    large = [
        (one.id, one.revision) for one, saved in backups if keeping.is_worth_keeping(one, saved.item_count)
    ]
    annex.marks = keeping.marks_of(large, rebuilds) | {"queue_rows": queue_rows}
    return annex


def _resets(source: int) -> int | None:
    """A cut must not fall within a reset that undoes changes in place."""
    if Annex.objects.filter(sandbox=source, is_undoing=True).exists():
        raise UnavailableError("The sandbox is being reset.")
    return Sandbox.objects.filter(pk=source).values_list("resets", flat=True).first()


def queue_in(annex: Annex, queue: Queue) -> int:
    """An empty queue like this one. Returns the id of its storage."""
    new_id = tables.next_id()
    QueueEntry.everywhere.create(
        sandbox=annex.id,
        id=new_id,
        storage_id=new_id,
        region=queue.region,
        name=queue.name,
        settings=queue.settings.to_document(),
        tags=json.dumps(dict(queue.tags)),
        created_at=datetime.fromtimestamp(queue.created_at, UTC),
        modified_at=datetime.fromtimestamp(queue.modified_at, UTC),
    )
    return new_id


def _listed() -> tuple[list[Table], list[Queue], set[int]]:
    its_tables, its_queues = tables.in_sandbox(deleting=False, is_restoring=False), queues.in_sandbox()
    return its_tables, its_queues, {one.id for one in its_tables} | {one.storage_id for one in its_queues}


def _backup_in(annex: Annex, table: Table) -> BackupEntry:
    # Available from the start, so that the job which takes backups leaves it alone.
    return BackupEntry.everywhere.create(
        sandbox=annex.id,
        region=table.region,
        id=tables.next_id(),
        label=new_label(time.time()),
        name=f"sandbox-{annex.sandbox_id}-save",
        status=BackupEntry.Status.AVAILABLE,
        created_at=annex.created_at,
        table_name=table.name,
        table_uuid=table.uuid,
        table_created_at=datetime.fromtimestamp(table.created_at, UTC),
        definition=json.dumps(table.definition.to_document()),
    )


def _fill_replicas(annex: Annex, cut: Cut, members: list[Table], backups: list[BackupEntry]) -> None:
    """All get the same items, so they come back with nothing left to send."""
    ranges: set[int] = set()

    async def put(rows: dict[bytes, bytes], cluster: ClusterClient) -> None:
        ranges.update(map(cluster.coordinator.range_of, rows))
        await all_of(storage.put_rows(cluster.coordinator, backup.id, rows.items()) for backup in backups)

    for items in merged_pieces(runtime.run, members, cut):
        runtime.run(partial(put, {row_id(members[0], None, key).key: value for key, value in items.items()}))
        for backup in backups:
            backup.item_count += len(items)
            backup.size_bytes += sum(map(storage.size_of, items.values()))
    annex.ranges |= {str(backup.id): sorted(ranges) for backup in backups}


async def _fill(
    annex: Annex,
    cut: Cut,
    backups: list[tuple[Table, BackupEntry]],
    queue_copies: dict[int, Queue],
    cluster: ClusterClient,
) -> int:
    """Returns the number of rows that the queues have."""
    for table, backup in backups:
        figures = await copying.side_by_side(
            partial(copying.save_range, cluster, cut, table, backup.id, range_id)
            for range_id in range(len(cut.points))
        )
        annex.ranges[str(backup.id)] = [range_id for range_id, (count, _) in enumerate(figures) if count]
        backup.item_count, backup.size_bytes = map(sum, zip(*figures, strict=True))
    return await copying.copy_queues(cluster, cut, queue_copies)
