"""The column of times in a demand curve's file, as seconds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate, pairwise

from console.common.files.errors import FileError, QuestionError
from console.designer.pricing.curve_numbers import Cell
from console.designer.pricing.curve_units import SECONDS, time_unit_s

DATE_ORDERS = ("day-first", "month-first")

_DAY_S = SECONDS["day"]
_CLOCK = re.compile(
    r"(\d{1,3})(?:[:h]([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?|(?= ?[ap]\.?m)) ?(?:([ap])\.?m\.?)?", re.IGNORECASE
)
# `90 s` and `5 min`, or pandas' `1 days 02:00:00`.
_SPAN = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)(?:,? ([\d:.]+))?", re.IGNORECASE)
_LOCAL_DATE = re.compile(r"(\d{1,2})([-./])(\d{1,2})\2(\d{4}|\d\d)(?:,? +(.+))?")
_YEAR_FIRST = re.compile(r"(\d{4})[-./](\d{1,2})[-./](\d{1,2})(?:,? +(.+))?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_NAMED_MONTH = re.compile(
    rf"(?:(\d{{1,2}})[ -]{_MONTH}|{_MONTH} (\d{{1,2}})),?[ -](\d{{4}})(?:,? +(.+))?", re.IGNORECASE | re.ASCII
)
_COMPACT_DATE = re.compile(r"(20\d\d(?:0[1-9]|1[0-2])[0-3]\d)((?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?)")
_COMPACT_HOUR = re.compile(r"20\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d")
# The years 2001 to 2286, in seconds, milliseconds, microseconds and nanoseconds.
_UNIX_DIGITS = {10: 1, 13: 1e-3, 16: 1e-6, 19: 1e-9}
# A spreadsheet counts days from 1900. These are the years 2000 to 2099.
_SPREADSHEET_DAYS = range(36_526, 73_051)


def written_times(cells: Sequence[Cell], heading: str, date_order: str | None) -> list[float] | None:
    """Times of day or dates. None if the column holds plain numbers."""
    first = cells[0][1]
    if _CLOCK.match(first):
        return _times_of_day(cells, heading)
    if _span_s(first) is not None:
        spans = [_span(line, text) for line, text in cells]
        return _past_midnight(cells, spans) if first[-1] in "hH" else spans
    if _LOCAL_DATE.fullmatch(first):
        return _local_dates(cells, date_order)
    is_compact = all(_COMPACT_DATE.fullmatch(text) for _, text in cells)
    if is_compact or re.search(r"\w[-/:]|\.\d\d?\.|[a-z]{3}|\dT\d", first, re.IGNORECASE):
        return [_date(line, text) for line, text in cells]
    return None


def numbered_times(cells: Sequence[Cell], numbers: list[float], heading: str) -> list[float]:
    """Unix times, a spreadsheet's dates, or counts of the heading's unit, which is a minute by default."""
    texts = [text for _, text in cells]
    if all(map(_COMPACT_HOUR.fullmatch, texts)):
        raise _which_unit(f"{texts[0]} could be a Unix time, or a date and an hour.")
    if unix_unit_s := _UNIX_DIGITS.get(len(str(int(min(numbers))))):
        return [number * unix_unit_s for number in numbers]
    try:
        unit_s = time_unit_s(heading)
    except ValueError:
        raise _which_unit(f"The unit of {heading!r:.60} is not clear.") from None
    if unit_s is None:
        unit_s = _unnamed_unit_s(texts, numbers, heading)
    return counted_times(cells, numbers, unit_s)


def counted_times(cells: Sequence[Cell], numbers: list[float], unit_s: float) -> list[float]:
    # A spreadsheet's fraction of a day misses the second.
    times = [round(number * unit_s, 0 if unit_s >= _DAY_S else 3) for number in numbers]
    if unit_s == SECONDS["hour"] or (unit_s == _DAY_S and max(numbers) < 1):
        return _past_midnight(cells, times)
    falls = [place for place, (earlier, later) in enumerate(pairwise(times), 1) if later < earlier]
    if len(falls) == 1 and len(times) > 2 and times[-1] < times[0]:
        line, text = cells[falls[0]]
        raise FileError(
            f"Line {line}: {text} could come before the rows above, or start the count again. "
            "Put the rows in order, or add the dates."
        )
    return times


def _unnamed_unit_s(texts: list[str], numbers: list[float], heading: str) -> float:
    has_fractions = not all(number.is_integer() for number in numbers)
    if all(int(number) in _SPREADSHEET_DAYS for number in numbers):
        if has_fractions or "date" in heading.lower():
            return _DAY_S
        raise _which_unit(f"{texts[0]} could be a spreadsheet's date, or a count of minutes or seconds.")
    if has_fractions and max(numbers) <= 1:
        raise _which_unit("The times could be minutes, or a spreadsheet's fractions of a day.")
    if any(re.fullmatch(r"0\d[0-5]\d|\d?\d[.,][0-5]\d", text) for text in texts) and all(
        re.fullmatch(r"[0-2]?\d[.,]?[0-5]\d", text) for text in texts
    ):
        raise _which_unit(f"{texts[0]} could be a time of day, which needs a colon.")
    return SECONDS["minute"]


def _which_unit(doubt: str) -> QuestionError:
    return QuestionError(f"{doubt} Choose the unit of the times.", "time_unit")


def _clock_s(text: str) -> float | None:
    if not (parts := _CLOCK.fullmatch(text)) or (parts[4] and int(parts[1]) > 12):
        return None
    hours = int(parts[1]) % 12 + 12 * (parts[4].lower() == "p") if parts[4] else int(parts[1])
    return hours * 3600 + int(parts[2] or 0) * 60 + float(parts[3] or 0)


def _span_s(text: str) -> float | None:
    with suppress(ValueError):
        parts = _SPAN.fullmatch(text)
        if (
            parts
            and (unit_s := time_unit_s(parts[2]))
            and (rest_s := _clock_s(parts[3] or "0:00")) is not None
        ):
            return float(parts[1]) * unit_s + rest_s
    return None


def _span(line: int, text: str) -> float:
    if (time := _span_s(text)) is None:
        raise FileError(f"Line {line}: {text!r:.40} is not a time such as 90 s or 5 min.")
    return time


def _times_of_day(cells: Sequence[Cell], heading: str) -> list[float]:
    times = []
    for line, text in cells:
        if (time := _clock_s(text)) is None:
            raise FileError(f"Line {line}: {text!r:.40} is not a time of day such as 14:30.")
        times.append(time)
    if re.search(r"(?<![:\w])m+(in)?:s+", heading, re.IGNORECASE):
        return [time / 60 for time in times]
    return _past_midnight(cells, times)


def _past_midnight(cells: Sequence[Cell], times: list[float]) -> list[float]:
    steps = [later - earlier for earlier, later in pairwise(times)]
    if min(steps) >= 0 or max(times) > _DAY_S:
        return times
    # Only the order of the rows tells on which side of midnight each is.
    forward, backward = [step % _DAY_S for step in steps], [-step % _DAY_S for step in steps]
    late = [place for place, step in enumerate(steps) if step < 0 and forward[place] > _DAY_S / 2]
    if not late:
        return list(accumulate(forward, initial=0.0))
    if max(backward) <= _DAY_S / 4:
        return [-time for time in accumulate(backward, initial=0.0)]
    is_even = len({later - earlier for earlier, later in pairwise(sorted(times))}) == 1
    if is_even and sum(step < 0 for step in steps) > 1:
        return times  # Shuffled, as a query without an order gives them.
    line, text = cells[late[0] + 1]
    raise FileError(
        f"Line {line}: {text} could be earlier that day, or on the next. "
        "Put the rows in order on a 24-hour clock, or add the dates."
    )


def _local_dates(cells: Sequence[Cell], date_order: str | None) -> list[float]:
    readings, faults = [], []
    # Nobody who writes dots puts the month first.
    usual = DATE_ORDERS[:1] if "." in cells[0][1][:3] else DATE_ORDERS
    for order in [date_order] if date_order else usual:
        try:
            times = [_local_date(line, text, order) for line, text in cells]
            readings.append([time - times[0] for time in times])
        except FileError as error:
            faults.append(error)
    if not readings:
        raise faults[0]
    if readings[0] != readings[-1]:
        raise QuestionError(
            f"Line {cells[0][0]}: {cells[0][1]} could have the day first, or the month. "
            "Choose the order of the dates.",
            "date_order",
        )
    return readings[0]


def _local_date(line: int, text: str, order: str) -> float:
    if parts := _LOCAL_DATE.fullmatch(text):
        day, month = (parts[1], parts[3]) if order == DATE_ORDERS[0] else (parts[3], parts[1])
        if (time := _moment(f"20{parts[4]}"[-4:], month, day, parts[5])) is not None:
            return time
    raise _not_a_time(line, text)


def _date(line: int, text: str) -> float:
    if (parts := _YEAR_FIRST.fullmatch(text)) and (time := _moment(*parts.groups())) is not None:
        return time
    if parts := _NAMED_MONTH.fullmatch(text):
        month = str(_MONTHS.index((parts[2] or parts[3]).lower()) + 1)
        if (time := _moment(parts[5], month, parts[1] or parts[4], parts[6])) is not None:
            return time
    compact = _COMPACT_DATE.fullmatch(text)
    written = f"{compact[1]}T{compact[2] or '00'}" if compact else text.replace("/", "-")
    try:
        moment = datetime.fromisoformat(written.removesuffix(" UTC"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        raise _not_a_time(line, text) from None


def _moment(year: str, month: str, day: str, clock: str | None) -> float | None:
    with suppress(ValueError):
        if (time := _clock_s(clock or "0:00")) is not None and time <= _DAY_S:
            return datetime(int(year), int(month), int(day), tzinfo=UTC).timestamp() + time
    return None


def _not_a_time(line: int, text: str) -> FileError:
    return FileError(f"Line {line}: {text!r:.40} is not a time such as 2026-03-31 14:30.")
