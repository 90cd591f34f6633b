"""Copying a table into a backup, and a backup or a past moment into a new table, a step at a time.

Any step may be repeated, or taken by two workers at once. A step of a backup is written together with its
range's tally, by compare-and-set, so it counts once and a range that is whole never changes. A step of a
restore names version 0 of its table, which nodes refuse from the moment that the table serves.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from storeengine.items.indexes import index_changes
from storeengine.items.keys import key_bytes
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.coordinator import Caller, Coordinator, all_of
from storeengine.leaderless.coordinator import QuorumCoordinator
from storeengine.leaderless.versions import versions_of
from storeengine.nodes.records import Row, RowId, SchemaVersion, Span, Writes
from storeengine.nodes.versioned_rows import Shelf, VersionedRow
from storeengine.operations.backups import storage
from storeengine.operations.backups.reading import TableReader
from storeengine.operations.backups.storage import Tally
from storeengine.operations.history.reading import History
from storeengine.operations.requests.pacing import paced
from storeengine.operations.storage.either_store import EitherStores
from storeengine.operations.storage.rows import index_writes
from storeengine.ring.tokens import PREFIX_BYTES, partition_prefix

Adapt: TypeAlias = Callable[[Table, StoredItem], StoredItem]
"""Gives what a restore stores in place of a leader table's item. The key must stay."""


@dataclass(frozen=True, slots=True)
class Point:
    """The ranges before `range_id` are done. A restore has also done this one up to `key`."""

    range_id: int = 0
    key: bytes = b""
    item_count: int = 0
    size_bytes: int = 0

    def is_end(self, coordinator: Coordinator) -> bool:
        return self.range_id >= len(coordinator.topology.routes)


async def backup_step(coordinator: Coordinator, source: TableReader, backup_id: int, point: Point) -> Point:
    """All steps must read the same cut. Raises StaleSchemaError if the backup or its table is deleted."""
    table, range_id = source.table, point.range_id
    schema, tally_row = SchemaVersion(backup_id, 0), storage.tally_row(backup_id)
    (found,) = await coordinator.read(
        coordinator.caller(), range_id, schema, [Span(*tally_row)], consistent=True
    )
    held = found[0] if found else None
    tally = Tally.of(held)
    if tally.next_key is not None:
        span = Span.piece(table.id, tally.next_key)._replace(max_rows=storage.STEP_ROWS)
        values, rest = await source.read(range_id, span)
        size_bytes = sum(map(storage.size_of, values.values()))
        after = Tally(rest and rest.low, tally.item_count + len(values), tally.size_bytes + size_bytes)
        writes: Writes = {RowId(backup_id, key): value for key, value in values.items()}

        def decide(current: list[Row | None]) -> Writes:
            nonlocal tally
            if current[0] != held:
                tally = Tally.of(current[0])
                return {}
            tally = after
            return writes | {tally_row: after.encode()}

        await coordinator.update(coordinator.caller(), range_id, schema, [tally_row], decide, [held])
    if tally.next_key is not None:
        return point
    return Point(range_id + 1, b"", point.item_count + tally.item_count, point.size_bytes + tally.size_bytes)


async def restore_step(
    stores: EitherStores, backup_id: int, table: Table, point: Point, adapt: Adapt = lambda _, item: item
) -> Point:
    """Raises StaleSchemaError if the table has been deleted, or serves already."""
    coordinator, span = stores.leaders.coordinator, _step_span(backup_id, table, point)
    # A leaderless write names no version. Its deadline starts before the read that does, and so bounds it.
    caller = coordinator.caller()
    (rows,) = await coordinator.read(caller, point.range_id, _unborn(table), [span], consistent=True)
    if table.definition.replication:
        await _write_leaderless(stores.quorums, caller, table, rows)
    else:
        await storage.write_across_ranges(coordinator, _unborn(table), await _writes_of(table, rows, adapt))
    return _after(point, rows, span.past(rows[-1].key) if span.is_cut_short(rows) else None)


async def history_step(
    coordinator: Coordinator, history: History, at_us: int, table: Table, point: Point, adapt: Adapt
) -> Point:
    """As `restore_step`, from a table as it was. Raises StaleSchemaError if that has changed, too."""
    span = _step_span(history.table.id, table, point)
    values, rest = await history.read(at_us, point.range_id, span)
    rows: list[Row] = []
    size_bytes = 0
    for key, value in values.items():
        # Items that have been deleted since come on top of what the span allows.
        if len(rows) >= span.max_rows or size_bytes >= span.max_bytes:
            rest = span._replace(low=key)
            break
        rows.append(Row(key, 0, value))
        size_bytes += len(value)
    await storage.write_across_ranges(coordinator, _unborn(table), await _writes_of(table, rows, adapt))
    return _after(point, rows, rest)


def _step_span(source_id: int, table: Table, point: Point) -> Span:
    """What a step writes must fit in one deadline, however many indexes there are."""
    span, copies = storage.items_from(source_id, point.key), 1 + len(table.definition.indexes)
    return span._replace(max_rows=span.max_rows // copies, max_bytes=span.max_bytes // copies)


def _after(point: Point, rows: list[Row], rest: Span | None) -> Point:
    item_count = point.item_count + len(rows)
    size_bytes = point.size_bytes + sum(storage.size_of(row.value) for row in rows)
    if rest is not None:
        return Point(point.range_id, rest.low, item_count, size_bytes)
    return Point(point.range_id + 1, b"", item_count, size_bytes)


async def restore_together(
    coordinator: Coordinator, tables: Mapping[int, Table], ranges: Mapping[int, Iterable[int]]
) -> int:
    """Fill small leader tables with one read and one entry in each range. Returns the number of items.

    Both arguments are by backup id, and `ranges` are those that hold its items. Only the first table's
    version is checked, so no other may serve or be deleted before it.
    """
    caller, schema = coordinator.caller(), _unborn(next(iter(tables.values())))
    held: defaultdict[int, list[int]] = defaultdict(list)
    for backup_id in tables:
        for range_id in ranges[backup_id]:
            held[range_id].append(backup_id)
    writes: Writes = {}

    async def read(range_id: int) -> int:
        spans = [storage.items_from(backup_id) for backup_id in held[range_id]]
        found = await coordinator.read(caller, range_id, schema, spans, consistent=True)
        for backup_id, rows in zip(held[range_id], found, strict=True):
            writes.update(await _writes_of(tables[backup_id], rows, lambda _, item: item))
        return sum(map(len, found))

    item_count = sum(await all_of(map(read, held)))
    await storage.write_across_ranges(coordinator, schema, writes)
    return item_count


async def _writes_of(table: Table, rows: list[Row], adapt: Adapt) -> Writes:
    """Global indexes are written here too. Their feeds start only when the table does."""
    definition = table.definition
    writes: Writes = {}
    async for row in paced(rows):
        item = adapt(table, StoredItem(row.value))
        writes[RowId(table.id, _rekeyed(table, row.key, item))] = item.encoded
        writes |= index_writes(table, index_changes(definition.keys, definition.live_indexes, None, item))
    return writes


async def _write_leaderless(
    quorums: QuorumCoordinator, caller: Caller, table: Table, rows: list[Row]
) -> None:
    shares: dict[Shelf, list[VersionedRow]] = {}
    async for row in paced(rows):
        versions = storage.unpack_versions(row.key, row.value)
        item = next(version.item for version in versions_of(versions) if version.item)
        key = _rekeyed(table, row.key, item)
        shares.setdefault(quorums.replicas.shelf_of(table, key), []).append(versions._replace(key=key))
    await all_of(quorums.absorb(caller, table, shelf, share) for shelf, share in shares.items())


def _rekeyed(table: Table, key: bytes, item: StoredItem) -> bytes:
    """The hash takes in the table's id, so an item seldom returns to the range that it came from."""
    partition = key_bytes(item.decode()[table.definition.keys.partition.name])
    return partition_prefix(table.id, partition) + key[PREFIX_BYTES:]


def _unborn(table: Table) -> SchemaVersion:
    return SchemaVersion(table.id, 0)
