from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import models

from console.lab.drills.models import NAME_LENGTH, Run
from console.lab.schedules.cron import next_after

URL_LENGTH = 2000


class Schedule(models.Model):
    class Notify(models.TextChoices):
        ALWAYS = "always"
        UNLESS_PASSED = "unless_passed"

    drill = models.CharField(max_length=NAME_LENGTH, help_text="A name, as built-in drills have no row.")
    cron = models.CharField(max_length=200, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    every_s = models.PositiveIntegerField(null=True)
    enabled = models.BooleanField(default=True)
    next_at = models.DateTimeField(null=True, help_text="Null while it is paused.")
    webhook_url = models.CharField(max_length=URL_LENGTH, blank=True)
    notify = models.CharField(max_length=13, choices=Notify, default=Notify.ALWAYS)
    console_url = models.TextField(blank=True, help_text="As its author reached it, for links to reports.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                name="cron_or_interval", condition=models.Q(cron="") ^ models.Q(every_s=None)
            )
        ]

    def __str__(self) -> str:
        return f"{self.drill} at {self.cron}" if self.cron else f"{self.drill} every {self.every_s} s"

    def time_after(self, moment: datetime) -> datetime:
        if self.every_s is None:
            return next_after(self.cron, moment, ZoneInfo(self.time_zone))
        # Counted from the last time that it was due, so that late starts do not add up.
        anchor, period = self.next_at or moment, timedelta(seconds=self.every_s)
        return anchor + ((moment - anchor) // period + 1) * period


class Firing(models.Model):
    """One time that a schedule was due: the run that it started, or why it did not, and its webhook."""

    class Delivery(models.TextChoices):
        NONE = "none"
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    schedule = models.ForeignKey(Schedule, on_delete=models.CASCADE, related_name="firings")
    due_at = models.DateTimeField()
    run = models.ForeignKey(Run, on_delete=models.SET_NULL, null=True, related_name="+")
    skipped = models.TextField(blank=True)
    delivery = models.CharField(max_length=9, choices=Delivery, default=Delivery.NONE)
    delivery_outcome = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    attempt_at = models.DateTimeField(help_text="No worker calls the webhook before this.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.schedule} at {self.due_at}"
