from django.db import models
from django.utils import timezone


class Scrub(models.Model):
    """One pass over the ranges, in order. It is saved after each, so any worker can take it up."""

    class Verdict(models.TextChoices):
        CLEAN = "clean"
        REPAIRED = "repaired"
        INCOMPLETE = "incomplete"
        DAMAGED = "damaged"

    started_at = models.DateTimeField(default=timezone.now)
    started_by = models.CharField(max_length=150, blank=True, help_text="Empty for the schedule.")
    ended_at = models.DateTimeField(null=True)
    range_count = models.PositiveIntegerField()
    ranges_done = models.PositiveIntegerField(default=0)
    row_count = models.PositiveBigIntegerField(default=0)
    size_bytes = models.PositiveBigIntegerField(default=0)
    findings = models.JSONField(default=list, help_text="Each as `ScrubFindingSerializer` has it.")
    unchecked = models.JSONField(default=dict, help_text="By node, the ranges in which it was left out.")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                models.Value(True), name="one_scrub_at_a_time", condition=models.Q(ended_at=None)
            )
        ]

    def __str__(self) -> str:
        return f"Scrub {self.id}"

    @property
    def verdict(self) -> Verdict | None:
        """The worst that is true of it, once it has ended."""
        if self.ended_at is None:
            return None
        if not all(finding["repaired"] for finding in self.findings):
            return self.Verdict.DAMAGED
        if self.unchecked:
            return self.Verdict.INCOMPLETE
        return self.Verdict.REPAIRED if self.findings else self.Verdict.CLEAN
