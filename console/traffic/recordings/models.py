from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Func, Q, Value
from django.db.models.functions import Cast
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from console.cluster.catalog.sandboxes.models import Sandbox
from console.traffic.log.following import Followed

UNFINISHED = Q(frozen=None)
"""It is running, or being stopped. Its counts are still in the log's samples."""


class Recording(Followed):
    name = models.CharField(max_length=80, blank=True)
    started_by = models.CharField(max_length=150)
    started_at = models.DateTimeField(default=timezone.now)
    keeps_values = models.BooleanField(default=False)
    is_uploaded = models.BooleanField(default=False, help_text="It came from a file, which holds no times.")
    copies = ArrayField(models.BigIntegerField(), default=list, help_text="Those made while it ran count.")
    busy_seconds = ArrayField(models.BigIntegerField(), default=list, help_text="Noted before thinning.")
    calls = models.BigIntegerField(default=0, help_text="Once it is finished.")
    frozen = models.BinaryField(null=True, help_text="Its `Contents` as JSON, once it is finished.")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(name="one_recording_runs", fields=["sandbox"], condition=Q(ended_at=None))
        ]

    def __str__(self) -> str:
        return self.name or f"Recording {self.pk}"


@receiver(post_save, sender=Sandbox)
def _note_copy(instance: Sandbox, created: bool, **_: Any) -> None:
    """Parallel tests each work in a copy, and delete it before the recording stops."""
    if created and instance.parent_id:
        copy = Cast(Value(instance.pk), models.BigIntegerField())
        running = Recording.everywhere.filter(sandbox=instance.parent_id, ended_at=None)
        running.update(copies=Func(F("copies"), copy, function="array_append"))
