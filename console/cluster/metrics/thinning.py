"""Keeps stored metrics small: old seconds are merged into minutes, and old minutes are dropped."""

from collections.abc import Callable, Iterable
from time import time
from typing import Any, TypeAlias

from django.db import models, transaction

from console.cluster.metrics.models import Sample, SampleQuerySet, Total
from console.common.clock import SET_BACK_S

# A little over the longest window that is drawn in steps of less than a minute.
SECONDS_KEPT_S = 62 * 60
MINUTES_KEPT_S = 7 * 24 * 3600
# A process that still runs stores its whole total again with its next request.
TOTALS_KEPT_S = 24 * 3600
_BATCH_SAMPLES = 5000

_Merge: TypeAlias = Callable[[Any], Iterable[models.Model]]
"""Makes samples of minutes from a query set of seconds."""


def thin() -> None:
    thin_samples(Sample, _minutes_of)
    Total.objects.filter(at__lt=time() - TOTALS_KEPT_S).delete()


def thin_samples(model: type[models.Model], merge: _Merge) -> None:
    """Thin any model with the fields `at` and `span_s`."""
    now = int(time())
    while _merge_seconds(model._default_manager, merge, before=(now - SECONDS_KEPT_S) // 60 * 60):
        pass
    model._default_manager.filter(span_s=60, at__lt=now - MINUTES_KEPT_S).delete()
    # They would be added to what happens when their seconds come again.
    model._default_manager.filter(at__gt=time() + SET_BACK_S).delete()


def _minutes_of(seconds: SampleQuerySet) -> list[Sample]:
    return [
        Sample.of(tally, at=at, span_s=60, sandbox=sandbox)
        for sandbox in seconds.values_list("sandbox", flat=True).distinct()
        for at, tally in seconds.filter(sandbox=sandbox).tallies(60).items()
    ]


@transaction.atomic
def _merge_seconds(samples: "models.Manager[Any]", merge: _Merge, *, before: int) -> bool:
    """Replace a batch of seconds by their minutes. The row locks give each second to one caller alone."""
    old = samples.filter(span_s=1, at__lt=before).order_by("at").select_for_update(skip_locked=True)
    ids = list(old.values_list("id", flat=True)[:_BATCH_SAMPLES])
    seconds = samples.filter(id__in=ids)
    samples.bulk_create(merge(seconds))
    seconds.delete()
    return bool(ids)
