from django.db import models

VERSION_COUNTS = ("one", "two", "three", "more")
"""The fields of a ReadSample, by the number of versions that a read saw."""


class ReadSample(models.Model):
    """The reads of one table that found an item. Several samples may cover the same time."""

    at = models.BigIntegerField(help_text="Its first second, in Unix time.")
    span_s = models.PositiveSmallIntegerField()
    recorder = models.UUIDField(null=True, help_text="Null once samples have been merged.")
    table_id = models.BigIntegerField()
    one = models.PositiveBigIntegerField(default=0)
    two = models.PositiveBigIntegerField(default=0)
    three = models.PositiveBigIntegerField(default=0)
    more = models.PositiveBigIntegerField(default=0)

    class Meta:
        # Lets a recorder repeat a write whose outcome it never learned. Its index also finds a window.
        constraints = [
            models.UniqueConstraint(name="reads_recorded_once", fields=["at", "recorder", "table_id"])
        ]


class Discard(models.Model):
    """A version that lost under last-write-wins. An older row has no content: it prevents a recount."""

    table_id = models.BigIntegerField()
    dot = models.CharField(max_length=32, help_text="In hexadecimal.")
    written_at = models.FloatField(help_text="In Unix time.")
    at = models.FloatField(help_text="When it was first seen to lose, in Unix time.")
    # Text, as jsonb rejects U+0000.
    content = models.TextField(blank=True, help_text="JSON: the key, the item and the writer's zone.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="discard_counted_once", fields=["table_id", "dot", "written_at"])
        ]
        indexes = [models.Index(name="discards_shown", fields=["-id"], condition=~models.Q(content=""))]


class ForgottenDiscards(models.Model):
    """How many of a table's discards no longer have a row."""

    table_id = models.BigIntegerField(primary_key=True)
    count = models.PositiveBigIntegerField(default=0)
