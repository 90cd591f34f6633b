"""A table's auto scaling, as its definition stores it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

Lane: TypeAlias = tuple[str, str]
"""The name of a global index, or "" for the table, and "read" or "write"."""


@dataclass(frozen=True, slots=True)
class Tracking:
    """A target tracking policy. Without a `name`, it has the one that DynamoDB would give it."""

    target_percent: float
    created_at: float
    name: str = ""
    scales_in: bool | None = None
    """None if the policy does not say, and then it does."""
    in_cooldown_s: int | None = None
    out_cooldown_s: int | None = None
    """The cooldowns are only echoed."""


@dataclass(frozen=True, slots=True)
class ScalingTarget:
    """Bounds on a lane's capacity. It goes by the index's name, so it also scales one that is made again."""

    index: str
    direction: str
    min_units: int
    max_units: int
    created_at: float
    watching_from: int
    """When it was set or last acted, in Unix time."""
    tracking: Tracking | None = None
    time_scale: int = 1
    """How many of its minutes pass in a real one."""
    suspended: tuple[str, ...] = ()
    """The members of Application Auto Scaling's SuspendedState that are true."""
    role_arn: str | None = None
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def lane(self) -> Lane:
        return self.index, self.direction

    @property
    def scales_out(self) -> bool:
        return self.tracking is not None and "DynamicScalingOutSuspended" not in self.suspended

    @property
    def scales_in(self) -> bool:
        is_wanted = self.tracking is not None and self.tracking.scales_in is not False
        return is_wanted and "DynamicScalingInSuspended" not in self.suspended


def watching_anew(targets: Iterable[ScalingTarget], now: float) -> tuple[ScalingTarget, ...]:
    """For a copy of a table, whose lack of past traffic must not look like idleness."""
    return tuple(replace(target, watching_from=int(now)) for target in targets)
