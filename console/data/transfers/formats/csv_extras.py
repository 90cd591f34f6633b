"""Knows the rows of a CSV file that have a key and still may be no items."""

import re

from console.data.transfers.formats.csv_cells import NO_VALUE
from console.data.transfers.formats.csv_header import Header
from console.data.transfers.formats.csv_records import Record
from console.data.transfers.formats.rows import folded

OTHER_TABLE = "the header of a table with other columns"

_TOTALS = re.compile(r"((grand |sub-? ?)?totals?|sum|average|summe|gesamt(ergebnis)?|totale|totaal):?")
_RULER = re.compile(r"\s*(:?(-{3,}|={3,}):?)?\s*")
_NUMBER = re.compile(r"\W*\d[\d\W]*")


class Extras:
    """It is shown each row in turn."""

    def __init__(self, header: Header, key_places: list[int]) -> None:
        self._headings = list(map(folded, header.cells))
        self._key_places = key_places
        self._key_place = min(key_places, default=0)
        self._words = set(self._headings)
        self._previous: Record | None = None
        self._has_phrases = False
        """Whether an item's first cell has had a space in it."""

    def look(self, record: Record, is_last: bool) -> str | None:
        """What the row looks like, if not like an item."""
        cells = record.cells or []
        look = None
        if is_last or not self._is_ordinary(record.line, cells):
            look = self._as_header(record, cells) or self._as_remark(cells, is_last)
        if not look:
            self._previous = record
            self._has_phrases |= " " in cells[0].strip()
        return look

    def _is_ordinary(self, line: int, cells: list[str]) -> bool:
        """A quick test that nearly every row passes."""
        if self._previous is None or line != self._previous.line + 1 or cells[0].startswith("# "):
            return False
        key = folded(cells[self._key_place])
        return key not in self._words and folded(cells[0]) not in self._words and not _TOTALS.fullmatch(key)

    def _as_header(self, record: Record, cells: list[str]) -> str | None:
        if folded(cells[0]) in self._headings:
            words = list(map(folded, cells))
            if words == self._headings:
                return "another header"
            if sorted(words) == sorted(self._headings):
                return OTHER_TABLE
        names_keys = all(folded(cells[place]) == self._headings[place] for place in self._key_places)
        if (self._key_places and names_keys) or self._is_set_apart(record, cells):
            is_words = all(cell.strip() and not _NUMBER.fullmatch(cell) for cell in cells)
            return OTHER_TABLE if is_words and len(cells) > 1 else None
        return None

    def _is_set_apart(self, record: Record, cells: list[str]) -> bool:
        """Whether it follows a blank line, and has a word where the row before had a number."""
        above = self._previous
        if above is None or record.line <= above.line + max(above.text.count("\n"), 1):
            return False
        return any(
            _NUMBER.fullmatch(earlier) and not NO_VALUE.fullmatch(cell.strip())
            for earlier, cell in zip(above.cells or [], cells, strict=False)
        )

    def _as_remark(self, cells: list[str], is_last: bool) -> str | None:
        if self._previous is None and all(map(_RULER.fullmatch, cells)):
            return "a rule under the header"
        if len(cells) == 1:
            return None
        place, first = next((place, cell) for place, cell in enumerate(cells) if cell)
        others = cells[place + 1 :]
        if _TOTALS.fullmatch(folded(first)):
            is_figures = all(_NUMBER.fullmatch(cell) for cell in others if cell.strip())
            if is_last or (place in self._key_places and is_figures):
                return "a row of totals"
        is_footer = is_last and self._previous and " " in first.strip() and not any(others)
        if place == 0 and not self._has_phrases and (is_footer or first.startswith("# ")):
            return "a remark"
        return None
