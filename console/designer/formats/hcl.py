"""Writes Terraform's language, laid out as `terraform fmt` would."""

import json
import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from console.designer.formats.kept import GAP, gap_text
from console.designer.formats.portable import Identifiers

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Code(str):
    """An expression, which is written as it is."""


@dataclass(frozen=True, slots=True)
class Encoded:
    """A value that Terraform is to turn into JSON."""

    value: Any


@dataclass(frozen=True, slots=True)
class Filled:
    """An expression with a value in it."""

    before: str
    value: Any
    after: str


@dataclass(frozen=True, slots=True)
class Block:
    header: str
    arguments: dict[str, Any]
    """None leaves one out."""
    blocks: list["Block"] = field(default_factory=list)


class Writer:
    def __init__(self) -> None:
        self._names = Identifiers(("count", "source", "version", "providers", "lifecycle", "locals"))
        self._variables: dict[str, str] = {}

    def file(self, blocks: list[Block]) -> str:
        """With a variable for each gap."""
        written = ["\n".join(self._block(each)) for each in blocks]
        variables = [
            Block(f'variable "{name}"', {"type": Code("string")}) for name in self._variables.values()
        ]
        return "\n\n".join([*("\n".join(self._block(each)) for each in variables), *written]) + "\n"

    def _block(self, block: Block) -> list[str]:
        lines = self._pairs({name: each for name, each in block.arguments.items() if each is not None})
        for child in block.blocks:
            lines += [*([""] if lines else []), *self._block(child)]
        return [f"{block.header} {{", *_indented(lines), "}"]

    def _pairs(self, members: dict[str, Any]) -> list[str]:
        lines = []
        written = [(name, self._value(each)) for name, each in members.items()]
        for is_tall, group in groupby(written, lambda pair: "\n" in pair[1]):
            pairs = list(group)
            width = 0 if is_tall else max(len(name) for name, _ in pairs)
            lines += [line for name, text in pairs for line in f"{name:{width}} = {text}".split("\n")]
        return lines

    def _value(self, value: Any) -> str:
        if isinstance(value, Code):
            return value
        if isinstance(value, Filled):
            return value.before + self._value(value.value) + value.after
        if isinstance(value, Encoded):
            return f"jsonencode({self._value(value.value)})"
        if (text := gap_text(value)) is not None:
            return self._interpolated(text)
        if isinstance(value, dict):
            pairs = self._pairs({f'"{_escaped(name)}"': each for name, each in value.items()})
            return "\n".join(["{", *_indented(pairs), "}"])
        if isinstance(value, list):
            return f"[{', '.join(map(self._value, value))}]"
        return f'"{_escaped(value)}"' if isinstance(value, str) else json.dumps(value)

    def _interpolated(self, text: str) -> str:
        if whole := GAP.fullmatch(text):
            return self._variable(whole[1])
        pieces = (
            f"${{{self._variable(each)}}}" if place % 2 else _escaped(each.replace("${!", "${"))
            for place, each in enumerate(GAP.split(text))
        )
        return f'"{"".join(pieces)}"'

    def _variable(self, gap: str) -> str:
        if gap not in self._variables:
            self._variables[gap] = self._names.snake(gap, "value")
        return f"var.{self._variables[gap]}"


def _indented(lines: list[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]


def _escaped(text: str) -> str:
    text = "".join(_ESCAPES.get(each) or (each if each.isprintable() else _code(each)) for each in text)
    # Doubling escapes `${` and `%{`, but only where no further sign stands before them.
    return re.sub(r"(\$+|%+)(\{?)", _signs, text)


def _signs(run: re.Match[str]) -> str:
    signs, brace = run.groups()
    return f"{_code(signs[0]) * (len(signs) - 1)}{signs[0] * 2}{{" if brace else signs


def _code(character: str) -> str:
    return f"\\u{ord(character):04x}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08x}"
