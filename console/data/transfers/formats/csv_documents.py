"""Cells that hold JSON: plain, or with DynamoDB's types inside, as the AWS console writes lists and maps."""

import re
from typing import Any

from console.data.transfers.formats.plain import parse_json
from storeengine.errors import ValidationError
from storeengine.items.types import Value
from storeengine.items.values import MAX_LEVELS

JSON = "JSON"
"""The type of a column whose cells are plain JSON."""
DYNAMODB = "DYNAMODB"
"""The type of a column whose cells are DynamoDB's JSON."""
EITHER = "either"
"""`{"S": "red"}` is as good a text as a map."""
EMPTY = "empty"

_SETS = {
    kind: re.compile(rf"\{{ *{member}(?: *, *{member})*+ *\}}")
    for kind, member in (("SS", r'"(?:[^"\\]|\\.)*+"'), ("NS", r"-?[0-9]++(?:\.[0-9]++)?"))
}


def set_type_of(text: str) -> str | None:
    """The type of a set that is written in braces, as `{"a","b"}` or `{1,2}`."""
    return next((kind for kind, written in _SETS.items() if written.fullmatch(text)), None)


def notation_of(text: str) -> str | None:
    """How a list or an object is written. None if the text is neither."""
    try:
        content = parse_json(text) if text.startswith(("[", "{")) else None
    except ValidationError:
        return None
    if not content:
        return None if content is None else EMPTY
    if _is_value(_wrapped(content)):
        return DYNAMODB
    return EITHER if _is_value(content) else JSON


def typed_value(content: Any) -> Value:
    for value in (_wrapped(content), content):
        if _is_value(value):
            return dict(value)
    raise ValidationError("It is not DynamoDB's JSON.")


def _wrapped(content: Any) -> Value:
    return {"L" if isinstance(content, list) else "M": content}


def _is_value(value: Any, level: int = 0) -> bool:
    """By its shape alone. Validation would pass over other members, as DynamoDB does."""
    if not isinstance(value, dict) or len(value) != 1 or level > MAX_LEVELS:
        return False
    match next(iter(value.items())):
        case "M", dict(members):
            return all(_is_value(member, level + 1) for member in members.values())
        case "L", list(elements):
            return all(_is_value(element, level + 1) for element in elements)
        case ("S" | "N" | "B", str()) | ("BOOL" | "NULL", bool()) | ("SS" | "NS" | "BS", list()):
            return True
    return False
