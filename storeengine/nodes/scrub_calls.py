"""The calls of sql/functions/8_scrub.sql. Each is refused by a replica that cannot rewind to its point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from storeengine.nodes.arrays import columns
from storeengine.nodes.calls import Lane, Records, SingleCall
from storeengine.nodes.records import ABSENT, PIECE_BYTES, LogPoint, RowId

BEFORE_ALL_ROWS = RowId(-(2**63), b"")


class Image(NamedTuple):
    """What one row holds."""

    version: int
    value: bytes | None


NO_ROW = Image(ABSENT, None)
BAD_ROW = Image(-1, None)
"""A row that fails its checksum."""


class Piece(NamedTuple):
    """A range's first rows past `after`, as they were at a committed point."""

    range_id: int
    point: LogPoint
    after: RowId
    max_rows: int
    max_bytes: int = PIECE_BYTES

    def is_cut_short(self, row_count: int, size_bytes: int) -> bool:
        return row_count >= self.max_rows or size_bytes >= self.max_bytes


class Digest(NamedTuple):
    row_count: int
    size_bytes: int
    sha256: bytes | None
    """None if a row fails its checksum."""
    last: RowId


@dataclass(frozen=True)
class DigestPiece(SingleCall[Digest | None]):
    function = "digest_piece"
    lane = Lane.BULK

    piece: Piece

    def _reply(self, records: Records) -> Digest | None:
        if not records:
            return None
        row_count, size_bytes, sha256, table_id, key = records[0]
        return Digest(row_count, size_bytes, sha256, RowId(table_id, key))


@dataclass(frozen=True)
class ReadPiece(SingleCall[dict[RowId, Image] | None]):
    function = "read_piece"
    lane = Lane.BULK

    piece: Piece

    def _reply(self, records: Records) -> dict[RowId, Image] | None:
        if not records[0][0]:
            return None
        return {RowId(table, key): Image(version, value) for _, table, version, key, value in records[1:]}


@dataclass(frozen=True)
class Mend(SingleCall[bool]):
    """Make these the rows' images as of `point`. Replies with whether it did."""

    function = "mend"
    lane = Lane.BULK

    range_id: int
    point: LogPoint
    images: dict[RowId, Image]

    def _arguments(self) -> Sequence[Any]:
        rows = [(row.table_id, image.version, row.key, image.value) for row, image in self.images.items()]
        return self.range_id, *self.point, *columns("iibb", rows)
