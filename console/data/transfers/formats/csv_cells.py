"""One cell of a CSV file, to and from a value.

A spreadsheet runs a cell that starts like a formula, so such text is written behind an apostrophe. So is
what follows a semicolon, where a spreadsheet in some countries starts a new cell, and blank text, since an
empty cell is an absent attribute. Text that already looks escaped gets one more, so nothing is lost.
"""

import re

import orjson

from console.data.transfers.formats.csv_documents import DYNAMODB, JSON, set_type_of, typed_value
from console.data.transfers.formats.plain import from_plain, parse_json, to_plain
from console.data.transfers.formats.rows import Figure
from storeengine.errors import ValidationError
from storeengine.items.types import Value

BOOLEANS = {"true": True, "false": False}
NO_VALUE = re.compile(r"#?n/?a|nan|null|none|\\N|<na>|-|#[a-z/0]{3,6}[!?]", re.IGNORECASE)
"""What spreadsheets, databases, pandas and R write where there is no value."""

_SIGNS = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
_AT_START = rf"(?='*+(?:[\t\r\n]|\s*+(?:{_SIGNS}|\Z)))"
_AFTER_SEMICOLON = rf"(?='*+\"*+{_SIGNS})"
_TO_ESCAPE = re.compile(rf"\A{_AT_START}|(?<=;){_AFTER_SEMICOLON}")
_ESCAPES = re.compile(rf"\A'{_AT_START}|(?<=;)'{_AFTER_SEMICOLON}")

_SPACES = "\u00a0\u202f\u2019'"
NUMBERS = {
    mark: re.compile(
        rf"[-\u2212]?(?:(?:0|[1-9][0-9]*+|[1-9][0-9]{{0,2}}(?:[{group}{_SPACES}][0-9]{{3}})++)"
        rf"(?:[{mark}][0-9]++(?:[eE][0-9]++)?)?|[{mark}][0-9]++)(?:[eE][+-][0-9]++)?"
    )
    for mark, group in (".,", ",.")
}
"""What is surely a number, by decimal mark. Not 007, +4930123 or 12E3, which are more often codes."""
_TO_PLAIN_NUMBER = {
    mark: str.maketrans({mark: ".", "\u2212": "-"} | dict.fromkeys(group + _SPACES))
    for mark, group in (".,", ",.")
}


def escape(text: str) -> str:
    return _TO_ESCAPE.sub("'", text)


def unescape(cell: str) -> str:
    return _ESCAPES.sub("", cell) if "'" in cell else cell


def plain_number(text: str, decimal: str) -> str:
    if NUMBERS[decimal].fullmatch(text):
        return text.translate(_TO_PLAIN_NUMBER[decimal])
    return text.replace(decimal, ".")


def read_cell(text: str, kind: str, decimal: str) -> Value:
    if kind == "S" or (kind == DYNAMODB and not text.lstrip().startswith(("[", "{"))):
        return {"NULL": True} if (kind, text) == (DYNAMODB, "null") else {"S": str(text)}
    if kind == "N":
        return {"N": str(text) if isinstance(text, Figure) else plain_number(text.strip(), decimal)}
    text = text.strip()
    if kind == "B":
        return {"B": text}
    if kind == "BOOL":
        if text.lower() not in BOOLEANS:
            raise ValidationError(f"{text!r:.60} is neither true nor false.")
        return {"BOOL": BOOLEANS[text.lower()]}
    if kind == "NULL":
        if text.lower() not in ("null", "true"):
            raise ValidationError(f"{text!r:.60} is not null.")
        return {"NULL": True}
    content = parse_json(f"[{text[1:-1]}]" if kind in ("SS", "NS", "BS") and set_type_of(text) else text)
    if kind == JSON:
        return from_plain(content)
    if kind == DYNAMODB:
        return typed_value(content)
    if kind == "NS" and isinstance(content, list):
        content = [getattr(member, "text", member) for member in content]
    return {kind: content}


def write_cell(value: Value, *, is_typed: bool) -> str:
    [(kind, content)] = value.items()
    if kind == "N":
        return str(content)
    if kind in ("S", "B"):
        return escape(content)
    if kind == "NULL":
        return "null" if is_typed else ""
    return escape((orjson.dumps(content) if is_typed else to_plain(value)).decode())
