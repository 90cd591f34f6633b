import gzip
import json
from typing import Any

from django.db import models
from django.utils import timezone

NAME_LENGTH = 63


class Drill(models.Model):
    """A drill that a user saved. The built-in ones are files."""

    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    source = models.TextField()
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Run(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FINISHED = "finished"

    drill = models.CharField(max_length=NAME_LENGTH, db_index=True)
    source = models.TextField(help_text="The drill as it was when the run was asked for.")
    seed = models.PositiveBigIntegerField()
    state = models.CharField(max_length=8, choices=State, default=State.QUEUED)
    report = models.JSONField(help_text="See console.lab.drills.report.")
    started_by = models.CharField(max_length=150, blank=True)
    aborted_by = models.CharField(max_length=150, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now, help_text="When its worker last wrote the report.")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                models.Value(True), name="one_run_at_a_time", condition=~models.Q(state="finished")
            )
        ]

    def __str__(self) -> str:
        return f"run {self.pk} of {self.drill}"

    @property
    def is_over(self) -> bool:
        return self.state == self.State.FINISHED

    @property
    def verdict(self) -> str | None:
        verdict: str | None = self.report["verdict"]
        return verdict

    @property
    def owner(self) -> str:
        """What its faults are owned by."""
        return f"run:{self.pk}"

    @property
    def prefix(self) -> str:
        """How the names of its scratch tables start. The time keeps a user's table from matching."""
        return f"ringside-drill-{self.pk}-{self.created_at.microsecond:05x}-"

    def histories(self) -> dict[str, list[dict[str, Any]]]:
        """Each workload's operations. Empty until the run is over, and if its worker died."""
        stored = RunHistory.objects.filter(run=self).first()
        return dict(json.loads(gzip.decompress(stored.packed))) if stored else {}

    def keep_histories(self, histories: dict[str, list[dict[str, Any]]]) -> None:
        packed = gzip.compress(json.dumps(histories).encode())
        RunHistory.objects.update_or_create(run=self, defaults={"packed": packed})


class RunHistory(models.Model):
    """Kept apart from its run, which is read and written every second."""

    run = models.OneToOneField(Run, on_delete=models.CASCADE, primary_key=True, related_name="+")
    packed = models.BinaryField(help_text="JSON, compressed with gzip.")

    def __str__(self) -> str:
        return f"history of run {self.pk}"
