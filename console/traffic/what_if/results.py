"""A finished replay in units and dollars."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias, cast

from console.traffic.model.costs import usd_of
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import WRITES
from console.traffic.model.seen import Seen, merged
from console.traffic.patterns.replies import describe_part
from console.traffic.what_if.changes import Billing
from console.traffic.what_if.copies import Copy
from console.traffic.what_if.replay import EXAMPLES, Replay
from storeengine.capacity.assumptions import Assumptions, TableClass
from storeengine.capacity.bill import MONTH_S, monthly_bill, total_usd
from storeengine.capacity.limits import Direction, units_in
from storeengine.capacity.loads import Load, whole_units
from storeengine.capacity.prices import Prices
from storeengine.capacity.units import write_units
from storeengine.items.schema import TableDefinition, Throughput
from storeengine.items.types import Document

_OUTCOMES = ("rewritten", "failed", "differed", "uncompared")

_Owner: TypeAlias = tuple[str, str | None]
"""What has capacity of its own: a table with its local indexes, or a global index."""


def result_of(replay: Replay, seconds: int, prices: Prices) -> Document:
    """`seconds` are those of the recording that had a request, so idle time lowers no price."""
    billing, tallies = replay.changes.billing, replay.tallies.values()
    # Those that break come first, and then the dearest.
    patterns = sorted(
        _patterns(replay, prices), key=lambda one: (not one["examples"], -one["before"]["usd_a_month"])
    )
    # Fixed capacity costs the same whatever it serves. It would hide what a change to the tables does.
    is_resized = billing is None and any(one.throughput for one in replay.before.tables.values())
    before = _bill(replay.before, replay.seconds[0], None, seconds, prices, is_resized=is_resized)
    after = _bill(replay.after, replay.seconds[1], billing, seconds, prices, is_resized=is_resized)
    return {
        "seconds": seconds,
        "before": _figures(_sum(one.before for one in tallies)) | before,
        "after": _figures(_sum(one.after for one in tallies)) | after,
        "saving_usd_a_month": before["usd_a_month"] - after["usd_a_month"],
        "is_resized": is_resized,
        "left_out": replay.left_out,
        "unrecorded_writes": list(_unrecorded_writes(replay, prices)),
        **{name: sum(one[name] for one in patterns) for name in _OUTCOMES},
        "patterns": patterns,
    }


def _unrecorded_writes(replay: Replay, prices: Prices) -> Iterator[Document]:
    """Each changed table whose writes the saving leaves out, with an estimate where live traffic allows."""
    changes, parts = replay.changes, (part for one in replay.patterns.values() for part in one.parts)
    written = {part.table for part in parts if part.action in WRITES}
    missed = [rate for rate in changes.rates if replay.volumes.keys().isdisjoint(rate.patterns)]
    for name in sorted(changes.tables & replay.before.tables.keys()):
        if writes := sum(rate.writes_a_month.get(name, 0) for rate in missed):
            sizes = (replay.after.mean_bytes[name, one.name] for one in changes.indexes if one.table == name)
            counts = Counts(units={f"{name}//{Direction.WRITE}": writes * sum(map(write_units, sizes))})
            usd = usd_of("", counts, prices, {name: replay.before.tables[name].table_class or "STANDARD"})
            yield {"table": name, "writes_a_month": writes, "usd_a_month": usd}
        elif name not in written:
            yield {"table": name, "writes_a_month": None, "usd_a_month": None}


def _patterns(replay: Replay, prices: Prices) -> Iterator[Document]:
    classes = {name: table.table_class or "STANDARD" for name, table in replay.before.tables.items()}
    stored = (Seen(replay.patterns[digest], one.before, {digest}) for digest, one in replay.tallies.items())
    for seen in merged(stored):
        pattern, tallies = seen.pattern, [replay.tallies[digest] for digest in sorted(seen.members)]
        months = zip(*(one.monthly for one in tallies), strict=True)
        before_usd, after_usd = (usd_of(pattern.operation, _sum(side), prices, classes) for side in months)
        parts = zip(pattern.parts, seen.counts.parts, strict=True)
        yield {
            "id": seen.id,
            "operation": pattern.operation,
            "parts": [describe_part(part) | {"count": count} for part, count in parts],
            "calls": seen.counts.calls,
            "before": _figures(seen.counts) | {"usd_a_month": before_usd},
            "after": _figures(_sum(one.after for one in tallies)) | {"usd_a_month": after_usd},
            **{name: sum(one.outcomes[name] for one in tallies) for name in _OUTCOMES},
            "examples": [example for one in tallies for example in one.examples][:EXAMPLES],
        }


def _sum(each: Iterable[Counts]) -> Counts:
    total = Counts()
    for counts in each:
        total.add(counts)
    return total


def _figures(counts: Counts) -> Document:
    """A failed condition is billed too."""
    units = {f"{one}_units": counts.total(one) + counts.total(one, failed=True) for one in Direction}
    return {"calls": counts.calls, "scanned": counts.scanned, **units}


def _bill(
    copy: Copy,
    by_second: Mapping[int, Counts],
    billing: Billing | None,
    seconds: int,
    prices: Prices,
    *,
    is_resized: bool,
) -> Document:
    used: defaultdict[tuple[_Owner, Direction], dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for second, counts in by_second.items():
        for lane in (*counts.by_lane(), *counts.by_lane(failed=True)):
            owner = _owner(copy.tables[lane.table], lane.index_name)
            used[owner, lane.direction][second] += lane.units / MONTH_S
    stored: Counter[_Owner] = Counter()
    for (name, index), size_bytes in copy.stored_bytes.items():
        stored[_owner(copy.tables[name], index)] += size_bytes
    loads, shortfalls = [], []
    for owner in sorted({*stored, *(owner for owner, _ in used)}, key=str):
        table = copy.tables[owner[0]]
        means = {one: sum(used[owner, one].values()) for one in Direction}
        peaks = (max(used[owner, one].values(), default=0) * seconds for one in Direction)
        sized = Throughput(*map(whole_units, peaks))
        throughput = _throughput(table, owner[1], billing, sized, is_resized=is_resized)
        loads.append(
            Load(
                *owner,
                read_units=means[Direction.READ],
                write_units=means[Direction.WRITE],
                storage_bytes=stored[owner],
                table_class=cast("TableClass", table.table_class or "STANDARD"),
                throughput=throughput,
            )
        )
        shortfalls += [
            {"table": owner[0], "index": owner[1], "direction": one, "needed": mean, "provisioned": units}
            for one, mean in means.items()
            if throughput and whole_units(mean) > (units := units_in(throughput, one))
        ]
    lines = monthly_bill(loads, Assumptions(), prices)
    return {
        "stored_bytes": stored.total(),
        "usd_a_month": total_usd(lines),
        "bill": [{"name": line.name, "usd": line.usd, "arithmetic": line.arithmetic} for line in lines],
        "shortfalls": shortfalls,
    }


def _owner(table: TableDefinition, index: str) -> _Owner:
    return table.name, index if index and all(one.name != index for one in table.local_indexes) else None


def _throughput(
    table: TableDefinition, index: str | None, billing: Billing | None, sized: Throughput, *, is_resized: bool
) -> Throughput | None:
    if billing is not None:
        given = Throughput(billing.read_units or sized.read_units, billing.write_units or sized.write_units)
        return given if billing.mode == "provisioned" else None
    if table.throughput is None:
        return None
    defined = {None: table.throughput} | {one.name: one.throughput for one in table.global_indexes}
    return sized if is_resized else defined.get(index) or sized
