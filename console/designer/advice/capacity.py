"""Advice on a table or global index that has less capacity than its patterns need."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

from console.designer.advice.findings import Finding, Subject
from console.designer.model.design import Capacity
from console.designer.model.edits import Edit
from console.designer.model.work import Workload
from console.designer.pricing.loads import loads_of
from storeengine.capacity.limits import TABLE_QUOTA_UNITS, Direction, configured_limit
from storeengine.capacity.loads import Share, shares_of
from storeengine.items.schema import Index


def shortfalls(subject: Subject) -> Iterator[Finding]:
    workload = Workload(tuple(use.work for use in subject.uses), ())
    loads = {each.index: each for each in loads_of([subject.table], workload)}
    for index in (None, *subject.definition.global_indexes):
        # As in the bill, the Regions share the reads.
        home, *replicas = shares_of([loads[index.name if index else None]], subject.design.assumptions)
        for direction in Direction:
            yield from _shortfall(subject, index, direction, home)
        for replica in replicas:
            if replica.copy.read_capacity and subject.table.capacity:
                yield from _shortfall(subject, index, Direction.READ, replica)


def _shortfall(
    subject: Subject, index: Index | None, direction: Direction, share: Share
) -> Iterator[Finding]:
    mean, copy = share.used(direction), share.copy
    peak = ceil(round(mean * subject.design.assumptions.peak_ratio, 6))
    limit = configured_limit(index or subject.definition, direction)
    # With a policy from an imported template, the provisioned units are only where it starts.
    scaling = copy.read_scaling if direction is Direction.READ else copy.write_scaling
    scales_to = scaling.most if scaling and subject.table.capacity else None
    units = scales_to or copy.read_capacity or (limit.units if limit else TABLE_QUOTA_UNITS)
    if peak <= units:
        return
    name = (index.name if index else subject.table.name) + (
        f" in {copy.region}" if copy.read_capacity else ""
    )
    kind, title = "low_capacity", f"{name} has too little {direction} capacity"
    reason = (
        f"It takes {mean:,.1f} {direction} units a second, and {peak:,} at the peak, but may "
        f"{'scale to' if scales_to else 'use'} {units:,.0f}."
    )
    if index and direction is Direction.WRITE:
        kind, title = "gsi_throttles", f"{name} would throttle writes to {subject.table.name}"
        reason += " While a global index is out of capacity, writes to its table are refused."
    else:
        reason += " Once its burst is spent, the rest is throttled."
    finding = Finding(kind, "error" if mean > units else "warning", subject.path_of(index), title, reason)
    if peak <= TABLE_QUOTA_UNITS and not scales_to and not copy.read_capacity:
        label = f"Give {name} {peak:,} {direction} units"
        finding = replace(finding, label=label, edits=(_raised(subject, index, direction, peak),))
    yield finding


def _raised(subject: Subject, index: Index | None, direction: Direction, units: int) -> Edit:
    path = subject.path_of(index)
    if old := (index or subject.definition).throughput:
        is_read = direction is Direction.READ
        capacity = Capacity(units, old.write_units) if is_read else Capacity(old.read_units, units)
        return Edit((*path, "capacity"), capacity)
    owner = (
        next(each for each in subject.table.indexes if each.name == index.name) if index else subject.table
    )
    caps = {**owner.settings["OnDemandThroughput"], f"Max{direction.title()}RequestUnits": units}
    return Edit((*path, "settings"), {**owner.settings, "OnDemandThroughput": caps})
