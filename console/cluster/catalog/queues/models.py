from django.db import models
from django.utils import timezone

from console.common.sandboxed import Regional


class QueueEntry(Regional):
    """A queue in the catalog. Its ids come from the sequence of the tables', as both name rows on nodes."""

    id = models.BigIntegerField(primary_key=True)
    name = models.CharField(max_length=80, db_collation="C")
    storage_id = models.BigIntegerField()
    settings = models.JSONField()
    # Text, because jsonb rejects U+0000, which a tag may hold.
    tags = models.TextField()
    moves = models.JSONField(default=list, help_text="Its latest move tasks, newest first.")
    revision = models.PositiveBigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    modified_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "queue entries"
        constraints = [
            models.UniqueConstraint(name="one_queue_per_name", fields=["sandbox", "region", "name"])
        ]


class AbandonedStorage(models.Model):
    """The rows of a queue that was purged or deleted, until each of its ranges has committed that."""

    id = models.BigIntegerField(primary_key=True)
