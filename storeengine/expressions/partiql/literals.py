"""Reads values. A `?` may stand for a whole value or for any part of one.

literal = string | ["+" | "-"] number | TRUE | FALSE | NULL | "?"
        | "[" [literals] "]" | "<<" literals ">>" | "{" [member {"," member}] "}"
member  = (string | "?") ":" literal
"""

from collections.abc import Sequence

from storeengine.errors import ValidationError
from storeengine.expressions.partiql.tokens import NUMBER, STRING, Tokens
from storeengine.items.numbers import parse_number
from storeengine.items.types import Item, Value
from storeengine.items.values import parse_item, parse_value, type_of

_ROOT = "root"
_WORDS: dict[str, Value] = {"TRUE": {"BOOL": True}, "FALSE": {"BOOL": False}, "NULL": {"NULL": True}}

LITERAL_STARTS = frozenset({STRING, NUMBER, "+", "-", "?", "[", "<<", "{", *_WORDS})


class Literals:
    """What is read passes through the same validation as the values of any other request."""

    def __init__(self, tokens: Tokens, parameters: Sequence[Value]) -> None:
        if tokens.count("?") != len(parameters):
            raise ValidationError("Number of parameters in request and statement don't match.")
        self._tokens = tokens
        self._parameters = iter(parameters)

    def value(self) -> Value:
        return parse_value(self._literal(_ROOT))

    def item(self) -> Item:
        value = self._literal("")
        if "M" not in value:
            raise ValidationError("Unsupported operation: The VALUE of an INSERT must be a single tuple")
        return parse_item(value["M"])

    def _literal(self, path: str) -> Value:
        """`path` is how an error names the value. It starts again in each attribute of an item."""
        if self._tokens.is_at_call:
            call = self._tokens.next
            fault = f"Unsupported data type: {call.text.lower()} under key {path or _ROOT}"
            raise self._tokens.error_at(call, fault)
        token = self._tokens.take(*LITERAL_STARTS, expected="a value")
        match token.kind:
            case "?":
                return next(self._parameters)
            case "+" | "-":
                return _number(token.kind + self._tokens.take(NUMBER, expected="a number").text, path)
            case "[":
                return {"L": self._elements("]", path)}
            case "<<":
                return _set_of(self._elements(">>", path))
            case "{":
                return {"M": self._members(path)}
        if token.kind == NUMBER:
            return _number(token.text, path)
        return _WORDS.get(token.kind) or {"S": token.text}

    def _elements(self, closing: str, path: str) -> list[Value]:
        elements = [] if self._tokens.kind == closing else [self._literal(f"{path}[0]")]
        while self._tokens.skip(","):
            elements.append(self._literal(f"{path}[{len(elements)}]"))
        self._tokens.take(closing)
        return elements

    def _members(self, path: str) -> Item:
        members: Item = {}
        while not self._tokens.skip("}"):
            if members:
                self._tokens.take(",", expected=", or }")
            name = self._member_name()
            if name in members:
                raise ValidationError(f"Duplicate key in a tuple: {name[:255]}")
            self._tokens.take(":")
            members[name] = self._literal(f"{path}.{name[:255]}" if path else _ROOT)
        return members

    def _member_name(self) -> str:
        if self._tokens.kind not in (STRING, "?"):
            self._tokens.refuse("an attribute's name in single quotes")
        name: str | None = self._literal(_ROOT).get("S")
        if name is None:
            raise ValidationError("The keys of a tuple must be strings")
        return name


def _number(text: str, path: str) -> Value:
    try:
        return {"N": parse_number(text)}
    except ValidationError as error:
        raise ValidationError(f"{error.message} under {path or _ROOT}") from None


def _set_of(members: list[Value]) -> Value:
    if not members:
        raise ValidationError("Empty bags are not supported")
    kind = type_of(members[0])
    if kind not in ("S", "N", "B") or any(kind not in member for member in members):
        raise ValidationError(
            "Unsupported data type in Bag. DynamoDB only supports either numbers or strings in bags"
        )
    return {f"{kind}S": [member[kind] for member in members]}
