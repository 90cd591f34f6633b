"""Reading and changing the catalog's rows. Every change is announced to the processes that cache them."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import replace

from django.db import IntegrityError, connection, transaction
from django.db.models import F
from django.db.models.functions import Greatest

from console.cluster import events
from console.cluster.catalog import region_list
from console.cluster.catalog.sandboxes.models import Sandbox
from console.cluster.catalog.tables import deleted
from console.cluster.catalog.tables.models import CatalogEntry
from console.common.notifications import Topic, notify
from console.common.sandboxed import subject
from storeengine.errors import LimitExceededError, ResourceInUseError
from storeengine.items.schema import Table, TableDefinition

MAX_TABLES = 2500


def load(name: str = "", **columns: bool) -> list[Table]:
    """One table of the current Region, or if `name` is empty, all whose `columns` have these values."""
    found = CatalogEntry.objects.filter(name=name) if name else CatalogEntry.objects.filter(**columns)
    return [_table(entry) for entry in found]


def in_sandbox(**columns: bool) -> list[Table]:
    """The tables of the current sandbox, in all Regions."""
    return [_table(entry) for entry in CatalogEntry.in_sandbox.filter(**columns)]


def everywhere(**columns: bool) -> list[Table]:
    """The tables of all sandboxes. Enter a table's place before you use its name."""
    return [_table(entry) for entry in CatalogEntry.everywhere.filter(**columns)]


def locked(name: str) -> Table | None:
    """The table, which nobody else can change until the transaction ends."""
    entry = _lock(name)
    return _table(entry) if entry else None


def with_id(table_id: int, *, lock: bool = False) -> Table | None:
    """In whichever Region of the current sandbox."""
    found = CatalogEntry.in_sandbox.filter(id=table_id)
    entry = (found.select_for_update(no_key=True) if lock else found).first()
    return _table(entry) if entry else None


def in_every_region(name: str) -> list[Table]:
    return [_table(entry) for entry in CatalogEntry.in_sandbox.filter(name=name).order_by("id")]


def locked_in_every_region(name: str) -> list[Table]:
    found = CatalogEntry.in_sandbox.select_for_update(no_key=True).filter(name=name).order_by("id")
    return [_table(entry) for entry in found]


def next_id() -> int:
    """An id that no table will have, for other rows on the nodes."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT nextval(pg_get_serial_sequence(%s, 'id'))", [CatalogEntry._meta.db_table])
        return int(cursor.fetchone()[0])


def last_id() -> int:
    """The highest that has been given out."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT last_value FROM pg_sequences WHERE format('%%I.%%I', schemaname, sequencename) = "
            "pg_get_serial_sequence(%s, 'id')",
            [CatalogEntry._meta.db_table],
        )
        return int(cursor.fetchone()[0] or 0)


def names(after: str, limit: int) -> list[str]:
    found = CatalogEntry.objects.filter(name__gt=after, is_witness=False)
    return list(found.values_list("name", flat=True)[:limit])


@transaction.atomic
def create(definition: TableDefinition) -> Table:
    if CatalogEntry.objects.count() >= MAX_TABLES:
        raise LimitExceededError(f"Subscriber limit exceeded: There is a limit of {MAX_TABLES} tables.")
    region_list.hold()
    # A global index would miss what was written before its cursors exist.
    must_wait = (
        definition.global_indexes or definition.is_restoring or definition.membership or definition.recovery
    )
    entry = CatalogEntry(name=definition.name, committed_version=0 if must_wait else 1)
    # The lock puts the table before a reset or after it.
    if sandbox := Sandbox.objects.select_for_update(no_key=True).filter(pk=entry.sandbox).first():
        entry.resets = sandbox.resets
    if definition.replication:
        entry.fewest_copies = definition.replication.copies
    try:
        table = _save(entry, definition)
    except IntegrityError as error:
        raise ResourceInUseError(f"Table already exists: {definition.name}") from error
    events.record("table", f"Table {entry.name} was created.")
    return table


@transaction.atomic
def update(name: str, change: Callable[[Table], TableDefinition]) -> Table | None:
    entry = _lock(name)
    if entry is None:
        return None
    table = _table(entry)
    definition = change(table)
    if definition == table.definition:
        return table
    if definition.layout != table.definition.layout:
        entry.version += 1
        definition = _with_settled_streams(table, definition)
    return _save(entry, definition)


def _with_settled_streams(old: Table, new: TableDefinition) -> TableDefinition:
    was_committed = old.committed_version == old.version
    streams = (
        replace(stream, is_settled=stream in old.definition.streams and (was_committed or stream.is_settled))
        for stream in new.streams
    )
    return replace(new, streams=tuple(streams))


@transaction.atomic
def mark_deleting(name: str, *checks: Callable[[Table], None] | None, by_owner: bool = False) -> Table | None:
    """Only a table that its owner deletes leaves a system backup."""
    entry = _lock(name)
    if entry is None:
        return None
    table = _table(entry)
    for check in filter(None, checks):
        check(table)
    definition = table.definition
    if by_owner and definition.recovery and not entry.deleting:
        definition = replace(definition, recovery=replace(definition.recovery, leaves_backup=True))
    entry.deleting = True
    return _save(entry, definition)


@transaction.atomic
def mark_committed(committed: Table) -> None:
    """Note that every range has committed this version, and so has deleted what it marks as deleting."""
    entry = _lock(committed.name)
    if entry is None or entry.id != committed.id or entry.committed_version >= committed.version:
        return
    definition, gone = _table(entry).definition, committed.definition.deleting_serials
    entry.committed_version = committed.version
    indexes = tuple(index for index in definition.indexes if index.serial not in gone)
    streams = tuple(stream for stream in definition.streams if stream.serial not in gone)
    dropped = tuple(serial for serial in definition.dropped_serials if serial not in gone)
    recovery, known = definition.recovery, committed.definition.recovery
    if recovery and recovery.since is None and known and known.serial == recovery.serial:
        # Replies give the millisecond.
        recovery = replace(recovery, since=math.ceil(time.time() * 1000) / 1000)
    _save(
        entry,
        replace(definition, indexes=indexes, streams=streams, dropped_serials=dropped, recovery=recovery),
    )


@transaction.atomic
def forget(table: Table) -> None:
    """Drop a table whose deletion every range has committed. That frees its name."""
    # The lock keeps a backfill from adding a row that refers to it.
    if entry := CatalogEntry.objects.select_for_update().filter(id=table.id).first():
        deleted.keep(_table(entry))
        entry.delete()
        events.record("table", f"Table {table.name} was deleted.")
    notify(Topic.TABLES, subject(table.name))


def note_lost_disk() -> None:
    """Each row of a leaderless table may have had a copy on it."""
    # The new revision also voids a count that is under way.
    if CatalogEntry.everywhere.filter(is_leaderless=True).update(
        fewest_copies=Greatest(F("fewest_copies") - 1, 1),
        former_n=Greatest(F("former_n"), 1),
        revision=F("revision") + 1,
    ):
        notify(Topic.TABLES)


@transaction.atomic
def mark_recounted(counted: Table) -> None:
    """Note that every row was seen on as many disks as the settings ask, unless anything changed since."""
    entry, replication = _lock(counted.name), counted.definition.replication
    if entry and replication and (entry.id, entry.revision) == (counted.id, counted.revision):
        entry.fewest_copies, entry.was_buffered, entry.former_n = replication.copies, False, 0
        _save(entry, counted.definition)


def _lock(name: str) -> CatalogEntry | None:
    return CatalogEntry.objects.select_for_update(no_key=True).filter(name=name).first()


def _save(entry: CatalogEntry, definition: TableDefinition) -> Table:
    if new := definition.replication:
        entry.fewest_copies = min(entry.fewest_copies, new.copies)
        entry.was_buffered |= new.buffered
        old = _table(entry).definition.replication if entry.id else None
        if old and (new.n != old.n or new.w > old.w):
            entry.former_n = max(entry.former_n, old.n)
    entry.define(definition)
    entry.revision += 1
    entry.save()
    notify(Topic.TABLES, subject(entry.name))
    return _table(entry)


def _table(entry: CatalogEntry) -> Table:
    return Table(
        id=entry.id,
        uuid=str(entry.uuid),
        version=entry.version,
        deleting=entry.deleting,
        created_at=entry.created_at.timestamp(),
        definition=TableDefinition.from_document(json.loads(entry.definition)),
        committed_version=entry.committed_version,
        revision=entry.revision,
        fewest_copies=entry.fewest_copies,
        was_buffered=entry.was_buffered,
        former_n=entry.former_n,
        sandbox=entry.sandbox,
        region=entry.region,
        resets=entry.resets,
        floors=tuple(entry.floors or ()),
    )
