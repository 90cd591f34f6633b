"""Adds a design's work up by who pays for it: a table with its local indexes, or a global index."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from console.designer.model.design import Capacity, Pattern, TableDesign
from console.designer.model.work import Holding, Workload
from console.designer.pricing.copies import copies_of
from storeengine.capacity.loads import Load
from storeengine.items.schema import Throughput

_GROWTH = {"put": 1, "delete": -1}


def name_of(pattern: Pattern, position: int) -> str:
    return pattern.name or f"Pattern {position + 1}"


def loads_of(tables: Iterable[TableDesign], workload: Workload) -> list[Load]:
    return [load for table in tables for load in _table_loads(table, workload)]


def _table_loads(table: TableDesign, workload: Workload) -> Iterator[Load]:
    capacities: dict[str | None, Capacity | None] = {None: table.capacity}
    for index in table.indexes:
        if index.kind == "global":
            capacities[index.name] = table.capacity and (index.capacity or table.capacity)

    def payer(index: str | None) -> str | None:
        return index if index in capacities else None

    reads, writes, stored, expiries = (defaultdict[str | None, float](float) for _ in range(4))
    for work in workload.works:
        if work.table is table:
            for read in work.reads:
                reads[payer(read.index)] += read.units * work.pattern.rate
            for write in work.writes:
                writes[payer(write.index)] += write.units * work.pattern.rate
    holdings = [holding for holding in workload.holdings if holding.table is table]
    for holding in holdings:
        stored[payer(holding.index)] += holding.billed_bytes
        expiries[payer(holding.index)] += _expiry_units(holding, workload)
    for name, capacity in capacities.items():
        yield Load(
            table.name,
            name,
            reads[name],
            writes[name],
            stored[name],
            sum(holding.count for holding in holdings if holding.index == name),
            table.table_class,
            Throughput(capacity.read_units, capacity.write_units) if capacity else None,
            expiries[name],
            copies_of(table, name),
        )


def _expiry_units(holding: Holding, workload: Workload) -> float:
    """Every item with a time to live that is put, and that no pattern deletes, expires in the end."""
    table = holding.table
    attributes = (one for each in table.entities if each.name == holding.entity for one in each.attributes)
    if not any((each.name, each.type) == (table.ttl_attribute, "N") for each in attributes):
        return 0
    growth = sum(
        _GROWTH.get(write.action, 0) * work.pattern.rate * replace(write, transactional=False).units
        for work in workload.works
        if work.table is table
        for write in work.writes
        if (write.entity, write.index) == (holding.entity, holding.index)
    )
    return max(0, growth)
