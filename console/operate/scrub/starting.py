"""When a scrub starts: on request, or once the last one is old."""

from datetime import timedelta

from django.conf import settings
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from console.cluster.models import Range
from console.common.jobs.celery import send
from console.operate.scrub.models import Scrub

KEPT_SCRUBS = 100
FIRST_AFTER = timedelta(hours=1)
_SKEW = timedelta(minutes=1)


def start(started_by: str = "") -> tuple[Scrub, bool]:
    """The scrub that is now under way, and whether it is new."""
    scrub, is_new = Scrub.objects.get_or_create(
        ended_at=None, defaults={"started_by": started_by, "range_count": Range.objects.count()}
    )
    Scrub.objects.exclude(id__in=Scrub.objects.values("id")[:KEPT_SCRUBS]).delete()
    send("console.operate.scrub.tasks.run_scrub")
    return scrub, is_new


def is_due() -> bool:
    """Goes by stored times, however briefly the cluster runs. One that lies ahead is from a wrong clock."""
    period, now = timedelta(hours=settings.RINGSIDE_SCRUB_EVERY_HOURS), timezone.now()
    if not period:
        return False
    if Scrub.objects.exists():
        return not Scrub.objects.filter(started_at__range=(now - period, now + _SKEW)).exists()
    founded_at = MigrationRecorder.Migration.objects.earliest("id").applied
    return not now - FIRST_AFTER < founded_at < now + _SKEW


def is_under_way() -> bool:
    return Scrub.objects.filter(ended_at=None).exists()
