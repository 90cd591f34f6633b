from django.db import models
from django.utils import timezone

from console.cluster.models import Region
from console.common.sandboxed import Disposable, Regional
from console.data.triggers.records import Progress, Settings, from_text
from storeengine import regions

NAME_PATTERN = "[A-Za-z0-9_-]{1,80}"
URL_LENGTH = 2000


class Trigger(Regional, Disposable):
    """It goes by the name of its table or queue, and so follows one that is made anew."""

    name = models.CharField(max_length=80, db_collation="C")
    table = models.CharField(max_length=255, blank=True)
    queue = models.CharField(max_length=80, blank=True)
    url = models.CharField(max_length=URL_LENGTH, blank=True, help_text="Empty for `ringside trigger`.")
    enabled = models.BooleanField(default=True)
    settings_text = models.TextField(default="{}")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]
        default_manager_name = "in_sandbox"
        constraints = [
            models.UniqueConstraint(name="one_trigger_per_name", fields=["sandbox", "region", "name"])
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def settings(self) -> Settings:
        return from_text(self.settings_text, Settings)

    @classmethod
    def due(cls) -> models.QuerySet["Trigger"]:
        """Those of every sandbox and Region that are on, and have a handler."""
        has_handler = ~models.Q(url="") | models.Q(place__attended_until__gt=timezone.now())
        has_region = models.Q(region=regions.HOME) | models.Q(region__in=Region.objects.values("name"))
        return Trigger.everywhere.filter(has_handler, has_region, enabled=True)


class Place(models.Model):
    """The part of a trigger that changes as it delivers. A trigger from an archive has none at first."""

    trigger = models.OneToOneField(Trigger, primary_key=True, on_delete=models.CASCADE, related_name="place")
    progress_text = models.TextField(default="{}")
    orders = models.JSONField(default=dict, help_text="By a blocking batch's id, `skip` or `retry`.")
    attended_until = models.DateTimeField(null=True, help_text="`ringside trigger` keeps moving it on.")

    @property
    def progress(self) -> Progress:
        return from_text(self.progress_text, Progress)

    @property
    def is_attended(self) -> bool:
        return self.attended_until is not None and self.attended_until > timezone.now()


class Invocation(models.Model):
    """An event on its way to `ringside trigger`, and the result on its way back."""

    # With a constraint, a new one could make the deletion of its trigger's sandbox fail.
    trigger = models.ForeignKey(Trigger, models.CASCADE, related_name="invocations", db_constraint=False)
    event = models.TextField()
    is_taken = models.BooleanField(default=False)
    result = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]


class Repeat(Regional, Disposable):
    """An item or a message that the fault `redeliver` has hit."""

    mark = models.CharField(max_length=32)
    made_at = models.DateTimeField(default=timezone.now)
