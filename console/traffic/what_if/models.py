from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from console.traffic.recordings.models import Recording


class State(models.TextChoices):
    RECORDING = "recording"
    """It waits for calls of its patterns, and then tries the index that is proposed for them."""
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.RECORDING, State.QUEUED, State.RUNNING)


class WhatIf(models.Model):
    """It goes with its recording, as its examples hold values. Documents are JSON in bytes."""

    recording = models.ForeignKey(Recording, on_delete=models.CASCADE, related_name="what_ifs")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    state = models.CharField(max_length=9, choices=State, default=State.QUEUED, db_index=True)
    patterns = ArrayField(models.CharField(max_length=16), default=list, help_text="Those of its proposal.")
    changes = models.BinaryField(default=b"{}")
    result = models.BinaryField(null=True)
    error = models.TextField(blank=True)
    progress = models.FloatField(default=0)
    scratch = ArrayField(models.BigIntegerField(), default=list, help_text="Its sandboxes.")
    created_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now, help_text="When its worker was last heard from.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"What-if {self.pk}"

    def if_in(self, *states: State) -> models.QuerySet["WhatIf"]:
        return WhatIf.objects.filter(pk=self.pk, state__in=states)
