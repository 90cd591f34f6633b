from django.db import models

from console.cluster.catalog.tables.models import CatalogEntry

TABLE_NAME = "Shop"
RECOVERY = {"PointInTimeRecoveryEnabled": True, "RecoveryPeriodInDays": 1}


class Demo(models.Model):
    """The one row that says the shop table was made, and which table that was."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    # Not a foreign key: the row outlives the table, which is why the table is made only once.
    table_uuid = models.UUIDField()
    filled = models.BooleanField(default=False)
    running = models.BooleanField(default=True)

    class Meta:
        constraints = [models.CheckConstraint(name="demo_is_one_row", condition=models.Q(id=1))]

    def __str__(self) -> str:
        return f"demo on table {self.table_uuid}"

    @property
    def shop_id(self) -> str:
        """Marks the demo's items, so that its writes can require the mark."""
        return str(self.table_uuid)[:8]

    @classmethod
    def with_table(cls) -> models.QuerySet["Demo"]:
        """The row, unless its table was deleted. A later table of the same name does not count."""
        tables = CatalogEntry.objects.filter(name=TABLE_NAME, deleting=False)
        return cls.objects.filter(table_uuid__in=tables.values("uuid"))
