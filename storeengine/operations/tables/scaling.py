"""Changes to a table's auto scaling, which the console, DynamoDB's API and Application Auto Scaling share."""

from collections.abc import Iterable
from dataclasses import replace

from storeengine.capacity.limits import TABLE_QUOTA_UNITS, Direction
from storeengine.errors import LimitExceededError, ValidationError
from storeengine.items.scaling import Lane, ScalingTarget
from storeengine.items.schema import Index, TableDefinition

MIN_TARGET_PERCENT = 10
MAX_TARGET_PERCENT = 90
MAX_BOUND_UNITS = 2**31 - 1
"""A maximum may be above the quota, as an account's may have been raised. Scaling stops at the quota."""
MAX_TARGETS = 100
"""Of one table. Only those of deleted indexes can bring it so far."""


def owners(table: TableDefinition) -> dict[str, TableDefinition | Index]:
    """Whatever has capacity of its own, by the name that a lane gives it."""
    return {"": table, **{index.name: index for index in table.global_indexes}}


def target_of(table: TableDefinition, lane: Lane) -> ScalingTarget | None:
    return next((target for target in table.scaling if target.lane == lane), None)


def live_targets(table: TableDefinition) -> list[ScalingTarget]:
    """Without those of deleted indexes."""
    return [target for target in table.scaling if target.index in owners(table)]


def bounded(table: TableDefinition, lane: Lane, least: int, most: int, now: float) -> ScalingTarget:
    """The lane's target with these bounds, or a new one."""
    if table.throughput is None:
        raise ValidationError(f"{table.name} is billed on demand. Only a provisioned table can auto-scale.")
    if lane[0] not in owners(table):
        raise ValidationError(f"{table.name} has no global index named {lane[0]}.")
    if least > most:
        raise ValidationError(
            f"Maximum capacity cannot be less than minimum capacity: {least} is above the maximum, {most}."
        )
    if not 1 <= least <= TABLE_QUOTA_UNITS:
        raise ValidationError(f"The minimum, {least}, must be from 1 to {TABLE_QUOTA_UNITS}.")
    if most > MAX_BOUND_UNITS:
        raise ValidationError(f"The maximum, {most}, is above {MAX_BOUND_UNITS}.")
    if (target := target_of(table, lane)) is not None:
        return replace(target, min_units=least, max_units=most)
    if len(table.scaling) >= MAX_TARGETS:
        raise LimitExceededError(f"A table has at most {MAX_TARGETS} scalable targets.")
    time_scale = table.scaling[0].time_scale if table.scaling else 1
    return ScalingTarget(*lane, least, most, round(now, 3), int(now), time_scale=time_scale)


def with_targets(table: TableDefinition, targets: Iterable[ScalingTarget]) -> TableDefinition:
    """Each takes the place of any that its lane has."""
    by_lane = {target.lane: target for target in (*table.scaling, *targets)}
    return replace(table, scaling=tuple(by_lane[lane] for lane in sorted(by_lane)))


def without_target(table: TableDefinition, lane: Lane) -> TableDefinition:
    return replace(table, scaling=tuple(target for target in table.scaling if target.lane != lane))


def with_shared_scaling(peer: TableDefinition, old: TableDefinition, new: TableDefinition) -> TableDefinition:
    """Replicas have one write capacity, over which different rules would fight.

    Each Region keeps its own tags and its policy's name, by which a deployment tool knows it.
    """
    if peer.throughput is None:
        return replace(peer, scaling=())
    for lane in {target.lane for target in (*old.scaling, *new.scaling)}:
        target, own = target_of(new, lane), target_of(peer, lane)
        if lane[1] != Direction.WRITE or target == target_of(old, lane):
            continue
        if target is None:
            peer = without_target(peer, lane)
            continue
        if own and own.tracking and target.tracking:
            target = replace(target, tracking=replace(target.tracking, name=own.tracking.name))
        peer = with_targets(peer, [replace(target, tags=own.tags if own else {})])
    return peer
