"""How a table's history is laid out as rows. This is a stored format.

Each item has a series, in the item's own range and in the order of the items. A row of it is one change: who
made it, and the item *before* it. So switching history on copies nothing, and the oldest rows can simply go.
What an item held at a time is in its first row after that time, or else in the table.
"""

import time
from typing import NamedTuple, Self

import msgspec

from storeengine import authors
from storeengine.authors import Author
from storeengine.items.keys import pack, unpack
from storeengine.items.schema import Recovery, Table
from storeengine.items.stored import StoredItem
from storeengine.nodes import series
from storeengine.nodes.records import Row, RowId, Writes
from storeengine.nodes.series import OldImageRow, TimedRow
from storeengine.ring.tokens import PREFIX_BYTES

_LENGTH_BYTES = 2
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Author).decode


class Note(NamedTuple):
    """When a write is made, and by whom. The leader may give it a later time."""

    at_us: int
    author: Author

    @classmethod
    def now(cls) -> Self:
        return cls(time.time_ns() // 1000, authors.current())


class Step(NamedTuple):
    """One change of an item. `row_key` is the key of the item's own row."""

    row_key: bytes
    at_us: int
    author: Author
    old: StoredItem | None

    @classmethod
    def of(cls, row: Row) -> Self:
        author, old = _parts(row)
        key, item = row_key_of(series.name_in(row.key)), StoredItem(old) if old else None
        return cls(key, series.time_in(row.key), _decode(author), item)


def recovery_of(table: Table) -> Recovery:
    if table.definition.recovery is None:
        raise ValueError(f"{table.name} has no history")
    return table.definition.recovery


def history_id(table: Table) -> int:
    return table.part_id(recovery_of(table).serial)


def name_of(row_key: bytes) -> bytes:
    """Of an item's series. It keeps the order of keys, so it serves for the ends of a span too."""
    if len(row_key) < PREFIX_BYTES:
        return max(row_key, series.FIRST_NAME)
    return row_key[:PREFIX_BYTES] + pack(row_key[PREFIX_BYTES:])


def series_of(table: Table, row: RowId) -> RowId | None:
    return RowId(history_id(table), name_of(row.key)) if table.definition.recovery else None


def row_key_of(name: bytes) -> bytes:
    return name[:PREFIX_BYTES] + unpack(name[PREFIX_BYTES:])[0]


def old_value(row: Row) -> bytes | None:
    return _parts(row)[1] or None


def author_of(row: Row) -> Author:
    return _decode(_parts(row)[0])


def keeping(table: Table, row: RowId, old: StoredItem | None, number: int, note: Note) -> Writes:
    """`number` is the change's place in its log entry."""
    kept = TimedRow.of(history_id(table), name_of(row.key), note.at_us, number)
    return {kept: _head(note.author) + (old.encoded if old else b"")}


def keeping_unread(table: Table, row: RowId, note: Note) -> Writes:
    """For a write that has not read its item. It must come straight after that write."""
    return {OldImageRow.of(history_id(table), name_of(row.key), note.at_us, 0): _head(note.author)}


def _head(author: Author) -> bytes:
    encoded = _encode(author)
    return len(encoded).to_bytes(_LENGTH_BYTES) + encoded


def _parts(row: Row) -> tuple[bytes, bytes]:
    body = series.body_of(row.value)
    end = _LENGTH_BYTES + int.from_bytes(body[:_LENGTH_BYTES])
    return body[_LENGTH_BYTES:end], body[end:]
