"""A lease is an item that a run takes with a condition, and that says when it runs out.

Lock clients let a release fail in silence, as the next owner takes the lock over once it has run out.
"""

import re
from collections.abc import Iterator

from console.traffic.model.steps import Change, Step, Stretch, calls_in
from storeengine.items.types import Item

_LONGEST_S = 24 * 3600
_NAME_OF_A_TERM = re.compile(r"(?<![a-z])(lease|ttl)|Lease|[Ee]xpir")


def unreleased(trail: Stretch) -> list[tuple[str, Item]]:
    """The table and the key of each lease that is still there, as a fault kept it from being deleted."""
    refused = [
        key
        for *_, last in calls_in(trail.steps)
        if last.error and last.faults and trail.patterns[last.pattern].operation == "DeleteItem"
        for key in last.keys
    ]
    return [key for key in refused if _is_lease(trail, list(_history(trail, *key)))]


def _history(trail: Stretch, table: str, key: Item) -> Iterator[tuple[Step, Change]]:
    for step in trail.steps:
        yield from ((step, one) for one in step.changes if (one.table, one.key) == (table, key))


def _is_lease(trail: Stretch, history: list[tuple[Step, Change]]) -> bool:
    if not history or history[-1][1].new is None:
        return False
    step, change = history[0]
    is_taken = all(part.condition for part in trail.patterns[step.pattern].parts)
    return is_taken and _has_term(change.new or {}, step.at)


def _has_term(item: Item, now_s: float) -> bool:
    """That is a near time, in seconds or milliseconds, or else a duration, which only its name tells."""
    numbers = (float(value["N"]) / unit for value in item.values() if "N" in value for unit in (1, 1000))
    return any(0 < number - now_s <= _LONGEST_S for number in numbers) or any(
        map(_NAME_OF_A_TERM.search, item)
    )
