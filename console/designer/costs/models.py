from typing import Any

from django.db import models
from django.dispatch import receiver

from console.cluster.catalog.tables.models import CatalogEntry, replica_made
from storeengine.capacity.limits import Direction
from storeengine.capacity.scaling import Policy
from storeengine.items.schema import Table

_DIRECTIONS = [(one.value, one.value) for one in Direction]


class OwnPrice(models.Model):
    """Takes the place of the list price of that name."""

    name = models.CharField(max_length=64, primary_key=True)
    usd = models.FloatField()


class ScalingPolicy(models.Model):
    """Scales the reads, or the writes, of a table or global index."""

    table = models.ForeignKey(CatalogEntry, on_delete=models.CASCADE, related_name="scaling_policies")
    serial = models.PositiveIntegerField(help_text="Which of the table's indexes it is, or 0 for the table.")
    direction = models.CharField(max_length=5, choices=_DIRECTIONS)
    min_units = models.PositiveIntegerField()
    max_units = models.PositiveIntegerField()
    target_percent = models.PositiveSmallIntegerField()
    time_scale = models.PositiveSmallIntegerField(help_text="How many of its minutes pass in a real one.")
    watching_from = models.BigIntegerField(help_text="When it was set or last acted, in Unix time.")

    class Meta:
        ordering = ["serial", "direction"]
        verbose_name_plural = "scaling policies"
        constraints = [
            models.UniqueConstraint(name="one_policy_per_lane", fields=["table", "serial", "direction"])
        ]

    @property
    def rules(self) -> Policy:
        return Policy(self.min_units, self.max_units, self.target_percent)


class ScalingActivity(models.Model):
    """One change that auto scaling made."""

    table = models.ForeignKey(CatalogEntry, on_delete=models.CASCADE, related_name="scaling_activities")
    at = models.BigIntegerField(help_text="In Unix time.")
    index = models.CharField(max_length=255, blank=True)
    direction = models.CharField(max_length=5, choices=_DIRECTIONS)
    from_units = models.PositiveIntegerField()
    to_units = models.PositiveIntegerField()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "scaling activities"


@receiver(replica_made)
def _copy_write_policies(source: Table, replica: Table, **_: Any) -> None:
    """A new replica's indexes have the serials of its source's."""
    for policy in ScalingPolicy.objects.filter(table_id=source.id, direction=Direction.WRITE):
        policy.pk, policy.table_id = None, replica.id
        policy.save(force_insert=True)
