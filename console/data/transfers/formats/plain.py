"""Plain JSON, to and from DynamoDB's. A number is never anything but its text."""

import json
from dataclasses import dataclass
from typing import Any

import orjson

from console.common.files.members import distinct_members
from console.common.files.nesting import TOO_DEEP
from storeengine.errors import ValidationError
from storeengine.items import values
from storeengine.items.types import Value


@dataclass(slots=True)
class Number:
    text: str


DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=distinct_members
)


def parse_json(text: str) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise ValidationError(f"Not valid JSON at character {error.pos + 1}: {fault_of(error)}.") from None
    except RecursionError:
        raise ValidationError(f"The JSON is {TOO_DEEP}.") from None


def fault_of(error: json.JSONDecodeError) -> str:
    return error.msg.removesuffix(" at").removesuffix(" starting")


def from_plain(plain: Any, level: int = 1) -> Value:
    if isinstance(plain, str):
        return {"S": plain}
    if isinstance(plain, Number):
        return {"N": plain.text}
    if plain is None:
        return {"NULL": True}
    if isinstance(plain, bool):
        return {"BOOL": plain}
    if level > values.MAX_LEVELS:
        raise ValidationError(values.TOO_DEEP)
    if isinstance(plain, list):
        return {"L": [from_plain(element, level + 1) for element in plain]}
    return {"M": {name: from_plain(member, level + 1) for name, member in plain.items()}}


def to_plain(value: Value) -> bytes:
    """Sets become lists, and binaries base64 text."""
    return orjson.dumps(_plain(value))


def _plain(value: Value) -> Any:
    [(kind, content)] = value.items()
    match kind:
        case "N":
            return orjson.Fragment(content)
        case "NS":
            return list(map(orjson.Fragment, content))
        case "NULL":
            return None
        case "L":
            return list(map(_plain, content))
        case "M":
            return {name: _plain(member) for name, member in content.items()}
    return content
