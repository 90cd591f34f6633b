"""Decides each column's type from all of its cells, so that no row is read another way."""

from collections import Counter
from typing import NamedTuple

from console.common.files.errors import QuestionError
from console.data.transfers.formats.csv_cells import BOOLEANS, NO_VALUE, NUMBERS, unescape
from console.data.transfers.formats.csv_documents import (
    DYNAMODB,
    EITHER,
    EMPTY,
    JSON,
    notation_of,
    set_type_of,
)
from console.data.transfers.formats.csv_numbers import Convention, Numbers, Versions
from console.data.transfers.formats.rows import Figure


class Column(NamedTuple):
    name: str
    kind: str
    decimal: str = "."


class Survey:
    """What one column's cells could all be. `kind` is its type, if the header, table or user gave one."""

    def __init__(self, name: str, kind: str | None, decimal: str | None) -> None:
        self.name = name
        self.kind = kind
        self.numbers = Numbers(name, kind == "N", set(decimal or NUMBERS))
        self.versions = Versions(name)
        self.filled = self.figures = self.booleans = self.documents = self.gaps = 0
        self.sets: Counter[str] = Counter()
        self.first_gap: tuple[int, str] | None = None
        """The first cell such as `N/A`."""
        self.notations: dict[str, int] = {}
        """The first line with each way of writing JSON."""
        self.first_text: tuple[int, str] | None = None

    def see(self, line: int, cell: str) -> None:
        self.filled += 1
        if isinstance(cell, Figure):
            self.figures += 1
            self.numbers.count += 1
            return
        text = cell.strip()
        if self.numbers.see(line, text):
            self.versions.see(line, text)
            if self.numbers.marks:
                return
        elif text.lower() in BOOLEANS:
            self.booleans += 1
        elif NO_VALUE.fullmatch(text):
            self.gaps += 1
            self.first_gap = self.first_gap or (line, text)
        elif text.startswith("{") and (kind := set_type_of(text)):
            self.sets[kind] += 1
        elif notation := notation_of(unescape(text)):
            self.documents += 1
            self.notations.setdefault(notation, line)
        self.first_text = self.first_text or (line, text)

    @property
    def is_numeric(self) -> bool:
        return self.kind == "N" or (self.kind is None and self.filled > 0 and self.first_text is None)


def keep_text(surveys: list[Survey], notes: list[str]) -> None:
    """Whoever stores a whole column of digits as text in a workbook means it, as with postal codes."""
    for survey in surveys:
        if survey.kind is None and survey.is_numeric and not survey.figures:
            survey.kind = "S"
            notes.append(f"The column {survey.name} is read as text, because the sheet stores it as text.")


def decide(surveys: list[Survey], decimal: str | None, delimiter: str, notes: list[str]) -> list[Column]:
    convention = Convention([survey.numbers for survey in surveys if survey.is_numeric], delimiter)
    columns = []
    for survey in surveys:
        if survey.is_numeric and (mark := decimal or convention.mark_of(survey.numbers)):
            if survey.kind is None and mark == ".":
                survey.versions.check()
            columns.append(Column(survey.name, "N", mark))
        else:
            columns.append(Column(survey.name, survey.kind or _kind_of(survey, notes)))
    return columns


def _kind_of(survey: Survey, notes: list[str]) -> str:
    if survey.filled and survey.filled == survey.booleans:
        return "BOOL"
    if survey.filled and survey.filled == survey.documents:
        return _notation(survey)
    _check_text(survey)
    if survey.first_text and 2 * survey.numbers.count >= survey.filled:
        line, text = survey.first_text
        notes.append(f"The column {survey.name} is read as text, because line {line} has {text!r:.60}.")
    return "S"


def _check_text(survey: Survey) -> None:
    """A column is not made text unasked where its values plainly have another type."""
    values = survey.filled - survey.gaps
    kind = {survey.numbers.count: "N", survey.booleans: "BOOL"}.get(values)
    if values and kind and survey.first_gap:
        line, text = survey.first_gap
        doubt = f"has {text!r} among {'numbers' if kind == 'N' else 'Booleans'}"
        choice = f"{kind} to leave such cells out"
    elif DYNAMODB in survey.notations:
        line, doubt = survey.notations[DYNAMODB], "is DynamoDB's JSON, unlike other cells"
        choice = f"{DYNAMODB} to read it and keep the others as text"
    elif survey.first_text and list(survey.sets.values()) == [survey.filled]:
        [kind] = survey.sets
        line, doubt, choice = survey.first_text[0], "could be a set", kind
    else:
        return
    raise QuestionError(
        f"Line {line} of the column {survey.name:.255} {doubt}. "
        f"Choose the column's type: {choice}, or S for text.",
        "types",
        survey.name,
    )


def _notation(survey: Survey) -> str:
    notations = survey.notations.keys() - {EMPTY}
    if notations == {DYNAMODB}:
        return DYNAMODB
    if notations in (set(), {JSON}, {JSON, EITHER}):
        return JSON
    line = survey.notations.get(EITHER) or survey.notations[DYNAMODB]
    raise QuestionError(
        f"Line {line} of the column {survey.name:.255} could be plain JSON or DynamoDB's. "
        f"Choose the column's type: {JSON} or {DYNAMODB}.",
        "types",
        survey.name,
    )
