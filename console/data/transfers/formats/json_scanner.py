"""Walks through JSON of any size, holding one value of it at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from console.common.files.errors import FileError
from console.common.files.members import RepeatedNameError
from console.common.files.nesting import TOO_DEEP
from console.data.transfers.formats.plain import DECODER, fault_of
from console.data.transfers.formats.rows import MAX_ROW_CHARACTERS, row_too_long

_SPACE = re.compile(r"[\s\ufeff]*")
# A number or a word that ends this near the end of the buffer may have been cut.
_MARGIN = 16
_LOOKAHEAD = 4096


class Scanner:
    def __init__(self, blocks: Iterable[str]) -> None:
        self._blocks = iter(blocks)
        self._buffer = ""
        self._at = 0
        self._line = 1
        self._counted = 0
        self.last_characters = 0

    @property
    def line(self) -> int:
        self._line += self._buffer.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            if space := _SPACE.match(self._buffer, self._at):
                self._at = space.end()
            if self._at < len(self._buffer) or not self._extend(1):
                return self._buffer[self._at : self._at + 1]

    def sees(self, pattern: re.Pattern[str]) -> bool:
        self.peek()
        if len(self._buffer) - self._at < _LOOKAHEAD:
            self._extend(_LOOKAHEAD)
        return pattern.match(self._buffer, self._at) is not None

    def value(self) -> Any:
        self.peek()
        while True:
            held = len(self._buffer) - self._at
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
            except RecursionError:
                raise FileError(f"Line {self.line} is {TOO_DEEP}.") from None
            except RepeatedNameError as error:
                raise FileError(f"In the value that starts on line {self.line}: {error.message}") from None
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - _MARGIN
                if may_be_cut and held > MAX_ROW_CHARACTERS:
                    raise row_too_long(self.line) from None
                offset = error.pos - self._at
                if not (may_be_cut and self._extend(held)):
                    self._at += offset
                    raise self._invalid(fault_of(error)) from None
            else:
                length = end - self._at
                if end <= len(self._buffer) - _MARGIN or not self._extend(_MARGIN):
                    self._at += length
                    self.last_characters = length
                    return value

    def elements(self) -> Iterator[None]:
        """Stops before each element of the list that comes next. The caller reads the element."""
        return self._parts("[", "]")

    def members(self) -> Iterator[str]:
        """Each name in the object that comes next. The caller reads its value."""
        for _ in self._parts("{", "}"):
            if self.peek() != '"':
                raise self._invalid("Expecting a name in double quotes")
            name = self.value()
            self._take(":")
            yield name

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._invalid(f"Expecting '{character}'")
        self._at += 1

    def _invalid(self, fault: str) -> FileError:
        line = self.line
        if not self.peek():
            return FileError(f"The JSON breaks off at line {line}. Is the file cut short?")
        return FileError(f"Line {line} is not valid JSON: {fault}.")

    def _extend(self, characters: int) -> bool:
        """Drop what was read, and take in at least so much more. False if there is no more."""
        self._line = self.line
        parts = [self._buffer[self._at :]]
        added = 0
        while added < max(characters, 1) and (block := next(self._blocks, None)) is not None:
            parts.append(block)
            added += len(block)
        self._buffer, self._at, self._counted = "".join(parts), 0, 0
        return added > 0
