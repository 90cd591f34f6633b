"""Works out what each pattern reads and writes at the declared sizes, and what each table holds."""

from collections.abc import Iterator
from contextlib import suppress
from math import ceil

from console.designer.model.blueprints import Blueprint
from console.designer.model.design import PAGED_READS, Design, Part
from console.designer.model.overlaps import reads_one_item, strays_of
from console.designer.model.plans import Plan, blueprint_for
from console.designer.model.specimens import Specimen
from console.designer.model.work import Holding, Read, Work, Workload, Write
from storeengine.errors import ValidationError
from storeengine.items.indexes import projected_names
from storeengine.operations.queries.page_reader import MAX_PAGE_BYTES, in_blocks


def workload_of(design: Design) -> Workload:
    blueprints = [Blueprint.of(table) for table in design.tables]
    works = []
    for position, pattern in enumerate(design.patterns):
        with suppress(ValidationError):
            works.append(work_of(Plan.of(pattern, blueprint_for(pattern, blueprints)), position))
    return Workload(tuple(works), tuple(each for blueprint in blueprints for each in _holdings(blueprint)))


def work_of(plan: Plan, position: int = 0) -> Work:
    pattern, table = plan.pattern, plan.blueprint.design
    if pattern.operation in PAGED_READS:
        return Work(position, pattern, table, reads=tuple(_pages(plan)))
    if pattern.is_read:
        reads = (
            Read(each.name, None, part.count, each.size_in(None), pattern.consistent, pattern.is_transaction)
            for part, each in plan.parts
        )
        return Work(position, pattern, table, reads=tuple(reads))
    writes = (write for part, specimen in plan.parts for write in _writes(plan, part, specimen))
    return Work(position, pattern, table, writes=tuple(writes))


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


def _pages(plan: Plan) -> Iterator[Read]:
    """Each page is rounded on its own. Entities are taken to be evenly mixed over the pages."""
    pattern, counts, fetches = plan.pattern, evaluated(plan), plan.fetches
    total = sum(count for _, count in counts)
    size_bytes = sum(count * each.size_in(plan.source.index) for each, count in counts)
    fetched_bytes = sum(count * in_blocks(each.size_in(None)) for each, count in counts) if fetches else 0

    def page(times: int, items: int) -> Read:
        what = f"a page of {items:,} {'item' if items == 1 else 'items'}"
        return Read(what, pattern.index_name, times, size_bytes * items // (total or 1), pattern.consistent)

    per_page = ceil(MAX_PAGE_BYTES * total / (size_bytes + fetched_bytes)) if total else 1
    full_pages, rest = divmod(total, per_page)
    if full_pages:
        yield page(full_pages, per_page)
    # A full page has a cursor even if nothing follows, so only a limit spares the empty page after it.
    if rest or not total or total != pattern.limit:
        yield page(1, rest)
    for each, count in counts if fetches else ():
        yield Read(
            f"{each.name}, fetched from the table", None, count, each.size_in(None), pattern.consistent
        )


def _writes(plan: Plan, part: Part, specimen: Specimen) -> Iterator[Write]:
    """A put adds an item that was not there. An update gives what it sets another value of the same size."""
    pattern, definition = plan.pattern, specimen.definition
    action = pattern.action_of(part)
    removed = specimen.affected_by(pattern.removes) if action == "update" else set()
    changed = specimen.affected_by(pattern.attributes) | removed if action == "update" else set()
    for index in (None, *(definition.indexes if action != "check" else ())):
        before = 0 if action == "put" else specimen.size_in(index)
        after = 0 if action == "delete" else specimen.size_in(index, without=removed)
        if index is None:
            yield Write(specimen.name, action, None, part.count, before, after, pattern.is_transaction)
            continue
        held = projected_names(definition.keys, index)
        if (before or after) and (action != "update" or (changed if held is None else changed & held)):
            moves = bool(before and after) and any(key.name in changed for key in index.keys.attributes)
            yield Write(specimen.name, action, index.name, part.count, before, after, moves=moves)


def _holdings(blueprint: Blueprint) -> Iterator[Holding]:
    for specimen in blueprint.specimens.values():
        for index in (None, *specimen.definition.indexes):
            if size_bytes := specimen.size_in(index):
                name = index.name if index else None
                yield Holding(blueprint.design, name, specimen.name, specimen.entity.count, size_bytes)
