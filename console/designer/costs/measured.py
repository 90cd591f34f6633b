"""What a live table would cost on AWS if its recent traffic went on for a month."""

from collections import defaultdict
from statistics import fmean

from console.cluster.catalog import region_list
from console.cluster.catalog.tables import members
from console.data.capacity.series import table_metrics
from console.data.tables import directory
from console.designer.pricing.reports import report
from storeengine.capacity.assumptions import Assumptions, TableClass
from storeengine.capacity.limits import Direction
from storeengine.capacity.loads import Copy, Load
from storeengine.capacity.prices import Prices
from storeengine.capacity.units import billed_total_bytes
from storeengine.items.schema import Table
from storeengine.items.types import Document


def measured_cost(table: Table, window_s: int, prices: Prices) -> Document:
    """Of a global table, in all of its Regions."""
    replicas = members.replicas_of(table)
    metrics = [table_metrics(replica, window_s) for replica in replicas]
    step_s = metrics[0]["step_s"]
    # The time before the table was made would only water its traffic down.
    made_at = min(replica.created_at for replica in replicas)
    steps = [step for step, at in enumerate(metrics[0]["at"]) if at + step_s > made_at]
    used = _used(metrics, steps)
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
    alone = Copy(has_recovery=definition.recovery is not None)
    loads = [
        Load(
            table.name,
            index,
            fmean(used[index, Direction.READ]),
            fmean(used[index, Direction.WRITE]),
            stored.get(index, 0),
            table_class=_class_of(table),
            throughput=throughput,
            copies=tuple(_copy(one, index) for one in replicas) if len(replicas) > 1 else (alone,),
        )
        for index, throughput in throughputs.items()
    ]
    totals = [sum(step) for step in zip(*used.values(), strict=True)]
    assumptions = Assumptions(peak_ratio=_peak_ratio(totals, step_s))
    return {**report(loads, assumptions, prices), "measured_s": len(steps) * step_s}


def _used(metrics: list[Document], steps: list[int]) -> dict[tuple[str | None, Direction], list[float]]:
    """Units a second at each step. Each replica meters its own reads, and the writes of all."""
    series: defaultdict[tuple[str | None, Direction], list[list[float]]] = defaultdict(list)
    for source in (source for one in metrics for source in one["sources"] if source["kind"] != "local"):
        for direction in Direction:
            consumed = source[direction]["consumed"]
            series[source["index"], direction].append([consumed[step] for step in steps] or [0])
    return {
        (index, direction): max(each, key=sum)
        if direction is Direction.WRITE
        else [sum(step) for step in zip(*each, strict=True)]
        for (index, direction), each in series.items()
    }


def _copy(replica: Table, index: str | None) -> Copy:
    definition = replica.definition
    units = next((one for one in definition.global_indexes if one.name == index), definition).throughput
    return Copy(
        region_list.name_of(replica.region),
        _class_of(replica),
        units.read_units if units else None,
        has_recovery=definition.recovery is not None,
    )


def _class_of(table: Table) -> TableClass:
    return "STANDARD" if table.definition.table_class in (None, "STANDARD") else "STANDARD_INFREQUENT_ACCESS"


def _stored_bytes(description: Document, size_member: str) -> int:
    return billed_total_bytes(description.get(size_member, 0), description.get("ItemCount", 0))


def _peak_ratio(totals: list[float], step_s: int) -> float:
    """Of the busiest minute, as the burst covers anything shorter."""
    width = max(1, min(len(totals), 60 // step_s))
    peak = max(fmean(totals[start : start + width]) for start in range(len(totals) - width + 1))
    return round(max(1, peak / fmean(totals)), 2) if peak else 1
