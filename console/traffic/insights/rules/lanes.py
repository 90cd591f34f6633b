"""Hot keys and idle indexes, which show in the units of a table or an index."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from console.traffic.insights.rules.insight import Insight, counted, percent
from console.traffic.insights.rules.observed import Lane, Observed
from console.traffic.model.seen import Seen
from console.traffic.model.templates import template_of
from storeengine.capacity.hot_keys import KEPT, KeyLoad
from storeengine.capacity.limits import KEY_UNITS, Cause, Direction
from storeengine.capacity.usage import Usage
from storeengine.items.indexes import partition_values
from storeengine.items.schema import Table
from storeengine.items.types import Item

BUSY_UNITS = 25
"""A second with fewer says nothing about keys."""

_MIN_BUSY_SECONDS = 5
_MIN_KEY_UNITS = 500
_MIN_KEY_SHARE = 1 / 3
_MIN_INDEX_UNITS = 100
_MIN_TABLE_READS = 20


def hot_keys(observed: Observed) -> Iterator[Insight]:
    """At most one of each table or index."""
    users = lanes_in(observed.patterns)
    found: dict[tuple[str, str], Insight] = {}
    # A key takes fewer writes than reads, so those come last and win.
    for lane, seconds in sorted(observed.busy_seconds.items()):
        loads: defaultdict[bytes, list[KeyLoad]] = defaultdict(list)
        for second in seconds:
            for load in second.keys.top(KEPT):
                loads[load.partition].append(load)
        if not loads or lane not in users:
            continue
        partition = max(loads, key=lambda one: (sum(load.weight for load in loads[one]), one))
        if evidence := _heat(lane, seconds, partition, loads[partition]):
            key = _key_of(observed.tables[lane.table], lane.index_name, partition)
            found[lane.table, lane.index_name] = _hot_key(lane, key, evidence, users[lane])
    yield from found.values()


def unread_indexes(observed: Observed) -> Iterator[Insight]:
    users = lanes_in(observed.patterns)
    read = {
        (part.table, part.index)
        for seen in observed.patterns
        for part in seen.pattern.parts
        if part.action in ("query", "scan")
    }
    for table, index in sorted(observed.idle_indexes - read):
        lane = Lane(table, index, Direction.WRITE)
        units = sum(_units(seen, lane) for seen in users.get(lane, ()))
        reads = sum(
            seen.counts.calls for seen in observed.patterns if seen.counts.total(Direction.READ, table)
        )
        # While a table is only being loaded, nothing shows how it will be read.
        if units < _MIN_INDEX_UNITS or reads < _MIN_TABLE_READS:
            continue
        total = sum(seen.counts.total(Direction.WRITE, table) for seen in observed.patterns)
        is_local = any(one.name == index for one in observed.tables[table].definition.local_indexes)
        yield Insight(
            kind="unread_index",
            title="An index is written and never read",
            table=table,
            index=index,
            patterns=[seen.id for seen in users[lane]],
            evidence=f"It took {counted(units, 'write unit')}, {percent(units, total)} of the table's. "
            f"None of the table's {reads:,} reads used it.",
            price="Its storage is paid for too, which the saving leaves out.",
            fix="Check that no rare job needs it. "
            + (
                "A local index cannot be deleted, so stop writing its sort key."
                if is_local
                else "Then delete it."
            ),
            usd=observed.usd(lane, units),
            saving_usd=observed.usd(lane, units),
        )


def lanes_in(patterns: Sequence[Seen]) -> dict[Lane, list[Seen]]:
    """The patterns that used each, the heaviest first."""
    users: defaultdict[Lane, list[Seen]] = defaultdict(list)
    for seen in patterns:
        for table, index, direction, _ in seen.counts.by_lane():
            users[Lane(table, index, direction)].append(seen)
    return {lane: sorted(own, key=lambda seen: -_units(seen, lane)) for lane, own in users.items()}


def _units(seen: Seen, lane: Lane) -> float:
    return seen.counts.units["/".join(lane)]


def _heat(lane: Lane, seconds: Sequence[Usage], partition: bytes, loads: list[KeyLoad]) -> str:
    """The evidence that the key is hot, if it is."""
    units, total = sum(load.units for load in loads), sum(second.units for second in seconds)
    peak, limit = max(load.units for load in loads), KEY_UNITS[lane.direction]
    # When the whole table is short, its busiest key is throttled too, through no fault of its own.
    throttles = sum(
        min(load.throttles, second.throttles[Cause.HOT_KEY])
        for second in seconds
        for load in second.keys.top(KEPT)
        if load.partition == partition
    )
    is_lasting = sum(load.units >= BUSY_UNITS for load in loads) >= _MIN_BUSY_SECONDS
    is_heavy = units >= max(_MIN_KEY_UNITS, total * _MIN_KEY_SHARE) or peak >= limit / 2
    if not units or not (throttles or (is_lasting and is_heavy)):
        return ""
    words = (
        f"took {percent(units, total)} of the {lane.direction} units in "
        f"{counted(len(seconds), 'busy second')}, and {peak:,.0f} in one of them."
    )
    return f"{words} It was throttled {counted(throttles, 'time')}." if throttles else words


def _key_of(table: Table, index_name: str, partition: bytes) -> Item:
    index = next((one for one in table.definition.live_indexes if one.name == index_name), None)
    return partition_values(table.definition.keys, index, partition)


def _hot_key(lane: Lane, key: Item, evidence: str, users: list[Seen]) -> Insight:
    texts = {name: text for name, value in key.items() for text in value.values()}
    terms = {(name, "=", template_of(name, text)) for name, text in texts.items()}
    naming = [seen for seen in users if any(terms <= set(part.key) for part in seen.pattern.parts)]
    fix = "Spread the key over shards by adding a number to it, and read all the shards."
    if lane.direction is Direction.READ:
        fix = "Cache what is read, or keep copies of it under several keys and read one at random."
    return Insight(
        kind="hot_key",
        title=f"One partition key takes too many of the {lane.direction}s",
        table=lane.table,
        index=lane.index_name,
        patterns=[seen.id for seen in naming or users],
        evidence=f"{' AND '.join(f'{name} = {text}' for name, text in texts.items())} {evidence}",
        price=f"One key is throttled at {KEY_UNITS[lane.direction]:,} {lane.direction} units a second, "
        "however much capacity you pay for.",
        fix=fix,
        key=key,
    )
