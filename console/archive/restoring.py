"""`ringside restore`: filling an empty cluster from an archive, with all of it or none.

Contents go to the nodes under ids that no catalog names. One transaction then makes everything visible.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from typing import IO

from django.db import DatabaseError, IntegrityError, transaction

from console.archive import backups, histories, leaderless, queues, records, reservations, tables
from console.archive.errors import ArchiveError
from console.archive.inventory import Inventory, in_words
from console.archive.job_ids import JobIds
from console.archive.models import Reservation
from console.archive.parts import (
    Changes,
    Contents,
    Items,
    Messages,
    QueueHead,
    Records,
    Start,
    TableHead,
    Versions,
    read_parts,
)
from console.archive.registry import RECORDS
from console.archive.release import check_release
from console.archive.retries import PATIENCE_S, patiently
from console.cluster import events
from console.cluster.catalog import region_changes, region_list
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.faults.standing import wait_for_reload
from console.cluster.models import Node, Range, RingChange
from console.common import waiting
from console.common.jobs.locks import exclusively
from console.common.notifications import Topic, notify
from console.common.region_names import MAX_OTHERS
from console.data.triggers.models import Trigger
from console.designer.designs.models import SavedDesign
from console.lab.demo.models import Demo
from console.traffic.recordings.models import Recording
from storeengine.sequences.records import TABLE as SEQUENCES_TABLE


def restore(
    source: IO[bytes], inventory: Inventory, on_progress: Callable[[], None] = lambda: None
) -> list[str]:
    """`inventory` is from `Inventory.of`, which has checked the file. Returns notes for the user."""
    with exclusively("restore") as is_mine:
        if not is_mine:
            raise ArchiveError("Another restore is filling this cluster.")
        check_release()
        _check_empty()
        _check_ring(inventory)
        _check_regions(inventory)
        reservations.abandon_all()
        try:
            restoration = Restoration(source, inventory)
            restoration.fill(on_progress)
            notes = restoration.publish()
        except BaseException:
            # What cannot be cleared now is cleared by the next restore.
            with suppress(ArchiveError, DatabaseError):
                reservations.abandon_all()
            raise
    if inventory.regions:
        wait_for_reload()
    if not waiting.until(
        lambda: not CatalogEntry.in_sandbox.filter(committed_version=0).exists(), PATIENCE_S
    ):
        notes.append("Some tables are still CREATING. They will serve once the engine reaches every range.")
    return notes


class Restoration:
    def __init__(self, source: IO[bytes], inventory: Inventory) -> None:
        self._source = source
        self._inventory = inventory
        self._new_ids: dict[int, int] = {}
        self._job_ids = JobIds()
        self._last_ring_change = RingChange.objects.first()
        for head in inventory.heads.values():
            if isinstance(head, TableHead):
                self._new_ids[head.id] = reservations.reserve(head.definition.last_serial)
            else:
                last_serial = queues.LAST_SERIAL if isinstance(head, QueueHead) else 0
                self._new_ids[head.id] = reservations.reserve(last_serial)
        self._queue_names = {
            one.id: one.name for one in inventory.heads.values() if isinstance(one, QueueHead)
        }
        heads = (head for head in inventory.heads.values() if isinstance(head, TableHead))
        self._replicas = tables.staged({self._new_ids[head.id]: head for head in heads})
        self._tables = {holder: replicas[0] for holder, replicas in self._replicas.items()}

    def fill(self, on_progress: Callable[[], None]) -> None:
        for part in read_parts(self._source):
            if isinstance(part, Contents) and part.holder in self._new_ids:
                self._write(part)
                on_progress()

    def publish(self) -> list[str]:
        try:
            with transaction.atomic(durable=True):
                return self._publish()
        except IntegrityError as error:
            raise ArchiveError("Something was made in the cluster during the restore.") from error

    def _write(self, part: Contents) -> None:
        if isinstance(part, Items):
            for table in self._replicas[part.holder]:
                patiently(tables.write, table, part)
        elif isinstance(part, Changes):
            patiently(histories.write, self._tables[part.holder], part)
            self._job_ids.note(part)
        elif isinstance(part, Versions):
            patiently(leaderless.write, self._tables[part.holder], part)
        elif isinstance(part, Messages):
            patiently(queues.write, self._queue_names[part.holder], self._new_ids[part.holder], part)
        else:
            patiently(backups.write, self._new_ids[part.holder], part)

    def _publish(self) -> list[str]:
        _check_empty()
        self._check_rows_are_home()
        # If the lock went with a lost connection, another restore may have cleared these rows.
        if Reservation.objects.filter(id__in=self._new_ids.values()).delete()[0] != len(self._new_ids):
            raise ArchiveError("Another restore has taken over this cluster.")
        region_changes.add(self._inventory.regions)
        for head in self._inventory.heads.values():
            if isinstance(head, TableHead):
                tables.publish(head, self._tables[head.id])
            elif isinstance(head, QueueHead):
                queues.publish(head, self._new_ids[head.id])
            else:
                backups.publish(head, self._new_ids[head.id], Range.objects.count())
        loader = records.Loader(self._new_ids)
        for part in takewhile(lambda part: isinstance(part, Start | Records), read_parts(self._source)):
            if isinstance(part, Records):
                loader.load(part)
        loader.finish()
        self._job_ids.reserve()
        if any(table.name == SEQUENCES_TABLE for table in self._tables.values()):
            loader.notes.append(
                "Sequences are paused. Confirm the next number of each under Tables > Sequences."
            )
        events.record("restore", f"An archive was restored: {self._inventory.summary()}.")
        for topic in (Topic.TABLES, Topic.QUEUES, Topic.KEYS, Topic.DEMO):
            notify(topic)
        return loader.notes

    def _check_rows_are_home(self) -> None:
        """A move carries the leaderless rows of only those tables that the catalog names."""
        has_leaderless = any(table.definition.replication for table in self._tables.values())
        if has_leaderless and RingChange.objects.first() != self._last_ring_change:
            raise ArchiveError("The ring changed during the restore. Run it again once that has ended.")


def _check_empty() -> None:
    counts = {"table": CatalogEntry.in_sandbox.count(), "queue": QueueEntry.in_sandbox.count()}
    counts["on-demand backup"] = BackupEntry.in_sandbox.filter(expires_at=None).count()
    # Designs, recordings and triggers keep their ids, which those of a sandbox may have.
    counts["sandbox recording"] = Recording.everywhere.count() - Recording.objects.count()
    counts["sandbox design"] = SavedDesign.everywhere.count() - SavedDesign.objects.count()
    counts["sandbox trigger"] = Trigger.everywhere.count() - Trigger.in_sandbox.count()
    counts |= {kind.noun: kind.rows.count() for kind in RECORDS.values() if kind.noun and not kind.merges}
    if found := in_words(counts):
        demo = " The demo's tables count too." if Demo.with_table().exists() else ""
        raise ArchiveError(
            f"A restore needs an empty cluster, and this one has {found}.{demo} "
            "Start one with `ringside up --no-demo --data NEW_FOLDER`."
        )


def _check_regions(inventory: Inventory) -> None:
    """It adds those that the cluster lacks."""
    wanted, present = inventory.regions, region_list.names()
    if wanted and (wanted[0] != present[0] or len({*wanted, *present}) > 1 + MAX_OTHERS):
        raise ArchiveError(
            f"The archive's Regions do not fit this cluster's, which are {', '.join(present)}. "
            f"Start one with `ringside up --no-demo --data NEW_FOLDER --regions {','.join(wanted)}`."
        )


def _check_ring(inventory: Inventory) -> None:
    if RingChange.objects.filter(ended_at=None).exists():
        raise ArchiveError("The ring is changing. Restore once that has ended.")
    node_count = Node.objects.count()
    for head in inventory.heads.values():
        if isinstance(head, TableHead) and (wanted := head.definition.replication) and wanted.n > node_count:
            raise ArchiveError(
                f"The table {head.definition.name} keeps each item on {wanted.n} nodes, "
                f"and this cluster has {node_count}."
            )
