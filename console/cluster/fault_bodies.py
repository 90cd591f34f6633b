"""Checks a fault's body against the catalogue. It needs no cluster, so a drill's file can be checked too."""

import json
from collections.abc import Mapping
from typing import Any

from console.cluster.fault_kinds import KINDS, MAX_SECONDS, OPERATION_GROUPS, Field, Kind
from storeengine.operations.dispatch import OPERATIONS

MAX_NAME_LENGTH = 255
MAX_NAMES = 64
MAX_KEY_LENGTH = 32_768

_ALL_FIELDS = {name for kind in KINDS.values() for name in kind.fields}
_ITEM_WRITES = ("PutItem", "UpdateItem", "DeleteItem", "TransactWriteItems")
_STATEMENTS = ("ExecuteStatement", "BatchExecuteStatement", "ExecuteTransaction")
_ONLY_OPERATIONS = {
    "error-after-write": ("writes", *_ITEM_WRITES, "BatchWriteItem", *_STATEMENTS),
    "conflict": (*OPERATION_GROUPS, *_ITEM_WRITES, "TransactGetItems", *_STATEMENTS),
    "unprocessed": (*OPERATION_GROUPS, "BatchGetItem", "BatchWriteItem"),
}
"""For the kinds that make no sense on every operation."""


class FaultError(Exception):
    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.message = message
        self.field = field


def validate(body: Mapping[str, Any]) -> dict[str, Any]:
    """The body with its defaults filled in. Whether its nodes, zones and table exist is not looked at."""
    kind = _kind(body.get("kind"))
    given = {name: value for name, value in body.items() if name != "kind"}
    for name in given:
        if name not in kind.fields:
            raise _unwanted(kind, name)
    checked = {name: _value(kind.fields[name], value) for name, value in given.items()}
    _check_target(kind, checked)
    for field in kind.fields.values():
        if field.required and field.name not in checked:
            raise FaultError(f"`{field.name}` is required for `{kind.name}`.", field.name)
    _check_requests(kind, checked)
    defaults = {field.name: field.default for field in kind.settings if field.default is not None}
    if "count" in checked:
        del defaults["probability"], defaults["seed"]
    return {"kind": kind.name, **defaults, **checked}


def _kind(name: object) -> Kind:
    if isinstance(name, str) and name in KINDS:
        return KINDS[name]
    problem = "`kind` is required" if name is None else f'"{_shown(name)}" is not supported'
    raise FaultError(f"{problem}. The kinds are {', '.join(KINDS)}.", "kind")


def _unwanted(kind: Kind, name: object) -> FaultError:
    problem = f"`{kind.name}` takes no `{name}`" if name in _ALL_FIELDS else "There is no such member"
    return FaultError(f"{problem}. Its members are {', '.join(kind.fields)}.", _shown(name))


def _check_target(kind: Kind, body: Mapping[str, Any]) -> None:
    names = [field.name for field in kind.targets]
    named = [name for name in names if name in body]
    choice = " or ".join(f"`{name}`" for name in names)
    if len(named) > 1:
        raise FaultError(f"`{kind.name}` takes only one target: {choice}.", named[1])
    if kind.needs_target and not named:
        raise FaultError(f"A target is required for `{kind.name}`: {choice}.", names[0])
    if "from_zone" in body and body["from_zone"] == body.get("zone"):
        raise FaultError("A zone cannot be cut from itself.", "from_zone")


def _check_requests(kind: Kind, body: Mapping[str, Any]) -> None:
    if "count" in body and ("probability" in body or "seed" in body):
        raise FaultError("Give either `count`, or `probability` and `seed`.", "count")
    if "key" in body and "table" not in body:
        raise FaultError("A `key` needs its `table`.", "key")
    only = _ONLY_OPERATIONS.get(kind.name)
    for name in body.get("operations", ()):
        if name not in OPERATIONS and name not in OPERATION_GROUPS:
            hint = "Give names such as PutItem, or `reads` or `writes`."
            raise FaultError(f"There is no operation {_shown(name)!r}. {hint}", "operations")
        if only and name not in only:
            raise FaultError(f"`{kind.name}` cannot act on {name}, only on {', '.join(only)}.", "operations")


def _value(field: Field, value: Any) -> Any:
    match field.type:
        case "name":
            return _name(field, value)
        case "names":
            names = [value] if isinstance(value, str) else value
            if not isinstance(names, list | tuple) or not 0 < len(names) <= MAX_NAMES:
                raise _must_be(field, f"a list of 1 to {MAX_NAMES} names")
            return list(dict.fromkeys(_name(field, name) for name in names))
        case "boolean":
            if not isinstance(value, bool):
                raise _must_be(field, "true or false")
            return value
        case "key":
            return _key(field, value)
        case _:
            return _number(field, value)


def _name(field: Field, value: object) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= MAX_NAME_LENGTH:
        raise _must_be(field, f"text of 1 to {MAX_NAME_LENGTH} characters")
    _check_storable(field, value)
    if field.choices and value not in field.choices:
        raise _must_be(field, f"one of {', '.join(field.choices)}")
    return value


def _number(field: Field, value: object) -> float:
    is_whole = field.type == "integer"
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise _must_be(field, "a whole number" if is_whole else "a number")
    least, most = field.minimum or 0, field.maximum or 0
    if field.name == "seconds" and not least < value <= most:
        raise FaultError(f"A fault lasts more than 0 and at most {MAX_SECONDS} seconds.", field.name)
    if not least <= value <= most:
        raise _must_be(field, f"at least {least:,} and at most {most:,}")
    if is_whole and value != int(value):
        raise _must_be(field, "a whole number")
    return int(value) if is_whole else value


def _key(field: Field, value: object) -> dict[str, dict[str, str]]:
    wrong = _must_be(field, 'one or two key attributes in DynamoDB\'s JSON, such as {"id": {"S": "a"}}')
    if not isinstance(value, dict) or not 0 < len(value) <= 2:
        raise wrong
    for name, typed in value.items():
        if not isinstance(typed, dict) or len(typed) != 1:
            raise wrong
        [(tag, text)] = typed.items()
        if tag not in ("S", "N", "B") or not isinstance(text, str):
            raise wrong
        _check_storable(field, _name(field, name) + text)
    if len(json.dumps(value)) > MAX_KEY_LENGTH:
        raise FaultError("This is longer than any key.", field.name)
    return value


def _check_storable(field: Field, text: str) -> None:
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text[:MAX_KEY_LENGTH]):
        raise FaultError("Null characters and lone surrogates are not allowed.", field.name)


def _must_be(field: Field, expectation: str) -> FaultError:
    return FaultError(f"`{field.name}` must be {expectation}.", field.name)


def _shown(value: object) -> str:
    return str(value)[:64].encode(errors="replace").decode()
