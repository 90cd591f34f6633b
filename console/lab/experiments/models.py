from django.db import models
from django.utils import timezone


class ExperimentRun(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FINISHED = "finished"
        FAILED = "failed"
        STOPPED = "stopped"

    experiment = models.CharField(max_length=63, db_index=True)
    settings = models.JSONField()
    code = models.TextField(help_text="Python that repeats it with these settings.")
    state = models.CharField(max_length=8, choices=State, default=State.QUEUED)
    step = models.TextField(blank=True)
    result = models.TextField(blank=True, help_text="JSON as text, because jsonb would reorder the series.")
    error = models.TextField(blank=True)
    started_by = models.CharField(max_length=150, blank=True)
    stopped_by = models.CharField(max_length=150, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now, help_text="When its worker was last heard from.")
    ended_at = models.DateTimeField(null=True, help_text="Set once it has cleaned up.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"run {self.pk} of the experiment {self.experiment}"

    @property
    def owner(self) -> str:
        """What its faults are owned by."""
        return f"experiment:{self.pk}"

    @property
    def prefix(self) -> str:
        """How the names of its tables and queues start. The time keeps a user's from matching."""
        return f"ringside-lab-{self.pk}-{self.created_at.microsecond:05x}-"
