from base64 import b64decode, b64encode
from typing import Self
from uuid import UUID

from django.db import models

from storeengine.capacity.limits import Cause, Direction
from storeengine.capacity.usage import LaneId, Usage

KEYS_PER_SAMPLE = 10


class UsageSample(models.Model):
    """The reads or the writes of one table or index. Several samples may cover the same time."""

    at = models.BigIntegerField(help_text="Its first second, in Unix time.")
    span_s = models.PositiveSmallIntegerField()
    recorder = models.UUIDField(null=True, help_text="Null once samples have been merged.")
    storage_id = models.BigIntegerField(help_text="The table's or index's id on the nodes.")
    direction = models.CharField(max_length=5, choices=[(one.value, one.value) for one in Direction])
    units = models.FloatField()
    replicated_units = models.FloatField(
        default=0, db_default=0, help_text="Those of `units` that other Regions' writes used."
    )
    throttles = models.JSONField(default=dict, help_text="Counts by cause.")
    hot_keys = models.JSONField(default=list, help_text="Triples: a key in base64, units and throttles.")
    lag_s = models.FloatField(null=True)

    class Meta:
        # Lets a recorder repeat a write whose outcome it never learned. Its index also finds a given second.
        constraints = [
            models.UniqueConstraint(
                name="usage_recorded_once", fields=["at", "recorder", "storage_id", "direction"]
            )
        ]
        indexes = [models.Index(name="usage_of_a_table", fields=["storage_id", "at"])]

    @classmethod
    def of(cls, lane: LaneId, usage: Usage, *, at: int, span_s: int, recorder: UUID | None = None) -> Self:
        return cls(
            at=at,
            span_s=span_s,
            recorder=recorder,
            storage_id=lane.storage_id,
            direction=lane.direction,
            units=usage.units,
            replicated_units=usage.replicated_units,
            throttles=dict(usage.throttles),
            hot_keys=[
                [b64encode(load.partition).decode(), load.units, load.throttles]
                for load in usage.keys.top(KEYS_PER_SAMPLE)
            ],
            lag_s=usage.lag_s,
        )

    @property
    def lane(self) -> LaneId:
        return LaneId(self.storage_id, Direction(self.direction))

    def add_to(self, usage: Usage, *, with_keys: bool = True) -> Usage:
        usage.units += self.units
        usage.replicated_units += self.replicated_units
        usage.throttles.update({Cause(cause): count for cause, count in self.throttles.items()})
        if self.lag_s is not None:
            usage.lag_s = max(usage.lag_s or 0, self.lag_s)
        for key, units, throttles in self.hot_keys if with_keys else ():
            usage.keys.add(b64decode(key), units, throttles)
        return usage


class Provision(models.Model):
    """What a table or global index had provisioned, or as its on-demand cap, from `at` until the next row."""

    at = models.BigIntegerField(help_text="In Unix time.")
    storage_id = models.BigIntegerField(db_index=True)
    read_units = models.FloatField(null=True)
    write_units = models.FloatField(null=True)

    class Meta:
        ordering = ["id"]
