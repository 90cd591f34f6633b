from django.db import models

from console.cluster.catalog.tables.models import CatalogEntry
from storeengine.capacity.limits import Direction

_DIRECTIONS = [(one.value, one.value) for one in Direction]


class OwnPrice(models.Model):
    """Takes the place of the list price of that name."""

    name = models.CharField(max_length=64, primary_key=True)
    usd = models.FloatField()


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
