from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from console.common.sandboxed import Disposable


class LossList(Disposable):
    """The lost writes of one global table. It lasts while any table that was a member of that does."""

    group = models.CharField(max_length=32)
    resets = models.PositiveBigIntegerField(help_text="How often its sandbox had been reset.")
    table_ids = ArrayField(models.BigIntegerField(), default=list, help_text="The tables that show it.")
    forgotten = models.PositiveBigIntegerField(default=0, help_text="Lost writes that no longer have a row.")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_list_per_global_table", fields=["sandbox", "group", "resets"])
        ]


class LostWrite(Disposable):
    """An acknowledged write to a global table that lost to one which had not seen it."""

    loss_list = models.ForeignKey(LossList, on_delete=models.CASCADE, related_name="writes")
    group = models.CharField(max_length=32, help_text="Its global table's.")
    table_name = models.CharField(max_length=255)
    item_id = models.BinaryField(help_text="A digest of its key.")
    # Text, because jsonb rejects U+0000.
    key = models.TextField(blank=True, help_text="An older row has none, nor items: it prevents a recount.")
    region = models.CharField(max_length=64)
    at_us = models.BigIntegerField()
    request = models.CharField(max_length=64, blank=True)
    item = models.TextField(null=True, help_text="Null for a delete.")  # noqa: DJ001
    winner_region = models.CharField(max_length=64)
    winner_at_us = models.BigIntegerField()
    winner_request = models.CharField(max_length=64, blank=True)
    winner_item = models.TextField(null=True)  # noqa: DJ001
    size_bytes = models.PositiveIntegerField(help_text="Of both items.")
    listed_at = models.DateTimeField(default=timezone.now)
    restored_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                name="a_write_is_lost_once", fields=["group", "item_id", "region", "at_us"]
            )
        ]

    def __str__(self) -> str:
        return f"A write to {self.table_name}"
