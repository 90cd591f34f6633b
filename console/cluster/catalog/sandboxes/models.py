from django.conf import settings
from django.db import models
from django.utils import timezone

DEFAULT_IDLE_S = 24 * 3600


class Sandbox(models.Model):
    """Any but the default one. Its id is never reused, and is its account."""

    name = models.CharField(max_length=80, blank=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="sandboxes")
    parent = models.ForeignKey(
        "self", null=True, on_delete=models.CASCADE, related_name="copies", help_text="It goes with this one."
    )
    resets = models.PositiveBigIntegerField(default=0, db_default=0)
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(default=timezone.now)
    idle_s = models.PositiveIntegerField(default=DEFAULT_IDLE_S, help_text="It expires if unused this long.")
    stale_ms = models.PositiveIntegerField(default=0, db_default=0)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name or f"sandbox {self.pk}"


class Annex(models.Model):
    """Holds tables, queues and backups out of sight: a save, or what a reset is building or has replaced.

    Their `sandbox` is the annex's id. That is negative, so no key or token can act in it.
    """

    id = models.BigIntegerField(primary_key=True)
    sandbox = models.ForeignKey(Sandbox, null=True, on_delete=models.SET_NULL, related_name="annexes")
    is_save = models.BooleanField(default=False)
    is_doomed = models.BooleanField(default=False, help_text="Its clearing has begun.")
    is_undoing = models.BooleanField(default=False, db_default=False, help_text="Tables await a reset's end.")
    marks = models.JSONField(default=dict, help_text="Which tables a reset can keep, and what it must find.")
    ranges = models.JSONField(default=dict, help_text="Those that hold items, by the id of each backup.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "annexes"

    @classmethod
    def spare(cls) -> models.QuerySet["Annex"]:
        """All but the saves of sandboxes that exist."""
        return Annex.objects.filter(models.Q(is_save=False) | models.Q(sandbox=None))
