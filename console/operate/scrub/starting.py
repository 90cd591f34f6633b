"""Starts a scrub."""

from console.cluster.models import Range
from console.operate.scrub.models import Scrub
from console.operate.scrub.tasks import run_scrub

KEPT_SCRUBS = 100


def start(started_by: str = "") -> tuple[Scrub, bool]:
    """The scrub that is now under way, and whether it is new."""
    scrub, is_new = Scrub.objects.get_or_create(
        ended_at=None, defaults={"started_by": started_by, "range_count": Range.objects.count()}
    )
    Scrub.objects.exclude(id__in=Scrub.objects.values("id")[:KEPT_SCRUBS]).delete()
    run_scrub.send()
    return scrub, is_new
