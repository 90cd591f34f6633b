"""The rows that a replica of a global table keeps beside its items. This is a stored format.

All of an item's rows are in its range, so one log entry writes them together.

- Its *stamp* says when and where it was written, and which writes it was built on. That of a deleted item is
  its tombstone.
- The *journal* has each write of this Region, until it is known to have won everywhere, or to have lost.
- A peer's *outbox* points at the writes that the peer has yet to get, in their order.
- A *refusal* marks a write of the journal that some peer did not take, and that may therefore still lose.
- A *cut* says that this Region's writes between two times were replaced by one that had not seen them.
- A range's *floor* stands in for the tombstones that have been dropped.
"""

from hashlib import blake2b
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
from msgspec import Struct

from storeengine.authors import UNKNOWN, Author
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Membership, Table
from storeengine.nodes.records import RowId

T = TypeVar("T")

_SIZE_BYTES = 4
_ITEM_ID_BYTES = 16


class Parts(NamedTuple):
    stamps: int
    journal: int
    refusals: int
    cuts: int
    floors: int

    @classmethod
    def of(cls, table: Table) -> Self:
        return cls(*map(table.part_id, membership_of(table).own_serials))


class Stamp(Struct, array_like=True, frozen=True):
    at_us: int
    region: str
    seen: dict[str, int]
    """By Region, the time of its last write among this one and those that it was built on."""
    request: str = ""
    gone: ItemKey | None = None
    """The key of a deleted item. Its row's key has only a digest of that."""

    @property
    def rank(self) -> tuple[int, str]:
        return self.at_us, self.region


UNSTAMPED = Stamp(0, "", {})
"""Of an item that is older than its table's first replica."""


class Write(Struct, array_like=True, frozen=True):
    key: ItemKey
    item: bytes | None
    stamp: Stamp
    by_expiry: bool = False
    author: Author = UNKNOWN


class Pointer(Struct, array_like=True, frozen=True, omit_defaults=True):
    journal_key: bytes
    at_us: int
    queued_at: float
    """In Unix seconds. A stamp may be ahead of that, or long before."""
    size_bytes: int
    """Of the item and of the one that it replaced, both of which the peer has to handle."""
    held_s: float = 0.0
    """For this long, a fault keeps it back with the later writes of its item."""


class Cut(Struct, array_like=True, frozen=True):
    after_us: int
    through_us: int
    winner: Write


class Floor(Struct, array_like=True, frozen=True):
    least_us: int = 0
    """Every new stamp is above this."""
    settled_us: int = 0
    """Every write up to this has reached every Region."""


def membership_of(table: Table) -> Membership:
    if table.definition.membership is None:
        raise ValueError(f"{table.name} is not a global table")
    return table.definition.membership


def encode(value: Any) -> bytes:
    """Nodes add up the sizes with which values start."""
    packed = msgspec.msgpack.encode(value)
    return len(packed).to_bytes(_SIZE_BYTES) + packed


def decode(value: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(memoryview(value)[_SIZE_BYTES:], type=kind)


def stamp_in(value: bytes | None) -> Stamp | None:
    return None if value is None else decode(value, Stamp)


def stamp_row(table: Table, item: RowId) -> RowId:
    return RowId(Parts.of(table).stamps, item.key)


def floor_row(table: Table) -> RowId:
    return RowId(Parts.of(table).floors, b"floor")


def floor_in(value: bytes | None) -> Floor:
    return Floor() if value is None else decode(value, Floor)


def item_id(item: RowId) -> bytes:
    """The start of the keys of its journal, its refusals and its cuts. A time follows."""
    return blake2b(item.key, digest_size=_ITEM_ID_BYTES).digest()


def item_id_in(key: bytes) -> bytes:
    return key[:_ITEM_ID_BYTES]


def time_in(key: bytes) -> int:
    return int.from_bytes(key[_ITEM_ID_BYTES:])


def timed(item: bytes, at_us: int) -> bytes:
    return item + at_us.to_bytes(8)


def next_stamp(
    table: Table, old: Stamp | None, floor: Floor, now_us: int | None, request: str, gone: ItemKey | None
) -> Stamp:
    """Above what it replaces, whatever the clocks do. Without a stamp, it has seen all that is settled.

    An expiry has no `now_us`. It gets the lowest time there is, which no renewal of the same item can get.
    """
    peers = membership_of(table).peers
    seen = old.seen if old else {peer.region: floor.settled_us for peer in peers if floor.settled_us}
    lowest_us = max(floor.least_us, old.at_us if old else 0) + 1
    at_us = lowest_us if now_us is None else max(now_us, lowest_us + 1)
    return Stamp(at_us, table.region, seen | {table.region: at_us}, request, gone)
