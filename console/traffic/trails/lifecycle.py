"""Starting, stopping and reading a trail of the current sandbox."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from console.common.notifications import Topic, notify
from console.traffic.log.following import end_following, wait_until_followed
from console.traffic.model.steps import Stretch
from console.traffic.trails.models import StoredStretch, Trail

MAX_AGE = timedelta(hours=6)


@contextmanager
def starting(*, is_exact: bool) -> Iterator[Trail]:
    """It holds every request that is sent after the block. The processes learn of it during the block."""
    trail = Trail.objects.create(is_exact=is_exact)
    notify(Topic.TRAILS)
    try:
        yield trail
    except BaseException:
        delete(trail.pk)
        raise
    wait_until_followed(Trail.objects.filter(pk=trail.pk, ended_at=None))


def stop(trail_id: int) -> bool:
    """Returns whether every process took part throughout. It is safe to repeat."""
    row = Trail.objects.filter(pk=trail_id)
    end_following(row, Topic.TRAILS)
    return row.filter(is_complete=True, taggers=[]).exists()


def stretches(trail_id: int) -> Iterator[Stretch]:
    """Oldest first. Those of different processes overlap in time."""
    rows = StoredStretch.objects.filter(trail=trail_id).order_by("at").values_list("stretch", flat=True)
    for encoded in rows.iterator(chunk_size=8):
        yield msgspec.json.decode(encoded, type=Stretch)


def whole(trail_id: int) -> Stretch:
    """Stops it first."""
    joined = Stretch(is_complete=stop(trail_id))
    for stretch in stretches(trail_id):
        joined.patterns |= stretch.patterns
        joined.steps += stretch.steps
        joined.is_complete &= stretch.is_complete
    joined.steps.sort(key=lambda step: step.at)
    return joined


def delete(trail_id: int) -> None:
    Trail.objects.filter(pk=trail_id).delete()
    StoredStretch.objects.filter(trail=trail_id).delete()
    notify(Topic.TRAILS)


def has_leftovers() -> bool:
    return _forgotten().exists() or _orphans().exists()


def clear_leftovers() -> None:
    _forgotten().delete()
    _orphans().delete()
    notify(Topic.TRAILS)


def _forgotten() -> QuerySet[Trail]:
    return Trail.everywhere.filter(started_at__lt=timezone.now() - MAX_AGE)


def _orphans() -> QuerySet[StoredStretch]:
    return StoredStretch.everywhere.exclude(trail__in=Trail.everywhere.values("pk"))
