"""YAML as templates use it, built from the parser's events so that limits apply before the work is done.

A scalar becomes a number or a boolean only if it reads back as the same text. So an attribute named `no`,
`007` or `2024-01-01` keeps its name.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from console.common.files.errors import FileError
from console.common.files.members import RepeatedNameError, distinct_members
from console.common.files.nesting import MAX_DEPTH, TOO_DEEP

MAX_ALIASES = 1000
MAX_VALUES = 200_000
MAX_CHARACTERS = 16_000_000

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_ADVICE = {
    "\t": "YAML is indented with spaces, not tabs.",
    "\xa0": "Replace the no-break space there with a plain one.",
    "```": "Remove the Markdown fence (```).",
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class _Anchored(NamedTuple):
    value: Any
    values: int
    characters: int
    height: int


def read_yaml(text: str) -> list[Any]:
    """Every document of the text. Short tags become the long form: `!Ref a` is `{"Ref": "a"}`."""
    try:
        return _Builder(yaml.parse(text, _PARSER)).documents()
    except yaml.MarkedYAMLError as error:
        # The parser looks ahead, so it can meet its own, higher limit before an event shows ours.
        if "nesting depth" in str(error.problem):
            raise FileError(f"The file is {TOO_DEEP}.") from None
        mark = error.problem_mark
        where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        near = "".join(text.split("\n")[max(mark.line - 2, 0) : mark.line + 1]) if mark else ""
        advice = next((f" {words}" for sign, words in _ADVICE.items() if sign in near), "")
        raise FileError(f"The file is not valid YAML{where}: {error.problem}.{advice}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise FileError(f"The file is not valid YAML: {str(error).splitlines()[0]}.") from None


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, _Anchored] = {}
        self._aliases = self._values = self._characters = self._deepest = 0

    def documents(self) -> list[Any]:
        return [self._node(event, 1) for event in self._events if isinstance(event, yaml.NodeEvent)]

    def _node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = 0
        self._count(1, len(getattr(event, "value", "")), depth)
        value = _tagged(event.tag, self._content(event, depth))
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(
                value, self._values - values, self._characters - characters, self._deepest - depth
            )
        self._deepest = max(deepest, self._deepest)
        return value

    def _content(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            if event.style or event.tag:
                return event.value
            return (
                int(event.value) if _INTEGER.fullmatch(event.value) else _WORDS.get(event.value, event.value)
            )
        members, lines = [], []
        while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
            members.append(self._node(child, depth + 1))
            lines.append(child.start_mark.line + 1)
        try:
            return members if isinstance(event, yaml.SequenceStartEvent) else _mapping(members)
        except RepeatedNameError as error:
            line = dict(zip(map(_name, members[::2]), lines[::2], strict=True))[error.name]
            raise FileError(f"`{error.name:.60}` is given twice, again at line {line}.") from None

    def _alias(self, event: Any, depth: int) -> Any:
        self._aliases += 1
        if self._aliases > MAX_ALIASES:
            raise FileError(f"The file has more than {MAX_ALIASES:,} YAML aliases.")
        if (anchored := self._anchors.get(event.anchor)) is None:
            raise FileError(
                f"The YAML alias *{event.anchor} at line {event.start_mark.line + 1} is inside its own "
                "anchor, or has none before it."
            )
        self._count(anchored.values, anchored.characters, depth + anchored.height)
        return anchored.value

    def _count(self, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise FileError(f"The file is {TOO_DEEP}.")
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise FileError(
                f"With its YAML aliases expanded, the file holds more than {MAX_VALUES:,} values or "
                f"{MAX_CHARACTERS:,} characters."
            )


def _mapping(members: list[Any]) -> dict[str, Any]:
    own: list[tuple[str, Any]] = []
    merged: dict[str, Any] = {}
    for key, value in zip(members[::2], members[1::2], strict=True):
        if key == "<<" and isinstance(value, list | dict):
            for source in reversed(value if isinstance(value, list) else [value]):
                merged |= source if isinstance(source, dict) else {}
        else:
            own.append((_name(key), value))
    return merged | distinct_members(own)


def _name(key: Any) -> str:
    return str(key).lower() if isinstance(key, bool) else str(key)


def _tagged(tag: str | None, value: Any) -> Any:
    if tag is None or tag == "!" or not tag.startswith("!"):
        return value
    name = tag[1:]
    return {name if name in ("Ref", "Condition") else f"Fn::{name}": value}
