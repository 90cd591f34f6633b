"""How items, index entries and stream records are laid out as rows. This is a stored format."""

import time
from collections.abc import Iterable

from storeengine.items.indexes import IndexChange, index_changes
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, Table
from storeengine.items.stored import StoredItem
from storeengine.items.stream_records import StreamRecord
from storeengine.leader.feeds import Feed
from storeengine.nodes.records import RowId, SchemaVersion, SequencedRow, Writes
from storeengine.operations.storage.history_rows import Note, keeping
from storeengine.operations.storage.store import Segment
from storeengine.ring.tokens import partition_prefix, range_of

RECORDS_PER_ENTRY = 1000
"""A sequence number is an entry's position times this, plus the record's number within the entry."""


def schema_of(table: Table) -> SchemaVersion:
    return SchemaVersion(table.id, table.version)


def row_id(table: Table, index: Index | None, key: ItemKey) -> RowId:
    # A local index hashes as its table does, which puts an entry in its item's range.
    hashed_id = table.storage_id(index if index is not None and index.is_global else None)
    return RowId(table.storage_id(index), partition_prefix(hashed_id, key.partition) + key.sort)


def is_in_segment(table: Table, index: Index | None, key: ItemKey, segment: Segment) -> bool:
    return range_of(row_id(table, index, key).key, segment.total) == segment.number


def item_of(value: bytes | None) -> StoredItem | None:
    return None if value is None else StoredItem(value)


def item_writes(
    table: Table,
    row: RowId,
    old: StoredItem | None,
    new: StoredItem | None,
    number: int,
    *,
    by_expiry: bool,
    note: Note | None = None,
) -> Writes:
    """All that one change of an item writes in its own range. `number` is its place in the log entry.

    Without a `note`, its history has the present time and author.
    """
    if old is new or (old is not None and new is not None and old.same_as(new)):
        return {}
    definition = table.definition
    writes: Writes = {row: new.encoded if new else None}
    changes = index_changes(definition.keys, definition.local_indexes, old, new)
    writes |= index_writes(table, (change for change in changes if not change.is_nothing))
    if (stream := definition.stream) is not None:
        record = StreamRecord.of(definition.keys, stream.view, old, new, at=time.time(), by_expiry=by_expiry)
        writes[SequencedRow(table.part_id(stream.serial), number.to_bytes(2))] = record.encode()
    if definition.recovery is not None:
        writes |= keeping(table, row, old, number, note or Note.now())
    return writes


def index_writes(table: Table, changes: Iterable[IndexChange]) -> Writes:
    writes: Writes = {}
    for change in changes:
        if change.old is not None:
            writes[row_id(table, change.index, change.old.key)] = None
        if change.new is not None:
            writes[row_id(table, change.index, change.new.key)] = change.new.item.encoded
    return writes


def record_key(sequence_number: int) -> bytes:
    position, number = divmod(sequence_number, RECORDS_PER_ENTRY)
    return position.to_bytes(8) + number.to_bytes(2)


def sequence_number(key: bytes) -> int:
    return int.from_bytes(key[:8]) * RECORDS_PER_ENTRY + int.from_bytes(key[8:])


def feed_of(table: Table, index: Index) -> Feed:
    """How a global index follows its table's rows."""

    def project(old: bytes | None, new: bytes | None) -> Writes:
        (change,) = index_changes(table.definition.keys, [index], item_of(old), item_of(new))
        # Until the backfill is over, an entry that has not changed may not be there yet.
        return {} if index.state == "active" and change.is_nothing else index_writes(table, [change])

    return Feed(table.storage_id(index), table.id, project)
