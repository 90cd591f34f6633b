"""What the readers are given and what they give."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from console.common.files.errors import FileError, size_in_words
from storeengine.items.types import Document

MAX_TEXT_BYTES = 8 << 30
MAX_ROW_CHARACTERS = 8 << 20
"""An item of 400 KB can take many times that as indented JSON."""
MAX_COLUMNS = 2000

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """What the user says where a file does not. `types` maps a CSV file's columns to DynamoDB's types."""

    encoding: str | None = None
    header_line: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    types: dict[str, str] = field(default_factory=dict)
    source: str | None = None
    """Which of a JSON file's lists or a workbook's sheets to take."""
    extra_rows: str | None = None
    """`keep` or `skip` rows that look like totals or like a header."""
    apostrophes: str | None = None
    """`keep` or `remove` an apostrophe before what a spreadsheet would run."""
    skip_unnamed: bool = False


class Figure(str):
    """A cell that a workbook holds as a number, so that nothing about it is in doubt."""


class Row(NamedTuple):
    """An item in DynamoDB's JSON that is yet to be validated, or else why there is none."""

    line: int
    item: Document | None
    problem: str = ""
    characters: int = 0


class Reader(Protocol):
    """Iterating raises FileError if the rest cannot be read. `format` and `notes` are final after it."""

    format: str
    notes: list[str]

    @property
    def columns(self) -> list[tuple[str, str]]:
        """Each column's name and type, if the format has columns."""

    def __iter__(self) -> Iterator[Row]: ...


def folded(name: str) -> str:
    return name.strip().casefold()


def row_too_long(line: int) -> FileError:
    return FileError(
        f"The row at line {line} is longer than the limit of {size_in_words(MAX_ROW_CHARACTERS)}. "
        "Is a quote or a bracket left open?"
    )


def lines_of(blocks: Iterable[str]) -> Iterator[str]:
    """Each line with its ending. Unlike `splitlines`, only CR and LF end one."""
    rest = ""
    count = 0
    for block in blocks:
        if "\n" in block or "\r" in block or rest.endswith("\r"):
            # The last line may go on in the next block, be it only with the LF after its CR.
            *lines, rest = _LINE.findall(rest + block)
            count += len(lines)
            yield from lines
        else:
            rest += block
        if len(rest) > MAX_ROW_CHARACTERS:
            raise row_too_long(count + 1)
    yield from _LINE.findall(rest)
