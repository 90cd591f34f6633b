from django.db import models

from console.cluster.catalog.tables.models import CatalogEntry
from console.common.sandboxed import Disposable


class SavedDesign(Disposable):
    name = models.CharField(max_length=255)
    # JSON as text, because `jsonb` rejects U+0000 and reorders members, and samples are users' own.
    document = models.TextField()
    triggers = models.TextField(
        blank=True, db_default="", default="", help_text="Those of its file, as JSON."
    )
    revision = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-updated_at", "-id"]

    def __str__(self) -> str:
        return self.name


class LoadedSamples(models.Model):
    """The samples, of any design, that a table has held."""

    table = models.OneToOneField(CatalogEntry, on_delete=models.CASCADE, primary_key=True, related_name="+")
    digests = models.JSONField(null=True, help_text="Of their keys. Null: any sample.")

    class Meta:
        verbose_name_plural = "loaded samples"
