"""How a backup is laid out as rows of the replicated ranges. This is a stored format.

An item keeps the key, and so the range, that it had in its table. A leader table's item keeps its value
too. A leaderless table's row becomes one value that holds its clock and all its siblings. Indexes are not
stored. Each range also has a *tally*, which says how far its copy has got.

A system backup is not copied. It is the rows of a deleted table, under KEPT_VERSION, and has no tally.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

from msgspec import msgpack

from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.leader.schemas import commit_schema
from storeengine.leaderless.clocks import Clock, decode_dots, encode_dots
from storeengine.nodes.records import DELETED_VERSION, Row, RowId, SchemaVersion, Span, Writes
from storeengine.nodes.versioned_rows import VersionedRow

STEP_ROWS = 500
"""One append holds up the writes behind it, so a step is smaller than other background pieces."""

_SIZE_BYTES = 4
_TALLY_KEY = b"\0"
_FIRST_ITEM_KEY = b"\0\0"
_TALLY = msgpack.Decoder(tuple[bytes | None, int, int])
_VERSIONS = msgpack.Decoder(tuple[bytes, bytes, list[bytes]])


class Tally(NamedTuple):
    """`next_key` is None once the range is whole."""

    next_key: bytes | None = b""
    item_count: int = 0
    size_bytes: int = 0

    def encode(self) -> bytes:
        # Nodes take the start of every value for a size.
        return bytes(_SIZE_BYTES) + msgpack.encode(self)

    @classmethod
    def of(cls, row: Row | None) -> Self:
        return cls(*_TALLY.decode(row.value[_SIZE_BYTES:])) if row else cls()


def tally_row(backup_id: int) -> RowId:
    return RowId(backup_id, _TALLY_KEY)


def items_from(backup_id: int, key: bytes = b"") -> Span:
    return Span.piece(backup_id, max(key, _FIRST_ITEM_KEY))._replace(max_rows=STEP_ROWS)


def size_of(value: bytes) -> int:
    return int.from_bytes(value[:_SIZE_BYTES])


def pack_versions(row: VersionedRow) -> bytes:
    dots = sorted(row.siblings)
    values = [row.siblings[dot] for dot in dots]
    size = sum(map(size_of, values))
    return size.to_bytes(_SIZE_BYTES) + msgpack.encode((Clock(row.clock).encode(), encode_dots(dots), values))


def unpack_versions(key: bytes, value: bytes) -> VersionedRow:
    clock, dots, values = _VERSIONS.decode(value[_SIZE_BYTES:])
    return VersionedRow(key, Clock.decode(clock).runs, dict(zip(decode_dots(dots), values, strict=True)))


async def put_rows(coordinator: Coordinator, backup_id: int, rows: Iterable[tuple[bytes, bytes]]) -> None:
    """Store a backup's keys and values as another cluster held them. It may be repeated."""
    writes: Writes = {RowId(backup_id, key): value for key, value in rows}
    await write_across_ranges(coordinator, SchemaVersion(backup_id, 0), writes)


async def write_across_ranges(coordinator: Coordinator, schema: SchemaVersion, writes: Writes) -> None:
    """Each range takes its share as one entry, whether or not the others do."""
    shares: dict[int, Writes] = {}
    for row, value in writes.items():
        shares.setdefault(coordinator.range_of(row.key), {})[row] = value
    caller = coordinator.caller()
    await all_of(coordinator.write(caller, range_id, schema, share) for range_id, share in shares.items())


async def discard(coordinator: Coordinator, backup_id: int) -> None:
    """Delete it as a table is deleted: nodes refuse further writes, and the purge clears the rows."""
    await commit_schema(coordinator, SchemaVersion(backup_id, DELETED_VERSION))
