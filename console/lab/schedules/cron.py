"""Five-field cron expressions. cronsim finds the times on the wall clock, and this puts them in a zone."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim, CronSimError

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIELDS = (("minute", 0, 59), ("hour", 0, 23), ("day", 1, 31), ("month", 1, 12), ("weekday", 0, 7))
# No zone moves its clocks by more in spring or autumn.
_SHIFT = timedelta(hours=2)


class CronError(ValueError):
    pass


def next_after(expression: str, moment: datetime, zone: tzinfo) -> datetime:
    """A time that the clocks skip comes an hour later. One that they repeat comes once, unless it is hourly.

    Given the zone, cronsim would move a skipped time to the end of the gap, or drop it.
    """
    fields = _fields(expression)
    try:
        walls = CronSim(" ".join(fields), moment.astimezone(zone).replace(tzinfo=None) - _SHIFT)
    except CronSimError:
        raise CronError("That date never comes.") from None
    found: list[datetime] = []
    for wall in walls:
        first, again = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if found and first > min(found) + _SHIFT:
            break
        times = (first, again) if again > first and len(walls.hours) == 24 else (first,)
        found += [at for at in times if at > moment]
    if not found:
        raise CronError("That date never comes.")
    return min(found)


def _fields(expression: str) -> list[str]:
    text = expression.strip().lower()
    # cronsim would take a sixth field for seconds, and knows no shorthand.
    if len(fields := _SHORTHANDS.get(text, text).split()) != len(_FIELDS):
        raise CronError(
            f"Give five fields (minute, hour, day, month and weekday), not {len(fields)}, "
            f"or one of {', '.join(_SHORTHANDS)}."
        )
    # To cronsim `sun` is always 0, so that `mon-sun` would run backwards.
    fields[-1] = re.sub(r"\b(?!sun-|0+-)(\w+)-sun\b", r"\1-7", fields[-1])
    for place, (field, (name, least, most)) in enumerate(zip(fields, _FIELDS, strict=True)):
        # cronsim would quietly read */90 as once an hour.
        if any(not 1 <= int(step) <= most for step in re.findall("/([0-9]+)", field)):
            raise CronError(f'The step in the {name} "{field}" must be from 1 to {most}.')
        try:
            CronSim("* " * place + field + " *" * (4 - place), datetime.min)
        except CronSimError:
            raise CronError(
                f'The {name} must be from {least} to {most}, not "{field}". It may also be *, a list, '
                "a range that does not run backwards, or a step such as */5."
            ) from None
    return fields
