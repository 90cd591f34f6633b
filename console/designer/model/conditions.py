"""A pattern's conditions, which hold their names and values, as DynamoDB's expressions with placeholders.

This only swaps words for placeholders. The grammar, and every judgement of it, is the engine's.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from console.designer.model import key_templates
from storeengine.errors import RequestError, ValidationError
from storeengine.expressions import KeyTerm, Placeholders, parse_key_condition
from storeengine.items.keys import MAX_PARTITION_KEY_BYTES
from storeengine.items.types import Document, Item, Value

_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')|`(?P<quoted>[^`]+)`|\{(?P<field>[^{}]+)\}|:(?P<marker>\w+)|\[[0-9]+\]"""
    r"|(?P<number>-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?(?![\w#-]))"
    r"|(?P<keyword>(?i:AND|OR|NOT|IN|BETWEEN)(?![\w#-]))|(?P<function>\w+(?=\s*\())"
    r"|(?P<constant>(?:true|false|null)(?![\w#-]))|#?(?P<name>\w[\w#-]*)|(?P<stray>[\"'`{}])|[()]"
)
_CONSTANTS: Item = {"true": {"BOOL": True}, "false": {"BOOL": False}, "null": {"NULL": True}}
_STAND_INS = {"B": "AQ==", "BOOL": "true"}


@dataclass(slots=True)
class Expressions:
    """The placeholders of one request. A parameter is as `given`, or else as the `example` item has it."""

    types: Mapping[str, str] = field(default_factory=dict)
    given: Mapping[str, str] = field(default_factory=dict)
    example: Item = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    values: Item = field(default_factory=dict)

    def name(self, attribute: str) -> str:
        placeholder = "#" + _word(attribute)
        while self.names.setdefault(placeholder, attribute) != attribute:
            placeholder += "_"
        return placeholder

    def value(self, subject: str, value: Value) -> str:
        stem = ":" + _word(subject)
        placeholder = stem if stem not in self.values else f"{stem}_{len(self.values)}"
        while placeholder in self.values:
            placeholder += "_"
        self.values[placeholder] = value
        return placeholder

    def projection(self, attributes: Iterable[str]) -> str:
        return ", ".join(map(self.name, attributes))

    def condition(self, text: str) -> str:
        subject, kind, is_size = "", None, False

        def swap(token: re.Match[str]) -> str:
            nonlocal subject, kind, is_size
            role = token.lastgroup or ""
            if role in ("name", "quoted"):
                subject = token[role]
                kind, is_size = "N" if is_size else self.types.get(subject), False
                return self.name(subject)
            if role == "stray":
                raise ValidationError(f"A {token[0]} is not closed in: {text}")
            is_size = token[0] == "size" or (is_size and token[0] == "(")
            if role in ("", "keyword", "function"):
                return token[0]
            return self.value(subject, self._operand(role, token[role], subject, kind))

        return _TOKEN.sub(swap, text)

    def members(self) -> Document:
        members = {"ExpressionAttributeNames": self.names, "ExpressionAttributeValues": self.values}
        return {name: content for name, content in members.items() if content}

    def terms(self, expression: str) -> tuple[KeyTerm, ...]:
        return parse_key_condition(expression, Placeholders(self.names or None, self.values or None))

    def _operand(self, role: str, token: str, subject: str, kind: str | None) -> Value:
        if role == "constant":
            return _CONSTANTS[token]
        if role == "number":
            return key_templates.value_of("N", token)
        if role == "text":
            kind, template = "B" if kind == "B" else "S", token[1:-1]
        else:
            # A set is compared with one of its members.
            kind = kind or self.types.get(token, "S")
            kind, template = kind[0] if kind in ("NS", "BS") else kind, f"{{{token}}}"
        seen = key_templates.read_back(template, self._example_text(subject) or "")
        for name in key_templates.names_in(template):
            known = self.given.get(name) or self._example_text(name) or seen.get(name)
            self.parameters.setdefault(name, known or _STAND_INS.get(kind, "1"))
        return key_templates.value_of(kind, key_templates.fill(template, self.parameters))

    def _example_text(self, name: str) -> str | None:
        text = key_templates.text_of(self.example[name]) if name in self.example else None
        return text and text[:MAX_PARTITION_KEY_BYTES]


@dataclass(frozen=True, slots=True)
class WrittenTerm:
    operator: str
    templates: tuple[str, ...]


class _Unfilled(Expressions):
    """Values keep their braces. Each starts with its number, so that the bounds of a BETWEEN are in order."""

    def _operand(self, role: str, token: str, subject: str, kind: str | None) -> Value:
        template = {"text": token[1:-1], "number": token}.get(role, f"{{{token}}}")
        return {"S": f"{len(self.values):04} {template}"}


@lru_cache(maxsize=1024)
def written_terms(text: str) -> Mapping[str, WrittenTerm]:
    """A key condition by attribute, whatever its parameters are. Empty if it does not parse."""
    expressions = _Unfilled()
    try:
        terms = expressions.terms(expressions.condition(text))
    except RequestError:
        return {}
    return {
        term.attribute: WrittenTerm(term.operator, tuple(each["S"].partition(" ")[2] for each in term.values))
        for term in terms
    }


def spelled(name: str) -> str:
    """An attribute's name as a condition must write it."""
    token = _TOKEN.fullmatch(name)
    return name if token and token["name"] == name else f"`{name}`"


def quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'


@lru_cache(maxsize=1024)
def attributes_in(text: str) -> frozenset[str]:
    """The top-level attributes that a condition reads, even if it is half typed."""
    tokens = (token for token in _TOKEN.finditer(text) if text[token.start() - 1 : token.start()] != ".")
    return frozenset(name for token in tokens if (name := token["name"] or token["quoted"]))


def clauses(text: str) -> list[str]:
    """The conditions that must all hold."""
    depth, start, in_between = 0, 0, False
    found = []
    for token in _TOKEN.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        keyword = (token["keyword"] or "").upper() if depth == 0 else ""
        if keyword == "OR":
            return [f"({text})"]
        if keyword == "AND" and not in_between:
            found.append(text[start : token.start()])
            start = token.end()
        elif keyword:
            in_between = keyword == "BETWEEN"
    return [clause.strip() for clause in (*found, text[start:]) if clause.strip()]


def _word(text: str) -> str:
    return re.sub(r"\W", "_", text, flags=re.ASCII)[:40] or "value"
