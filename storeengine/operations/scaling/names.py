"""What Application Auto Scaling calls a table's lanes, targets and policies."""

import re
import uuid
from contextlib import suppress
from hashlib import sha256

from storeengine import regions, sandboxes
from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.scaling import Lane, ScalingTarget
from storeengine.operations.requests.parameters import NAME
from storeengine.operations.requests.shapes import quote

DIMENSIONS = tuple(
    f"dynamodb:{kind}:{side}CapacityUnits" for kind in ("table", "index") for side in ("Read", "Write")
)

_NAME = "([a-zA-Z0-9_.-]{3,255})"
_RESOURCE = re.compile(f"table/{_NAME}(?:/index/{_NAME})?")
_TARGET_ARN = re.compile(
    r"arn:aws[a-z-]*:application-autoscaling:[a-z0-9-]+:[0-9]{12}:scalable-target/([0-9a-f]+)-([0-9a-f]+)"
)
_SERVICE_ROLE = (
    "role/aws-service-role/dynamodb.application-autoscaling.amazonaws.com/"
    "AWSServiceRoleForApplicationAutoScaling_DynamoDBTable"
)


def resource_id(table: str, lane: Lane) -> str:
    return f"table/{table}/index/{lane[0]}" if lane[0] else f"table/{table}"


def table_in(resource: str) -> str | None:
    return match[1] if (match := _RESOURCE.fullmatch(resource)) else None


def dimension(lane: Lane) -> str:
    return f"dynamodb:{'index' if lane[0] else 'table'}:{lane[1].title()}CapacityUnits"


def parse_lane(resource: str, named: str) -> tuple[str, Lane]:
    """The table and the lane of a resource's id and one of DIMENSIONS."""
    if match := _RESOURCE.fullmatch(resource):
        lane = match[2] or "", "read" if ":Read" in named else "write"
        if dimension(lane) == named:
            return match[1], lane
    raise ValidationError(
        f"Unsupported service namespace, resource type or scalable dimension: {quote(resource)} with {named}"
    )


def metric(lane: Lane) -> str:
    return f"DynamoDB{lane[1].title()}CapacityUtilization"


def policy_name(table: str, target: ScalingTarget) -> str:
    own = target.tracking.name if target.tracking else ""
    return own or f"{metric(target.lane)}:{resource_id(table, target.lane)}"


def policy_arn(region: str, table: str, target: ScalingTarget) -> str:
    return (
        f"arn:aws:autoscaling:{region}:{sandboxes.account()}:scalingPolicy:"
        f"{uuid.UUID(lane_id(target.lane))}:resource/dynamodb/{resource_id(table, target.lane)}:"
        f"policyName/{policy_name(table, target)}"
    )


def role_arn(target: ScalingTarget) -> str:
    return target.role_arn or f"arn:aws:iam::{sandboxes.account()}:{_SERVICE_ROLE}"


def lane_id(lane: Lane) -> str:
    return sha256("/".join(lane).encode()).hexdigest()[:32]


def target_arn(region: str, table: str, lane: Lane) -> str:
    """It spells the table's name, so that the target is found without a search."""
    place = f"arn:aws:application-autoscaling:{region}:{sandboxes.account()}"
    return f"{place}:scalable-target/{table.encode().hex()}-{lane_id(lane)}"


def table_of_target(arn: str) -> str | None:
    if match := _TARGET_ARN.fullmatch(arn):
        with suppress(ValueError):
            name = bytes.fromhex(match[1]).decode()
            return None if NAME.check("ResourceARN", name) else name
    return None


def parse_target_arn(arn: str) -> tuple[str, str]:
    """The table's name and the lane's id."""
    if (table := table_of_target(arn)) is None:
        raise no_such_target(arn)
    regions.check_arn(arn)
    return table, arn.rpartition("-")[2]


def no_such_target(arn: str) -> ResourceNotFoundError:
    return ResourceNotFoundError(f"No scalable target has the ARN {quote(arn)}", ResourceName=arn)
