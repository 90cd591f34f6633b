import json
from datetime import timedelta

from django.db import models

from console.data.transfers.models import TableJob
from storeengine.items.types import Document

PREVIEWS_KEPT_FOR = timedelta(hours=24)
KEPT_FOR = timedelta(days=35)
"""As long as the longest history, from which one can be undone."""


class State(models.TextChoices):
    PREVIEWING = "previewing"
    READY = "ready"
    """Counted, and waiting for somebody to start it."""
    RUNNING = "running"
    CANCELLING = "cancelling"
    """Its last writes are being counted. Then it is cancelled, or has failed if it has an error."""
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class BulkEdit(TableJob):
    """Everything that a worker needs to take it over is here, or in its tallies on the nodes."""

    class Kind(models.TextChoices):
        UPDATE = "update"
        DELETE = "delete"
        UNDO = "undo"

    kind = models.CharField(choices=Kind)
    state = models.CharField(choices=State)
    user = models.CharField()
    """Who started it, or until then who asked for the preview."""
    # JSON as text, since jsonb refuses the U+0000 that an item may hold.
    request_json = models.TextField()
    keys_json = models.TextField(default="null")
    preview_json = models.TextField(default="null")
    key_count = models.IntegerField(null=True)
    items_per_second = models.IntegerField(null=True)
    sizes = models.JSONField(default=list)
    """By range, how many items the preview counted."""
    positions = models.JSONField(default=list)
    """By range, how many of those have their outcome noted here. A tally is at most one step ahead."""
    matched = models.BigIntegerField(default=0)
    written = models.BigIntegerField(default=0)
    skipped = models.BigIntegerField(default=0)
    failed = models.BigIntegerField(default=0)
    write_units = models.FloatField(default=0)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"bulk {self.kind} {self.id} of {self.table}"

    @property
    def request(self) -> Document:
        request: Document = json.loads(self.request_json)
        return request

    @property
    def total(self) -> int | None:
        return sum(self.sizes) if self.sizes else None

    @property
    def done(self) -> int:
        return sum(self.positions)

    @property
    def author_kind(self) -> str:
        return "undo" if self.kind == self.Kind.UNDO else "bulk"


class Piece(models.Model):
    """Some of the items that a preview counted in one range, from the number `start` on."""

    edit = models.ForeignKey(BulkEdit, models.CASCADE, related_name="pieces", db_index=False)
    range_id = models.IntegerField()
    start = models.BigIntegerField()
    targets = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["edit", "range_id", "start"], name="one_piece_per_start")
        ]


class Omission(models.Model):
    """An item that was skipped, or that failed."""

    edit = models.ForeignKey(BulkEdit, models.CASCADE, related_name="omissions")
    key_json = models.TextField()
    outcome = models.CharField()
    reason = models.CharField()

    class Meta:
        ordering = ["id"]


class TallyStorage(models.Model):
    """The id of a job's tallies on the nodes. They are cleared once it has no job, however that went."""

    id = models.BigIntegerField(primary_key=True)
    edit = models.OneToOneField(BulkEdit, models.SET_NULL, null=True, related_name="tallies")
