"""Finds a CSV file's header and delimiter: the first row that names the table's keys.

A title or a row of data can name a key by chance. Where the rows around allow that, the user is asked.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from console.common.files.errors import FileError, QuestionError
from console.data.transfers.formats.csv_cells import unescape
from console.data.transfers.formats.csv_records import Record, records_of
from console.data.transfers.formats.rows import MAX_COLUMNS, ReadOptions, folded, lines_of
from storeengine.items.schema import TableDefinition
from storeengine.items.values import TYPES

SEARCHED_LINES = 50
DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}

_TYPED = re.compile(rf"(.+) \(({'|'.join(sorted(TYPES))})\)\s*", re.DOTALL | re.IGNORECASE)
_REMARK = re.compile(r'"?sep=|(#|//) *\w', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Header:
    """A name is empty where a column has none. Only a typed file's columns have `kinds`."""

    line: int
    text: str
    delimiter: str
    cells: list[str]
    names: list[str]
    kinds: list[str | None]
    is_padded: bool
    """Whether spaces stand around delimiters, and so are no part of the cells."""
    written_names: list[str]

    @property
    def is_typed(self) -> bool:
        return any(self.kinds)

    @property
    def is_as_exported(self) -> bool:
        """Whether it is written just as an export writes one. A spreadsheet drops the quotes."""
        quoted = ",".join('"' + cell.replace('"', '""') + '"' for cell in self.cells)
        return self.line == 1 and self.text == f"{quoted}\r\n"

    @property
    def is_exported(self) -> bool:
        return all(self.kinds) or self.is_as_exported


def names_keys(cells: list[str], table: TableDefinition) -> bool:
    keys = {folded(key.name) for key in table.keys.attributes}
    return any(keys <= set(map(folded, names)) for names, _ in _readings(cells))


def find_header(head: str, table: TableDefinition, options: ReadOptions) -> Header:
    first = options.header_line or 1
    lines = list(islice(lines_of([head]), first + 4 * SEARCHED_LINES))
    searched = range(first, min(options.header_line or SEARCHED_LINES, len(lines)) + 1)
    candidates = [
        header
        for line in searched
        for delimiter in options.delimiter or DELIMITERS
        if (header := _header_at(lines, line, delimiter, table))
    ]
    if not candidates:
        raise _no_header(lines, searched, table, options)
    header = _of_its_line(candidates)
    if _has_padded_rows(header, lines):
        header = replace(header, is_padded=True)
    if not options.header_line:
        _check_above(header, lines)
        _check_below(header, lines, candidates)
    _check_columns(header)
    return header


def _record_at(lines: list[str], line: int, delimiter: str, *, is_padded: bool = True) -> Record:
    with suppress(FileError):
        return next(records_of(lines[line - 1 :], line, delimiter, is_padded=is_padded))
    return Record(line, lines[line - 1], None)


def _header_at(lines: list[str], line: int, delimiter: str, table: TableDefinition) -> Header | None:
    _, text, cells = _record_at(lines, line, delimiter)
    keys = {folded(key.name) for key in table.keys.attributes}
    for names, kinds in _readings(cells or []):
        if cells and keys <= set(map(folded, names)):
            exact = _record_at(lines, line, delimiter, is_padded=False).cells
            # A space at the end of the line is a slip, and no way of laying out columns.
            is_padded = not exact or cells not in (exact, [*exact[:-1], exact[-1].rstrip()])
            spelled = _as_in_table(names, any(kinds), table)
            return Header(line, text, delimiter, cells, spelled, kinds, is_padded, names)
    return None


def _readings(cells: list[str]) -> list[tuple[list[str], list[str | None]]]:
    """The row as a typed header and as an ordinary one, likelier first. `Length (m)` alone is no map."""
    texts = list(map(unescape, cells))
    bare = [text.strip() for text in texts]
    matches = list(map(_TYPED.fullmatch, texts))
    readings: list[tuple[list[str], list[str | None]]] = [
        (bare, [None] * len(cells)),
        (
            [match[1] if match else name for match, name in zip(matches, bare, strict=True)],
            [match[2].upper() if match else None for match in matches],
        ),
    ]
    return readings[::-1] if all(matches) else readings


def _as_in_table(names: list[str], is_typed: bool, table: TableDefinition) -> list[str]:
    """Keys are spelled as the table spells them. A typed file's other names are exact."""
    index_keys = [] if is_typed else [key for index in table.live_indexes for key in index.keys.attributes]
    keys = [key.name for key in (*index_keys, *table.keys.attributes)]
    spellings = {folded(key): key for key in keys if key not in names}
    return [name if name in keys else spellings.get(folded(name), name) for name in names]


def _of_its_line(candidates: list[Header]) -> Header:
    first = candidates[0]
    for other in candidates:
        if other.line == first.line and other.cells != first.cells and not first.is_exported:
            raise QuestionError(
                f"Line {first.line} names the key whether its columns are parted by a "
                f"{DELIMITERS[first.delimiter]} or by a {DELIMITERS[other.delimiter]}. Choose the delimiter.",
                "delimiter",
            )
    return first


def _has_padded_rows(header: Header, lines: list[str]) -> bool:
    """People who type a space after each comma often type none in the header."""
    rows = [line.strip() for line in lines[header.line :] if header.delimiter in line]
    bare = re.compile(rf"{re.escape(header.delimiter)}(?! |$)")
    is_spaced = any(f"{header.delimiter} " in row for row in rows) and not any(map(bare.search, rows))
    return is_spaced and len(header.cells) > 1 and not header.is_exported


def _check_above(header: Header, lines: list[str]) -> None:
    """What stands above the header is left out, so it must not be the start of the table."""
    needed = _filled(header.cells)
    is_respelled = header.names != header.written_names
    if is_respelled:
        needed = min(needed, 2)
    for line in range(header.line - 1, 0, -1):
        filled = _filled(_record_at(lines, line, header.delimiter).cells or [])
        if not filled:
            if not is_respelled:
                return
            # A cell such as ID may be Idaho, in a file with blank lines between its rows.
            needed = max(_filled(header.cells), 2)
        elif filled >= needed and not _REMARK.match(lines[line - 1]) and not all(header.kinds):
            raise QuestionError(
                f"Line {header.line} is the first to name the key, but line {line} above it looks like part "
                "of the table. Choose the header line, or add the key's name to the real header.",
                "header_line",
            )


def _check_below(header: Header, lines: list[str], candidates: list[Header]) -> None:
    """A later row that names the key too is data, if it fits under the header."""
    if header.is_exported:
        return
    rows = {}
    with suppress(FileError):
        below = lines[header.line - 1 :]
        for record in records_of(below, header.line, header.delimiter, is_padded=True):
            rows[record.line] = record.cells or []
    for rival in candidates:
        is_another = rival.line > header.line and rival.line in rows and rival.cells != header.cells
        if is_another and not _is_data(rows[rival.line], rival, header):
            raise QuestionError(
                f"Lines {header.line} and {rival.line} both name the key. Choose the header line.",
                "header_line",
            )


def _is_data(row: list[str], rival: Header, header: Header) -> bool:
    named = [place for place, name in enumerate(header.names) if name]
    if len(named) == 1:
        return _filled(rival.cells) == 1
    is_label_and_value = named == [0, 1] and folded(rival.names[0]) == folded(header.names[1])
    fits = all(place < named[0] or place in named for place, cell in enumerate(row) if cell)
    return fits and len(row) > 1 and not is_label_and_value


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _check_columns(header: Header) -> None:
    if len(header.cells) > MAX_COLUMNS:
        raise FileError(f"Line {header.line} has more than the limit of {MAX_COLUMNS:,} columns.")
    for (name, _), count in Counter(zip(header.names, header.kinds, strict=True)).items():
        if name and count > 1:
            raise FileError(f"Line {header.line} has {count} columns named {name:.255}. Rename all but one.")


def _no_header(lines: list[str], searched: range, table: TableDefinition, options: ReadOptions) -> FileError:
    if not searched:
        return QuestionError(f"The file's first megabyte has no line {searched.start}.", "header_line")
    wanted = " and ".join(key.name for key in table.keys.attributes)
    delimiters = options.delimiter or DELIMITERS
    widest = max(searched, key=lambda line: max(lines[line - 1].count(each) for each in delimiters))
    shown = f"Line {widest} has: {lines[widest - 1].strip()!r:.300}."
    if options.header_line:
        return QuestionError(
            f"The header line does not name the table's key, {wanted}. {shown}", "header_line"
        )
    for line in searched[1:]:
        if lines[line - 1].startswith(("{", "[")):
            return FileError(f"JSON starts on line {line}. Remove the comment or other text before it.")
    return FileError(
        f"The file is not JSON, and as CSV it has no header that names the table's key, {wanted}, in its "
        f"first {SEARCHED_LINES} lines. {shown} Rename a column, or choose the header line and the delimiter."
    )
