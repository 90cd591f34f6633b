"""How messages are laid out as rows. This is a stored format.

A message has three rows in one range, which share its *key*: the time it was sent, then random bytes.

- Its letter holds what was sent, and is never rewritten.
- Its state says when it is visible and how often it was received. Every change is a compare-and-set of this.
- Its slot is a copy of the state, in an index by the time at which the message is visible.
"""

import json
import struct
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import NamedTuple, Self

from storeengine.items.schema import part_id
from storeengine.nodes.records import Row
from storeengine.queues.messages import Attribute, Content, Message

SPREAD = 4
"""How many ranges hold a queue."""
TIME_BYTES = 6
RANDOM_BYTES = 10
KEY_BYTES = TIME_BYTES + RANDOM_BYTES

_STATE = struct.Struct(">IQIQI")
_SIZE_BYTES = 4
# Nodes add up the sizes with which values start. With a size of 1, that counts messages.
_ONE = 1


class Tables(NamedTuple):
    letters: int
    states: int
    unreceived_slots: int
    received_slots: int
    """Apart from the others, so that a slot in the future is known to be delayed or in flight."""

    @classmethod
    def of(cls, storage_id: int) -> Self:
        return cls(*(part_id(storage_id, serial) for serial in range(len(cls._fields))))


class State(NamedTuple):
    visible_at_ms: int
    receives: int
    first_received_at_ms: int
    letter_bytes: int

    def encode(self) -> bytes:
        return _STATE.pack(_ONE, *self)

    @classmethod
    def decode(cls, value: bytes) -> Self:
        return cls(*_STATE.unpack(value)[1:])


class Sighting(NamedTuple):
    """A message's state as a read found it. A slot gives one too, as it is written with the state."""

    key: bytes
    version: int
    state: State

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(row.key[-KEY_BYTES:], row.version, State.decode(row.value))


@dataclass(frozen=True, slots=True)
class Letter:
    id: str
    content: Content
    sent_at_ms: int
    dead_letter_source: str | None = None
    earlier_receives: int = 0
    """Those in the queue that gave up on it."""
    sequence: int = 0
    first_id: str | None = None
    """The id under which it was sent, if a move task has given it another."""

    def encode(self) -> bytes:
        content = self.content
        attributes = {name: _encode_attribute(one) for name, one in content.attributes.items()}
        head = [self.id, self.sent_at_ms, self.dead_letter_source, self.earlier_receives]
        rest = [content.trace_header, content.sender]
        if content.group or self.first_id:
            head += [self.sequence, self.first_id]
            rest += [content.group, content.deduplication_id]
        head_text = json.dumps([head, attributes, *rest])
        return content.size_bytes.to_bytes(_SIZE_BYTES) + f"{head_text}\n{content.body}".encode()

    @classmethod
    def decode(cls, value: bytes) -> Self:
        head_text, _, body = value[_SIZE_BYTES:].decode().partition("\n")
        (message_id, *rest), attributes, *given = json.loads(head_text)
        attributes = {name: _decode_attribute(*one) for name, one in attributes.items()}
        return cls(message_id, Content(body, attributes, *given), *rest)

    def as_message(self, state: State, now_ms: int, receipt: str = "") -> Message:
        is_hidden = state.visible_at_ms > now_ms
        return Message(
            id=self.id,
            content=self.content,
            sent_at_ms=self.sent_at_ms,
            visible_at_ms=state.visible_at_ms,
            state=("in_flight" if state.receives else "delayed") if is_hidden else "waiting",
            receive_count=self.earlier_receives + state.receives,
            first_received_at_ms=state.first_received_at_ms or None,
            dead_letter_source=self.dead_letter_source,
            receipt=receipt,
            sequence=self.sequence,
        )


def ranges_of(storage_id: int, range_count: int) -> list[int]:
    return [(storage_id * SPREAD + offset) % range_count for offset in range(min(SPREAD, range_count))]


def time_key(at_ms: int) -> bytes:
    return max(at_ms, 0).to_bytes(TIME_BYTES)


def time_of(key: bytes) -> int:
    return int.from_bytes(key[:TIME_BYTES])


def _encode_attribute(attribute: Attribute) -> tuple[str, str, bool]:
    if isinstance(attribute.value, bytes):
        return attribute.data_type, b64encode(attribute.value).decode(), True
    return attribute.data_type, attribute.value, False


def _decode_attribute(data_type: str, text: str, is_binary: bool) -> Attribute:
    return Attribute(data_type, b64decode(text) if is_binary else text)
