"""A table's auto scaling as Terraform."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from console.designer.formats.hcl import Block, Code
from console.designer.formats.kept import Side
from console.designer.formats.members import as_list, present
from console.designer.formats.parts import Part, TableParts
from console.designer.formats.portable import Identifiers
from console.designer.formats.scaling import POLICY
from storeengine.items.types import Document

BOUNDS = {"min_capacity": "MinCapacity", "max_capacity": "MaxCapacity"}
SUSPENDED = {
    "dynamic_scaling_in_suspended": "DynamicScalingInSuspended",
    "dynamic_scaling_out_suspended": "DynamicScalingOutSuspended",
    "scheduled_scaling_suspended": "ScheduledScalingSuspended",
}
TRACKING = {
    "target_value": "TargetValue",
    "scale_in_cooldown": "ScaleInCooldown",
    "scale_out_cooldown": "ScaleOutCooldown",
    "disable_scale_in": "DisableScaleIn",
}
ACTION = {
    "name": "ScheduledActionName",
    "schedule": "Schedule",
    "timezone": "Timezone",
}
TIMES = {"start_time": "StartTime", "end_time": "EndTime"}


def scaling_blocks(parts: TableParts, table_label: str, region: Any, names: Identifiers) -> Iterator[Block]:
    for (index, side), scaling in parts.scaling.items():
        label = names.snake(f"{table_label} {index} {side}", "table")
        path = f"table/${{aws_dynamodb_table.{table_label}.name}}" + (f"/index/{index}" if index else "")
        address = {
            "service_namespace": "dynamodb",
            "resource_id": Code(f'"{path}"'),
            "scalable_dimension": f"dynamodb:{'index' if index else 'table'}:{side}CapacityUnits",
        }
        of_target = {"region": region} | {
            each: Code(f"aws_appautoscaling_target.{label}.{each}") for each in address
        }
        actions = list(_actions(scaling, label, of_target, names))
        yield _target(scaling, label, {"region": region} | address, is_scheduled=bool(actions))
        if scaling.peek(POLICY, "TargetValue"):
            yield _policy(scaling, label, of_target, side)
        yield from actions


def _taken(part: Part, arguments: dict[str, str], *path: str) -> Document:
    return present(**{name: part.take(*path, source) for name, source in arguments.items()})


def _target(scaling: Part, label: str, address: Document, *, is_scheduled: bool) -> Block:
    blocks = []
    if suspended := _taken(scaling, SUSPENDED, "SuspendedState"):
        blocks.append(Block("suspended_state", suspended))
    if is_scheduled:
        # Otherwise each apply would undo the action that ran last.
        blocks.append(Block("lifecycle", {"ignore_changes": list(map(Code, BOUNDS))}))
    return Block(f'resource "aws_appautoscaling_target" "{label}"', address | _taken(scaling, BOUNDS), blocks)


def _policy(scaling: Part, label: str, address: Document, side: Side) -> Block:
    metric = {"predefined_metric_type": f"DynamoDB{side}CapacityUtilization"}
    tracking = Block(
        "target_tracking_scaling_policy_configuration",
        _taken(scaling, TRACKING, POLICY),
        [Block("predefined_metric_specification", metric)],
    )
    arguments = {"name": label, "policy_type": "TargetTrackingScaling"} | address
    return Block(f'resource "aws_appautoscaling_policy" "{label}"', arguments, [tracking])


def _actions(scaling: Part, label: str, address: Document, names: Identifiers) -> Iterator[Block]:
    if not as_list(scaling.peek("ScheduledActions")):
        return
    for place, given in enumerate(scaling.take("ScheduledActions"), 1):
        action = scaling.inner(f"scheduled action {place} of {scaling.label}", given)
        if all(action.peek(name) for name in ("ScheduledActionName", "Schedule")):
            name = names.snake(f"{label} action {place}", "table")
            bounds = Block("scalable_target_action", _taken(action, BOUNDS, "ScalableTargetAction"))
            header = f'resource "aws_appautoscaling_scheduled_action" "{name}"'
            times = {argument: _with_zone(each) for argument, each in _taken(action, TIMES).items()}
            yield Block(header, _taken(action, ACTION) | times | address, [bounds])


def _with_zone(time: Any) -> Any:
    """The provider refuses a time without one. In a template, that is UTC."""
    with suppress(TypeError, ValueError):
        if (moment := datetime.fromisoformat(time)).tzinfo is None:
            return f"{moment.isoformat()}Z"
    return time
