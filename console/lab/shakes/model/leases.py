"""A lease is an item that a run takes with a condition, and that says when it runs out.

Lock clients let a release fail in silence, as the next owner takes the lock over once it has run out.
"""

import re
from collections.abc import Iterator

from console.traffic.model.patterns import Part
from console.traffic.model.steps import Change, Step, Stretch, calls_in
from storeengine.items.types import Item

_LONGEST_S = 24 * 3600
_NAME_OF_A_TERM = re.compile(r"(?<![a-z])(lease|ttl)|Lease|[Ee]xpir")
_NAME_OF_A_HOLD = re.compile(r"(?<![a-z])(lock|lease|owner|holder|held)|Lock|Lease|Owner|Holder|LOCK|OWNER")
_NAME_OF_A_RELEASE = re.compile(r"released|unlocked", re.IGNORECASE)
_NAME = re.compile(r"[\w-]+")


def unreleased(trail: Stretch) -> list[tuple[str, Item]]:
    """The table and the key of each lease that is still there, as a fault kept it from being deleted."""
    return [key for _, key in _refused(trail, "DeleteItem") if _is_lease(trail, list(_history(trail, *key)))]


def still_held(trail: Stretch) -> list[tuple[str, Item]]:
    """The same for those that a fault kept from being released, or renewed, by an update."""
    return [
        key
        for part, key in _refused(trail, "UpdateItem")
        if any(_ends_hold(part, trail, *one) for one in _history(trail, *key))
    ]


def _refused(trail: Stretch, operation: str) -> Iterator[tuple[Part, tuple[str, Item]]]:
    for *_, last in calls_in(trail.steps):
        pattern = trail.patterns[last.pattern]
        if last.error and last.faults and pattern.operation == operation:
            yield from ((pattern.parts[0], key) for key in last.keys)


def _ends_hold(update: Part, trail: Stretch, step: Step, change: Change) -> bool:
    """Whether the change took a lease that the update is about. An order can have a time to live too."""
    parts = [part for part in trail.patterns[step.pattern].parts if part.table == change.table]
    taken = {
        name: value for name, value in (change.new or {}).items() if (change.old or {}).get(name) != value
    }
    terms = {name for name, value in taken.items() if _has_term({name: value}, step.at)}
    if not (terms and all(part.condition for part in parts)):
        return False
    named = {*_NAME.findall(update.update)}
    if any(map(_NAME_OF_A_RELEASE.search, named)) or any(map(_NAME_OF_A_HOLD.search, named & taken.keys())):
        return True
    gives_way = any(terms.intersection(_NAME.findall(part.condition)) for part in parts)
    removed = _NAME.findall(update.update.partition("REMOVE ")[2])
    return bool(terms.intersection(removed) or (update.condition and gives_way))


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
