"""Documents are JSON in bytes, because `jsonb` rejects U+0000.

These rows are too many to delete along with their sandbox, so `thinning` does that later.
"""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from console.common.sandboxed import Disposable, Sandboxed


class Flush(models.Model):
    """The last batch that an `api` process stored. It can so repeat one whose outcome it never learned."""

    recorder = models.UUIDField(primary_key=True)
    number = models.BigIntegerField()
    at = models.BigIntegerField(help_text="In Unix time.")


class OperationTotal(models.Model):
    """All that the `api` processes have answered for one table and operation."""

    table = models.TextField()
    operation = models.TextField()
    figures = models.JSONField(help_text="Numbers, under the names that `totals` gives them.")
    at = models.BigIntegerField(help_text="When it last grew, in Unix time.")

    class Meta:
        constraints = [models.UniqueConstraint(name="operation_totalled_once", fields=["table", "operation"])]


class StoredPattern(Sandboxed):
    digest = models.CharField(max_length=16)
    pattern = models.BinaryField()
    seen_at = models.BigIntegerField(help_text="In Unix time, and up to an hour early.")

    class Meta:
        constraints = [models.UniqueConstraint(name="pattern_stored_once", fields=["sandbox", "digest"])]


class PatternSample(Sandboxed):
    """Each request is counted in exactly one, and several may cover the same time."""

    at = models.BigIntegerField(help_text="Its first second, in Unix time.")
    span_s = models.PositiveSmallIntegerField()
    recording = models.BigIntegerField(help_text="The one that was running, or 0.")
    application = models.TextField()
    digest = models.CharField(max_length=16)
    counts = models.BinaryField()

    class Meta:
        indexes = [
            models.Index(name="samples_of_sandbox", fields=["sandbox", "at"]),
            models.Index(name="samples_to_thin", fields=["span_s", "at"]),
        ]


BLOCK_BITS = (20, 16, 12)
"""Records are indexed in blocks of ids, of these sizes, so that a search can take the newest block first."""
TERMS_AND_BLOCKS = f"(terms || ARRAY[{', '.join(f'(id >> {bits} << 8) + {bits}' for bits in BLOCK_BITS)}])"


def block_of(record_id: int, bits: int) -> int:
    return (record_id >> bits << 8) + bits


class RequestRecord(Sandboxed):
    request_id = models.CharField(max_length=32, db_collation="C")
    at = models.FloatField(help_text="In Unix time.")
    is_notable = models.BooleanField(help_text="It failed, was put off, met a fault or was slow.")
    terms = ArrayField(models.BigIntegerField())
    record = models.BinaryField()

    class Meta:
        indexes = [
            models.Index(name="records_by_request", fields=["request_id"]),
            models.Index(name="records_of_sandbox", fields=["sandbox", "at"]),
            models.Index(name="records_to_thin", fields=["is_notable", "id"]),
            # Each step of a search reads the whole list of pending entries.
            GinIndex(
                models.Func(template=TERMS_AND_BLOCKS, output_field=ArrayField(models.BigIntegerField())),
                name="records_by_term",
                gin_pending_list_limit=512,
            ),
        ]


class KeptRequest(Disposable):
    """Of a recording that keeps values. No foreign key, which would refuse a whole batch that came late."""

    recording = models.BigIntegerField(db_index=True)
    at = models.FloatField(help_text="In Unix time.")
    digest = models.CharField(max_length=16)
    body = models.BinaryField(help_text="Empty where a process stopped keeping requests.")


class KeptTable(Disposable):
    """A table as it was when a recording that keeps values began."""

    recording = models.BigIntegerField(db_index=True)
    name = models.CharField(max_length=255)
    definition = models.BinaryField()
    items = models.BinaryField(help_text="Compressed.")
