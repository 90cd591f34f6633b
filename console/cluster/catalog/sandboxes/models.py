from django.conf import settings
from django.db import models
from django.utils import timezone


class Sandbox(models.Model):
    """Any but the default one. Its id is never reused, and is its account."""

    name = models.CharField(max_length=80, blank=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="sandboxes")
    created_at = models.DateTimeField(default=timezone.now)
    stale_ms = models.PositiveIntegerField(default=0, db_default=0)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name or f"sandbox {self.pk}"
