"""Items in CSV, ordinary or typed. The file is read once to decide its columns, and again for its rows."""

from collections.abc import Callable, Iterable, Iterator

from console.common.files.errors import FileError, QuestionError
from console.data.transfers.formats.csv_cells import NO_VALUE, read_cell, unescape
from console.data.transfers.formats.csv_columns import Survey, decide, keep_text
from console.data.transfers.formats.csv_header import Header, find_header
from console.data.transfers.formats.csv_records import Record
from console.data.transfers.formats.csv_rows import Cells, has_keys, records_under, rows_of
from console.data.transfers.formats.rows import ReadOptions, Row, folded
from storeengine.errors import ValidationError
from storeengine.items.schema import TableDefinition
from storeengine.items.types import Document


def open_csv(
    blocks: Callable[[], Iterable[str]], head: str, table: TableDefinition, options: ReadOptions
) -> "CsvReader":
    if options.source:
        raise QuestionError("A source names a JSON file's list or a sheet, and this file is CSV.", "source")
    header = find_header(head, table, options)
    return CsvReader(header, lambda: records_under(header, blocks()), table, options)


class CsvReader:
    """`records` gives those under the header. A workbook's sheet `knows_numbers`: they come as Figures."""

    def __init__(
        self,
        header: Header,
        records: Callable[[], Iterable[Record]],
        table: TableDefinition,
        options: ReadOptions,
        *,
        knows_numbers: bool = False,
    ) -> None:
        self._records = records
        self._options = options
        self._header = header
        self._key_places = [
            header.names.index(key.name) for key in table.keys.attributes if header.names.count(key.name) == 1
        ]
        self._apostrophes = options.apostrophes or ("remove" if header.is_exported else None)
        self.format = "typed-csv" if header.is_typed else "csv"
        self.notes = [f"The header is on line {header.line}."] if header.line > 1 else []
        for written, name in zip(header.written_names, header.names, strict=True):
            if written != name:
                self.notes.append(
                    f"{written} is read as the key {name}. Other columns keep their letter case."
                )
        kinds = self._given_kinds(table)
        surveys = [Survey(*column, options.decimal) for column in zip(header.names, kinds, strict=True)]
        self._survey(surveys)
        if knows_numbers:
            keep_text(surveys, self.notes)
        self._columns = decide(
            surveys, options.decimal, "" if knows_numbers else header.delimiter, self.notes
        )
        chosen = set(map(folded, options.types))
        self._gapped = {
            name for name, kind, _ in self._columns if kind in ("N", "BOOL") and folded(name) in chosen
        }
        if any(column.decimal == "," for column in self._columns) and not options.decimal:
            self.notes.append("Numbers are read with a decimal comma.")

    @property
    def columns(self) -> list[tuple[str, str]]:
        return [(column.name, column.kind) for column in self._columns if column.name]

    def __iter__(self) -> Iterator[Row]:
        for line, cells, problem in self._rows():
            if self._apostrophes is None:
                _check_apostrophes(line, cells)
            try:
                item = None if problem else self._item(cells)
            except ValidationError as error:
                item, problem = None, error.message
            yield Row(line, item, problem, sum(map(len, cells)))

    def _rows(self) -> Iterator[Cells]:
        return rows_of(self._records(), self._header, self._key_places, self._options.extra_rows)

    def _given_kinds(self, table: TableDefinition) -> list[str | None]:
        names, types = self._header.names, self._options.types
        if unknown := set(map(folded, types)) - set(map(folded, names)):
            raise FileError(f"A type is given for {min(unknown):.255}, but the file has no such column.")
        alike = {folded(name): kind for name, kind in types.items() if name not in names}
        schemas = [table.keys.attributes, *(index.keys.attributes for index in table.live_indexes)]
        of_keys: dict[str, str] = {key.name: key.type for keys in schemas for key in keys}
        return [
            (types.get(name) or alike.get(folded(name)) or kind or of_keys.get(name)) if name else "S"
            for name, kind in zip(names, self._header.kinds, strict=True)
        ]

    def _survey(self, surveys: list[Survey]) -> None:
        undecided = [(place, survey) for place, survey in enumerate(surveys) if survey.kind in (None, "N")]
        unnamed = [place for place, survey in enumerate(surveys) if not survey.name]
        left_out: set[int] = set()
        for count, (line, cells, _) in enumerate(self._rows() if undecided or unnamed else ()):
            # A row without a key, such as one of units or totals, is refused and so has no say.
            if not has_keys(cells, self._key_places):
                continue
            for place, survey in undecided:
                if place < len(cells) and cells[place].strip():
                    survey.see(line, cells[place])
            for place in unnamed:
                if place < len(cells) and (cell := cells[place].strip()):
                    self._check_unnamed(line, place, cell, count)
                    left_out.add(place)
        self.notes += [f"Column {place + 1} has no name, and was left out." for place in sorted(left_out)]

    def _check_unnamed(self, line: int, place: int, cell: str, rows_before: int) -> None:
        """pandas and R number the rows in a first column without a name. Anything else there is data."""
        is_row_number = place == 0 and cell in (str(rows_before), str(rows_before + 1))
        if not is_row_number and not self._options.skip_unnamed:
            raise QuestionError(
                f"Line {line} has {cell!r:.60} in column {place + 1}, which has no name. "
                "Name it, or choose to skip unnamed columns.",
                "skip_unnamed",
            )

    def _item(self, cells: list[str]) -> Document:
        item: Document = {}
        for (name, kind, decimal), cell in zip(self._columns, cells, strict=False):
            if name and (cell if kind == "S" else cell.strip()):
                if name in self._gapped and NO_VALUE.fullmatch(cell.strip()):
                    continue
                if name in item:
                    raise ValidationError(f"Two columns give {name:.255} a value.")
                try:
                    text = unescape(cell) if self._apostrophes == "remove" else cell
                    item[name] = read_cell(text, kind, decimal)
                except ValidationError as error:
                    raise ValidationError(f"In the column {name:.255}: {error.message}") from None
        return item


def _check_apostrophes(line: int, cells: list[str]) -> None:
    for cell in cells:
        if "'" in cell and unescape(cell) != cell:
            raise QuestionError(
                f"Line {line} has {cell:.60}, whose apostrophe may only be there to keep a spreadsheet from "
                "running it. Choose whether to keep or remove such apostrophes.",
                "apostrophes",
            )
