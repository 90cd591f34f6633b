from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from console.common.sandboxed import Disposable, Regional

KEPT_FOR = timedelta(hours=24)


class State(models.TextChoices):
    UPLOADING = "uploading"
    CHECKING = "checking"
    READY = "ready"
    """Checked, and waiting for somebody to start it."""
    UNREADABLE = "unreadable"
    """The check failed. The file is kept, as other options may help."""
    RUNNING = "running"
    CANCELLING = "cancelling"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


WORKING = (State.CHECKING, State.RUNNING, State.CANCELLING)
ENDED = (State.DONE, State.FAILED, State.CANCELLED)


class TableJob(Regional, Disposable):
    """Long work on the items of one table, which a `Watch` looks after."""

    table = models.CharField()
    table_uuid = models.CharField()
    table_resets = models.IntegerField(default=0, db_default=0)
    """A reset of its sandbox may put a table back in place, so that it keeps its uuid."""
    state = models.CharField(choices=State)
    waiting = models.CharField(blank=True)
    error = models.CharField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def change(self, **fields: object) -> None:
        """Save these fields alone, as `web` and `worker` each own some."""
        fields["updated_at"] = timezone.now()
        type(self).everywhere.filter(pk=self.pk).update(**fields)
        for name, value in fields.items():
            setattr(self, name, value)


class Transfer(TableJob):
    """One import or export. Everything that a worker needs to take it over is here."""

    class Kind(models.TextChoices):
        IMPORT = "import"
        EXPORT = "export"

    kind = models.CharField(choices=Kind)
    filename = models.CharField()
    format = models.CharField(blank=True)
    gzip = models.BooleanField(default=False)
    as_of = models.DateTimeField(null=True)
    user = models.CharField(default="", db_default="")
    """Who began it."""
    size_bytes = models.BigIntegerField(default=0)
    options = models.JSONField(default=dict)
    overwrite = models.BooleanField(default=False)
    starts_unasked = models.BooleanField(default=False)
    # JSON as text, since jsonb refuses the U+0000 that an item may hold.
    preview = models.TextField(blank=True)
    search = models.TextField(blank=True, db_default="")
    """The Query or Scan whose results an export holds, if not the whole table. JSON as text too."""
    notes = models.JSONField(default=list)
    rows_total = models.BigIntegerField(null=True)
    rows_done = models.BigIntegerField(default=0)
    written = models.BigIntegerField(default=0)
    refused = models.BigIntegerField(default=0)
    existing = models.BigIntegerField(default=0)
    question = models.JSONField(null=True)
    """The option, and perhaps the column, that would make an unreadable file readable."""
    is_held = models.BooleanField(default=False)
    """Set while a worker has it. The next to find it set knows that the last one died."""
    deaths = models.IntegerField(default=0)
    """Workers that died with it since a row was last imported."""

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.kind} {self.id} of {self.table}"

    @property
    def expires_at(self) -> datetime:
        return self.updated_at + KEPT_FOR


class Chunk(models.Model):
    """A piece of an upload or of an export. The control database is what `web` and `worker` share."""

    transfer = models.ForeignKey(Transfer, models.CASCADE, related_name="chunks", db_index=False)
    offset = models.BigIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["transfer", "offset"], name="one_chunk_per_offset")]


class Refusal(models.Model):
    transfer = models.ForeignKey(Transfer, models.CASCADE, related_name="refusals", db_index=False)
    row = models.BigIntegerField()
    line = models.BigIntegerField()
    cause = models.CharField()

    class Meta:
        ordering = ["row"]
        constraints = [models.UniqueConstraint(fields=["transfer", "row"], name="one_refusal_per_row")]
