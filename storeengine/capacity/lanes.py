"""The buckets that the reads, or the writes, of one table or global index draw on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from storeengine.capacity.buckets import Bucket, Demand
from storeengine.capacity.limits import (
    BURST_S,
    KEY_UNITS,
    NEW_ON_DEMAND_UNITS,
    STRICT_BURST_S,
    Cause,
    Direction,
    limit_in_force,
)
from storeengine.capacity.usage import LaneId, Usage
from storeengine.items.schema import Index, Table

SCALING_S = 1800
"""An on-demand limit follows the peak this often."""

_FIRST_SWEEP_KEYS = 1024
_KEY_CAUSES = frozenset((Cause.HOT_KEY, Cause.BACKLOG))


@dataclass(frozen=True, slots=True)
class Shortage:
    lane: "Lane"
    cause: Cause
    partition: bytes | None = None


class Lane:
    """A key has a bucket only until that is full again, so memory follows the traffic and not the keys."""

    def __init__(self, table: Table, index: Index | None, direction: Direction, now: float) -> None:
        self.id = LaneId(table.storage_id(index), direction)
        self._peak_units = self._next_peak_units = 0.0
        self._scaled_at = now
        self._sweep_at_keys = _FIRST_SWEEP_KEYS
        self._keys: dict[bytes, Bucket] = {}
        self._overdrawn_key: bytes | None = None
        self._bucket = Bucket(1, 1, now)
        self.configure(table, index, now)

    def configure(self, table: Table, index: Index | None, now: float) -> None:
        self.table, self.index = table, index
        definition, direction = table.definition, self.id.direction
        self._limit = limit_in_force(index or definition, direction, self._peak_units)
        self._is_enforced = definition.throttling != "off"
        self._burst_s = STRICT_BURST_S if definition.throttling == "strict" else BURST_S
        self._key_units = KEY_UNITS[direction]
        # One key cannot outrun a table that is no faster than a key.
        self._limits_keys = self._is_enforced and self._limit.units > self._key_units
        self._bucket.resize(self._limit.units, self._burst_s, now)
        for bucket in self._keys.values():
            bucket.resize(self._key_units, self._burst_s, now)

    def units_for(self, cause: Cause) -> float | None:
        """The units a second of the limit behind one of its shortages. A backlog is no rate."""
        if cause is Cause.BACKLOG:
            return None
        return self._key_units if cause is Cause.HOT_KEY else self._limit.units

    def shortage(self, partition: bytes | None, now: float) -> Shortage | None:
        if not self._is_enforced:
            return None
        if self._bucket.level(now) <= 0:
            return Shortage(self, self._limit.cause, partition)
        bucket = self._keys.get(partition) if partition is not None and self._limits_keys else None
        if bucket is not None and bucket.level(now) <= 0:
            return Shortage(self, Cause.HOT_KEY, partition)
        return None

    def back_pressure(self, now: float) -> Shortage | None:
        """What holds up every write to this index's table, whichever of its keys that write would touch."""
        shortage = self.shortage(self._overdrawn_key, now)
        return Shortage(self, shortage.cause) if shortage and shortage.cause != Cause.HOT_KEY else shortage

    def take(self, partition: bytes | None, units: float, now: float) -> None:
        if not self._is_enforced:
            return
        self._bucket.take(units, now)
        if partition is not None and self._limits_keys:
            bucket = self._key_bucket(partition, now)
            bucket.take(units, now)
            if bucket.level(now) <= 0:
                self._overdrawn_key = partition

    def share(self, others: Sequence[Usage], now: float) -> None:
        """Take in what each other process did here in one second."""
        self._bucket.share(
            [
                Demand(one.units - one.replicated_units, not one.throttles.keys() <= _KEY_CAUSES)
                for one in others
            ],
            now,
        )
        demands: defaultdict[bytes, list[Demand]] = defaultdict(list)
        for one in others if self._limits_keys else ():
            for load in one.keys.top(len(one.keys)):
                was_throttled = load.throttles > 0 and Cause.HOT_KEY in one.throttles
                demands[load.partition].append(Demand(load.units, was_throttled))
        for partition, bucket in self._keys.items():
            bucket.share(demands.pop(partition, ()), now)
        for partition, its_demands in demands.items():
            self._key_bucket(partition, now).share(its_demands, now)

    def observe(self, units: float, now: float) -> None:
        """Take in the units that all processes used in one second."""
        self._next_peak_units = max(self._next_peak_units, units)
        if now - self._scaled_at >= SCALING_S:
            self._scaled_at, self._peak_units = now, self._next_peak_units
            self.configure(self.table, self.index, now)

    def is_as_new(self, now: float) -> bool:
        """Whether nothing would be lost by forgetting it."""
        self._sweep(now)
        has_scaled = 2 * self._next_peak_units > NEW_ON_DEMAND_UNITS[self.id.direction]
        return not self._keys and not has_scaled and self._bucket.is_as_new(now)

    def _key_bucket(self, partition: bytes, now: float) -> Bucket:
        bucket = self._keys.get(partition)
        if bucket is None:
            if len(self._keys) >= self._sweep_at_keys:
                self._sweep(now)
            bucket = self._keys[partition] = Bucket(self._key_units, self._burst_s, now)
        return bucket

    def _sweep(self, now: float) -> None:
        self._keys = {key: bucket for key, bucket in self._keys.items() if not bucket.is_as_new(now)}
        self._sweep_at_keys = max(_FIRST_SWEEP_KEYS, 2 * len(self._keys))
