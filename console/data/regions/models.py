from django.db import models

from console.common.sandboxed import Disposable


class LostWrite(Disposable):
    """An acknowledged write to a global table that lost to one which had not seen it."""

    group = models.CharField(max_length=32, help_text="Its global table's.")
    table_name = models.CharField(max_length=255)
    item_id = models.BinaryField(help_text="A digest of its key.")
    # Text, because jsonb rejects U+0000.
    key = models.TextField()
    region = models.CharField(max_length=64)
    at_us = models.BigIntegerField()
    request = models.CharField(max_length=64, blank=True)
    item = models.TextField(null=True, help_text="Null for a delete.")  # noqa: DJ001
    winner_region = models.CharField(max_length=64)
    winner_at_us = models.BigIntegerField()
    winner_request = models.CharField(max_length=64, blank=True)
    winner_item = models.TextField(null=True)  # noqa: DJ001

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                name="a_write_is_lost_once", fields=["group", "item_id", "region", "at_us"]
            )
        ]

    def __str__(self) -> str:
        return f"A write to {self.table_name}"
