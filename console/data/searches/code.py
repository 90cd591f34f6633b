"""A search as a program that reads all of its pages, and prints the items. Keys come from the environment."""

import json
import re
import shlex
from collections.abc import Callable
from typing import Any

from console.common.literals import STEP, enclosed, python_literal
from console.data.searches.search import Search

_PYTHON = """\
import boto3

client = boto3.client("dynamodb", endpoint_url={endpoint}, region_name={region})
pages = client.get_paginator("{verb}").paginate(
{arguments})
for page in pages:
    for item in page["Items"]:
        print(item)
"""

_JAVASCRIPT = """\
import {{ DynamoDBClient, paginate{operation} }} from "@aws-sdk/client-dynamodb";

const client = new DynamoDBClient({{ endpoint: {endpoint}, region: {region} }});
const pages = paginate{operation}({{ client }}, {request});
for await (const page of pages) {{
    for (const item of page.Items) console.log(JSON.stringify(item));
}}
"""


def _python(search: Search, endpoint: str, region: str) -> str:
    return _PYTHON.format(
        endpoint=python_literal(endpoint),
        region=python_literal(region),
        verb=search.operation.lower(),
        arguments="".join(
            f"{STEP}{member}={python_literal(content, STEP)},\n" for member, content in search.request.items()
        ),
    )


def _javascript(search: Search, endpoint: str, region: str) -> str:
    return _JAVASCRIPT.format(
        operation=search.operation,
        endpoint=_json(endpoint),
        region=_json(region),
        request=_javascript_literal(search.request),
    )


def _javascript_literal(value: Any, indent: str = "", under: str = "") -> str:
    """The SDK takes binary values as bytes. An attribute named B holds a map, so it is not mistaken."""
    if isinstance(value, dict):
        members = [
            f"{_property(name)}: {_javascript_literal(each, indent + STEP, name)}"
            for name, each in value.items()
        ]
        return enclosed("{}", members, indent)
    if isinstance(value, list):
        return enclosed("[]", [_javascript_literal(each, indent + STEP, under) for each in value], indent)
    return f'Buffer.from({_json(value)}, "base64")' if under in ("B", "BS") else _json(value)


def _property(name: str) -> str:
    # Without the brackets, this name would set the object's prototype.
    if name == "__proto__":
        return f"[{_json(name)}]"
    return name if name.isascii() and name.isidentifier() else _json(name)


def _cli(search: Search, endpoint: str, region: str) -> str:
    """The CLI follows pages by itself."""
    words = [
        f"aws dynamodb {search.operation.lower()}",
        _option("endpoint-url", endpoint),
        _option("region", region),
        *(
            _option(re.sub(r"(?<=.)(?=[A-Z])", "-", member).lower(), content)
            for member, content in search.request.items()
        ),
    ]
    note = "# Binary values are in base64, which needs version 2 of the AWS CLI.\n"
    return (note if _holds_binary(search.request) else "") + f" \\\n{STEP}".join(words) + "\n"


def _option(name: str, content: Any) -> str:
    if isinstance(content, bool):
        return f"--{name}" if content else f"--no-{name}"
    text = content if isinstance(content, str) else _json(content)
    # A table's name may begin with a hyphen, and would pass for an option.
    return f"--{name}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def _holds_binary(value: Any) -> bool:
    if isinstance(value, dict):
        return any(
            (name in ("B", "BS") and not isinstance(each, dict)) or _holds_binary(each)
            for name, each in value.items()
        )
    return isinstance(value, list) and any(map(_holds_binary, value))


def _json(value: Any) -> str:
    """What a page would hide, or a terminal obey, is escaped. Other text stays readable."""
    written = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in written)


WRITERS: dict[str, Callable[[Search, str, str], str]] = {
    "python": _python,
    "javascript": _javascript,
    "cli": _cli,
}
