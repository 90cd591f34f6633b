"""Checks a fault's body against the catalogue. It needs no cluster, so a drill's file can be checked too."""

from collections.abc import Mapping
from typing import Any

from console.cluster.fault_kinds import KINDS, MAX_SECONDS, Family, Field, Kind
from storeengine.faults.rules import FaultError
from storeengine.wire import fault_rules

MAX_NAME_LENGTH = 255
MAX_NAMES = 64
MAX_KEY_LENGTH = 4096

_ALL_FIELDS = {name for kind in KINDS.values() for name in kind.fields}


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
    if kind.family is Family.API:
        fault_rules.rule_of(0, kind.name, body)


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


def _key(field: Field, value: object) -> object:
    """The wire's rules check the rest of its form."""
    if not isinstance(value, dict) or not all(isinstance(typed, dict) for typed in value.values()):
        raise _must_be(field, 'attributes in DynamoDB\'s JSON, such as {"id": {"S": "a"}}')
    for name, typed in value.items():
        for text in (name, *typed.values()):
            if not isinstance(text, str) or len(text) > MAX_KEY_LENGTH:
                raise _must_be(
                    field, f"made of S, N or B values, as text of at most {MAX_KEY_LENGTH} characters"
                )
            _check_storable(field, text)
    return value


def _check_storable(field: Field, text: str) -> None:
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text):
        raise FaultError("Null characters and lone surrogates are not allowed.", field.name)


def _must_be(field: Field, expectation: str) -> FaultError:
    return FaultError(f"`{field.name}` must be {expectation}.", field.name)


def _shown(value: object) -> str:
    return str(value)[:64].encode(errors="replace").decode()
