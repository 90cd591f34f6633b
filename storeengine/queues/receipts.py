"""Receipt handles. One says where its message is, so any process can act on it."""

import struct
from base64 import b64decode, urlsafe_b64encode
from typing import NamedTuple, Self
from zlib import crc32

from storeengine.queues.errors import InvalidReceiptError
from storeengine.queues.rows import KEY_BYTES

_FIELDS = struct.Struct(f">QH{KEY_BYTES}sIQ")
_CHECK_BYTES = 4


class Receipt(NamedTuple):
    queue_id: int
    place: int
    """Which of the queue's ranges, counted from 0."""
    key: bytes
    receives: int
    received_at_ms: int

    def encode(self) -> str:
        fields = _FIELDS.pack(*self)
        return urlsafe_b64encode(fields + _check(fields)).decode()

    @classmethod
    def decode(cls, text: str, queue_id: int, places: int) -> Self:
        try:
            raw = b64decode(text, b"-_", validate=True)
        except ValueError:
            raw = b""
        fields = raw[:-_CHECK_BYTES]
        if len(fields) != _FIELDS.size or raw[-_CHECK_BYTES:] != _check(fields):
            raise InvalidReceiptError("The input receipt handle is not a valid receipt handle.")
        receipt = cls(*_FIELDS.unpack(fields))
        if receipt.queue_id != queue_id or receipt.place >= places:
            raise InvalidReceiptError("The receipt handle is not valid for this queue.")
        return receipt


def _check(fields: bytes) -> bytes:
    return crc32(fields).to_bytes(_CHECK_BYTES)
