import gzip
import json
import time
from typing import Any

from django.db import models

from console.cluster import events
from console.cluster.models import Event
from console.lab.runs.models import BaseRun
from console.traffic.trails import lifecycle as trails
from storeengine import sandboxes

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


class Run(BaseRun):
    kind = "drill"
    stop_verb = "Aborted"

    drill = models.CharField(max_length=NAME_LENGTH, db_index=True)
    source = models.TextField(help_text="The drill as it was when the run was asked for.")
    seed = models.PositiveBigIntegerField()
    report = models.JSONField()  # A Report of report.py.
    sandbox = models.BigIntegerField(
        default=sandboxes.DEFAULT,
        db_default=sandboxes.DEFAULT,
        help_text="That of its command, if it has one.",
    )
    trail = models.BigIntegerField(null=True, help_text="Of the traffic that it watches, until it ends.")
    told = models.JSONField(
        null=True, help_text="What the runner of its command has said, and when it last did."
    )

    def __str__(self) -> str:
        return f"run {self.pk} of {self.drill}"

    @property
    def verdict(self) -> str | None:
        verdict: str | None = self.report["verdict"]
        return verdict

    @property
    def owner(self) -> str:
        return f"run:{self.pk}"

    def note_ending(self) -> None:
        report = self.report
        report["phase"] = "over"
        if self.trail is not None:
            with sandboxes.entered(self.sandbox):
                trails.delete(self.trail)
            self.trail = None
        if not self.verdict:
            report.update(verdict="unknown", summary=self.error, objectives=[])
            for fault in report["faults"]:
                fault["ended_at"] = min(fault["ended_at"], round(time.time() - report["origin"], 3))
        level = Event.Level.INFO if self.verdict == "passed" else Event.Level.WARNING
        events.record("drill", f"The verdict of {self} is {self.verdict}. {report['summary']}", level=level)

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
