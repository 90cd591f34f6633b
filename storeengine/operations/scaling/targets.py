"""Application Auto Scaling's operations on scalable targets."""

import time
from dataclasses import replace

from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.scaling import Lane, ScalingTarget
from storeengine.items.schema import TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.requests.shapes import Attributes, Boolean, Integer, ListOf, Structure, Text
from storeengine.operations.scaling import names
from storeengine.operations.scaling.lookup import (
    LANE,
    LISTING,
    MAX_LISTED,
    RESOURCE_ID,
    change_target,
    listed,
)
from storeengine.operations.scaling.tags import tagged
from storeengine.operations.tables.lookup import change_table
from storeengine.operations.tables.scaling import bounded, target_of, with_targets

_SUSPENSIONS = ("DynamicScalingInSuspended", "DynamicScalingOutSuspended", "ScheduledScalingSuspended")

_REGISTER = Structure(
    {
        **LANE,
        "MinCapacity": Integer(),
        "MaxCapacity": Integer(),
        "RoleARN": Text(1, 1600),
        "SuspendedState": Structure(dict.fromkeys(_SUSPENSIONS, Boolean())),
        "Tags": Attributes(),
    }
)
_DESCRIBE = Structure({**LISTING, "ResourceIds": ListOf(RESOURCE_ID, max_length=MAX_LISTED)})


def _registered(table: TableDefinition, lane: Lane, request: Document) -> TableDefinition:
    """What the request leaves out stays as it is."""
    old = target_of(table, lane)
    least, most = request.get("MinCapacity"), request.get("MaxCapacity")
    if old is not None:
        least, most = old.min_units if least is None else least, old.max_units if most is None else most
    if least is None or most is None:
        raise ValidationError("MinCapacity and MaxCapacity are required to register a new scalable target")
    target = tagged(bounded(table, lane, least, most, time.time()), request.get("Tags") or {})
    asked = request.get("SuspendedState") or {}
    suspended = (
        one for one in _SUSPENSIONS if (one in target.suspended if asked.get(one) is None else asked[one])
    )
    role = request.get("RoleARN") or target.role_arn
    return with_targets(table, [replace(target, suspended=tuple(suspended), role_arn=role)])


async def _register(context: Context, request: Document) -> Document:
    name, lane = names.parse_lane(request["ResourceId"], request["ScalableDimension"])
    try:
        await change_table(context, name, lambda table: _registered(table.definition, lane, request))
    except ResourceNotFoundError:
        raise ValidationError(f"DynamoDB table does not exist: table/{name}") from None
    return {"ScalableTargetARN": names.target_arn(context.region, name, lane)}


async def _deregister(context: Context, request: Document) -> Document:
    await change_target(context, request, lambda *_: None)
    return {}


async def _describe(context: Context, request: Document) -> Document:
    def describe(table: str, target: ScalingTarget) -> Document:
        return {
            "MinCapacity": target.min_units,
            "MaxCapacity": target.max_units,
            "RoleARN": names.role_arn(target),
            "CreationTime": target.created_at,
            "SuspendedState": {name: name in target.suspended for name in _SUSPENSIONS},
            "ScalableTargetARN": names.target_arn(context.region, table, target.lane),
        }

    return await listed(context, request, request.get("ResourceIds") or (), "ScalableTargets", describe)


OPERATIONS: dict[str, Operation] = {
    "RegisterScalableTarget": PlainOperation(_REGISTER, _register),
    "DeregisterScalableTarget": PlainOperation(Structure(LANE), _deregister),
    "DescribeScalableTargets": PlainOperation(_DESCRIBE, _describe),
}
