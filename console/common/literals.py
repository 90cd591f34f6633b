"""DynamoDB's requests as source code. Whatever a text holds, it stays one string."""

import base64
from typing import Any

STEP = "    "
_MAX_FLAT_COLUMNS = 70


class Name(str):
    """Written without quotes."""


def python_literal(value: Any, indent: str = "") -> str:
    if isinstance(value, str):
        return value if isinstance(value, Name) else _text(value)
    if isinstance(value, dict):
        members = [
            f"{_text(name)}: {python_literal(_decoded(name, each), indent + STEP)}"
            for name, each in value.items()
        ]
        return enclosed("{}", members, indent)
    if isinstance(value, list | tuple):
        return enclosed("[]", [python_literal(each, indent + STEP) for each in value], indent)
    return repr(value)


def _decoded(name: str, value: Any) -> Any:
    """boto3 takes binary values as bytes. An attribute that is named B holds a map, so it is not mistaken."""
    if name == "B" and isinstance(value, str):
        return base64.b64decode(value)
    return [base64.b64decode(each) for each in value] if name == "BS" and isinstance(value, list) else value


def enclosed(brackets: str, members: list[str], indent: str) -> str:
    flat = ", ".join(members)
    if "\n" not in flat and len(indent) + len(flat) < _MAX_FLAT_COLUMNS:
        return f"{brackets[0]}{flat}{brackets[1]}"
    return "".join(
        [f"{brackets[0]}\n", *(f"{indent}{STEP}{each},\n" for each in members), indent, brackets[1]]
    )


def _text(text: str) -> str:
    written = repr(text)
    return written if '"' in text else f'"{written[1:-1]}"'
