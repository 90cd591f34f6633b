"""What was asked of a table or index in a stretch of time."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from storeengine.capacity.hot_keys import HotKeys
from storeengine.capacity.limits import Cause, Direction


class LaneId(NamedTuple):
    """A lane is the reads, or the writes, of one table or index."""

    storage_id: int
    direction: Direction


@dataclass(slots=True)
class Usage:
    units: float = 0.0
    throttles: Counter[Cause] = field(default_factory=Counter)
    keys: HotKeys = field(default_factory=HotKeys)
    lag_s: float | None = None
    """The longest that a write waited to reach this global index."""
    replicated_units: float = 0.0
    """Those of `units` that other Regions' writes used. They compete with no request for capacity."""

    def count_replicated(self, units: float) -> None:
        self.units += units
        self.replicated_units += units

    def count_units(self, partition: bytes | None, units: float) -> None:
        self.units += units
        if partition is not None:
            self.keys.add(partition, units)

    def count_throttle(self, partition: bytes | None, cause: Cause) -> None:
        self.throttles[cause] += 1
        if partition is not None:
            self.keys.add(partition, 0, throttles=1)
