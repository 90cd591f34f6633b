"""`ringside backup`: reading a cluster into an archive while it serves."""

from collections.abc import Callable, Iterable
from typing import IO, NamedTuple

from django.db import connection, transaction
from django.utils import timezone

from console.archive import backups, histories, queues, records, tables
from console.archive.errors import ArchiveError
from console.archive.frames import FrameWriter
from console.archive.inventory import Inventory
from console.archive.parts import Part, QueueHead, Start, encode
from console.archive.release import check_release
from console.archive.retries import patiently
from console.cluster.catalog import region_list
from console.data.backups import reading
from console.lab.runs.models import unfinished_runs
from storeengine.items.member_copies import grouped, staying
from storeengine.items.schema import Table
from storeengine.queues.moving import stagings_of

_MAX_CUTS = 50


class _Listed(NamedTuple):
    tables: list[Table]
    queue_heads: list[QueueHead]

    @property
    def needed_before_cut(self) -> set[int]:
        """A cut must know a queue to follow messages into it, and may hold half of a restored table."""
        restored = {table.id for table in self.tables if table.definition.origin}
        return restored | {head.id for head in self.queue_heads}


def save(target: IO[bytes], on_progress: Callable[[Inventory], None] = lambda _: None) -> Inventory:
    check_release()
    writer, inventory = FrameWriter(target), Inventory()

    def put(parts: Iterable[Part]) -> None:
        for part in parts:
            writer.write(encode(part))
            inventory.note(part)
            on_progress(inventory)

    names = region_list.names()
    put([Start(timezone.now(), tuple(names) if names[1:] else ())])
    for _ in range(_MAX_CUTS):
        earlier = _listed()
        with reading.at_a_cut(patiently, stagings_of(head.id for head in earlier.queue_heads)) as cut:
            # Listed after the cut, so that no table of its transactions is missing. One snapshot, so that
            # no record refers to another that is missing. It ends before the long part.
            with transaction.atomic(durable=True):
                with connection.cursor() as cursor:
                    cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                listed, backup_heads = _listed(), backups.heads()
                if listed.needed_before_cut - earlier.needed_before_cut:
                    continue
                if region_list.names() != names:
                    raise ArchiveError("A Region was added or removed meanwhile. Start again.")
                put(records.contents())
            groups = grouped(listed.tables)
            kept = [table for group in groups for table in staying(group)]
            put([*map(tables.head_of, kept), *listed.queue_heads, *backup_heads])
            for group in groups:
                if group[0].definition.membership:
                    put(tables.global_contents(group, cut))
                elif not group[0].definition.replication:
                    put(tables.contents(group[0], cut))
                for table in staying(group):
                    # One that was deleted meanwhile has been withdrawn.
                    if table.definition.recovery and table.id in inventory.heads:
                        put(histories.contents(table, group, cut))
            for queue in listed.queue_heads:
                put(queues.contents(queue, cut))
        break
    else:
        raise ArchiveError(f"Queues were being made or purged at each of {_MAX_CUTS} tries to begin.")
    for table in listed.tables:
        if table.definition.replication:
            put(tables.contents(table, None))
    for head in backup_heads:
        put(backups.contents(head, len(cut.points)))
    writer.end()
    return inventory


def _listed() -> _Listed:
    # Unfinished runs are left out, so nobody would delete their tables and queues.
    scratch = tuple(run.prefix for run in unfinished_runs())
    return _Listed(tables.listed(scratch), queues.heads(scratch))
