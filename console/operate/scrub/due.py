"""Whether the last scrub is old enough for another."""

from datetime import timedelta

from django.conf import settings
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from console.operate.scrub.models import Scrub

FIRST_AFTER = timedelta(hours=1)
_SKEW = timedelta(minutes=1)


def is_due() -> bool:
    """Goes by stored times, however briefly the cluster runs. One that lies ahead is from a wrong clock."""
    period, now = timedelta(hours=settings.RINGSIDE_SCRUB_EVERY_HOURS), timezone.now()
    if not period:
        return False
    if Scrub.objects.exists():
        return not Scrub.objects.filter(started_at__range=(now - period, now + _SKEW)).exists()
    founded_at = MigrationRecorder.Migration.objects.earliest("id").applied
    return not now - FIRST_AFTER < founded_at < now + _SKEW
