"""Cuts CSV text into records. A quote that is left open never passes for a long cell."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from console.common.files.errors import FileError
from console.data.transfers.formats.rows import MAX_ROW_CHARACTERS, row_too_long

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


class Record(NamedTuple):
    """`cells` is None if the quotes on its one line are amiss."""

    line: int
    text: str
    cells: list[str] | None


def records_of(lines: Iterable[str], line: int, delimiter: str, *, is_padded: bool) -> Iterator[Record]:
    """`line` is the number of the first. Where cells are padded, spaces outside quotes are dropped."""
    feed = _Feed(lines, line)
    reader = csv.reader(feed, delimiter=delimiter, skipinitialspace=is_padded, strict=not is_padded)
    while True:
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        line, taken = feed.take()
        text = "".join(taken)
        if is_padded:
            cells = _padded_cells(text, delimiter)
        if cells is None and (feed.is_finished or len(taken) > 1):
            raise FileError(f"A quote on line {line} is not closed where its cell ends.")
        yield Record(line, text, cells)


def _padded_cells(text: str, delimiter: str) -> list[str] | None:
    """The csv module allows spaces after a closing quote only if it allows anything at all."""
    if '"' not in text:
        return [cell.strip() for cell in text.split(delimiter)]
    cells, place = [], 0
    while found := _padded_cell(delimiter).match(text, place):
        quoted, bare, more = found.groups()
        cells.append(bare.strip() if quoted is None else quoted.replace('""', '"'))
        if not more:
            return cells
        place = found.end()
    return None


@cache
def _padded_cell(delimiter: str) -> re.Pattern[str]:
    mark = re.escape(delimiter)
    return re.compile(rf' *+(?:"((?:[^"]++|"")*+)" *+|(?!")([^{mark}\r\n]*+))(?:({mark})|[\r\n]*\Z)')


class _Feed:
    """Lines for the csv module, which neither limits a row nor says what it was made of."""

    def __init__(self, lines: Iterable[str], line: int) -> None:
        self._lines = lines
        self._line = line
        self._taken: list[str] = []
        self._characters = 0
        self.is_finished = False

    def take(self) -> tuple[int, list[str]]:
        """The lines given out since the last call, and the number of the first."""
        line, taken = self._line, self._taken
        self._line, self._taken, self._characters = line + len(taken), [], 0
        return line, taken

    def __iter__(self) -> Iterator[str]:
        for text in self._lines:
            self._taken.append(text)
            self._characters += len(text)
            if self._characters > MAX_ROW_CHARACTERS:
                raise row_too_long(self._line)
            yield text
        self.is_finished = True
