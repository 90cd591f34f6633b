"""A column of numbers in a demand curve's file."""

import re
from collections.abc import Sequence

from console.common.files.errors import FileError, QuestionError

Cell = tuple[int, str]
"""A line's number, and its text in one column."""

_SPACED = re.compile(r"\+?[1-9]\d{0,2}([\s'\u2019]\d{3})+(?!\d)")
_SHOWS = {
    mark: re.compile(
        rf"\d*[{mark}](\d{{1,2}}|\d{{4,}})|(0|\d{{4,}})?[{mark}]\d+"
        rf"|\d{{1,3}}([{group}]\d{{3}})+([{mark}]\d+|[{group}]\d{{3}})"
    )
    for mark, group in (".,", ",.")
}
_NUMBER = {
    mark: re.compile(
        rf"\+?(([1-9]\d{{0,2}}([{group}]\d{{3}}){{1,6}}|\d{{1,20}})([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][-+]?\d{1,2})?"
    )
    for mark, group in (".,", ",.")
}
_AMBIGUOUS = re.compile(r"\+?[1-9]\d{0,2}[,.]\d{3}")


def read_numbers(cells: Sequence[Cell], delimiter: str, decimal: str | None) -> list[float]:
    cells = [(line, _without_spaces(text)) for line, text in cells]
    mark = decimal or _decimal_mark(cells, delimiter)
    group = "." if mark == "," else ","
    for line, text in cells:
        if not _NUMBER[mark].fullmatch(text):
            advice = " Part the columns with commas." if re.fullmatch(r"[\d.]+ +[\d.]+", text) else ""
            raise FileError(f"Line {line}: {text!r:.40} is not a number of zero or more.{advice}")
    return [float(text.replace(group, "").replace(mark, ".")) for _, text in cells]


def _without_spaces(text: str) -> str:
    spaced = _SPACED.match(text)
    return re.sub(r"\D", "", spaced[0]) + text[spaced.end() :] if spaced else text


def _decimal_mark(cells: Sequence[Cell], delimiter: str) -> str:
    digits = [text.lstrip("+").lower().partition("e")[0] for _, text in cells]
    for mark, shows in _SHOWS.items():
        if any(map(shows.fullmatch, digits)):
            return mark
    # 1.234 among plain 950s may be a thousand, and between semicolons too.
    may_be_grouped = delimiter == ";" or any(map(str.isdecimal, digits))
    for line, text in cells:
        if _AMBIGUOUS.fullmatch(text) and ("," in text or may_be_grouped):
            raise QuestionError(
                f"Line {line}: {text} could be thousands or a fraction. Choose the decimal mark.", "decimal"
            )
    return "."
