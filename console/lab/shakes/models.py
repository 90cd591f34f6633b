from django.conf import settings
from django.db import models
from django.utils import timezone


class SavedShake(models.Model):
    name = models.CharField(max_length=200)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    started_by = models.CharField(max_length=150)
    source = models.BigIntegerField(help_text="The sandbox that it was started in. Each run gets a copy.")
    runs_in_place = models.BooleanField(default=False, help_text="The runner resets the source instead.")
    repeat = models.TextField(blank=True, help_text="The command that repeats a run. It may hold secrets.")
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now, help_text="When its runner last called.")
    ended_at = models.DateTimeField(null=True)
    state = models.BinaryField(null=True, help_text="Its `Shake` as JSON, until it ends.")
    report = models.JSONField(default=dict)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class ShakeRun(models.Model):
    """It lasts only as long as its shake runs."""

    shake = models.ForeignKey(SavedShake, on_delete=models.CASCADE, related_name="runs")
    number = models.PositiveIntegerField()
    sandbox_id = models.BigIntegerField(null=True)
    trail_id = models.BigIntegerField(null=True)
    evidence = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_run_of_a_number", fields=["shake", "number"])]

    def __str__(self) -> str:
        return f"Run {self.number} of shake {self.shake_id}"
