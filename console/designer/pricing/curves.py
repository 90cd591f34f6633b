"""Reads demand over time from a CSV file: a time and a rate in each row, or only a rate for each minute."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import StringIO
from itertools import pairwise
from unicodedata import normalize

from console.common.files.decoding import whole_text
from console.common.files.errors import FileError, QuestionError
from console.designer.pricing.curve_numbers import Cell, read_numbers
from console.designer.pricing.curve_times import counted_times, numbered_times, written_times
from console.designer.pricing.curve_units import (
    PER_ROW,
    SECONDS,
    is_rate,
    is_time,
    may_be_count,
    rate_factor,
    rate_period_s,
    titled_unit_s,
)
from storeengine.capacity.elasticity import DAY_MINUTES, MAX_MINUTES

MAX_BYTES = 4 << 20
MAX_RATE = 1e9

_MAX_COLUMNS = 50
_MAX_HEADING = 200
_DELIMITERS = "\t;|,"
_STARTS_A_NUMBER = re.compile(r"[-+.,\N{MINUS SIGN}]?\d")
_TOTALS = re.compile(r"((grand )?total|sum|average):?", re.IGNORECASE)
_NO_VALUE = re.compile(r"n/?a|nan|null|none|-+|#.+[!?a]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class CurveOptions:
    """What the user says where a file does not."""

    encoding: str | None = None
    decimal: str | None = None
    time_unit: str | None = None
    rate_unit: str | None = None
    date_order: str | None = None


@dataclass(frozen=True, slots=True)
class _Table:
    delimiter: str
    titles: list[str]
    """The cells above the header."""
    header: list[str]
    """Empty texts, if the file has none."""
    columns: list[list[Cell]]


def read_curve(data: bytes, options: CurveOptions | None = None) -> list[float]:
    """Requests a second, for each minute. A row holds until the next, and the last for one more step."""
    options = options or CurveOptions()
    table = _with_one_time(_table(normalize("NFKC", whole_text(data, MAX_BYTES, options.encoding))))
    time_column, rate_column = _columns(table.header)
    lines = [line for line, _ in table.columns[rate_column]]
    amounts = read_numbers(table.columns[rate_column], table.delimiter, options.decimal)
    points = sorted(zip(_times(table, time_column, options), lines, amounts, strict=True))
    for (earlier, first_line, _), (later, line, _) in pairwise(points):
        if earlier == later:
            raise FileError(f"Lines {first_line} and {line} have the same time.")
    bounds = [time - points[0][0] for time, _, _ in points]
    bounds.append(2 * bounds[-1] - bounds[-2])
    if bounds[-1] > MAX_MINUTES * 60:
        raise FileError(f"The file covers more than the limit of {MAX_MINUTES // DAY_MINUTES} days.")
    is_daily = min(end - start for start, end in pairwise(bounds)) >= SECONDS["day"]
    is_tally = is_daily or (time_column is not None and "hour" in table.header[time_column].lower())
    period_s = _period_s(table, rate_column, options, is_tally=is_tally)
    factor = rate_factor(table.header[rate_column])
    rates = []
    for (start, end), (_, line, amount) in zip(pairwise(bounds), points, strict=True):
        rates.append(amount * factor / (period_s or end - start))
        if rates[-1] > MAX_RATE:
            raise FileError(f"Line {line}: a rate can be at most {MAX_RATE:,.0f} a second.")
    return _by_minute(bounds, rates)


def _table(text: str) -> _Table:
    """The last line of words before the numbers is the header. Any above it are a title."""
    lines = [line for line in text.split("\n") if _STARTS_A_NUMBER.search(line)]
    middle = re.sub(r'"[^"]*"', "", lines[len(lines) // 2]) if lines else ""
    delimiter = next((one for one in _DELIMITERS if one in middle), "\t")
    rows = _rows(text, delimiter)
    start = next((place for place, (_, cells) in enumerate(rows) if _is_data(cells)), len(rows))
    if rows and _TOTALS.fullmatch(next(filter(None, rows[-1][1]))):
        rows.pop()
    if len(rows) - start < 2:
        raise FileError("The file needs at least two rows, each with a time and requests a second.")
    used = sorted({place for _, cells in rows[start:] for place, cell in enumerate(cells) if cell})
    if len(used) > _MAX_COLUMNS:
        raise FileError(f"The file has more than the limit of {_MAX_COLUMNS} columns.")

    def at(cells: list[str], place: int) -> str:
        return cells[place] if place < len(cells) else ""

    header = [at(rows[start - 1][1], place)[:_MAX_HEADING] if start else "" for place in used]
    # pandas gives its index no name.
    if start and not (header[-1] and all(header[1:])):
        raise FileError(
            f"Line {rows[start - 1][0]} must name every column. "
            "If numbers hold commas, separate columns with semicolons."
        )
    titles = [cell[:_MAX_HEADING] for _, cells in rows[: max(start - 1, 0)][-20:] for cell in cells[:20]]
    columns = [[(line, at(cells, place)) for line, cells in rows[start:]] for place in used]
    if not start and delimiter == ",":
        for line, cell in columns[-1]:
            if re.fullmatch(r"0\d\d", cell):
                raise FileError(
                    f"Line {line} could be one number or two. Remove the commas between thousands."
                )
    return _Table(delimiter, titles, header, columns)


def _with_one_time(table: _Table) -> _Table:
    """A column of dates is joined to the times of day, or the hours, beside it."""
    for place, (first, second) in enumerate(pairwise(map(str.lower, table.header))):
        if first in ("date", "day") and second in ("time", "hour"):
            joined = [
                (line, f"{date} {time}{':00' * (second == 'hour' and time.isdecimal())}")
                for (line, date), (_, time) in zip(*table.columns[place : place + 2], strict=True)
            ]
            return replace(
                table,
                header=[*table.header[:place], "time", *table.header[place + 2 :]],
                columns=[*table.columns[:place], joined, *table.columns[place + 2 :]],
            )
    return table


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 0
    try:
        for line, cells in enumerate(reader, 1):
            if reader.line_num > line:
                raise FileError(f"A quote on line {line} is not closed on that line.")
            rows.append((line, [cell.strip() for cell in cells]))
    except csv.Error as error:
        raise FileError(f"Line {line + 1} is not CSV: {error}. Is a quote left open?") from None
    return [row for row in rows if any(row[1])]


def _is_data(cells: list[str]) -> bool:
    """A title may start with a number too, as `2026 traffic` does."""
    filled = list(filter(None, cells))
    is_title = len(filled) == 1 and re.search(r"[^\W\d]{4}", filled[0])
    return not is_title and any(_STARTS_A_NUMBER.match(cell) or _NO_VALUE.fullmatch(cell) for cell in filled)


def _columns(header: Sequence[str]) -> tuple[int | None, int]:
    """Where the times and the rates are."""
    rates = [place for place, heading in enumerate(header) if is_rate(heading)]
    times = [place for place, heading in enumerate(header) if is_time(heading)]
    if len(header) == 1:
        if times:
            raise FileError("The file has times, but no column of requests a second.")
        return None, 0
    if len(times) == len(rates) == 1:
        return times[0], rates[0]
    if len(header) == 2 and len(rates) < 2 and len(times) < 2:
        return (1, 0) if rates == [0] or times == [1] else (0, 1)
    raise FileError(
        f'The file has {len(header)} columns. Name one "time" and one "requests", or remove the others.'
    )


def _times(table: _Table, column: int | None, options: CurveOptions) -> list[float]:
    """In seconds."""
    unit_s = SECONDS[options.time_unit or "minute"]
    if column is None:
        return [place * unit_s for place in range(len(table.columns[0]))]
    cells, heading = table.columns[column], table.header[column]
    if (times := written_times(cells, heading, options.date_order)) is not None:
        return times
    numbers = read_numbers(cells, table.delimiter, options.decimal)
    if not is_time(heading) and sorted(numbers) not in (numbers, numbers[::-1]):
        raise FileError(f'Column {column + 1} is not in order. If it holds the times, name it "time".')
    if options.time_unit:
        return counted_times(cells, numbers, unit_s)
    if heading.lower() in ("", "t", "time") and (
        titled_s := next(filter(None, map(titled_unit_s, table.titles)), None)
    ):
        return counted_times(cells, numbers, titled_s)
    return numbered_times(cells, numbers, heading)


def _period_s(table: _Table, column: int, options: CurveOptions, *, is_tally: bool) -> float | None:
    """In what time a row's requests come. None is until the next row, as in a tally by the hour or day."""
    if options.rate_unit:
        return None if options.rate_unit == PER_ROW else SECONDS[options.rate_unit]
    doubtful = table.header[column]
    try:
        if period_s := rate_period_s(doubtful):
            return period_s
        for doubtful in filter(is_rate, table.titles):
            if rate_period_s(doubtful) not in (None, 1):
                break
        else:
            doubtful = table.header[column]
            if not (is_tally and may_be_count(doubtful)):
                return 1
    except ValueError:
        pass
    raise QuestionError(
        f"With {doubtful!r:.60}, the requests may not be those of one second. Choose their unit.", "rate_unit"
    )


def _by_minute(bounds: Sequence[float], rates: Sequence[float]) -> list[float]:
    """Each minute's mean, in which a rate counts for as long as it holds."""
    minutes = max(round(bounds[-1] / 60), int(bounds[-2] // 60) + 1)
    curve = [0.0] * minutes
    for (start, end), rate in zip(pairwise([*bounds[:-1], 60 * minutes]), rates, strict=True):
        for minute in range(int(start // 60), math.ceil(end / 60)):
            curve[minute] += rate * (min(end, 60 * minute + 60) - max(start, 60 * minute)) / 60
    return [float(f"{rate:.12g}") for rate in curve]
