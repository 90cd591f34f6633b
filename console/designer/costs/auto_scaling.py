"""Auto scaling of live tables. With a time scale of 60, each second counts as one of the rules' minutes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from time import time

from django.db.models import F, Sum

from console.cluster.catalog.tables import entries, members
from console.common.rest.edits import Values, merged
from console.data.capacity.models import UsageSample
from console.designer.costs.models import ScalingActivity
from storeengine import regions
from storeengine.capacity.decreases import may_decrease
from storeengine.capacity.limits import TABLE_QUOTA_UNITS, Direction, units_in
from storeengine.capacity.scaling import WATCHED_MINUTES, Policy, next_capacity
from storeengine.errors import ValidationError
from storeengine.items.scaling import Lane, ScalingTarget, Tracking
from storeengine.items.schema import Index, Table, TableDefinition, Throughput
from storeengine.items.types import Document
from storeengine.operations.tables.scaling import bounded, live_targets, owners, target_of, with_targets
from storeengine.operations.tables.throughput import with_throughput

TIME_SCALES = (1, 5, 10, 30, 60)
"""Each makes a minute last whole seconds, which is what usage is stored in."""
ACTIVITIES_KEPT = 50


def describe(table: Table) -> Document:
    activities = ScalingActivity.objects.filter(table_id=table.id)
    time_scale, policies = _settings(table.definition)
    return {
        "time_scale": time_scale,
        "policies": policies,
        "capacities": [
            {"index": name or None, "direction": direction, "units": units_in(units, direction)}
            for name, owner in owners(table.definition).items()
            if (units := owner.throughput)
            for direction in Direction
        ],
        "activities": [
            {**row, "index": row["index"] or None}
            for row in activities.values("at", "index", "direction", "from_units", "to_units")
        ],
    }


def _settings(definition: TableDefinition) -> tuple[int, list[Document]]:
    targets = live_targets(definition)
    return targets[0].time_scale if targets else 1, [
        {
            "index": target.index or None,
            "direction": target.direction,
            "min_units": target.min_units,
            "max_units": target.max_units,
            "target_percent": target.tracking and _plain(target.tracking.target_percent),
        }
        for target in targets
    ]


def _plain(number: float) -> float:
    """Without a fraction if it has none, for clients that read a whole number."""
    return int(number) if number == int(number) else number


def set_policies(
    table: Table, time_scale: int, policies: Sequence[Document], seen: Values | None = None
) -> None:
    """Replace all of the table's policies, or those that differ from `seen`."""
    members.update(table.name, partial(_with_policies, _by_name(time_scale, policies), seen))


def _with_policies(wanted: Values, seen: Values | None, table: Table) -> TableDefinition:
    """What only AWS clients set, such as a policy's name and a target's tags, stays."""
    definition, now = table.definition, time()
    outcome = dict(wanted) if seen is None else merged(seen, wanted, _by_name(*_settings(definition)))
    time_scale, targets = outcome.pop("time_scale"), []
    for policy in outcome.values():
        lane, percent = (policy["index"] or "", policy["direction"]), policy["target_percent"]
        target = bounded(definition, lane, policy["min_units"], policy["max_units"], now)
        tracking = percent and replace(target.tracking or Tracking(0, round(now, 3)), target_percent=percent)
        target = replace(target, tracking=tracking, time_scale=time_scale)
        if target != target_of(definition, lane):
            target = replace(target, watching_from=int(now))
        targets.append(target)
    return with_targets(replace(definition, scaling=()), targets)


def _by_name(time_scale: int, policies: Sequence[Document]) -> Values:
    named = {f"{one['index'] or ''}/{one['direction']}": dict(one) for one in policies}
    if len(named) < len(policies):
        raise ValidationError("The reads or writes of one table or index have two policies.")
    return {"time_scale": time_scale, **named}


def scale_tables(now: float) -> None:
    for table in entries.everywhere(is_scaled=True, deleting=False):
        for target in live_targets(table.definition):
            # Each Region's reads are its own, and all share their writes. No fault holds this back.
            update = members.update if target.direction == Direction.WRITE else entries.update
            with regions.place_of(table):
                update(table.name, partial(_scaled, target.lane, now))


def _scaled(lane: Lane, now: float, table: Table) -> TableDefinition:
    """Runs with the table's row locked, so the target and the capacity are both current."""
    definition = table.definition
    target, owner = target_of(definition, lane), owners(definition).get(lane[0])
    if target is None or owner is None or owner.throughput is None or table.status != "ACTIVE":
        return definition
    watching_anew = with_targets(definition, [replace(target, watching_from=int(now))])
    if target.watching_from > now + 1:
        # The clock was set back.
        return watching_anew
    direction = Direction(target.direction)
    capacity = units_in(owner.throughput, direction)
    wanted = _wanted(table, target, capacity, owner.history.decreases, now)
    if wanted == capacity:
        return definition
    _record(table, target, capacity, wanted, int(now))
    units = Throughput(
        *(wanted if one is direction else units_in(owner.throughput, one) for one in Direction)
    )
    if isinstance(owner, TableDefinition):
        return with_throughput(watching_anew, units, now)
    indexes = (with_throughput(one, units, now) if one is owner else one for one in definition.indexes)
    return replace(watching_anew, indexes=tuple(indexes))


def _wanted(
    table: Table, target: ScalingTarget, capacity: int, decreases: Sequence[float], now: float
) -> int:
    """A target without a policy, or whose policy is suspended, still keeps the capacity within its bounds."""
    scale = target.time_scale
    has_decrease = may_decrease([moment * scale for moment in decreases], now * scale)
    percent = target.tracking.target_percent if target.tracking else 100
    rules = Policy(target.min_units, min(target.max_units, TABLE_QUOTA_UNITS), percent)
    sharing = members.replicas_of(table) if target.direction == Direction.WRITE else [table]
    same = ((one, owners(one.definition).get(target.index)) for one in sharing if target.tracking)
    # A Region that is cut off sees few of the writes, so the busiest decides.
    used = [
        _minutes(one.storage_id(owner if isinstance(owner, Index) else None), target, int(now))
        for one, owner in same
        if owner
    ]
    minutes = [max(minute) for minute in zip(*used, strict=True)]
    wanted = next_capacity(rules, capacity, minutes, may_decrease=has_decrease)
    if target.scales_out if wanted > capacity else target.scales_in:
        return wanted
    return next_capacity(rules, capacity, (), may_decrease=has_decrease)


def _minutes(storage_id: int, target: ScalingTarget, now: int) -> list[float]:
    """The newest may not be stored yet, but the rules' delay leaves those out."""
    minute_s = 60 // target.time_scale
    count = min(WATCHED_MINUTES, (now - target.watching_from) // minute_s)
    start = now - count * minute_s
    samples = UsageSample.objects.filter(storage_id=storage_id, direction=target.direction, at__gte=start)
    by_minute = samples.annotate(minute=(F("at") - start) / minute_s).values_list("minute")
    units = dict(by_minute.annotate(Sum("units")))
    return [units.get(minute, 0) / minute_s for minute in range(count)]


def _record(table: Table, target: ScalingTarget, old: int, new: int, now: int) -> None:
    ScalingActivity.objects.create(
        table_id=table.id,
        at=now,
        index=target.index,
        direction=target.direction,
        from_units=old,
        to_units=new,
    )
    activities = ScalingActivity.objects.filter(table_id=table.id)
    activities.filter(id__in=activities.values("id")[ACTIVITIES_KEPT:]).delete()
