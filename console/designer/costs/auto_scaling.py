"""Auto scaling of live tables. With a time scale of 60, each second counts as one of the rules' minutes."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from time import time

from django.db import transaction
from django.db.models import F, Sum

from console.cluster.catalog.tables import entries, members
from console.common.rest.edits import Values, merged
from console.data.capacity.models import UsageSample
from console.designer.costs.models import ScalingActivity, ScalingPolicy
from storeengine import regions
from storeengine.capacity.decreases import may_decrease
from storeengine.capacity.limits import Direction, units_in
from storeengine.capacity.scaling import WATCHED_MINUTES, Policy, next_capacity
from storeengine.errors import ValidationError
from storeengine.items.schema import Index, Table, TableDefinition, Throughput
from storeengine.items.types import Document
from storeengine.operations.tables.throughput import with_throughput

TIME_SCALES = (1, 5, 10, 30, 60)
"""Each makes a minute last whole seconds, which is what usage is stored in."""
ACTIVITIES_KEPT = 50


def describe(table: Table) -> Document:
    owners = _owners(table.definition)
    policies = [one for one in ScalingPolicy.objects.filter(table_id=table.id) if one.serial in owners]
    activities = ScalingActivity.objects.filter(table_id=table.id)
    return {
        "time_scale": policies[0].time_scale if policies else 1,
        "policies": [
            {"index": _index_name(owners[one.serial]), "direction": one.direction}
            | {name: getattr(one, name) for name in ("min_units", "max_units", "target_percent")}
            for one in policies
        ],
        "capacities": [
            {"index": _index_name(owner), "direction": direction, "units": units_in(units, direction)}
            for owner in owners.values()
            if (units := owner.throughput)
            for direction in Direction
        ],
        "activities": [
            {**row, "index": row["index"] or None}
            for row in activities.values("at", "index", "direction", "from_units", "to_units")
        ],
    }


@transaction.atomic
def set_policies(
    table: Table, time_scale: int, policies: Sequence[Document], seen: Values | None = None
) -> None:
    """Replace all of the table's policies, or those that differ from `seen`."""
    # Whoever else sets them, or acts on them, waits here.
    entries.locked_in_every_region(table.name)
    if seen is not None:
        now = describe(table)
        outcome = merged(seen, _by_name(time_scale, policies), _by_name(now["time_scale"], now["policies"]))
        time_scale, policies = outcome.pop("time_scale"), list(outcome.values())
    if policies and table.definition.throughput is None:
        raise ValidationError(f"{table.name} is billed on demand. Only a provisioned table can auto-scale.")
    serials = {_index_name(owner): serial for serial, owner in _owners(table.definition).items()}
    rows = {}
    for wanted in policies:
        index, direction = wanted["index"], wanted["direction"]
        if index not in serials:
            raise ValidationError(f"{table.name} has no global index named {index}.")
        if (index, direction) in rows:
            raise ValidationError(f"The {direction}s of {index or 'the table'} have two policies.")
        rules = Policy(wanted["min_units"], wanted["max_units"], wanted["target_percent"])
        rows[index, direction] = ScalingPolicy(
            table_id=table.id,
            serial=serials[index],
            direction=direction,
            time_scale=time_scale,
            watching_from=int(time()),
            **asdict(rules),
        )
    ScalingPolicy.objects.filter(table_id=table.id).delete()
    ScalingPolicy.objects.bulk_create(rows.values())
    _share_write_policies(table)


def _share_write_policies(table: Table) -> None:
    """Replicas have one write capacity, over which different policies would fight."""
    peers, writes = members.replicas_of(table)[1:], ScalingPolicy.objects.filter(direction=Direction.WRITE)
    writes.filter(table_id__in=[peer.id for peer in peers]).delete()
    for policy in writes.filter(table_id=table.id):
        for peer, serial in _like(_owners(table.definition)[policy.serial], peers):
            policy.pk, policy.table_id, policy.serial = None, peer.id, serial
            policy.save(force_insert=True)


def _like(owner: TableDefinition | Index, replicas: Sequence[Table]) -> list[tuple[Table, int]]:
    """The serial of the same table or index in each replica."""
    return [
        (replica, serial)
        for replica in replicas
        for serial, one in _owners(replica.definition).items()
        if _index_name(one) == _index_name(owner)
    ]


def _by_name(time_scale: int, policies: Sequence[Document]) -> Values:
    named = {f"{one['index'] or ''}/{one['direction']}": dict(one) for one in policies}
    if len(named) < len(policies):
        raise ValidationError("The reads or writes of one table or index have two policies.")
    return {"time_scale": time_scale, **named}


def scale_tables(now: float) -> None:
    for policy in ScalingPolicy.objects.filter(table__deleting=False).select_related("table"):
        # Each Region's reads are its own, and all share their writes. No fault holds this back.
        update = members.update if policy.direction == Direction.WRITE else entries.update
        with regions.place_of(policy.table):
            update(policy.table.name, partial(_scaled, policy.pk, now))


def _scaled(policy_id: int, now: float, table: Table) -> TableDefinition:
    """Runs with the table's row locked, so the policy and the capacity are both current."""
    definition = table.definition
    policy = ScalingPolicy.objects.filter(pk=policy_id, table_id=table.id).first()
    if policy is None or table.status != "ACTIVE":
        return definition
    owner = _owners(definition).get(policy.serial)
    if owner is None or owner.throughput is None:
        policy.delete()
        return definition
    if policy.watching_from > now + 1:
        # The clock was set back.
        policy.watching_from = int(now)
        policy.save(update_fields=["watching_from"])
    direction, scale = Direction(policy.direction), policy.time_scale
    capacity = units_in(owner.throughput, direction)
    has_decrease = may_decrease([moment * scale for moment in owner.history.decreases], now * scale)
    sharing = members.replicas_of(table) if direction is Direction.WRITE else [table]
    # A Region that is cut off sees few of the writes, so the busiest decides.
    used = [_minutes(one.part_id(serial), policy, int(now)) for one, serial in _like(owner, sharing)]
    minutes = [max(minute) for minute in zip(*used, strict=True)]
    wanted = next_capacity(policy.rules, capacity, minutes, may_decrease=has_decrease)
    if wanted == capacity:
        return definition
    _record(policy, owner, capacity, wanted, int(now))
    units = Throughput(
        *(wanted if one is direction else units_in(owner.throughput, one) for one in Direction)
    )
    if isinstance(owner, TableDefinition):
        return with_throughput(owner, units, now)
    indexes = (with_throughput(one, units, now) if one is owner else one for one in definition.indexes)
    return replace(definition, indexes=tuple(indexes))


def _minutes(storage_id: int, policy: ScalingPolicy, now: int) -> list[float]:
    """The newest may not be stored yet, but the rules' delay leaves those out."""
    minute_s = 60 // policy.time_scale
    count = min(WATCHED_MINUTES, (now - policy.watching_from) // minute_s)
    start = now - count * minute_s
    samples = UsageSample.objects.filter(storage_id=storage_id, direction=policy.direction, at__gte=start)
    by_minute = samples.annotate(minute=(F("at") - start) / minute_s).values_list("minute")
    units = dict(by_minute.annotate(Sum("units")))
    return [units.get(minute, 0) / minute_s for minute in range(count)]


def _record(policy: ScalingPolicy, owner: TableDefinition | Index, old: int, new: int, now: int) -> None:
    policy.watching_from = now
    policy.save(update_fields=["watching_from"])
    activities = policy.table.scaling_activities
    activities.create(
        at=now, index=_index_name(owner) or "", direction=policy.direction, from_units=old, to_units=new
    )
    activities.filter(id__in=activities.values("id")[ACTIVITIES_KEPT:]).delete()


def _owners(definition: TableDefinition) -> dict[int, TableDefinition | Index]:
    """Whatever has capacity of its own, by serial."""
    return {0: definition, **{index.serial: index for index in definition.global_indexes}}


def _index_name(owner: TableDefinition | Index) -> str | None:
    return owner.name if isinstance(owner, Index) else None
