"""Values of an exact size. Different numbers give different values, for as long as the size has room."""

from base64 import b64encode
from hashlib import shake_128

from storeengine.items.numbers import MAX_DIGITS
from storeengine.items.types import Value
from storeengine.items.values import in_set_order

_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz"
_COUNTED_PLACES = 8
_MAX_NUMBER_BYTES = 1 + MAX_DIGITS // 2
_EMPTY_CONTAINER_BYTES = 3
_LEAST_BYTES = {"N": 2, "NS": 2, "SS": 1, "BS": 1, "L": 5, "M": 6}


def possible_size(kind: str, size_bytes: int) -> int:
    """The nearest size that a varying value of this type can have."""
    if kind in ("BOOL", "NULL"):
        return 1
    size_bytes = max(size_bytes, _LEAST_BYTES.get(kind, 0))
    return min(size_bytes, _MAX_NUMBER_BYTES) if kind == "N" else size_bytes


def made_up(kind: str, size_bytes: int, number: int) -> Value:
    size = possible_size(kind, size_bytes)
    match kind:
        case "S":
            return {"S": _text(size, number)}
        case "N":
            return {"N": _number(size, number)}
        case "B":
            return {"B": b64encode(_text(size, number).encode()).decode()}
        case "BOOL":
            return {"BOOL": number % 2 == 1}
        case "SS" | "BS":
            return {kind: [made_up(kind[0], size, number)[kind[0]]]}
        case "NS":
            # Members of 10 bytes, and a last one of 2 to 11.
            sizes = [10] * ((size - 2) // 10) + [(size - 2) % 10 + 2]
            members = (_number(each, number + place) for place, each in enumerate(sizes))
            return {"NS": in_set_order("NS", members)}
        case "L":
            return {"L": [made_up("S", size - _EMPTY_CONTAINER_BYTES - 1, number)]}
        case "M":
            return {"M": {"v": made_up("S", size - _EMPTY_CONTAINER_BYTES - 2, number)}}
    return {"NULL": True}


def _text(size: int, number: int) -> str:
    counted = min(size, _COUNTED_PLACES)
    noise = shake_128(str(number).encode()).hexdigest((size - counted + 1) // 2)[: size - counted]
    return noise + "".join(_ALPHABET[digit] for digit in _digits(number, len(_ALPHABET), counted))


def _number(size: int, number: int) -> str:
    """Each byte but the first holds two digits. None of the pairs is 00, which would take no room."""
    return "".join(str(10 + digit) for digit in _digits(number, 90, size - 1))


def _digits(number: int, base: int, places: int) -> list[int]:
    return [number // base**place % base for place in reversed(range(places))]
