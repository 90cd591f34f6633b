"""Keeps stored usage small, for as long as the cluster's metrics are kept. Minutes hold no keys."""

from collections import defaultdict
from collections.abc import Iterable
from time import time

from django.db.models import Exists, OuterRef

from console.cluster.catalog.tables import entries
from console.cluster.metrics.thinning import MINUTES_KEPT_S, thin_samples
from console.data.capacity.models import Provision, UsageSample
from storeengine.capacity.usage import LaneId, Usage


def thin() -> None:
    thin_samples(UsageSample, _minutes_of)
    old = Provision.objects.filter(at__lt=int(time()) - MINUTES_KEPT_S)
    if old.exists():
        live = [
            table.storage_id(index)
            for table in entries.everywhere()
            for index in (None, *table.definition.indexes)
        ]
        old.exclude(storage_id__in=live).delete()
        old.filter(Exists(old.filter(storage_id=OuterRef("storage_id"), id__gt=OuterRef("id")))).delete()


def _minutes_of(seconds: Iterable[UsageSample]) -> list[UsageSample]:
    minutes: defaultdict[tuple[LaneId, int], Usage] = defaultdict(Usage)
    for sample in seconds:
        sample.add_to(minutes[sample.lane, sample.at - sample.at % 60], with_keys=False)
    return [UsageSample.of(lane, usage, at=at, span_s=60) for (lane, at), usage in minutes.items()]
