"""Key values as bytes whose order is DynamoDB's order of the values. This is a stored format.

Strings are their UTF-8 and binaries are themselves, so `begins_with` is a prefix of the bytes. A number
is a byte for its sign, a byte for its exponent, then its significant digits.
"""

from binascii import a2b_base64, b2a_base64

from msgspec import Struct

from storeengine.items.numbers import MAX_EXPONENT, MIN_EXPONENT, parse_number, scientific
from storeengine.items.types import Value

MAX_PARTITION_KEY_BYTES = 2048
MAX_SORT_KEY_BYTES = 1024

_GROUP_BYTES = 8
_NEGATIVE, _ZERO, _POSITIVE = 1, 2, 3
_COMPLEMENT = bytes.maketrans(b"0123456789", b"9876543210")


class ItemKey(Struct, frozen=True):
    """The key of an item or index entry, as order-preserving bytes. `sort` is empty if there is none."""

    partition: bytes
    sort: bytes = b""


def key_bytes(value: Value) -> bytes:
    """The bytes of a canonical S, N or B. Only those of one type can be compared."""
    [(kind, content)] = value.items()
    if kind == "S":
        return str.encode(content)
    if kind == "N":
        return _number_bytes(content)
    if kind == "B":
        return a2b_base64(content)
    raise ValueError(f"A value of type {kind} has no order")


def key_value(kind: str, part: bytes) -> Value:
    """The value that `key_bytes` made these bytes of."""
    if kind == "S":
        return {"S": part.decode()}
    return {"N": _number_of(part)} if kind == "N" else {"B": b2a_base64(part, newline=False).decode()}


def prefix_end(prefix: bytes) -> bytes | None:
    """The least bytes above everything that begins with `prefix`, or None if nothing is above it all."""
    stem = prefix.rstrip(b"\xff")
    return stem[:-1] + bytes([stem[-1] + 1]) if stem else None


def pack(part: bytes) -> bytes:
    """Bytes that sort as `part` does and begin no other packed part, so that more can follow them.

    Each group of eight bytes is followed by how many of them are used, or by 9 if more follow. Unlike
    escaping, that grows every key by the same eighth, which keeps the longest within a B-tree entry.
    """
    last = max(len(part) - 1, 0) // _GROUP_BYTES * _GROUP_BYTES
    groups = [part[start : start + _GROUP_BYTES] for start in range(0, last, _GROUP_BYTES)]
    tail = part[last:].ljust(_GROUP_BYTES, b"\0") + bytes([len(part) - last])
    return bytes([_GROUP_BYTES + 1]).join([*groups, tail])


def unpack(packed: bytes) -> list[bytes]:
    """The parts of a run of packed ones."""
    parts = [b""]
    for start in range(0, len(packed), _GROUP_BYTES + 1):
        used = packed[start + _GROUP_BYTES]
        parts[-1] += packed[start : start + min(used, _GROUP_BYTES)]
        if used <= _GROUP_BYTES:
            parts.append(b"")
    return parts[:-1]


def _number_of(part: bytes) -> str:
    if part[0] == _ZERO:
        return "0"
    if part[0] == _POSITIVE:
        return parse_number(f"0.{part[2:].decode()}e{part[1] + MIN_EXPONENT + 1}")
    return parse_number(f"-0.{part[2:-1].translate(_COMPLEMENT).decode()}e{MAX_EXPONENT - part[1] + 1}")


def _number_bytes(number: str) -> bytes:
    digits, exponent = scientific(number)
    if not digits:
        return bytes([_ZERO])
    if number[0] != "-":
        return bytes([_POSITIVE, exponent - MIN_EXPONENT]) + digits.encode()
    # Without the last byte, -1 would be a prefix of -1.5 and sort before it.
    return bytes([_NEGATIVE, MAX_EXPONENT - exponent]) + digits.encode().translate(_COMPLEMENT) + b"\xff"
