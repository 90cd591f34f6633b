"""A design as a Python program, with a function for each access pattern."""

import base64
import builtins
import keyword
import re
from importlib.resources import files
from typing import Any

from console.designer.formats.parts import ENCRYPTION, STREAM, DesignParts, TableParts, chosen
from console.designer.formats.portable import Identifiers, portable_request
from console.designer.model.calls import example_call
from console.designer.model.design import PAGED_READS, Design, Pattern
from console.designer.model.tables import INDEX_LISTS
from storeengine.errors import RequestError, ValidationError
from storeengine.items.types import Document

_MAX_FLAT_COLUMNS = 70
_STEP = "    "
# The fields of a pattern that make its call.
_IN_CALLS = (
    *("name", "table", "operation", "items", "index", "key_condition", "filter", "limit", "descending"),
    *("consistent", "attributes", "removes", "parameters"),
)
_RESULTS = {
    "GetItem": '.get("Item")',
    "TransactGetItems": '["Responses"]',
    "Query": '["Items"]',
    "Scan": '["Items"]',
}


class _Name(str):
    """Written without quotes."""


def to_boto3(parts: DesignParts) -> str:
    design = parts.design
    requests = [_request(each) for each in parts.tables]
    samples = {each.table.name: [item for _, item in each.take_samples()] for each in parts.tables}
    parts.own.inner(
        "",
        {
            f"the access patterns' {name}": True
            for name in chosen(parts.own.take("patterns") or (), _IN_CALLS)
        },
    )
    script = files(__package__).joinpath("boto3_script.py").read_text()
    taken = [*keyword.kwlist, *dir(builtins), *re.findall(r"^(?:def|import) (\w+)", script, re.MULTILINE)]
    names = Identifiers(taken)
    named = [(pattern, names.snake(pattern.name, "pattern")) for pattern in design.patterns]
    # Reads go first, so that they meet the samples as the designer shows them.
    ordered = sorted(named, key=lambda each: not each[0].is_read)
    constants = {
        "TABLES": requests,
        "TTL_ATTRIBUTES": {each.name: each.ttl_attribute for each in design.tables if each.ttl_attribute},
        "SAMPLES": samples,
        "PATTERNS": [[pattern.name or name, _Name(name)] for pattern, name in ordered],
    }
    blanks = {name: f"{name} = {_literal(value)}\n" for name, value in constants.items()} | {
        "# COMMENT": parts.comment(),
        "# FUNCTIONS": "".join(f"{_function(design, pattern, name)}\n\n\n" for pattern, name in named),
    }
    # In one pass, as the design's own text may look like a blank.
    return re.sub(rf"^({'|'.join(blanks)})\b.*\n", lambda line: blanks[line[1]], script, flags=re.MULTILINE)


def _request(parts: TableParts) -> Document:
    request = portable_request(parts.table)
    for name in (*request, "TimeToLiveSpecification"):
        if name in (STREAM, ENCRYPTION):
            for each in (*request[name], "SSEEnabled"):
                parts.properties.take(name, each)
        else:
            parts.properties.take(name)
    for index in (each for name in INDEX_LISTS.values() for each in request.get(name, ())):
        for name in index:
            parts.indexes[index["IndexName"]].take(name)
    return request


def _function(design: Design, pattern: Pattern, name: str) -> str:
    try:
        call = example_call(design, pattern)
    except RequestError as error:
        raise ValidationError(
            f"The pattern {pattern.name!r} cannot be exported yet. {error.message}"
        ) from None
    method = "client." + re.sub(r"(?<=.)(?=[A-Z])", "_", call.operation).lower()
    arguments = [f"{member}={_literal(value, _STEP * 2)}" for member, value in call.request.items()]
    result = _RESULTS.get(call.operation, "")
    if call.operation.startswith("Batch"):
        method, arguments = "whole_batch", [method, *arguments]
    elif call.operation in PAGED_READS and "Limit" not in call.request:
        method, arguments, result = "all_pages", [method, *arguments], ""
    lines = [
        f"def {name}(client):",
        f"{_STEP}{_text(pattern.name or call.operation)}",
        f"{_STEP}{'return ' if pattern.is_read else ''}{method}(",
        *(f"{_STEP * 2}{each}," for each in arguments),
        f"{_STEP}){result}",
    ]
    return "\n".join(lines)


def _literal(value: Any, indent: str = "") -> str:
    if isinstance(value, str):
        return value if isinstance(value, _Name) else _text(value)
    if isinstance(value, dict):
        members = [
            f"{_text(name)}: {_literal(_decoded(name, each), indent + _STEP)}" for name, each in value.items()
        ]
        return _enclosed("{}", members, indent)
    if isinstance(value, list | tuple):
        return _enclosed("[]", [_literal(each, indent + _STEP) for each in value], indent)
    return repr(value)


def _decoded(name: str, value: Any) -> Any:
    """boto3 takes binary values as bytes. An attribute that is named B holds a map, so it is not mistaken."""
    if name == "B" and isinstance(value, str):
        return base64.b64decode(value)
    return [base64.b64decode(each) for each in value] if name == "BS" and isinstance(value, list) else value


def _enclosed(brackets: str, members: list[str], indent: str) -> str:
    flat = ", ".join(members)
    if "\n" not in flat and len(indent) + len(flat) < _MAX_FLAT_COLUMNS:
        return f"{brackets[0]}{flat}{brackets[1]}"
    return "".join(
        [f"{brackets[0]}\n", *(f"{indent}{_STEP}{each},\n" for each in members), indent, brackets[1]]
    )


def _text(text: str) -> str:
    written = repr(text)
    return written if '"' in text else f'"{written[1:-1]}"'
