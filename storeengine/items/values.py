"""Attribute values: from untrusted JSON to canonical form, and equality between canonical ones."""

import binascii
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, TypeVar

from storeengine.errors import SerializationError, ValidationError
from storeengine.items.numbers import parse_number
from storeengine.items.sizes import ITEM_TOO_LARGE
from storeengine.items.types import Item, Value

SET_TYPES = frozenset({"SS", "NS", "BS"})
TYPES = SET_TYPES | {"S", "N", "B", "BOOL", "NULL", "L", "M"}

MAX_LEVELS = 32
"""How deep values may nest. A top-level attribute is at level 1."""

_MAX_NAME_BYTES = 65535
# No name of this many characters can pass the limit in bytes.
_SHORT_NAME_CHARACTERS = _MAX_NAME_BYTES // 4
_QUOTED_CHARACTERS = 1024
# Past every limit that a value can be under, and so not worth decoding.
_MAX_BASE64_CHARACTERS = 4 * 1024 * 1024
_INVALID = "One or more parameter values were invalid: "
TOO_DEEP = (
    "Nesting Levels have exceeded supported limits: "
    "Attributes in the item have nested levels beyond supported limit"
)
_JSON_NAMES = {
    dict: "an object",
    list: "a list",
    str: "a string",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    type(None): "null",
}

_Json = TypeVar("_Json")


def parse_item(raw: object) -> Item:
    """Validate a map of names to values and return it in canonical form. Its size is not checked."""
    return _parse_map(raw, 1)


def parse_value(raw: object) -> Value:
    """Validate one attribute value and return it in canonical form."""
    return _parse_value(raw, 1)


def parse_name(raw: object) -> str:
    """Validate an attribute's name."""
    name = _parse_string(raw)
    if not name:
        raise ValidationError(f"{_INVALID}Empty attribute name")
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise ValidationError(
            f"{_INVALID}Attribute name is too large, must be less than {_MAX_NAME_BYTES + 1} bytes"
        )
    return name


def type_of(value: Value) -> str:
    return next(iter(value))


def equal(left: Value, right: Value) -> bool:
    """Whether two canonical values are the same. The order of a set's members does not count."""
    if left == right:
        return True
    [(kind, ours)] = left.items()
    theirs = right.get(kind)
    if theirs is None:
        return False
    if kind in SET_TYPES:
        return len(ours) == len(theirs) and set(ours) == set(theirs)
    if kind == "L":
        return len(ours) == len(theirs) and all(map(equal, ours, theirs))
    if kind == "M":
        return ours.keys() == theirs.keys() and all(equal(ours[name], theirs[name]) for name in ours)
    return False


def in_set_order(kind: str, members: Iterable[str]) -> list[str]:
    """As DynamoDB returns a set: numbers by value, strings and binaries by their bytes."""
    return sorted(members, key=_SET_ORDERS.get(kind))


def check_nesting(value: Value, level: int) -> None:
    """Refuse a canonical value that would nest too deeply if it were placed at `level`."""
    if level > MAX_LEVELS:
        raise ValidationError(TOO_DEEP)
    for child in value["M"].values() if "M" in value else value.get("L", ()):
        check_nesting(child, level + 1)


def _parse_map(raw: object, level: int) -> Item:
    members = {}
    for name, value in _expect(raw, dict).items():
        if not (type(name) is str and 0 < len(name) <= _SHORT_NAME_CHARACTERS and name.isascii()):
            parse_name(name)
        members[name] = _parse_value(value, level)
    return members


def _parse_value(raw: object, level: int) -> Value:
    if level > MAX_LEVELS:
        raise ValidationError(TOO_DEEP)
    if type(raw) is dict and len(raw) == 1:
        [(kind, content)] = raw.items()
        if type(content) is str and content.isascii():
            if kind == "S":
                return raw
            if kind == "N":
                return {"N": parse_number(content)}
        if kind == "BOOL" and type(content) is bool:
            return raw
        if content is not None and kind in TYPES:
            return {kind: _parse_content(kind, content, level)}
    return _parse_loose_value(raw, level)


def _parse_loose_value(raw: object, level: int) -> Value:
    """As everywhere in the protocol, null and unknown members count as absent."""
    value = {
        kind: _parse_content(kind, content, level)
        for kind, content in ({} if raw is None else _expect(raw, dict)).items()
        if content is not None and kind in TYPES
    }
    if len(value) != 1:
        fault = "has more than one datatypes set" if value else "is empty"
        raise ValidationError(
            f"Supplied AttributeValue {fault}, must contain exactly one of the supported datatypes"
        )
    return value


def _parse_content(kind: str, content: object, level: int) -> Any:
    if kind == "M":
        return _parse_map(content, level + 1)
    if kind == "L":
        return [_parse_value(element, level + 1) for element in _expect(content, list)]
    if kind in _SCALAR_PARSERS:
        return _SCALAR_PARSERS[kind](content)
    if kind in SET_TYPES:
        return _parse_set(kind, _expect(content, list))
    if not _expect(content, bool) and kind == "NULL":
        raise ValidationError(f"{_INVALID}Null attribute value types must have the value of true")
    return content


def _parse_set(kind: str, raw: list[object]) -> list[str]:
    if not raw:
        raise ValidationError(_INVALID + _EMPTY_SET[kind])
    members = list(map(_SCALAR_PARSERS[kind[0]], raw))
    if len(set(members)) < len(members):
        raise ValidationError(_DUPLICATES[kind].format(", ".join(members)[:_QUOTED_CHARACTERS]))
    return in_set_order(kind, members)


def _parse_string(raw: object) -> str:
    text = _expect(raw, str)
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise SerializationError("A string holds an unpaired surrogate, so it is not Unicode") from None
    return text


def _parse_number(raw: object) -> str:
    return parse_number(_parse_string(raw))


def _parse_binary(raw: object) -> str:
    text = _expect(raw, str)
    if len(text) > _MAX_BASE64_CHARACTERS:
        raise ValidationError(ITEM_TOO_LARGE)
    if len(text) % 4:
        raise SerializationError(
            f"Base64 encoded length is expected a multiple of 4 bytes but found: {len(text)}"
        )
    try:
        data = binascii.a2b_base64(text, strict_mode=True)
    except ValueError as error:
        raise SerializationError(f"Invalid Base64: {error}") from None
    # Strict mode lets stray bits and surplus padding through, which would give one value two texts.
    if binascii.b2a_base64(data, newline=False).decode() != text:
        raise SerializationError("Invalid last non-pad Base64 character detected")
    return text


def _expect(raw: object, wanted: type[_Json]) -> _Json:
    if not isinstance(raw, wanted):
        found = _JSON_NAMES.get(type(raw), type(raw).__name__)
        raise SerializationError(f"Expected {_JSON_NAMES[wanted]} in an attribute, but found {found}")
    return raw


_SCALAR_PARSERS: dict[str, Callable[[object], str]] = {
    "S": _parse_string,
    "N": _parse_number,
    "B": _parse_binary,
}
_SET_ORDERS: dict[str, Callable[[str], Any]] = {"NS": Decimal, "BS": binascii.a2b_base64}
# The odd grammar and spacing are DynamoDB's, and clients match on them.
_EMPTY_SET = {
    "SS": "An string set  may not be empty",
    "NS": "An number set  may not be empty",
    "BS": "Binary sets should not be empty",
}
_DUPLICATES = {
    "SS": _INVALID + "Input collection [{}] contains duplicates.",
    "NS": "Input collection contains duplicates",
    "BS": _INVALID + "Input collection [{}]of type BS contains duplicates.",
}
