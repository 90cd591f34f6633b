"""A design as a Python program, with a function for each access pattern."""

import builtins
import keyword
import re
from importlib.resources import files

from console.common.literals import STEP, Name, python_literal
from console.designer.formats.parts import ENCRYPTION, STREAM, DesignParts, TableParts, chosen
from console.designer.formats.portable import Identifiers, portable_request
from console.designer.model.calls import example_call
from console.designer.model.design import PAGED_READS, Design, Pattern
from console.designer.model.tables import INDEX_LISTS
from storeengine.errors import RequestError, ValidationError
from storeengine.items.types import Document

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
        "PATTERNS": [[pattern.name or name, Name(name)] for pattern, name in ordered],
    }
    blanks = {name: f"{name} = {python_literal(value)}\n" for name, value in constants.items()} | {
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
    arguments = [f"{member}={python_literal(value, STEP * 2)}" for member, value in call.request.items()]
    result = _RESULTS.get(call.operation, "")
    if call.operation.startswith("Batch"):
        method, arguments = "whole_batch", [method, *arguments]
    elif call.operation in PAGED_READS and "Limit" not in call.request:
        method, arguments, result = "all_pages", [method, *arguments], ""
    lines = [
        f"def {name}(client):",
        f"{STEP}{python_literal(pattern.name or call.operation)}",
        f"{STEP}{'return ' if pattern.is_read else ''}{method}(",
        *(f"{STEP * 2}{each}," for each in arguments),
        f"{STEP}){result}",
    ]
    return "\n".join(lines)
