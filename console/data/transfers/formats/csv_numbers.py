"""Decides what the points and commas in a column's numbers mean.

`1,2` may be a list and `1.2` a version, so they prove little. `1.234,5` and `5,000,000` prove the mark.
"""

import re
from dataclasses import dataclass, field

from console.common.files.errors import QuestionError
from console.data.transfers.formats.csv_cells import NUMBERS, plain_number
from storeengine.errors import ValidationError
from storeengine.items.numbers import MAX_DIGITS, parse_number

_USUAL_MARKS = {",": ".", ";": ","}
_PROOF = re.compile(r"[.,]\d{3}[.,]0\d\d|[.,]0\d\d[.,]|\..*,|,.*\.|,0\d|^\D?\d\d?,\d{3},")
_VERSION = re.compile(r"\d\d?\.(?:0|[1-9]\d?)")
_VERSION_NAME = re.compile(r"version|release|firmware|section|chapter|(?<![a-z])ver(?![a-z])", re.IGNORECASE)
_IP_ADDRESS = re.compile(r"(?:1?\d?\d|2[0-4]\d|25[0-5])(?:\.(?:1\d\d|2[0-4]\d|25[0-5])){3}")


@dataclass(slots=True)
class Numbers:
    """What the numbers of one column show."""

    column: str
    is_declared: bool
    """Whether the header, the table or the user says that the column holds numbers."""
    marks: set[str]
    """The decimal marks with which every one is a number."""
    count: int = 0
    shown: set[str] = field(default_factory=set)
    """The marks that some number has before a fraction, where they cannot part thousands."""
    proven: set[str] = field(default_factory=set)
    example: tuple[int, str] | None = None
    """The first with a point or a comma."""

    def see(self, line: int, text: str) -> bool:
        """Whether the text is a number."""
        fitting = {mark for mark in NUMBERS if _is_number(text, mark)}
        if not fitting or (fitting == {","} and not self.is_declared and _IP_ADDRESS.fullmatch(text)):
            return False
        self.count += 1
        self.marks &= fitting
        if self.example is None and ("." in text or "," in text):
            self.example = line, text
        if len(fitting) == 1:
            [mark] = fitting
            if mark in text:
                self.shown.add(mark)
            if _PROOF.search(text):
                self.proven.add(mark)
        return True


@dataclass(slots=True)
class Versions:
    """Whether a column of numbers may hold versions, in which 1.10 is not 1.1."""

    column: str
    all_fit: bool = True
    has_short: bool = False
    example: tuple[int, str] | None = None
    """The first that would lose a zero."""
    padded: tuple[int, str] | None = None
    """The first such as 1.10."""

    def see(self, line: int, text: str) -> None:
        self.all_fit = self.all_fit and bool(_VERSION.fullmatch(text))
        fraction = text.partition(".")[2]
        self.has_short |= len(fraction) == 1
        if fraction.endswith("0"):
            self.example = self.example or (line, text)
            if len(fraction) > 1:
                self.padded = self.padded or (line, text)

    def check(self) -> None:
        """A program pads all of a column's fractions or none, so 1.10 beside 1.9 is in doubt."""
        is_named = _VERSION_NAME.search(self.column) and "conversion" not in self.column.lower()
        if doubt := self.example if is_named else self.all_fit and self.has_short and self.padded:
            raise QuestionError(
                f"Line {doubt[0]} has {doubt[1]:.60} in the column {self.column:.255}, which loses its last "
                "zero as a number. Choose the column's type: N, or S for a version.",
                "types",
                self.column,
            )


class Convention:
    """What the file's columns of numbers show together."""

    def __init__(self, columns: list[Numbers], delimiter: str) -> None:
        self._usual = _USUAL_MARKS.get(delimiter)
        proven = {mark for column in columns for mark in column.proven & column.marks}
        self._shown = proven | {mark for column in columns for mark in column.shown & column.marks}
        self._proven = proven if proven == self._shown else set()

    def mark_of(self, numbers: Numbers) -> str | None:
        """None if the column is text after all."""
        if not numbers.marks:
            raise _question(f"The column {numbers.column} has decimal points and commas.", numbers)
        if numbers.example is None:
            return "."
        line, text = numbers.example
        place = f"Line {line} has {text:.60} in the column {numbers.column:.255}"
        if len(numbers.marks) == 2:
            if mark := self._of_three_digits("." if "." in text else ","):
                return mark
            readings = f"{plain_number(text, '.')} or {plain_number(text, ',')}"
            raise _question(f"{place}, which could be {readings}.", numbers)
        [mark] = numbers.marks
        if numbers.is_declared or mark in numbers.proven or numbers.shown == {"."} or self._is_settled(mark):
            return mark
        if mark == "," and "," not in self._shown and self._usual != ",":
            return None  # With no decimal comma in sight, 1.234.567 is a code.
        raise _question(f"{place}, which could be {plain_number(text, mark):.60} or text.", numbers)

    def _is_settled(self, mark: str) -> bool:
        return self._shown == {mark} and (mark in self._proven or mark == self._usual)

    def _of_three_digits(self, sign: str) -> str | None:
        """The decimal mark, where all that a column has is the like of 1.250 or 1,250."""
        if sign == "." and self._usual != "," and "," not in self._shown:
            return "."
        if self._is_settled("."):
            return "."
        # A point is dropped only on proof, as that makes the number a thousand times larger.
        return "," if self._is_settled(",") and (sign == "," or self._proven) else None


def _question(doubt: str, numbers: Numbers) -> QuestionError:
    if numbers.is_declared:
        return QuestionError(f"{doubt} Choose the decimal mark.", "decimal")
    return QuestionError(f"{doubt} Choose the decimal mark, or the column's type.", "decimal", numbers.column)


def _is_number(text: str, mark: str) -> bool:
    if not NUMBERS[mark].fullmatch(text):
        return False
    if len(text) > MAX_DIGITS:
        try:
            parse_number(plain_number(text, mark))
        except ValidationError:
            return False
    return True
