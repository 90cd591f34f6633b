"""A target tracking policy's configuration, which both of AWS's APIs write alike."""

from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.items.scaling import ScalingTarget, Tracking
from storeengine.items.types import Document
from storeengine.operations.requests.shapes import Boolean, Integer, Number, Shape
from storeengine.operations.tables.scaling import MAX_TARGET_PERCENT, MIN_TARGET_PERCENT

CONFIGURATION = "TargetTrackingScalingPolicyConfiguration"
MEMBERS: dict[str, Shape] = {
    "TargetValue": Number(required=True),
    "DisableScaleIn": Boolean(),
    "ScaleInCooldown": Integer(),
    "ScaleOutCooldown": Integer(),
}


def with_tracking(target: ScalingTarget, name: str, wanted: Document, now: float) -> ScalingTarget:
    """A target has one policy, so this takes the place of one with another name too."""
    if not MIN_TARGET_PERCENT <= wanted["TargetValue"] <= MAX_TARGET_PERCENT:
        raise ValidationError(
            f"For target tracking scaling, target value must be between '{MIN_TARGET_PERCENT:.1f}' and "
            f"'{MAX_TARGET_PERCENT:.1f}', but was '{wanted['TargetValue']}'."
        )
    old = target.tracking
    tracking = Tracking(
        float(wanted["TargetValue"]),
        old.created_at if old and old.name == name else round(now, 3),
        name,
        _opposite(wanted.get("DisableScaleIn")),
        wanted.get("ScaleInCooldown"),
        wanted.get("ScaleOutCooldown"),
    )
    return target if tracking == old else replace(target, tracking=tracking, watching_from=int(now))


def describe_tracking(tracking: Tracking) -> Document:
    members = {
        "TargetValue": tracking.target_percent,
        "DisableScaleIn": _opposite(tracking.scales_in),
        "ScaleInCooldown": tracking.in_cooldown_s,
        "ScaleOutCooldown": tracking.out_cooldown_s,
    }
    return {name: value for name, value in members.items() if value is not None}


def _opposite(flag: bool | None) -> bool | None:
    return None if flag is None else not flag
