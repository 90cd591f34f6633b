"""The rows that keep a FIFO queue's order. This is a stored format.

A message's key is its sequence number, which starts with a time, and then a hash of its group.

- A group's *line* has a copy of each message's state, in order. The first message is its *head*.
- Its *turn* is in an index by the time from which the head may be received.
- Its *gate* names the turn. Whatever changes a message of the group is a compare-and-set of the gate.
- *Memos* expire: what was sent or received under an id, and each group's *tail*, its last sequence number.
  A send is a compare-and-set of the tail, so senders and receivers do not get in each other's way.
"""

import struct
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import orjson

from storeengine.items.schema import part_id
from storeengine.nodes.records import Row
from storeengine.queues.rows import KEY_BYTES, TIME_BYTES, Tables

WINDOW_MS = 5 * 60_000
"""How long a deduplication id or a receive's attempt id counts."""
NEVER = 2**63
SEQUENCE_BYTES = 8
GROUP_BYTES = KEY_BYTES - SEQUENCE_BYTES
NO_SIZE = bytes(4)
"""Starts a value that nodes must not count as a message."""

_EXPIRY = struct.Struct(">4xQ")


class FifoTables(NamedTuple):
    lines: int
    """With each line's gate before it."""
    turns: int
    memos: int

    @classmethod
    def of(cls, storage_id: int) -> Self:
        return cls(*(part_id(storage_id, len(Tables._fields) + one) for one in range(len(cls._fields))))


class Memo(NamedTuple):
    expires_at_ms: int
    facts: Any

    def encode(self) -> bytes:
        return _EXPIRY.pack(self.expires_at_ms) + orjson.dumps(self.facts)

    @classmethod
    def decode(cls, value: bytes) -> Self:
        return cls(_EXPIRY.unpack_from(value)[0], orjson.loads(value[_EXPIRY.size :]))

    @classmethod
    def living(cls, row: Row | None, now_ms: int) -> Self | None:
        return memo if row and (memo := cls.decode(row.value)).expires_at_ms > now_ms else None


SENT, ATTEMPT, TAIL = b"s", b"a", b"t"
"""The first byte of a memo's key. A tail expires NEVER while its line has messages."""


def table_ids(storage_id: int, *, is_fifo: bool) -> list[int]:
    return [*Tables.of(storage_id), *(FifoTables.of(storage_id) if is_fifo else ())]


def memo_key(kind: bytes, *names: object) -> bytes:
    return kind + blake2b(orjson.dumps(names), digest_size=16).digest()


def group_hash(group: str) -> bytes:
    """Two groups that collide would share a line, in which each still keeps its order."""
    return blake2b(group.encode(), digest_size=GROUP_BYTES).digest()


def first_sequence(at_ms: int) -> int:
    return at_ms << 8 * (SEQUENCE_BYTES - TIME_BYTES)


def group_of(key: bytes) -> bytes:
    return key[-GROUP_BYTES:]


def line_key(key: bytes) -> bytes:
    return group_of(key) + key[:SEQUENCE_BYTES]


def key_in_line(row: Row) -> bytes:
    return row.key[GROUP_BYTES:] + row.key[:GROUP_BYTES]


def line_end(group: bytes) -> bytes:
    return group + b"\xff" * (SEQUENCE_BYTES + 1)
