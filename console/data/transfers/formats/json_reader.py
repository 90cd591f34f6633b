"""Items in JSON: one to a line, in a list, or in an *envelope* such as `{"Items": [...], "Count": 2}`."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from console.common.files.errors import FileError, QuestionError
from console.data.transfers.formats.json_records import item_of
from console.data.transfers.formats.json_scanner import Scanner
from console.data.transfers.formats.plain import parse_json
from console.data.transfers.formats.rows import ReadOptions, Row, folded, lines_of
from storeengine.errors import ValidationError
from storeengine.items.schema import TableDefinition

_LIST_OF_OBJECTS = re.compile(r"\[\s*[{\]]")
_FILLED_LIST_OF_OBJECTS = re.compile(r"\[\s*\{")
_LIST_OF_REQUESTS = re.compile(r'\[\s*\{\s*"(Put|Delete)Request"', re.IGNORECASE)
# Either of the first two lines, as the first may be the broken one.
_OBJECT_ON_ONE_LINE = re.compile(r"\s*(?:\{[^\r\n]*+[\r\n]+)?\{[^\r\n]*\}[ \t]*(?:[\r\n]|\Z)")
_TERRAFORM = re.compile(r'\s*\{\s*"(format_)?version": *[\d."]+,\s*"terraform_version"')
_BY_TABLE = ("requestitems", "responses", "unprocesseditems")
_COUNTS = ("Count", "ScannedCount")
_CURSORS = ("lastevaluatedkey", "nexttoken")
_DESIGNS = frozenset({"datamodel", "keyschema", "attributedefinitions", "awstemplateformatversion"})
_MAX_NOTES = 20


class JsonReader:
    """`head` is the start of the text, which decides how the rest is read."""

    def __init__(
        self, blocks: Callable[[], Iterable[str]], head: str, table: TableDefinition, options: ReadOptions
    ) -> None:
        if options.types or options.decimal:
            raise FileError("Column types and a decimal mark are for CSV, and this file is JSON.")
        if _TERRAFORM.match(head):
            raise FileError(
                "The file is Terraform's, and describes tables, not items. Import it as a design."
            )
        self._blocks = blocks
        self._keys = table.keys
        self.notes: list[str] = []
        self.columns: list[tuple[str, str]] = []
        self.format = "json"
        self._source: str | None = None
        self._is_lines = False
        self._is_source_guessed = False
        self._table_name = table.name
        if lists := _lists_of_envelope(head, table.keys.partition.name):
            self._source = options.source or _choose(lists, table.name)
            self._is_source_guessed = not options.source and folded(self._source) != folded(table.name)
        elif options.source:
            raise QuestionError("A source names one of a file's lists, and this file has none.", "source")
        elif _OBJECT_ON_ONE_LINE.match(head):
            self._is_lines, self.format = True, "jsonl"

    def __iter__(self) -> Iterator[Row]:
        if self._is_lines:
            return self._lines()
        scanner = Scanner(self._blocks())
        return self._values(scanner) if self._source is None else self._envelopes(scanner, self._source)

    def _lines(self) -> Iterator[Row]:
        """Here alone a syntax error spoils only its own row."""
        for line, raw in enumerate(lines_of(self._blocks()), 1):
            # Files that were joined may each have had a BOM.
            if text := raw.strip().lstrip("\ufeff"):
                try:
                    yield self._row(line, parse_json(text), len(text))
                except ValidationError as error:
                    yield Row(line, None, error.message)

    def _values(self, scanner: Scanner) -> Iterator[Row]:
        while start := scanner.peek():
            yield from self._list(scanner) if start == "[" else [self._next_row(scanner)]

    def _envelopes(self, scanner: Scanner, source: str) -> Iterator[Row]:
        is_found = False
        while scanner.peek():
            is_partial = False
            for name in _names(scanner):
                if scanner.peek() != "[":
                    if _is_key(name, self._keys.partition.name):
                        raise FileError(
                            f"Line {scanner.line} has the key {name} beside the list {source}. Is the key "
                            "missing from the file's first item?"
                        )
                    is_partial |= bool(scanner.value()) and folded(name) in _CURSORS
                elif folded(name) == folded(source):
                    is_found = True
                    if scanner.sees(_LIST_OF_REQUESTS):
                        self.format = "batch-write"
                    elif name.lower() == "items":
                        self.format = "scan"
                    yield from self._list(scanner)
                else:
                    self._check_left_out(name, source, scanner)
                    self._note(f"The list {name:.255} was left out: only {source} is imported.")
                    for _ in scanner.elements():
                        scanner.value()
            if is_partial and not scanner.peek():
                self._note("The file ends with a cursor, so the scan that made it had more pages.")
        if not is_found:
            raise QuestionError(f"The file has no list named {source}.", "source")

    def _check_left_out(self, name: str, source: str, scanner: Scanner) -> None:
        """The source was chosen by the start of the file, where this list may not have been in sight."""
        is_rival = folded(name) == folded(self._table_name) or folded(source) != "items"
        if self._is_source_guessed and is_rival and scanner.sees(_FILLED_LIST_OF_OBJECTS):
            raise _which_list([source, name])

    def _list(self, scanner: Scanner) -> Iterator[Row]:
        for _ in scanner.elements():
            yield self._next_row(scanner)

    def _next_row(self, scanner: Scanner) -> Row:
        scanner.peek()
        return self._row(scanner.line, scanner.value(), scanner.last_characters)

    def _row(self, line: int, record: Any, characters: int) -> Row:
        try:
            item, is_typed = item_of(record, self._keys)
        except ValidationError as error:
            return Row(line, None, error.message)
        if is_typed and self.format in ("json", "jsonl"):
            self.format = "dynamodb-json"
        return Row(line, item, "", characters)

    def _note(self, note: str) -> None:
        if note not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes.append(note)


def _names(scanner: Scanner) -> Iterator[str]:
    """An envelope's members, with those of `RequestItems` and its like in their place."""
    for name in scanner.members():
        if name.lower() in _BY_TABLE and scanner.peek() == "{":
            yield from scanner.members()
        else:
            yield name


def _lists_of_envelope(head: str, key_name: str) -> list[str]:
    """The names of the first object's lists, or none if it is an item, which may have lists as well."""
    scanner = Scanner([head])
    lists: list[str] = []
    is_certain = False
    # The head may end anywhere, and a real fault is met again when the file is read.
    with suppress(FileError):
        for name in _names(scanner):
            if scanner.sees(_LIST_OF_OBJECTS):
                lists.append(name)
                is_certain |= name.lower() == "items" or scanner.sees(_LIST_OF_REQUESTS)
            elif _is_key(name, key_name):
                return []
            scanner.value()
        if scanner.peek() and not is_certain:
            return []
    if _DESIGNS & set(map(folded, lists)):
        raise FileError("The file describes tables, not items. Import it as a design.")
    return lists


def _choose(lists: list[str], table_name: str) -> str:
    by_name = {folded(name): name for name in lists}
    chosen = by_name.get(folded(table_name)) or by_name.get("items")
    if chosen is None and len(lists) > 1:
        raise _which_list(lists)
    return chosen or lists[0]


def _which_list(lists: list[str]) -> QuestionError:
    return QuestionError(f"The file has lists for {', '.join(lists):.500}. Name one as the source.", "source")


def _is_key(name: str, key_name: str) -> bool:
    return folded(name) == folded(key_name) and name not in _COUNTS
