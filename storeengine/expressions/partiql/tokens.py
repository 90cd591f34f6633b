"""A statement's text as tokens, and a cursor over them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NoReturn

from storeengine.errors import ValidationError
from storeengine.expressions.tokens import Cursor, Token

NAME, QUOTED_NAME, STRING, NUMBER, END = "name", "quoted", "string", "number", "end"

MAX_DEPTH = 100
"""How deep brackets of every kind may nest. The readers recurse on nothing else."""

# fmt: off
KEYWORDS = frozenset({
    "AND", "AS", "ASC", "BETWEEN", "BY", "DELETE", "DESC", "DISTINCT", "EXISTS", "FALSE", "FROM", "GROUP",
    "HAVING", "IN", "INNER", "INSERT", "INTO", "IS", "JOIN", "LIKE", "LIMIT", "MISSING", "NOT", "NULL", "OR",
    "ORDER", "REMOVE", "RETURNING", "SELECT", "SET", "TRUE", "UNION", "UPDATE", "VALUE", "VALUES", "WHERE",
})
# fmt: on

_TOKEN = re.compile(
    rf"""(?P<blank>\s+|--[^\r\n]*|/\*.*?\*/)
    |(?P<{NAME}>[A-Za-z_$][\w$]*)
    |(?P<{QUOTED_NAME}>"(?:[^"]|"")*+")
    |(?P<{STRING}>'(?:[^']|'')*+')
    |(?P<{NUMBER}>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)
    |(?P<unclosed>["']|/\*)
    |<<|>>|<>|!=|<=|>=|.""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_BRACKETS = dict.fromkeys(("(", "[", "{", "<<"), 1) | dict.fromkeys((")", "]", "}", ">>"), -1)
_QUOTED_CHARACTERS = 60


def malformed(detail: str) -> ValidationError:
    return ValidationError(f"Statement wasn't well formed, can't be processed: {detail}")


def is_select(text: str) -> bool:
    """Judged by the first word alone, which is what picks the kind of statement."""
    words = (match[0] for match in _TOKEN.finditer(text) if match.lastgroup != "blank")
    return next(words, "").upper() == "SELECT"


class Tokens(Cursor):
    def count(self, kind: str) -> int:
        return sum(token.kind == kind for token in self._tokens)

    @property
    def next(self) -> Token:
        return self._tokens[self._position]

    @property
    def is_at_end(self) -> bool:
        return self.kind in (END, ";")

    @property
    def is_at_call(self) -> bool:
        return self.kind in (NAME, "EXISTS") and self._tokens[self._position + 1].kind == "("

    def error_at(self, token: Token, fault: str) -> ValidationError:
        """DynamoDB points at a token by its line, column and length."""
        return ValidationError(f"{fault} at {self._place(token.start)}:{len(token.text)}")

    def take(self, *kinds: str, expected: str | None = None) -> Token:
        if self.kind not in kinds:
            self.refuse(expected or " or ".join(kinds))
        self._position += 1
        return self._tokens[self._position - 1]

    def take_word(self, *words: str) -> str:
        """One of some words that are keywords only here, and may name an attribute elsewhere."""
        if self._tokens[self._position].text.upper() not in words:
            self.refuse(" or ".join(words))
        return self.take(NAME, expected=" or ".join(words)).text.upper()

    def refuse(self, expected: str) -> NoReturn:
        token = self._tokens[self._position]
        if token.kind == END:
            found = "the end of the statement"
        else:
            found = f"{'the keyword ' * (token.kind in KEYWORDS)}'{token.text[:_QUOTED_CHARACTERS]}'"
        raise malformed(f"Expected {expected}, found {found} at {self._place(token.start)}")

    def _scan(self) -> Iterator[Token]:
        depth = 0
        for match in _TOKEN.finditer(self._text):
            depth += _BRACKETS.get(match[0], 0)
            if depth > MAX_DEPTH:
                raise ValidationError(
                    f"Nesting Levels have exceeded supported limits: brackets may nest {MAX_DEPTH} deep"
                )
            if match.lastgroup != "blank":
                yield self._token(match)

    def _token(self, match: re.Match[str]) -> Token:
        text, kind = match[0], match.lastgroup or match[0]
        if text in ("#", "/*") or (kind == NUMBER and _is_unreadable(text)):
            raise malformed("")
        if kind == "unclosed":
            raise malformed(f"The {text} at {self._place(match.start())} is never closed")
        if kind in (STRING, QUOTED_NAME):
            text = text[1:-1].replace(text[0] * 2, text[0])
        elif kind == NAME and text.upper() in KEYWORDS:
            kind = text.upper()
        return Token("<>" if kind == "!=" else kind, text, match.start())

    def _place(self, offset: int) -> str:
        lines = self._text[:offset].split("\n")
        return f"{len(lines)}:{len(lines[-1]) + 1}"


def _is_unreadable(number: str) -> bool:
    """DynamoDB holds a literal's exponent, and its count of decimal places, in 32 bits each."""
    mantissa, _, exponent = number.lower().partition("e")
    power = Decimal(exponent or 0)
    return max(power.copy_abs(), len(mantissa.partition(".")[2]) - power) >= 2**31
