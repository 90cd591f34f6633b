import json
import uuid

from django.db import models
from django.utils import timezone

from console.common.sandboxed import Regional
from storeengine.items.schema import TableDefinition


class CatalogEntry(Regional):
    """A table in the catalog. Its id comes from a sequence, so it is never reused."""

    # The C collation sorts by bytes, as ListTables does.
    name = models.CharField(max_length=255, db_collation="C")
    uuid = models.UUIDField(default=uuid.uuid4)
    # Text, because jsonb rejects U+0000, which an attribute's name may hold.
    definition = models.TextField()
    # What jobs find their work by. `define` keeps these in step with the definition.
    is_leaderless = models.BooleanField(default=False, db_default=False)
    is_restoring = models.BooleanField(default=False, db_default=False)
    has_ttl = models.BooleanField(default=False, db_default=False)
    has_recovery = models.BooleanField(default=False, db_default=False)
    is_scaled = models.BooleanField(default=False, db_default=False)
    builds_index = models.BooleanField(default=False, db_default=False)
    is_global = models.BooleanField(default=False, db_default=False)
    is_witness = models.BooleanField(default=False, db_default=False)
    version = models.PositiveIntegerField(default=1)
    committed_version = models.PositiveIntegerField(default=1)
    revision = models.PositiveBigIntegerField(default=0)
    deleting = models.BooleanField(default=False)
    # What a leaderless table's rows were written with. `Table` explains them.
    fewest_copies = models.PositiveSmallIntegerField(default=1, db_default=1)
    was_buffered = models.BooleanField(default=False, db_default=False)
    former_n = models.PositiveSmallIntegerField(default=0, db_default=0)
    resets = models.PositiveBigIntegerField(default=0, db_default=0)
    floors = models.JSONField(null=True)
    history_trimmed_through = models.FloatField(default=0, db_default=0)
    """A Unix time. It only says when the next trim is worth its work."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "catalog entries"
        constraints = [
            models.UniqueConstraint(name="one_table_per_name", fields=["sandbox", "region", "name"])
        ]

    def __str__(self) -> str:
        return self.name

    def define(self, definition: TableDefinition) -> None:
        self.definition = json.dumps(definition.to_document())
        self.is_leaderless = definition.replication is not None
        self.is_restoring = definition.is_restoring
        self.is_global = definition.membership is not None
        self.is_witness = definition.is_witness
        self.has_ttl = definition.ttl_attribute is not None
        self.has_recovery = definition.recovery is not None
        self.is_scaled = bool(definition.scaling)
        self.builds_index = any(index.state == "building" for index in definition.indexes)


class Backfill(models.Model):
    """How far a new global index has got through its table: the ranges before `range_id`, and up to `key`."""

    table = models.ForeignKey(CatalogEntry, on_delete=models.CASCADE, related_name="backfills")
    serial = models.PositiveIntegerField(help_text="Which of the table's indexes it is.")
    range_id = models.PositiveIntegerField(default=0)
    key = models.BinaryField(default=b"")
    rows_seen = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_backfill_per_index", fields=["table", "serial"])]


class DeletedTable(Regional):
    """A table that is gone, for as long as its streams are kept. Several may have had one name."""

    id = models.BigIntegerField(primary_key=True)
    name = models.CharField(max_length=255, db_index=True)
    uuid = models.UUIDField()
    definition = models.TextField()
