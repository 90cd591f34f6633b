"""Taking, restoring and deleting backups. Progress is stored after every turn, so any worker can go on."""

import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from django.db import Error, IntegrityError, transaction
from django.db.models import QuerySet

from console.cluster import events, runtime
from console.cluster.catalog.backups import entries
from console.cluster.catalog.backups.models import BackupEntry, RestoreProgress
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from console.common.jobs.locks import exclusively
from console.data.backups import reading
from storeengine import regions
from storeengine.errors import (
    InvalidRestoreTimeError,
    OutcomeUnknownError,
    StaleSchemaError,
    UnavailableError,
)
from storeengine.items.schema import Origin, Table, TableDefinition
from storeengine.leader.coordinator import all_of
from storeengine.leader.cuts.service import Cut, CutLostError
from storeengine.nodes.records import ANY_SCHEMA
from storeengine.operations.backups import copying, storage
from storeengine.operations.backups.copying import Point
from storeengine.operations.history.reading import History
from storeengine.sequences.restoring import as_restored

logger = logging.getLogger(__name__)

TURN_S = 0.5

_Status = BackupEntry.Status
_Turn: TypeAlias = Callable[[], None]
_Step: TypeAlias = Callable[[ClusterClient, Point], Awaitable[Point]]


def finish_all(should_stop: Callable[[], bool]) -> None:
    """All copies take turns on one thread, so a large one holds up neither a small one nor other jobs."""
    # Looking again without the lock finds what came as it was let go, and whose own job therefore left.
    while _turns():
        with exclusively("backups") as is_mine:
            if not is_mine:
                return
            while turns := _turns():
                outcomes = [not should_stop() and _attempt(*turn) for turn in turns]
                if not any(outcomes):
                    return


def _turns() -> list[tuple[regions.Placed, _Turn]]:
    """Each with its sandbox."""
    turns: list[tuple[regions.Placed, _Turn]] = [
        (entry, partial(_take if entry.status == _Status.CREATING else _discard, entry))
        for entry in BackupEntry.everywhere.exclude(status=_Status.AVAILABLE)
    ]
    for table in tables.everywhere(is_restoring=True, deleting=False):
        if origin := table.definition.origin:
            turns.append((table, partial(_restore, table, origin)))
    return turns


def _attempt(subject: regions.Placed, turn: _Turn) -> bool:
    try:
        with regions.place_of(subject):
            turn()
    except (StaleSchemaError, IntegrityError):
        # It was deleted meanwhile, or another worker has finished it.
        return False
    except (UnavailableError, OutcomeUnknownError) as error:
        logger.warning("A backup or restore is held up: %s", error)
        return False
    except Error:
        # The lock may have gone with the connection to the control database.
        raise
    except Exception:
        # One that meets a damaged row fails every time, and the others must still get their turns.
        logger.exception("A backup or restore failed")
        return False
    return True


@contextmanager
def _noting_obstacle(progress: QuerySet[Any]) -> Iterator[None]:
    try:
        yield
    except (UnavailableError, OutcomeUnknownError) as error:
        progress.update(obstacle=str(error))
        raise
    except StaleSchemaError:
        # The next turn finds the tables as they have become.
        raise
    except Exception as error:
        progress.update(obstacle=f"The copy failed with {type(error).__name__}. See the worker's log.")
        raise


def _take(entry: BackupEntry) -> None:
    creating = BackupEntry.objects.filter(id=entry.id, status=_Status.CREATING)
    # A table cannot be deleted while a backup of it is being taken.
    table = next((one for one in tables.load(entry.table_name) if one.uuid == str(entry.table_uuid)), None)
    if table is None:
        creating.update(status=_Status.DELETED)
        return
    start = Point(entry.range_id, b"", entry.item_count, entry.size_bytes)
    try:
        with _noting_obstacle(creating):
            cut = None if table.definition.replication else _cut_of(entry)
            point, is_end = _advance(start, partial(_backup_step, table, entry.id, cut))
    except CutLostError:
        entries.start_again(entry.id)
        return
    if not is_end:
        creating.update(**_figures(point))
        return
    with transaction.atomic():
        if creating.update(**_figures(point), status=_Status.AVAILABLE, cut=b""):
            events.record("table", f"Backup {entry.name} of table {entry.table_name} is available.")
    if cut:
        reading.release(cut)


async def _backup_step(
    table: Table, backup_id: int, cut: Cut | None, cluster: ClusterClient, at: Point
) -> Point:
    return await copying.backup_step(cluster.coordinator, reading.reader(cluster, table, cut), backup_id, at)


def _cut_of(entry: BackupEntry) -> Cut:
    """Stored before any row is copied, so that every worker copies from the same."""
    if entry.cut is None:
        cut = reading.open_cut(runtime.run)
        if BackupEntry.objects.filter(id=entry.id, status=_Status.CREATING, cut=None).update(
            cut=cut.encode()
        ):
            return cut
        reading.release(cut)
        raise StaleSchemaError("The backup was deleted, or another worker has taken its cut.")
    if not entry.cut:
        raise CutLostError
    return Cut.decode(bytes(entry.cut))


def _discard(entry: BackupEntry) -> None:
    runtime.run(lambda cluster: storage.discard(cluster.coordinator, entry.id))
    if entry.cut:
        reading.release(Cut.decode(bytes(entry.cut)))
    entry.delete()


def _restore(table: Table, origin: Origin) -> None:
    step = _history_step(table, origin) if origin.history_id else _backup_restore_step(table, origin)
    if step is None:
        _give_up(table, origin)
        return
    saved, _ = RestoreProgress.objects.get_or_create(table_id=table.id)
    start = Point(saved.range_id, bytes(saved.key), saved.item_count, saved.size_bytes)
    progress = RestoreProgress.objects.filter(table_id=table.id)
    try:
        with _noting_obstacle(progress):
            point, is_end = _advance(start, step)
    except InvalidRestoreTimeError:
        _give_up(table, origin)
        return
    if is_end:
        floors = runtime.run(_log_ends)
        with transaction.atomic():
            CatalogEntry.objects.filter(id=table.id, is_restoring=True).update(floors=floors)
            tables.update(table.name, partial(_restored, table.id))
            progress.delete()
    else:
        progress.update(**_figures(point), key=point.key)


async def _log_ends(cluster: ClusterClient) -> list[int]:
    """Without these, an eventually consistent read could find a table that is ACTIVE still half empty."""
    coordinator, caller = cluster.coordinator, cluster.coordinator.caller()
    replies = await all_of(
        coordinator.read_latest(caller, range_id, ANY_SCHEMA, [])
        for range_id in sorted(cluster.topology.routes)
    )
    return [reply.state.last.position for reply in replies]


def _backup_restore_step(table: Table, origin: Origin) -> _Step | None:
    if (backup := entries.find(origin.label)) is None:
        return None
    return lambda cluster, at: copying.restore_step(cluster.stores, backup.id, table, at, as_restored)


def _history_step(table: Table, origin: Origin) -> _Step | None:
    if (source := entries.source_of(origin)) is None:
        return None
    at_us = round(origin.taken_at * 1e6)
    return lambda cluster, at: copying.history_step(
        cluster.coordinator, History(cluster.stores.intents, source), at_us, table, at, as_restored
    )


def _source_in_words(origin: Origin) -> str:
    return f"{'the history' if origin.history_id else 'a backup'} of {origin.table_name}"


@transaction.atomic
def _give_up(table: Table, origin: Origin) -> None:
    """Since this turn was planned, the restore may have ended, and its name may be another table's."""
    current = tables.locked(table.name)
    if current and current.id == table.id and current.definition.is_restoring and not current.deleting:
        tables.mark_deleting(table.name)
        lost = _source_in_words(origin) if origin.history_id else "its backup"
        events.record("table", f"Table {table.name} cannot be restored: {lost} is gone.", level="warning")


def _figures(point: Point) -> dict[str, int | str]:
    return {
        "range_id": point.range_id,
        "item_count": point.item_count,
        "size_bytes": point.size_bytes,
        "obstacle": "",
    }


def _restored(table_id: int, table: Table) -> TableDefinition:
    """The engine loop then tells the ranges of the table, as of any new one, and it starts to serve."""
    origin = table.definition.origin
    if table.id != table_id or origin is None or not origin.in_progress:
        return table.definition
    events.record("table", f"Table {table.name} was restored from {_source_in_words(origin)}.")
    return replace(table.definition, origin=replace(origin, in_progress=False))


def _advance(start: Point, step: _Step) -> tuple[Point, bool]:
    """Take steps for one turn. Returns where that got to, and whether it is the end."""

    async def turn(cluster: ClusterClient) -> tuple[Point, bool]:
        point, ends = start, time.monotonic() + TURN_S
        while not point.is_end(cluster.coordinator) and time.monotonic() < ends:
            point = await step(cluster, point)
        return point, point.is_end(cluster.coordinator)

    return runtime.run(turn)
