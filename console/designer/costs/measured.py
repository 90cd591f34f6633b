"""What a live table would cost on AWS if its recent traffic went on for a month."""

from statistics import fmean

from console.data.capacity.series import table_metrics
from console.data.tables import directory
from console.designer.pricing.reports import report
from storeengine.capacity.assumptions import Assumptions
from storeengine.capacity.limits import Direction
from storeengine.capacity.loads import Load
from storeengine.capacity.prices import Prices
from storeengine.capacity.units import billed_total_bytes
from storeengine.items.schema import Table
from storeengine.items.types import Document


def measured_cost(table: Table, window_s: int, prices: Prices) -> Document:
    metrics = table_metrics(table, window_s)
    step_s = metrics["step_s"]
    # The time before the table was made would only water its traffic down.
    steps = [step for step, at in enumerate(metrics["at"]) if at + step_s > table.created_at]
    used = {
        (source["index"], direction): [source[direction]["consumed"][step] for step in steps] or [0]
        for source in metrics["sources"]
        if source["kind"] != "local"
        for direction in Direction
    }
    definition, description = table.definition, directory.describe(table.name)
    stored = {None: _stored_bytes(description, "TableSizeBytes")} | {
        index["IndexName"]: _stored_bytes(index, "IndexSizeBytes")
        for index in description.get("GlobalSecondaryIndexes", ())
    }
    stored[None] += sum(
        _stored_bytes(index, "IndexSizeBytes") for index in description.get("LocalSecondaryIndexes", ())
    )
    throughputs = {None: definition.throughput} | {
        one.name: one.throughput for one in definition.global_indexes
    }
    loads = [
        Load(
            table.name,
            index,
            fmean(used[index, Direction.READ]),
            fmean(used[index, Direction.WRITE]),
            stored.get(index, 0),
            table_class="STANDARD"
            if definition.table_class in (None, "STANDARD")
            else "STANDARD_INFREQUENT_ACCESS",
            throughput=throughput,
        )
        for index, throughput in throughputs.items()
    ]
    totals = [sum(step) for step in zip(*used.values(), strict=True)]
    assumptions = Assumptions(peak_ratio=_peak_ratio(totals, step_s))
    return {**report(loads, assumptions, prices), "measured_s": len(steps) * step_s}


def _stored_bytes(description: Document, size_member: str) -> int:
    return billed_total_bytes(description.get(size_member, 0), description.get("ItemCount", 0))


def _peak_ratio(totals: list[float], step_s: int) -> float:
    """Of the busiest minute, as the burst covers anything shorter."""
    width = max(1, min(len(totals), 60 // step_s))
    peak = max(fmean(totals[start : start + width]) for start in range(len(totals) - width + 1))
    return round(max(1, peak / fmean(totals)), 2) if peak else 1
