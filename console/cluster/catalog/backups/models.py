from django.db import models

from console.common.sandboxed import Regional


class Progress(models.Model):
    """How far a copy has got. The ranges before `range_id` are done."""

    range_id = models.PositiveIntegerField(default=0)
    item_count = models.PositiveBigIntegerField(default=0)
    size_bytes = models.PositiveBigIntegerField(default=0)
    obstacle = models.TextField(default="", blank=True)
    """Why the last turn failed, if it did."""

    class Meta:
        abstract = True


class BackupEntry(Progress, Regional):
    """A backup. Its id comes from the sequence of the tables', as both name rows on nodes."""

    class Status(models.TextChoices):
        CREATING = "CREATING"
        AVAILABLE = "AVAILABLE"
        DELETED = "DELETED"
        """Until every range has committed that."""

    id = models.BigIntegerField(primary_key=True)
    label = models.CharField(max_length=23, unique=True, db_collation="C")
    name = models.CharField(max_length=255)
    status = models.CharField(max_length=9, choices=Status, default=Status.CREATING, db_index=True)
    created_at = models.DateTimeField()
    # No foreign key: a backup outlives its table.
    table_name = models.CharField(max_length=255)
    table_uuid = models.UUIDField()
    table_created_at = models.DateTimeField()
    # Text, because jsonb rejects U+0000, which an attribute's name may hold.
    definition = models.TextField()
    cut = models.BinaryField(null=True)
    """The one cut that a leader table is copied from. Null until it is taken, and empty once it is over."""
    expires_at = models.DateTimeField(null=True)
    """Null for all but a system backup, which a deleted table has left."""

    class Meta:
        ordering = ["label"]
        verbose_name_plural = "backup entries"

    def __str__(self) -> str:
        return f"{self.name} of {self.table_name}"


class RestoreProgress(Progress):
    """Only saves work: without it, a restore starts again."""

    table = models.OneToOneField("tables.CatalogEntry", on_delete=models.CASCADE, primary_key=True)
    key = models.BinaryField(default=b"")

    class Meta:
        verbose_name_plural = "restore progress"
