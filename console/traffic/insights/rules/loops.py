"""Gets in a loop. A pool lends a connection to one thread after another, so chance must be ruled out."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from statistics import median

from console.traffic.insights.rules.insight import MAX_EXAMPLES, Insight, counted
from console.traffic.insights.rules.observed import Observed, item_id, pause_s
from console.traffic.model.records import Record
from console.traffic.model.seen import Seen
from storeengine.capacity.limits import Direction
from storeengine.capacity.units import read_units

_SINGLE_READS = ("GetItem", "ExecuteStatement")
_MAX_PAUSE_S = 0.05
_MAX_USUAL_PAUSE_S = 0.01
_MIN_RELATED_GETS = 5
_MIN_UNRELATED_GETS = 10
_BATCH_KEYS = 100


@dataclass(frozen=True, slots=True)
class _Loop:
    gets: list[Record]
    after: Record | None
    """The Query or Scan that returned one item for each get."""
    is_in_one_partition: bool


def get_loops(observed: Observed) -> Iterator[Insight]:
    found: defaultdict[str, list[_Loop]] = defaultdict(list)
    for records in observed.by_connection.values():
        for listing, run in _runs(observed, records):
            for pattern, loop in _loops_in(observed, listing, run):
                found[pattern].append(loop)
    for pattern, loops in found.items():
        seen = observed.by_digest[pattern]
        gets = [record for record in observed.records_of(seen) if not record.error]
        if deliberate := _beyond_chance(seen, loops, gets):
            yield _loop_insight(observed, seen, deliberate, len(gets))


def _runs(observed: Observed, records: Sequence[Record]) -> Iterator[tuple[Record | None, list[Record]]]:
    """One connection's gets that follow each other closely, each run with the page that came just before."""
    listing: Record | None = None
    run: list[Record] = []
    for before, record in pairwise([records[0], *records]):
        part = observed.by_digest[record.pattern].pattern.parts[0]
        is_get = part.action == "get" and record.operation in _SINGLE_READS and not part.is_other
        if not is_get or pause_s(before, record) > _MAX_PAUSE_S:
            yield listing, run
            listing, run = record if part.action in ("query", "scan") else None, []
        if is_get and record.keys and not record.error:
            run.append(record)
    yield listing, run


def _loops_in(observed: Observed, listing: Record | None, run: list[Record]) -> Iterator[tuple[str, _Loop]]:
    """A loop's body may get several kinds of item."""
    by_pattern: defaultdict[str, list[Record]] = defaultdict(list)
    for get in run:
        by_pattern[observed.by_digest[get.pattern].id].append(get)
    for pattern, gets in by_pattern.items():
        distinct = len({item_id(*get.keys[0]) for get in gets})
        # Asking for the same items again and again is polling, which no batch can do.
        if distinct < _MIN_RELATED_GETS or 2 * distinct <= len(gets):
            continue
        partitions = _partitions(observed.by_digest[pattern], gets)
        is_listed = listing is not None and listing.counts.returned == len(gets)
        loop = _Loop(gets, listing if is_listed else None, len(partitions) == 1)
        is_tight = median(map(pause_s, run, run[1:])) <= _MAX_USUAL_PAUSE_S
        if loop.after or (is_tight and (loop.is_in_one_partition or distinct >= _MIN_UNRELATED_GETS)):
            yield pattern, loop


def _beyond_chance(seen: Seen, loops: list[_Loop], gets: Sequence[Record]) -> list[_Loop]:
    # Where most gets are for one partition, sharing it proves nothing.
    has_usual_partition = 2 * max(_partitions(seen, gets).values()) > len(gets)

    def is_related(loop: _Loop) -> bool:
        return loop.after is not None or (loop.is_in_one_partition and not has_usual_partition)

    likely = [loop for loop in loops if is_related(loop) or _is_alone(loop, gets)]
    # Now and then a few requests follow each other by chance.
    is_habit = 2 * sum(len(loop.gets) for loop in likely) >= len(gets)
    return likely if is_habit else list(filter(is_related, likely))


def _partitions(seen: Seen, gets: Sequence[Record]) -> Counter[str]:
    name = seen.pattern.parts[0].key[0][0]
    return Counter(str(key.get(name)) for get in gets for _, key in get.keys)


def _is_alone(loop: _Loop, gets: Sequence[Record]) -> bool:
    """Under steady load from a pool, a connection is never idle either. But then nor are the others."""
    first = bisect_left(gets, loop.gets[0].at, key=attrgetter("at"))
    return bisect_right(gets, loop.gets[-1].at, key=attrgetter("at")) - first == len(loop.gets)


def _loop_insight(observed: Observed, seen: Seen, loops: list[_Loop], examined: int) -> Insight:
    (part,), counts = seen.pattern.parts, seen.counts
    scale = max(1, (counts.calls - sum(counts.errors.values())) / examined)
    gets = sum(len(loop.gets) for loop in loops)
    longest = max(loops, key=lambda loop: (len(loop.gets), loop.gets[0].at))
    took_ms = 1000 * (longest.gets[-1].at - longest.gets[0].at + longest.gets[0].seconds)
    units = sum(get.counts.total(Direction.READ) for loop in loops for get in loop.gets)
    saved_units, related, after = 0.0, [], ""
    if 2 * sum(len(loop.gets) for loop in loops if loop.is_in_one_partition) > gets:
        queried = [loop for loop in loops if loop.is_in_one_partition]
        saved_units = sum(_saved_by_query(loop, consistent=part.consistent) for loop in queried)
        trips = sum(len(loop.gets) - 1 for loop in queried)
        price = (
            f"A Query would have saved {counted(trips, 'round trip')}, and units too, as it pays for "
            "the items' total size. The saving holds if no other items lie between them."
        )
        fix = "The items share a partition key. Read them with one Query, on a range or prefix of sort keys."
    else:
        trips = sum(len(loop.gets) - 1 - (len(loop.gets) - 1) // _BATCH_KEYS for loop in loops)
        price = f"A batch would have saved {counted(trips, 'round trip')}, and no units."
        fix = f"Read up to {_BATCH_KEYS} items with one BatchGetItem, and send its UnprocessedKeys again."
    if longest.after is not None:
        related, after = (
            [observed.by_digest[longest.after.pattern].id],
            f", after a {longest.after.operation}",
        )
        fix += f" Better still, have the {longest.after.operation} before them return what they fetch."
    return Insight(
        kind="get_loop",
        title="Items are read one by one in a loop",
        table=part.table,
        patterns=[seen.id, *related],
        evidence=f"{gets:,} of the {examined:,} gets that were examined ({part.key_in_words}) came in "
        f"{counted(len(loops), 'loop')}. The longest had {len(longest.gets):,}{after}, "
        f"and took {took_ms:,.0f} ms.",
        price=price,
        fix=fix,
        usd=observed.read_usd(part, units * scale),
        saving_usd=observed.read_usd(part, saved_units * scale),
        requests=[record.id for record in (longest.after, *longest.gets) if record][:MAX_EXAMPLES],
    )


def _saved_by_query(loop: _Loop, *, consistent: bool) -> float:
    units = sum(get.counts.total(Direction.READ) for get in loop.gets)
    return max(0, units - read_units(sum(get.counts.item_bytes for get in loop.gets), consistent=consistent))
