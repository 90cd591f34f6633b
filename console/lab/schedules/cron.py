"""Five-field cron expressions, read as Vixie cron reads them.

A time that the clocks skip in spring comes an hour later, and one that they repeat in autumn comes once.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import available_timezones

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_TERM = re.compile(r"(?:\*|(?P<first>\w{1,9})(?:-(?P<last>\w{1,9}))?)(?:/(?P<step>[0-9]{1,2}))?", re.ASCII)
# Dates and weekdays repeat within 40 years, so what has not come by then never does.
_HORIZON_DAYS = 40 * 366


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones())


class CronError(ValueError):
    pass


@dataclass(frozen=True)
class _Field:
    name: str
    least: int
    most: int
    words: str = ""

    def values(self, text: str) -> frozenset[int]:
        return frozenset(value for term in text.split(",") for value in self._term(term))

    def _term(self, term: str) -> range:
        if not (match := _TERM.fullmatch(term)):
            raise CronError(f'The {self.name} "{term}" is not *, a number, a range or a step such as */5.')
        first = self._number(match["first"]) if match["first"] else self.least
        is_single = match["first"] and not match["step"]
        last = self._number(match["last"]) if match["last"] else first if is_single else self.most
        if first > last:
            raise CronError(f'The {self.name} range "{term}" runs backwards.')
        if not 1 <= (step := int(match["step"] or 1)) <= self.most:
            raise CronError(f'The step in the {self.name} "{term}" must be from 1 to {self.most}.')
        return range(first, last + 1, step)

    def _number(self, text: str) -> int:
        if text in (words := self.words.split()):
            return self.least + words.index(text)
        if not text.isdigit() or not self.least <= int(text) <= self.most:
            raise CronError(f'The {self.name} must be from {self.least} to {self.most}, not "{text}".')
        return int(text)


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day", 1, 31),
    _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("weekday", 0, 7, "sun mon tue wed thu fri sat"),
)


class Cron:
    def __init__(self, expression: str) -> None:
        text = expression.strip().lower()
        parts = _SHORTHANDS.get(text, text).split()
        if len(parts) != len(_FIELDS):
            raise CronError(
                f"Give five fields (minute, hour, day, month and weekday), not {len(parts)}, "
                f"or one of {', '.join(_SHORTHANDS)}."
            )
        minutes, hours, self._days, self._months, weekdays = map(_Field.values, _FIELDS, parts)
        self._times = [time(hour, minute) for hour in hours for minute in minutes]
        self._weekdays = {weekday % 7 for weekday in weekdays}
        # Cron's one surprise: if both are restricted, a date needs to match only one of them.
        self._either_will_do = not parts[2].startswith("*") and not parts[4].startswith("*")

    def next_after(self, moment: datetime, zone: tzinfo) -> datetime:
        today = moment.astimezone(zone).date()
        for offset in range(_HORIZON_DAYS):
            if self._runs_on(day := today + timedelta(days=offset)):
                times = (datetime.combine(day, at, zone).astimezone(UTC) for at in self._times)
                if later := [at for at in times if at > moment]:
                    return min(later)
        raise CronError("That date never comes.")

    def _runs_on(self, day: date) -> bool:
        matches = (day.day in self._days, day.isoweekday() % 7 in self._weekdays)
        return day.month in self._months and (any(matches) if self._either_will_do else all(matches))
