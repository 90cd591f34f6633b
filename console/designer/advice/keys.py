"""Advice on load that gathers on one partition key."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil, inf

from console.designer.advice.findings import Finding, Subject
from console.designer.advice.shards import sharded
from console.designer.model.design import Pattern
from console.designer.model.edits import edited
from console.designer.model.specimens import Specimen
from storeengine.capacity.figures import figure
from storeengine.capacity.limits import KEY_UNITS, Direction
from storeengine.items.schema import Index

FEW_KEYS = 20
MANY_ITEMS = 10_000
LOPSIDED = 0.3
MAX_SHARDS = 1000
_WORTHWHILE = 0.75
_USUAL_SHARDS = 10


def crowded_keys(subject: Subject) -> Iterator[Finding]:
    for index in (None, *subject.definition.global_indexes):
        groups: defaultdict[str, list[Specimen]] = defaultdict(list)
        for specimen in subject.held_by(index):
            groups[specimen.partition_template(index)].append(specimen)
        for template, specimens in groups.items():
            yield from _crowding(subject, index, template, specimens)


def _crowding(
    subject: Subject, index: Index | None, template: str, specimens: list[Specimen]
) -> Iterator[Finding]:
    where = index.name if index else subject.table.name
    key_count = max(specimen.partition_count(index) for specimen in specimens)
    item_count = sum(specimen.entity.count for specimen in specimens)
    peaks = _busiest_key(subject, index, specimens, key_count)
    direction = max(Direction, key=lambda each: peaks[each] / KEY_UNITS[each])
    load = peaks[direction] / KEY_UNITS[direction]
    skew, pattern_name = _most_skewed(subject, index, specimens)
    if load > 1:
        kind, title, shards = "hot_key", f"The key {template} of {where} runs hot", ceil(2 * load)
        reason = (
            f"At the peak its busiest value takes {peaks[direction]:,.0f} {direction} units a second, and "
            f"one partition key serves {KEY_UNITS[direction]:,}, whatever the table's capacity."
        )
    elif key_count <= FEW_KEYS and item_count >= MANY_ITEMS:
        kind, title = "low_cardinality", f"The key {template} of {where} has few values"
        shards = max(_USUAL_SHARDS, FEW_KEYS // key_count + 1)
        reason = (
            f"{item_count:,} items share {key_count} partition {'key' if key_count == 1 else 'keys'}. "
            f"Each serves {KEY_UNITS[Direction.WRITE]:,} write and {KEY_UNITS[Direction.READ]:,} read units "
            f"a second at most, and the busiest is at {load:.0%} of that."
        )
    elif load and skew >= LOPSIDED:
        room = float(f"{1 / load:.2g}")
        kind, title, shards = (
            "lopsided_key",
            f"The key {template} of {where} has one busy value",
            _USUAL_SHARDS,
        )
        reason = (
            f"It takes {skew:.0%} of {pattern_name}. One partition key serves {KEY_UNITS[direction]:,} "
            f"{direction} units a second, so it would be throttled at {figure(room)} times this traffic."
        )
    else:
        return
    shards = min(shards, MAX_SHARDS)
    edits = sharded(subject, index, specimens, shards)
    after = Subject.of(edited(subject.design, edits), subject.position) if edits else None
    label = None
    if after is None:
        reason += f" Use an attribute with more values, or end the key in one of {shards:,} shard numbers."
    elif _load_after(after, index, specimens) > (load * _WORTHWHILE if kind == "lopsided_key" else 1):
        reason += (
            f" Even {shards:,} shards would not cool it, as a read must then ask each of them. The price is "
            "that of trying. Use a cache, or an attribute with more values."
        )
    else:
        label = f"Spread it over {shards:,} shards"
        reason += (
            " With shards, the key ends in a number that each write picks, and a read that cannot work the "
            "number out asks every shard. The price includes those reads."
        )
    yield Finding(kind, "warning", subject.path_of(index), title, reason, label, edits)


def _load_after(after: Subject, index: Index | None, specimens: list[Specimen]) -> float:
    index = next((each for each in after.definition.indexes if index and each.name == index.name), None)
    if not all(each.name in after.blueprint.specimens for each in specimens):
        return inf
    specimens = [after.blueprint.specimens[each.name] for each in specimens]
    peaks = _busiest_key(after, index, specimens, max(each.partition_count(index) for each in specimens))
    return max(peaks[each] / KEY_UNITS[each] for each in Direction)


def _skew(pattern: Pattern, index: Index | None, specimen: Specimen) -> float:
    """A write's own skew is over the table's keys, and says nothing of an index that is keyed otherwise."""
    if (
        index is None
        or pattern.is_read
        or specimen.partition_template(None) == specimen.partition_template(index)
    ):
        return pattern.hottest_percent / 100
    return (
        max((each.hottest_percent for each in pattern.mix.indexes if each.index == index.name), default=0)
        / 100
    )


def _most_skewed(subject: Subject, index: Index | None, specimens: list[Specimen]) -> tuple[float, str]:
    """The largest share that a pattern gives to one of these keys, and that pattern's name."""
    names, sources = {each.name for each in specimens}, subject.paid_by(index)
    skews = (
        (_skew(use.work.pattern, index, specimens[0]), use.name)
        for use in subject.uses
        if use.work.pattern.operation != "Scan" and any(each.name in names for _, each in use.plan.parts)
        if any(step.index in sources for step in use.work.reads or use.work.writes)
    )
    return max(skews, default=(0, ""))


def _busiest_key(
    subject: Subject, index: Index | None, specimens: list[Specimen], key_count: int
) -> dict[Direction, float]:
    """Units a second at the peak. A Scan favours no key."""
    names = {specimen.name for specimen in specimens}
    sources = subject.paid_by(index)
    peaks = dict.fromkeys(Direction, 0.0)
    for use in subject.uses:
        pattern = use.work.pattern
        skew = _skew(pattern, index, specimens[0])
        calls = pattern.rate * subject.design.assumptions.peak_ratio * max(skew, 1 / key_count)
        writes = (write for write in use.work.writes if write.index in sources and write.entity in names)
        peaks[Direction.WRITE] += calls * sum(write.units for write in writes)
        if pattern.operation != "Scan" and use.plan.parts[0][1].name in names:
            peaks[Direction.READ] += calls * sum(
                read.units for read in use.work.reads if read.index in sources
            )
    return peaks
