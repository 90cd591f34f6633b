import uuid
from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver

from console.cluster.catalog.tables.models import CatalogEntry
from console.common.sandboxed import Disposable, Regional

MAX_NAME = 80


class SavedSearch(Regional, Disposable):
    """It names its table, as a sandbox's reset makes the table anew and should not take its searches."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    table = models.CharField(max_length=255)
    name = models.CharField(max_length=MAX_NAME)
    parameters = models.TextField(blank=True, help_text="The query string of the Items tab.")

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "saved searches"
        # Archives take those of every Region.
        default_manager_name = "in_sandbox"
        constraints = [
            models.UniqueConstraint(name="one_search_per_name", fields=["sandbox", "region", "table", "name"])
        ]

    def __str__(self) -> str:
        return f"{self.name} of {self.table}"


@receiver(post_delete, sender=CatalogEntry)
def _go_with_table(instance: CatalogEntry, **_: Any) -> None:
    """A reset moves its tables out of the sandbox before it deletes them, so that matches nothing."""
    SavedSearch.everywhere.filter(
        sandbox=instance.sandbox, region=instance.region, table=instance.name
    ).delete()
