"""An expression's text as tokens, and a cursor over them."""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from storeengine.errors import ValidationError

NAME, NAME_PLACEHOLDER, VALUE_PLACEHOLDER, INDEX, END = "name", "alias", "value", "index", "end"
COMPARATORS = frozenset({"=", "<>", "<", "<=", ">", ">="})
SECTIONS = frozenset({"SET", "REMOVE", "ADD", "DELETE"})

_KEYWORDS = SECTIONS | {"AND", "OR", "NOT", "IN", "BETWEEN"}
_TOKEN = re.compile(
    rf"(?P<{NAME}>[A-Za-z]\w*)|(?P<{NAME_PLACEHOLDER}>#\w+)|(?P<{VALUE_PLACEHOLDER}>:\w+)"
    rf"|(?P<{INDEX}>0|[1-9]\d*)|<>|<=|>=|[^ \t\r\n]",
    re.ASCII,
)


class Token(NamedTuple):
    kind: str
    """A keyword in capitals, a symbol itself, or one of the kinds that its scanner names."""
    text: str
    """Without quotes and escapes."""
    start: int


class Cursor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [*self._scan(), Token(END, "", len(text))]
        self._position = 0

    def _scan(self) -> Iterator[Token]:
        raise NotImplementedError

    @property
    def kind(self) -> str:
        """The kind of the next token."""
        return self._tokens[self._position].kind

    def skip(self, kind: str) -> bool:
        """Pass the next token if it is of this kind."""
        found = self.kind == kind
        self._position += found
        return found


class Tokens(Cursor):
    def _scan(self) -> Iterator[Token]:
        return map(_token, _TOKEN.finditer(self._text))

    def take(self, *kinds: str) -> Token:
        token = self._tokens[self._position]
        if token.kind not in kinds:
            self._refuse()
        self._position += 1
        return token

    def _refuse(self) -> NoReturn:
        around = [
            token for token in self._tokens[max(0, self._position - 1) : self._position + 2] if token.text
        ]
        near = self._text[around[0].start : around[-1].start + len(around[-1].text)] if around else ""
        token = self._tokens[self._position].text or "<EOF>"
        raise ValidationError(f'Syntax error; token: "{token}", near: "{near}"')


def _token(match: re.Match[str]) -> Token:
    text = match[0]
    kind = text.upper() if match.lastgroup == NAME and text.upper() in _KEYWORDS else match.lastgroup or text
    return Token(kind, text, match.start())
