"""Application Auto Scaling's operations on scaling policies. DynamoDB has only target tracking."""

import time
from dataclasses import replace

from storeengine.errors import ObjectNotFoundError, ValidationError
from storeengine.items.scaling import ScalingTarget
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.requests.shapes import Choice, ListOf, Structure, Text, quote
from storeengine.operations.scaling import names
from storeengine.operations.scaling.lookup import (
    LANE,
    LISTING,
    MAX_LISTED,
    RESOURCE_ID,
    change_target,
    listed,
)
from storeengine.operations.scaling.tracking import CONFIGURATION, MEMBERS, describe_tracking, with_tracking

_TYPE = "TargetTrackingScaling"
_METRIC = "PredefinedMetricSpecification"

_PUT = Structure(
    {
        **LANE,
        "PolicyName": Text(1, 256, required=True),
        "PolicyType": Choice((_TYPE,)),
        CONFIGURATION: Structure(
            {**MEMBERS, _METRIC: Structure({"PredefinedMetricType": Text(required=True)}, required=True)},
            required=True,
        ),
    }
)
_DELETE = Structure({**LANE, "PolicyName": Text(1, 1600, required=True)})
_DESCRIBE = Structure(
    {**LISTING, "ResourceId": RESOURCE_ID, "PolicyNames": ListOf(Text(1, 1600), max_length=MAX_LISTED)}
)


async def _put(context: Context, request: Document) -> Document:
    wanted = request[CONFIGURATION]

    def change(table: str, target: ScalingTarget) -> ScalingTarget:
        if (metric := wanted[_METRIC]["PredefinedMetricType"]) != names.metric(target.lane):
            raise ValidationError(
                f"Scalable dimension {request['ScalableDimension']} only supports the predefined metric type "
                f"{names.metric(target.lane)}, not {quote(metric)}"
            )
        return with_tracking(target, request["PolicyName"], wanted, time.time())

    table, target = await change_target(context, request, change)
    return {"PolicyARN": target and names.policy_arn(context.region, table, target), "Alarms": []}


async def _delete(context: Context, request: Document) -> Document:
    def change(table: str, target: ScalingTarget) -> ScalingTarget:
        if target.tracking is None or names.policy_name(table, target) != request["PolicyName"]:
            raise ObjectNotFoundError(
                f"No scaling policy found for resource ID: {request['ResourceId']}, scalable dimension: "
                f"{request['ScalableDimension']}, policy name: {request['PolicyName']}"
            )
        return replace(target, tracking=None)

    await change_target(context, request, change)
    return {}


async def _describe(context: Context, request: Document) -> Document:
    def describe(table: str, target: ScalingTarget) -> Document | None:
        name = names.policy_name(table, target)
        if target.tracking is None or name not in (request.get("PolicyNames") or [name]):
            return None
        metric = {_METRIC: {"PredefinedMetricType": names.metric(target.lane)}}
        return {
            "PolicyARN": names.policy_arn(context.region, table, target),
            "PolicyName": name,
            "PolicyType": _TYPE,
            CONFIGURATION: describe_tracking(target.tracking) | metric,
            "Alarms": [],
            "CreationTime": target.tracking.created_at,
        }

    resources = [request["ResourceId"]] if request.get("ResourceId") else []
    return await listed(context, request, resources, "ScalingPolicies", describe)


OPERATIONS: dict[str, Operation] = {
    "PutScalingPolicy": PlainOperation(_PUT, _put),
    "DeleteScalingPolicy": PlainOperation(_DELETE, _delete),
    "DescribeScalingPolicies": PlainOperation(_DESCRIBE, _describe),
}
