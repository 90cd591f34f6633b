from django.db import models


class FlowReport(models.Model):
    """One process's running counts and newest samples, as `reports.Report`. Each replaces the last."""

    process = models.UUIDField(primary_key=True)
    reported_at = models.DateTimeField()
    document = models.JSONField()
