"""`ringside backup`: reading a cluster into an archive while it serves."""

from collections.abc import Callable, Iterable
from typing import IO

from django.db import connection, transaction
from django.utils import timezone

from console.archive import backups, queues, records, tables
from console.archive.frames import FrameWriter
from console.archive.inventory import Inventory
from console.archive.parts import Part, Start, encode
from console.archive.registry import RECORDS
from console.archive.release import check_release
from console.cluster.models import Range
from console.costs.models import Verification
from console.drills.models import Run
from console.experiments.models import ExperimentRun


def save(target: IO[bytes], on_progress: Callable[[Inventory], None] = lambda _: None) -> Inventory:
    check_release()
    writer, inventory = FrameWriter(target), Inventory()

    def put(parts: Iterable[Part]) -> None:
        for part in parts:
            writer.write(encode(part))
            inventory.note(part)
            on_progress(inventory)

    put([Start(timezone.now())])
    # One snapshot, so that no record refers to another that is missing. It ends before the long part.
    with transaction.atomic(durable=True):
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        scratch, range_count = _scratch_prefixes(), Range.objects.count()
        all_tables, queue_heads, backup_heads = tables.listed(scratch), queues.heads(scratch), backups.heads()
        put(records.contents())
    put([*map(tables.head_of, all_tables), *queue_heads, *backup_heads])
    for table in all_tables:
        put(tables.contents(table, range_count))
    put(queues.contents(queue_heads, range_count))
    for head in backup_heads:
        put(backups.contents(head, range_count))
    writer.end()
    return inventory


def _scratch_prefixes() -> tuple[str, ...]:
    """Unfinished runs are left out, so nobody would delete their tables and queues."""
    return tuple(
        run.prefix
        for model in (Run, ExperimentRun, Verification)
        for run in model.objects.exclude(RECORDS[model._meta.label_lower].wanted)
    )
