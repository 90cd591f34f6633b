"""Tables' histories into an archive and out of it.

A row's key starts with a hash of its table's id and its item's partition key, and a restore gives the table
another id. So the archive has the partition key, which is taken from any value that the item has had.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from typing import TypeAlias

from console.archive.errors import ArchiveError
from console.archive.parts import Changes, Part, Withdrawal
from console.archive.retries import patiently
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from console.data.backups.merging import overruled
from storeengine.errors import StaleSchemaError
from storeengine.items.keys import key_bytes
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.cuts.service import Cut
from storeengine.leader.timing import at_time
from storeengine.nodes import series
from storeengine.nodes.records import PIECE_BYTES, Row, RowId, Span, Writes
from storeengine.operations.backups.storage import STEP_ROWS, write_across_ranges
from storeengine.operations.storage.history_rows import Note, history_id, keeping, old_value, row_key_of
from storeengine.operations.storage.rows import item_of, row_id, schema_of
from storeengine.ring.tokens import PREFIX_BYTES, partition_prefix

_Change: TypeAlias = tuple[bytes, bytes, bytes]


def contents(table: Table, group: Sequence[Table], cut: Cut) -> Iterator[Part]:
    """`group` is the members of its global table, or the table alone."""
    kept = (one for range_id in range(len(cut.points)) for one in _changes(table, cut, range_id))
    try:
        yield from _parts(table, chain(kept, _merges(table, group, cut)))
    except StaleSchemaError as error:
        current = entries.with_id(table.id)
        if table.definition.membership or (current and not current.deleting):
            raise ArchiveError(f"The history of {table.name} was removed meanwhile. Start again.") from error
        yield Withdrawal(table.id)


async def write(cluster: ClusterClient, table: Table, part: Changes) -> None:
    writes: Writes = {
        RowId(history_id(table), partition_prefix(table.id, partition) + rest): value
        for partition, rest, value in part.rows
    }
    await write_across_ranges(cluster.coordinator, schema_of(table), writes)


def _parts(table: Table, changes: Iterable[_Change]) -> Iterator[Changes]:
    rows: list[_Change] = []
    size_bytes = 0
    for change in changes:
        rows.append(change)
        size_bytes += len(change[2])
        if len(rows) >= STEP_ROWS or size_bytes >= PIECE_BYTES:
            yield Changes(table.id, rows)
            rows, size_bytes = [], 0
    if rows:
        yield Changes(table.id, rows)


def _changes(table: Table, cut: Cut, range_id: int) -> Iterator[_Change]:
    unapplied = patiently(
        lambda cluster: cluster.cuts.unapplied_rows(cut, range_id, table.id, history_id(table))
    )
    rows = heapq.merge(
        _rows(cut, range_id, Span.piece(history_id(table), series.FIRST_NAME)),
        sorted(Row(key, 0, value) for key, value in unapplied.items()),
    )
    # In the order of the series, so one pass finds all the items that only the table has a value of.
    items = _rows(cut, range_id, Span.piece(table.id))
    item: Row | None = Row(b"", 0, b"")
    for name, steps in groupby(rows, lambda row: series.name_in(row.key)):
        first: list[Row] = []
        value = None
        while value is None and (row := next(steps, None)):
            first.append(row)
            value = old_value(row)
        if value is None:
            key = row_key_of(name)
            while item and item.key < key:
                item = next(items, None)
            if item is None or item.key != key:
                # It was absent at every moment.
                continue
            value = item.value
        partition = key_bytes(StoredItem(value).decode()[table.definition.keys.partition.name])
        yield from ((partition, row.key[PREFIX_BYTES:], row.value) for row in chain(first, steps))


def _merges(table: Table, group: Sequence[Table], cut: Cut) -> Iterator[_Change]:
    """A replica comes back with writes that had yet to reach it. They must not show in its past."""
    note = Note.now()
    for key, own in overruled(patiently, group, cut, table) if group[1:] else ():
        writes = at_time(keeping(table, row_id(table, None, key), item_of(own), 0, note), note.at_us)
        yield from ((key.partition, row.key[PREFIX_BYTES:], value or b"") for row, value in writes.items())


def _rows(cut: Cut, range_id: int, whole: Span) -> Iterator[Row]:
    async def read(span: Span, cluster: ClusterClient) -> tuple[dict[bytes, bytes], Span | None]:
        return await cluster.cuts.read(cut, range_id, span)

    rest: Span | None = whole
    while rest is not None:
        values, rest = patiently(partial(read, rest))
        yield from (Row(key, 0, value) for key, value in values.items())
