"""The sheets of an Excel workbook, as rows of text. It loads openpyxl, so import it only for a workbook.

openpyxl's own sheets either hold every cell in memory, or lose merged cells and take a formula without a
result for an empty cell. So this uses the parts that they are made of.
"""

import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from console.common.files.errors import FileError, size_in_words
from console.common.files.unpacking import RATIO_FREE_BYTES
from console.data.transfers.formats.rows import MAX_COLUMNS, Figure

MAX_UNPACKED_BYTES = 1 << 30
MAX_RATIO = 100
MAX_SHARED_TEXT_BYTES = 128 << 20
MAX_PIECE_BYTES = 16 << 20
"""Of XML that is held in memory whole: the styles, a row, or what follows the rows."""

Cells = dict[int, str]
"""The filled cells of a row, by their place from 0."""

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, SyntaxError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)
_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_CODE_FORMAT = re.compile(r"0(?:0|\\?-0)+")
_ASKS_TO_CALCULATE = re.compile(rb'fullCalcOnLoad="(1|true)"')

# They are about what openpyxl could not write back.
warnings.filterwarnings("ignore", module=r"openpyxl\.")


class Workbook:
    def __init__(self, file: IO[bytes], on_block: Callable[[], None] = lambda: None) -> None:
        self._on_block = on_block
        with _refusing_damage():
            self._reader = reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            self._archive = reader.archive = _Archive(file)
            reader.read_manifest()
            reader.read_workbook()
            apply_stylesheet(self._archive, reader.wb)
            reader.read_strings()
            found = [pair for pair in reader.parser.find_sheets() if pair[1].Type.endswith("/worksheet")]
            self._is_stale = bool(
                _ASKS_TO_CALCULATE.search(self._archive.read(reader.parser.workbook_part_name))
            )
        if not found:
            raise FileError("The workbook has no sheet of cells, or is in Strict Open XML. Save it as .xlsx.")
        self._paths: dict[str, str] = {sheet.name: relation.target for sheet, relation in found}
        self.sheets = list(self._paths)
        self.visible_sheets: list[str] = [sheet.name for sheet, _ in found if sheet.state == "visible"]
        self.merges: dict[tuple[int, int], int] = {}
        """Of the sheet last read to its end: each merged cell's last row, by its first row and its place."""
        self.hidden_rows = 0

    def rows(self, sheet: str, *, is_glance: bool = False) -> Iterator[tuple[int, Cells]]:
        """The rows that have a value, each with its number. A glance minds no missing results."""
        book = self._reader.wb
        self.hidden_rows = 0
        with _refusing_damage(), self._archive.open(self._paths[sheet]) as part:
            source = _Metered(part, self._on_block, MAX_PIECE_BYTES, f"A row of the sheet {sheet}")
            parser = _Parser(
                source,
                self._reader.shared_strings,
                True,
                book.epoch,
                book._date_formats,
                book._timedelta_formats,
            )
            codes = _code_formats(book)
            for number, row in parser.parse():
                source.size = 0
                cells = {
                    cell["column"] - 1: text
                    for cell in row
                    if (text := _text_of(cell["value"], codes.get(cell["style_id"])))
                }
                if max(cells, default=0) >= MAX_COLUMNS:
                    raise FileError(f"Line {number} has more than the limit of {MAX_COLUMNS:,} columns.")
                is_hidden = parser.row_dimensions.pop(str(number), {}).get("hidden") in ("1", "true")
                if cells:
                    self.hidden_rows += is_hidden
                    yield number, cells
            ranges = parser.merged_cells.mergeCell if parser.merged_cells else ()
            self.merges = {(one.min_row, one.min_col - 1): one.max_row for one in ranges}
        # Some programs store 0 for every result, and ask Excel to calculate when it opens the file.
        missing = parser.without_result or (self._is_stale and not parser.has_result and parser.with_zero)
        if missing and not is_glance:
            raise FileError(
                f"The formula in {missing} of the sheet {sheet} was saved without its result. "
                "Open the workbook in a spreadsheet program, and save it again."
            )


class _Parser(WorkSheetParser):  # type: ignore[misc]
    without_result = with_zero = ""
    has_result = False

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        if element.find(FORMULA_TAG) is not None:
            place = element.get("r") or f"row {cell['row']}"
            if cell["value"] is None and cell["data_type"] != "str":
                self.without_result = self.without_result or place
            elif cell["value"] in (0, time()):
                self.with_zero = self.with_zero or place
            else:
                self.has_result = True
        return cell


class _Archive(zipfile.ZipFile):
    """The sizes that a ZIP archive states can be trusted, as `zipfile` reads no further."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        size = sum(part.file_size for part in self.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise FileError(
                f"The workbook unpacks to more than the limit of {size_in_words(MAX_UNPACKED_BYTES)}."
            )
        if size > max(RATIO_FREE_BYTES, MAX_RATIO * file.seek(0, 2)):
            raise FileError(f"The workbook unpacks to more than the limit of {MAX_RATIO} times its size.")
        for part in self.infolist():
            if "sharedstrings" in part.filename.lower() and part.file_size > MAX_SHARED_TEXT_BYTES:
                raise _too_large("The workbook's text", MAX_SHARED_TEXT_BYTES)

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        if self.getinfo(name).file_size > MAX_PIECE_BYTES:
            raise _too_large(f"The workbook's part {name}", MAX_PIECE_BYTES)
        return super().read(name, pwd)


class _Metered:
    def __init__(self, part: IO[bytes], on_block: Callable[[], None], limit: int, subject: str) -> None:
        self._part, self._on_block, self._limit, self._subject = part, on_block, limit, subject
        self.size = 0

    def read(self, size: int) -> bytes:
        self._on_block()
        self.size += size
        if self.size > self._limit:
            raise _too_large(self._subject, self._limit)
        return self._part.read(size)


def _too_large(subject: str, limit: int) -> FileError:
    return FileError(f"{subject} is larger than the limit of {size_in_words(limit)}. Save the sheet as CSV.")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise FileError(f"The Excel workbook is damaged or cut short: {error!s:.200}") from None


def _code_formats(book: Any) -> dict[int, str]:
    """By style, the formats that show 7 as 007 or as 000-0007."""
    custom = dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
    formats = {place: custom.get(style.numFmtId, "") for place, style in enumerate(book._cell_styles)}
    return {place: each.replace("\\", "") for place, each in formats.items() if _CODE_FORMAT.fullmatch(each)}


def _text_of(value: Any, code_format: str | None) -> str:
    match value:
        case None:
            return ""
        case str():
            return _CONTROL.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
        case bool():
            return str(value).lower()
        case int() if code_format and value >= 0:
            digits = list(str(value).zfill(code_format.count("0")))
            shown = [digits.pop() if sign == "0" else sign for sign in reversed(code_format)]
            return "".join([*digits, *reversed(shown)])
        case int():
            return Figure(value)
        case float():
            # Excel shows 15 digits. Those after them are what binary fractions leave behind.
            return Figure(f"{Decimal(f'{value + 0:.15g}'):f}")
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime() | time():
            return value.isoformat(timespec="milliseconds" if value.microsecond else "seconds")
        case date():
            return value.isoformat()
    hours, rest = divmod(abs(value), timedelta(hours=1))
    return f"{'-' * (value < timedelta())}{hours}:{_text_of((datetime.min + rest).time(), None)[3:]}"
