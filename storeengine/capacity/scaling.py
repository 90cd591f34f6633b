"""Auto scaling by target tracking, for simulated and live tables alike.

It sees only what was consumed, not what was throttled. So once the burst is spent it climbs in steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from storeengine.capacity.loads import whole_units
from storeengine.errors import ValidationError

UP_MINUTES = 2
DOWN_MINUTES = 15
DELAY_MINUTES = 2
"""From an alarm's last minute until the new capacity is in force."""
WATCHED_MINUTES = DOWN_MINUTES + DELAY_MINUTES

# AWS does not publish its margin. Without one, steady traffic would use up the day's decreases.
_DOWN_SHARE_OF_TARGET = 0.8


@dataclass(frozen=True, slots=True)
class Policy:
    min_units: int
    max_units: int
    target_percent: float

    def __post_init__(self) -> None:
        if self.min_units > self.max_units:
            raise ValidationError(f"The minimum, {self.min_units}, is above the maximum, {self.max_units}.")

    def bounded(self, capacity: int) -> int:
        return min(self.max_units, max(self.min_units, capacity))

    def capacity_for(self, units: float) -> int:
        return self.bounded(whole_units(units * 100 / self.target_percent))


def next_capacity(policy: Policy, capacity: int, minutes: Sequence[float], *, may_decrease: bool) -> int:
    """`minutes` are the mean units a second of each minute since the capacity last changed, oldest first."""
    seen = minutes[-WATCHED_MINUTES:-DELAY_MINUTES]
    target_units = capacity * policy.target_percent / 100
    if len(seen) >= UP_MINUTES and min(seen[-UP_MINUTES:]) > target_units:
        wanted = policy.capacity_for(max(seen[-UP_MINUTES:]))
    elif len(seen) >= DOWN_MINUTES and max(seen) < target_units * _DOWN_SHARE_OF_TARGET:
        wanted = policy.capacity_for(max(seen))
    else:
        wanted = policy.bounded(capacity)
    return wanted if wanted >= capacity or may_decrease else capacity
