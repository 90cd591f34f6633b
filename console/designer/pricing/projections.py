"""Each index under KEYS_ONLY, INCLUDE and ALL, with the rest of the design as it is."""

from dataclasses import replace
from typing import get_args

from console.designer.model.blueprints import Blueprint
from console.designer.model.design import Design, IndexDesign, TableDesign
from console.designer.model.plans import Plan
from console.designer.model.work import Workload
from console.designer.model.workloads import workload_of
from console.designer.pricing.loads import loads_of, name_of
from storeengine.capacity.bill import monthly_bill, total_usd
from storeengine.capacity.prices import Prices
from storeengine.items.schema import ProjectionType
from storeengine.items.types import Document

_PROJECTIONS: tuple[ProjectionType, ...] = get_args(ProjectionType)

_Needs = dict[str, dict[str, set[str]]]
"""By index and pattern, the attributes other than keys that are needed."""


def compare_projections(design: Design, workload: Workload, prices: Prices) -> list[Document]:
    if not any(table.indexes for table in design.tables):
        return []
    needs = [_needs(workload, table) for table in design.tables]
    # An index's projection changes only its own work, so one pass can try it on every index at once.
    variants = {projection: _variant(design, needs, projection) for projection in _PROJECTIONS}
    loads = [loads_of([table], workload) for table in design.tables]
    rows = []
    for place, table in enumerate(design.tables):
        others = [load for other, its in enumerate(loads) if other != place for load in its]
        for index in table.indexes:
            choices = []
            for projection, (tables, tried) in variants.items():
                mixed = _mixed(workload, table, tried, tables[place], index.name)
                lines = monthly_bill([*others, *loads_of([table], mixed)], design.assumptions, prices)
                choice = _choice(_projected(index, needs[place], projection), needs[place], mixed)
                choices.append({"projection": projection, **choice, "monthly_usd": total_usd(lines)})
            rows.append(
                {"table": table.name, "index": index.name, "current": index.projection, "choices": choices}
            )
    return rows


def _needs(workload: Workload, table: TableDesign) -> _Needs:
    blueprint = Blueprint.of(table)
    needs: _Needs = {index.name: {} for index in table.indexes}
    for work in workload.works:
        if work.table is table and work.pattern.index_name:
            plan = Plan.of(work.pattern, blueprint)
            keys = {
                key.name for key in plan.source.keys.attributes + plan.source.table.definition.keys.attributes
            }
            needs[work.pattern.index_name][name_of(work.pattern, work.position)] = plan.needed - keys
    return needs


def _variant(
    design: Design, needs: list[_Needs], projection: ProjectionType
) -> tuple[tuple[TableDesign, ...], Workload]:
    tables = tuple(
        replace(table, indexes=tuple(_projected(index, its, projection) for index in table.indexes))
        for table, its in zip(design.tables, needs, strict=True)
    )
    return tables, workload_of(replace(design, tables=tables))


def _projected(index: IndexDesign, needs: _Needs, projection: ProjectionType) -> IndexDesign:
    """INCLUDE keeps its own list, or else takes what the index's patterns need."""
    if projection != "INCLUDE" or index.projection == "INCLUDE":
        return replace(index, projection=projection)
    needed = tuple(sorted({name for names in needs[index.name].values() for name in names}))
    # DynamoDB refuses an empty list.
    return replace(index, projection=projection if needed else "KEYS_ONLY", included=needed)


def _mixed(
    workload: Workload, table: TableDesign, tried: Workload, tried_table: TableDesign, index: str
) -> Workload:
    """The table's workload, with that of one index taken from `tried`."""
    tried_works = {work.position: work for work in tried.works}
    works = []
    for work in (work for work in workload.works if work.table is table):
        other = tried_works.get(work.position, work)
        reads = other.reads if work.pattern.index_name == index else work.reads
        writes = [one for one in work.writes if one.index != index] + [
            one for one in other.writes if one.index == index
        ]
        works.append(replace(work, reads=reads, writes=tuple(writes)))
    holdings = [one for one in workload.holdings if one.table is table and one.index != index]
    holdings += [
        replace(one, table=table) for one in tried.holdings if one.table is tried_table and one.index == index
    ]
    return Workload(tuple(works), tuple(holdings))


def _choice(index: IndexDesign, needs: _Needs, workload: Workload) -> Document:
    included = index.included if index.projection == "INCLUDE" else ()
    lacking = [
        name
        for name, names in needs[index.name].items()
        if index.projection != "ALL" and names - set(included)
    ]
    reading = [work for work in workload.works if work.pattern.index_name == index.name]
    return {
        "included": list(included),
        "read_units": sum(work.read_units * work.pattern.rate for work in reading),
        "write_units": sum(
            write.units * work.pattern.rate
            for work in workload.works
            for write in work.writes
            if write.index == index.name
        ),
        "storage_bytes": sum(one.billed_bytes for one in workload.holdings if one.index == index.name),
        # A local index fetches what it lacks, and that is in its read units.
        "unserved": lacking if index.kind == "global" else [],
    }
