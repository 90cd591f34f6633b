"""The data that a run leaves, worked out from its trail.

Every run starts from the same data, so the items that it changed say it all. A table that the command deleted
counts with what it held by then, and a lease that it could not release counts as gone. The replicas of a
global table are one table, which lacks the writes that last-writer-wins throws away.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

import orjson
from msgspec import Struct

from console.lab.shakes.model.leases import still_held, unreleased
from console.lab.shakes.model.versions import idle_version
from console.traffic.model.descents import fates_of
from console.traffic.model.steps import Change, Step, Stretch, calls_in
from console.traffic.model.touches import digest_of
from storeengine.items.types import Item


class Left(Struct, omit_defaults=True):
    table: str
    key: Item
    before: Item | None = None
    after: Item | None = None
    additions: dict[str, int] = {}
    """How often each attribute was changed by arithmetic."""


class Leavings(Struct):
    items: list[Left]
    messages: list[tuple[str, str]]
    """The queue and the body of each that nobody received. One that an SDK sent again counts once."""
    held: list[Left] = []
    """The leases that no update could release. Their kind of item is not compared."""


def leavings_of(trail: Stretch) -> Leavings:
    changes: defaultdict[tuple[int, bytes], list[Change]] = defaultdict(list)
    unanswered: set[tuple[int, bytes]] = set()
    idle: dict[tuple[int, bytes], str | None] = {}
    fates = fates_of(one for step in trail.steps for one in step.descents)
    for step in trail.steps:
        discarded = [(one.key, one.rank) for one in step.descents if fates[one.id] == "discarded"]
        for change in (one for one in step.changes if (one.key, one.rank) not in discarded):
            item = change.table_id, _text(change.key)
            changes[item].append(change)
            if item in unanswered:
                unanswered.remove(item)
                idle[item] = idle_version(trail.patterns[step.pattern], change, step.at)
            if "error-after-write" in step.faults:
                unanswered.add(item)
    leases = unreleased(trail)
    lefts = (_left(each, idle.get(item)) for item, each in changes.items())
    items = [one for one in lefts if one and (one.table, one.key) not in leases]
    held = [Left(table, key) for table, key in still_held(trail)]
    received = {digest for step in trail.steps for _, digest in step.received}
    sends = (next((step for step in attempts if step.sent), None) for attempts in calls_in(trail.steps))
    messages = [
        (trail.patterns[step.pattern].parts[0].queue, body)
        for step in filter(None, sends)
        for body in step.sent
        if digest_of(body.encode()) not in received
    ]
    return Leavings(items, messages, held)


def unsettled(steps: Iterable[Step]) -> int:
    """How many different messages were sent, and never deleted."""
    sent: set[str] = set()
    bodies: dict[str, str] = {}
    deleted: set[str] = set()
    for step in steps:
        sent.update(digest_of(body.encode()) for body in step.sent)
        bodies.update(step.received)
        deleted.update(step.deleted)
    return len(sent - {bodies.get(receipt) for receipt in deleted})


def _left(changes: Sequence[Change], raised_idly: str | None) -> Left | None:
    """Concurrent writes may be answered out of order. The last value is the one that nothing replaced."""
    balance = Counter(_text(change.new) for change in changes)
    balance.subtract(_text(change.old) for change in changes)
    befores = [change.old for change in changes if balance[_text(change.old)] < 0]
    afters = [change.new for change in changes if balance[_text(change.new)] > 0]
    if not afters:
        return None
    additions = Counter(name for change in changes for name in change.added_to)
    after = afters[-1]
    if raised_idly and after and "N" in after.get(raised_idly, {}):
        after = after | {raised_idly: {"N": str(Decimal(after[raised_idly]["N"]) - 1)}}
        additions -= Counter([raised_idly])
    return Left(changes[0].table, changes[0].key, befores[0], after, dict(additions))


def _text(item: Item | None) -> bytes:
    return orjson.dumps(item, option=orjson.OPT_SORT_KEYS)
