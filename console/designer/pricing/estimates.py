"""A design's monthly cost. No Django and no I/O, so that it also runs on a file with no cluster."""

from console.designer.model.design import Design
from console.designer.model.work import Work, Workload
from console.designer.model.workloads import workload_of
from console.designer.pricing.copies import left_unpriced
from console.designer.pricing.loads import loads_of, name_of
from console.designer.pricing.projections import compare_projections
from console.designer.pricing.reports import pattern_row, report, traffic_usd
from storeengine.capacity import calls
from storeengine.capacity.bill import monthly_bill, total_usd
from storeengine.capacity.prices import Prices
from storeengine.items.types import Document


def monthly_usd(design: Design, prices: Prices | None = None) -> float:
    loads = loads_of(design.tables, workload_of(design))
    return total_usd(monthly_bill(loads, design.assumptions, prices or Prices()))


def estimate(design: Design, prices: Prices | None = None) -> Document:
    prices, workload = prices or Prices(), workload_of(design)
    priced = {work.position for work in workload.works}
    bill = report(loads_of(design.tables, workload), design.assumptions, prices)
    for table in design.tables:
        if names := left_unpriced(table):
            bill["warnings"].append(f"The bill leaves out the {', '.join(names)} of {table.name}.")
    return {
        **bill,
        "patterns": [_pattern(design, work, prices) for work in workload.works],
        "unpriced": [
            name_of(pattern, position)
            for position, pattern in enumerate(design.patterns)
            if position not in priced
        ],
        "projections": compare_projections(design, workload, prices),
    }


def steps_of(work: Work) -> list[calls.Step]:
    steps = [
        calls.reads(
            one.what,
            one.index,
            one.size_bytes,
            one.times,
            consistent=one.consistent,
            transactional=one.transactional,
        )
        for one in work.reads
    ]
    for write in work.writes:
        sizes = write.before_bytes, write.after_bytes, write.times
        if write.index is None:
            what = f"{write.action} {write.entity}"
            steps.append(calls.item_writes(what, *sizes, transactional=write.transactional))
        else:
            steps.append(calls.entry_writes(write.index, *sizes, moves=write.moves))
    return steps


def _pattern(design: Design, work: Work, prices: Prices) -> Document:
    usd = traffic_usd(loads_of([work.table], Workload((work,), ())), design.assumptions, prices)
    name = name_of(work.pattern, work.position)
    row = pattern_row(name, work.table.name, work.pattern.rate, steps_of(work), usd)
    return {**row, "position": work.position}
