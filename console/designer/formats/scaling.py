"""Auto scaling, as each format words it."""

import re
from typing import Any

from console.designer.formats.conforming import split, whole_number
from console.designer.formats.kept import Scaling, Side, with_gaps
from console.designer.formats.members import as_map, member, present
from console.designer.formats.notes import Notes
from console.designer.formats.stand_ins import StandIn, text_of
from storeengine.items.types import Document

SCALABLE_TARGET = "AWS::ApplicationAutoScaling::ScalableTarget"
SCALING_POLICY = "AWS::ApplicationAutoScaling::ScalingPolicy"
POLICY = "TargetTrackingScalingPolicyConfiguration"
BOUNDS = ("MinCapacity", "MaxCapacity")
DEFAULT_PERCENT = 70.0

_ROLES = ("RoleARN", "ServiceRole")
_LINKED_ROLE = "AWSServiceRoleForApplicationAutoScaling"
# Every export works these out from the table.
_ADDRESS = ("ResourceId", "ScalableDimension", "ServiceNamespace", "PredefinedMetricSpecification")


def target_percent(value: Any) -> float | None:
    text = text_of(value).strip()
    return float(text) if re.fullmatch(r"[1-9][0-9](\.[0-9]+)?", text) else None


def read_scaling(target: Any, policy: Any, owner: str, side: Side, notes: Notes) -> Scaling | None:
    """`target` has the bounds. `owner` is an index's name, or empty."""
    if target is None:
        return None
    label = f"the auto scaling of {side.lower()}s{owner and f' of {owner}'}"
    known, further = split(as_map(target), (*BOUNDS, *_ROLES, *_ADDRESS, POLICY))
    least, most = (whole_number(known.get(name)) or 0 for name in BOUNDS)
    if min(least, most) < 1:
        notes.left_out(label, "its MinCapacity or MaxCapacity is not known")
        return None
    for name in BOUNDS:
        if isinstance(known[name], StandIn):
            notes.stood_in(f"{name} of {label}", known[name], whole_number(known[name]), is_capacity=True)
    for name in _ROLES:
        if known.get(name) and _LINKED_ROLE not in text_of(known[name]):
            notes.left_out(f"the {name} of {label}", "AWS has a role of its own for it")
    given = member(policy, "TargetValue")
    percent = None if policy is None else target_percent(given) or DEFAULT_PERCENT
    if isinstance(given, StandIn):
        notes.stood_in(f"TargetValue of {label}", given, percent, is_capacity=True)
    elif percent != target_percent(given):
        notes.add(f"There is no valid TargetValue for {label}, so {percent:g} stands in.")
    tracking = split(as_map(policy), ("TargetValue", *_ADDRESS))[1]
    return Scaling(least, most, percent, with_gaps(further), with_gaps(tracking))


def scaling_members(scaling: Scaling) -> Document:
    """Those of a ScalableTarget, with its policy's configuration among them."""
    policy = present(TargetValue=scaling.target_percent) | scaling.policy
    bounds = {"MinCapacity": scaling.least, "MaxCapacity": scaling.most}
    return bounds | scaling.target | ({POLICY: policy} if policy else {})
