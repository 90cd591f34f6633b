"""Works out what each pattern reads and writes at the declared sizes, and what each table holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import ceil
from typing import TypeVar

from console.designer.model.blueprints import Blueprint
from console.designer.model.design import PAGED_READS, Action, Design, Mix, Part, Pattern
from console.designer.model.overlaps import reads_one_item, strays_of
from console.designer.model.plans import Plan, blueprint_for
from console.designer.model.specimens import Specimen
from console.designer.model.work import Holding, Read, Work, Workload, Write
from storeengine.capacity.figures import figure
from storeengine.errors import ValidationError
from storeengine.items.indexes import projected_names
from storeengine.items.schema import Index
from storeengine.operations.queries.page_reader import MAX_PAGE_BYTES, in_blocks

_Step = TypeVar("_Step", Read, Write)


def workload_of(design: Design) -> Workload:
    blueprints = [Blueprint.of(table) for table in design.tables]
    works = []
    for position, pattern in enumerate(design.patterns):
        with suppress(ValidationError):
            works.append(work_of(Plan.of(pattern, blueprint_for(pattern, blueprints)), position))
    return Workload(tuple(works), tuple(each for blueprint in blueprints for each in _holdings(blueprint)))


def work_of(plan: Plan, position: int = 0) -> Work:
    pattern, table = plan.pattern, plan.blueprint.design
    if not pattern.is_read:
        writes = (
            write
            for share, scale in _sizes(pattern.mix)
            for part, specimen in plan.parts
            for write in _writes(plan, part, specimen, share * part.mean, scale)
        )
        return Work(position, pattern, table, writes=_summed(writes))
    reads_at = _pages if pattern.operation in PAGED_READS else _gets
    reads = (
        replace(read, times=read.times * share)
        for share, scale in _sizes(pattern.mix)
        for read in reads_at(plan, scale)
    )
    return Work(position, pattern, table, reads=_summed(reads))


def evaluated(plan: Plan) -> list[tuple[Specimen, int]]:
    """How many items of each entity a Query or Scan evaluates. A limit thins them out evenly."""
    if plan.pattern.operation == "Scan":
        counts = [(each, each.entity.count) for each in plan.blueprint.specimens.values()]
    else:
        counts = [(each, part.count) for part, each in plan.parts]
        strays = [] if reads_one_item(plan) else strays_of(plan)
        counts += [(each, each.per_partition(plan.source.index)) for each in strays]
    counts = [(each, count) for each, count in counts if count and each.size_in(plan.source.index)]
    total = sum(count for _, count in counts)
    wanted = min(total, plan.pattern.limit or total)
    kept = []
    for specimen, count in counts:
        share = wanted * count // total
        wanted, total = wanted - share, total - count
        if share:
            kept.append((specimen, share))
    return kept


def _sizes(mix: Mix) -> list[tuple[float, float]]:
    """Shares of the calls that add up to 1, each with what its bytes are multiplied by."""
    whole = max(100, sum(each.percent for each in mix.sizes))
    sizes = [(each.percent / whole, each.size_percent / 100) for each in mix.sizes]
    return [*sizes, (round(1 - sum(share for share, _ in sizes), 9), 1)]


def _summed(steps: Iterable[_Step]) -> tuple[_Step, ...]:
    times: defaultdict[_Step, float] = defaultdict(int)
    for step in steps:
        times[replace(step, times=0)] += step.times
    return tuple(replace(step, times=total) for step, total in times.items() if total > 0)


def _gets(plan: Plan, scale: float) -> Iterator[Read]:
    pattern, missing = plan.pattern, plan.pattern.mix.missing_percent / 100
    manner = pattern.consistent, pattern.is_transaction
    for part, each in plan.parts:
        yield Read(each.name, None, part.mean * (1 - missing), ceil(each.size_in(None) * scale), *manner)
        yield Read(f"{each.name}, not found", None, part.mean * missing, 0, *manner)


def _means(plan: Plan) -> tuple[list[tuple[Specimen, float]], float]:
    """What an average call evaluates of each entity, and in all."""
    pattern = plan.pattern
    if pattern.operation == "Scan" or not any(part.fraction for part, _ in plan.parts):
        counts = evaluated(plan)
        return list(counts), sum(count for _, count in counts)
    strays = [] if reads_one_item(plan) else strays_of(plan)
    means = [(each, part.mean) for part, each in plan.parts]
    means += [(each, each.per_partition(plan.source.index)) for each in strays]
    means = [(each, mean) for each, mean in means if mean and each.size_in(plan.source.index)]
    whole = sum(mean for _, mean in means)
    total = min(whole, pattern.limit or whole)
    return [(each, mean * total / whole) for each, mean in means], total


def _pages(plan: Plan, scale: float) -> Iterator[Read]:
    """Each page is rounded on its own. Entities are taken to be evenly mixed over the pages."""
    pattern, fetches = plan.pattern, plan.fetches
    counts, total = _means(plan)
    # Where pages have a limit, a call that reads more has more of them.
    if pattern.page_limit:
        counts, total, scale = [(each, count * scale) for each, count in counts], total * scale, 1
    size_bytes = scale * sum(count * each.size_in(plan.source.index) for each, count in counts)
    fetched = [(each.name, count, ceil(each.size_in(None) * scale)) for each, count in counts if fetches]
    handled_bytes = size_bytes + sum(count * in_blocks(size) for _, count, size in fetched)

    def page(times: float, items: float) -> Read:
        what = f"a page of {figure(items)} {'item' if items == 1 else 'items'}"
        return Read(
            what, pattern.index_name, times, int(size_bytes * items / (total or 1)), pattern.consistent
        )

    per_page = ceil(MAX_PAGE_BYTES * total / handled_bytes) if handled_bytes else ceil(total) + 1
    per_page = min(per_page, pattern.page_limit or per_page)
    full_pages, rest = divmod(total, per_page)
    yield page(full_pages, per_page)
    # A full page has a cursor even if nothing follows, so only a limit spares the empty page after it.
    if rest or not total or total != pattern.limit:
        yield page(1, rest)
    for name, count, size in fetched:
        yield Read(f"{name}, fetched from the table", None, count, size, pattern.consistent)


def _writes(plan: Plan, part: Part, specimen: Specimen, times: float, scale: float) -> Iterator[Write]:
    pattern, mix = plan.pattern, plan.pattern.mix
    action = pattern.action_of(part)
    failed = times * mix.failed_percent / 100
    missed = (times - failed) * mix.missing_percent / 100 if action in ("update", "delete") else 0
    yield from _item_writes(pattern, specimen, action, times - failed - missed, scale)
    yield from _item_writes(pattern, specimen, "check", failed, scale)
    if action == "update":
        yield from _item_writes(pattern, specimen, "put", missed, scale)
    else:
        yield Write(specimen.name, "check", None, missed, 0, 0, pattern.is_transaction)


def _item_writes(
    pattern: Pattern, specimen: Specimen, action: Action, times: float, scale: float
) -> Iterator[Write]:
    """A put adds an item that was not there. An update gives what it sets another value of the same size."""
    definition = specimen.definition
    removed = specimen.affected_by(pattern.removes) if action == "update" else set()
    changed = specimen.affected_by(pattern.attributes) | removed if action == "update" else set()
    for index in (None, *(definition.indexes if action != "check" else ())) if times else ():
        held = projected_names(definition.keys, index) if index else None
        factor = scale if held is None else 1
        before = 0 if action == "put" else ceil(specimen.size_in(index) * factor)
        after = 0 if action == "delete" else ceil(specimen.size_in(index, without=removed) * factor)
        if index is None:
            yield Write(specimen.name, action, None, times, before, after, pattern.is_transaction)
        elif (before or after) and (action != "update" or (changed if held is None else changed & held)):
            moves = bool(before and after) and any(key.name in changed for key in index.keys.attributes)
            entries = times * _share_of(index, pattern.mix)
            yield Write(specimen.name, action, index.name, entries, before, after, moves=moves)


def _share_of(index: Index, mix: Mix) -> float:
    for each in mix.indexes:
        if each.index == index.name:
            held = each.included if each.projection == "INCLUDE" else ()
            has_grown = each.projection != "ALL" and (
                index.projection == "ALL" or not set(index.included) <= set(held)
            )
            return max(each.percent / 100, 1 if has_grown else 0)
    return 1


def _holdings(blueprint: Blueprint) -> Iterator[Holding]:
    for specimen in blueprint.specimens.values():
        for index in (None, *specimen.definition.indexes):
            if size_bytes := specimen.size_in(index):
                name = index.name if index else None
                yield Holding(blueprint.design, name, specimen.name, specimen.entity.count, size_bytes)
