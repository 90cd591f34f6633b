"""Items in an Excel workbook. One sheet is chosen, and its header and columns are read as CSV's are."""

import csv
import io
import pickle
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import IO, TYPE_CHECKING

from console.common.files.errors import FileError, QuestionError, size_in_words
from console.common.files.foreign import ZIP
from console.data.transfers.formats.csv_header import SEARCHED_LINES, find_header, names_keys
from console.data.transfers.formats.csv_reader import CsvReader
from console.data.transfers.formats.csv_records import Record
from console.data.transfers.formats.rows import MAX_ROW_CHARACTERS, Reader, ReadOptions, folded, row_too_long
from storeengine.items.schema import TableDefinition

if TYPE_CHECKING:
    from console.data.transfers.formats.workbooks import Workbook

MAX_SHEET_BYTES = 1 << 30
"""A workbook stores a text once, however many cells have it."""

_HEAD_CELL_CHARACTERS = 300


def is_workbook(file: IO[bytes]) -> bool:
    file.seek(0)
    if file.read(len(ZIP)) != ZIP:
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            return any(
                name.startswith("xl/workbook") and name.endswith(".xml") for name in archive.namelist()
            )
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise FileError(
            "The file is an Excel workbook or a ZIP archive that is damaged or cut short."
        ) from None


def open_workbook(
    file: IO[bytes], table: TableDefinition, options: ReadOptions, on_block: Callable[[], None]
) -> Reader:
    from console.data.transfers.formats.workbooks import Workbook

    book = Workbook(file, on_block)
    name = _chosen_sheet(book, table, options)
    if not options.header_line and not _has_header(book, name, table):
        raise _no_header(f"The sheet {name} has no", table)
    sheet = _Sheet(book, name, on_block)
    head = sheet.as_csv((options.header_line or 1) + 4 * SEARCHED_LINES)
    header = find_header(head, table, replace(options, delimiter=","))
    # A cell's type keeps a spreadsheet from running it, so only an exported file has apostrophes for that.
    options = replace(options, apostrophes=options.apostrophes or (None if header.is_exported else "keep"))
    reader = CsvReader(header, lambda: sheet.records(header.line), table, options, knows_numbers=True)
    reader.format = "excel"
    if others := [each for each in book.sheets if each != name]:
        reader.notes.insert(0, f"The sheet {name} is read, and not {', '.join(others):.500}.")
    if any(header.line < first < last for (first, _), last in book.merges.items()):
        reader.notes.append("A cell that is merged over several rows gives its value to each of them.")
    if book.hidden_rows:
        reader.notes.append(f"Rows that are hidden or filtered out are read too ({book.hidden_rows:,}).")
    return reader


def _chosen_sheet(book: "Workbook", table: TableDefinition, options: ReadOptions) -> str:
    named = {folded(name): name for name in book.sheets}
    if options.source and folded(options.source) not in named:
        listed = ", ".join(book.sheets)
        raise QuestionError(f"The workbook has no sheet {options.source}. It has {listed:.500}.", "source")
    if name := named.get(folded(options.source or table.name)):
        return name
    sheets = book.visible_sheets or book.sheets
    fitting = sheets if len(sheets) == 1 else [name for name in sheets if _has_header(book, name, table)]
    if len(fitting) == 1:
        return fitting[0]
    if not fitting and not options.header_line:
        raise _no_header(f"None of the sheets {', '.join(sheets):.500} has a", table)
    raise QuestionError(
        f"The sheets {', '.join(fitting or sheets):.500} could each hold the items. Name one as the source.",
        "source",
    )


def _has_header(book: "Workbook", name: str, table: TableDefinition) -> bool:
    first = takewhile(lambda row: row[0] <= SEARCHED_LINES, book.rows(name, is_glance=True))
    return any(names_keys(list(cells.values()), table) for _, cells in first)


def _no_header(start: str, table: TableDefinition) -> FileError:
    keys = " and ".join(key.name for key in table.keys.attributes)
    return FileError(
        f"{start} header that names the table's key, {keys}, "
        f"in its first {SEARCHED_LINES} rows. Rename a column, or choose the header line."
    )


class _Sheet:
    """Its rows wait in a temporary file: XML is slow to read twice, and merges are known only at its end."""

    def __init__(self, book: "Workbook", name: str, on_block: Callable[[], None]) -> None:
        self._on_block = on_block
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._count = self._width = characters = 0
        for number, cells in book.rows(name):
            size = sum(map(len, cells.values()))
            characters += size
            if size > MAX_ROW_CHARACTERS:
                raise row_too_long(number)
            if characters > MAX_SHEET_BYTES:
                raise FileError(
                    f"The sheet {name} has more text than the limit of {size_in_words(MAX_SHEET_BYTES)}."
                )
            pickle.dump((number, cells), self._file)
            self._count += 1
            self._width = max(self._width, max(cells) + 1)
        self._merges = book.merges

    def records(self, after: int = 0) -> Iterator[Record]:
        """Every row is as wide as the widest, as when Excel saves CSV."""
        self._file.seek(0)
        merged: dict[int, tuple[int, str]] = {}
        for _ in range(self._count):
            self._on_block()
            number, cells = pickle.load(self._file)
            if number <= after:
                continue
            if self._merges:
                merged = {place: each for place, each in merged.items() if each[0] >= number}
                for place, text in cells.items():
                    if last := self._merges.get((number, place)):
                        merged[place] = last, text
                cells |= {place: text for place, (_, text) in merged.items()}
            yield Record(number, "", [cells.get(place, "") for place in range(self._width)])

    def as_csv(self, last: int) -> str:
        """The rows up to that one, each on the line of its number, to find the header in."""
        text, line = io.StringIO(), 0
        for number, _, cells in takewhile(lambda record: record.line <= last, self.records()):
            text.write("\n" * (number - line - 1))
            line = number
            flat = (" ".join(cell[:_HEAD_CELL_CHARACTERS].splitlines()) for cell in cells or ())
            csv.writer(text, lineterminator="\n").writerow(flat)
        return text.getvalue()
