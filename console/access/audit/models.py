from uuid import uuid4

from django.db import models
from django.utils import timezone

from storeengine import sandboxes


class Via(models.TextChoices):
    CONSOLE = "console"
    REST = "rest", "REST API"
    ENDPOINT = "endpoint", "AWS endpoint"
    COMMAND = "command"
    SCHEDULE = "schedule"


class Outcome(models.TextChoices):
    DONE = "done"
    DENIED = "denied"
    UNKNOWN = "unknown"


class Entry(models.Model):
    """It names users and tables in plain text, so it outlives them."""

    # Lets a write be repeated, and an archive be merged.
    uuid = models.UUIDField(default=uuid4, unique=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    sandbox = models.BigIntegerField(default=sandboxes.DEFAULT, db_default=sandboxes.DEFAULT)
    user = models.TextField(blank=True)
    via = models.CharField(max_length=16, choices=Via)
    address = models.TextField(blank=True)
    action = models.CharField(max_length=64, help_text="An area, a dot and a verb.")
    target = models.TextField(blank=True)
    details = models.JSONField(default=dict)
    outcome = models.CharField(max_length=16, choices=Outcome, default=Outcome.DONE)

    class Meta:
        ordering = ["-at", "-id"]

    def __str__(self) -> str:
        return f"{self.action} {self.target} by {self.user or 'somebody'} ({self.outcome})"
