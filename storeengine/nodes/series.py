"""Rows that are kept in the order of time. This is a stored format, which sql/functions/2_log.sql writes too.

A *series* is the rows whose keys share a name, which a time in microseconds follows. No name begins another.
The leader gives each new row its time, so the times of a series rise whatever the writers' clocks do.
Each range has a *floor* for each table of series.
"""

from typing import NamedTuple, Self

from storeengine.nodes.records import END_OF_KEYS, Row, RowId, Span

TIME_BYTES = 8
END_OF_TIME = 2**63 - 1
FIRST_NAME = b"\0\0"

_FLOOR_KEY = b"\0"
_SIZE_BYTES = 4
_NUMBER_BYTES = 2


class TimedRow(RowId):
    """A new row of a series. It gets the time that it asks for, or else the first that is free."""

    @classmethod
    def of(cls, table_id: int, name: bytes, at_us: int, number: int) -> Self:
        """`number` keeps apart those of one entry."""
        return cls(table_id, timed(name, at_us) + number.to_bytes(_NUMBER_BYTES))

    @property
    def name(self) -> bytes:
        return name_in_step(self.key)


class OldImageRow(TimedRow):
    """Its value ends with what the write before it replaces. If that changes nothing, it is left out."""


class Floor(NamedTuple):
    closed_us: int = 0
    """Every new row gets a later time."""
    trimmed_us: int = 0
    """Rows up to this time may be gone."""

    def encode(self) -> bytes:
        return bytes(_SIZE_BYTES) + self.closed_us.to_bytes(TIME_BYTES) + self.trimmed_us.to_bytes(TIME_BYTES)

    @classmethod
    def of(cls, row: Row | None) -> Self:
        times = body_of(row.value) if row else b""
        return cls(int.from_bytes(times[:TIME_BYTES]), int.from_bytes(times[TIME_BYTES:]))


def floor_row(table_id: int) -> RowId:
    return RowId(table_id, _FLOOR_KEY)


def timed(name: bytes, at_us: int) -> bytes:
    return name + at_us.to_bytes(TIME_BYTES)


def name_in(key: bytes) -> bytes:
    return key[:-TIME_BYTES]


def name_in_step(key: bytes) -> bytes:
    return key[: -TIME_BYTES - _NUMBER_BYTES]


def time_in(key: bytes) -> int:
    return int.from_bytes(key[-TIME_BYTES:])


def sized(body: bytes) -> bytes:
    """Nodes add up the sizes with which values start."""
    return len(body).to_bytes(_SIZE_BYTES) + body


def body_of(value: bytes) -> bytes:
    return value[_SIZE_BYTES:]


def first_after(table_id: int, name: bytes, at_us: int) -> Span:
    return Span(table_id, timed(name, at_us + 1), name + END_OF_KEYS)


def last_before(table_id: int, name: bytes, at_us: int = END_OF_TIME) -> Span:
    return Span(table_id, name, timed(name, at_us), forward=False)
