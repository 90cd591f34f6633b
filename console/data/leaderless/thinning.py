"""Keeps the stored counts small, and still exact."""

from time import time

from django.db import transaction
from django.db.models import F, QuerySet

from console.cluster import runtime
from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from console.cluster.metrics.thinning import thin_samples
from console.data.leaderless import counts
from console.data.leaderless.inbox import conflicts_of
from console.data.leaderless.models import VERSION_COUNTS, Discard, ForgottenDiscards, ReadSample
from storeengine.items.schema import Table

# Long enough for every copy of a replaced version to have been repaired, so that nobody meets it again.
DISCARDS_REMEMBERED_S = 7 * 24 * 3600


def thin() -> None:
    thin_samples(ReadSample, _minutes_of)
    for model in (Discard, ForgottenDiscards):
        model.objects.exclude(table_id__in=CatalogEntry.everywhere.values("id")).delete()
    with_discards = set(Discard.objects.values_list("table_id", flat=True).distinct())
    for table in entries.everywhere() if with_discards else ():
        if table.id in with_discards:
            _thin_discards(table)


def _minutes_of(seconds: QuerySet[ReadSample]) -> list[ReadSample]:
    return [
        ReadSample(at=at, span_s=60, table_id=table_id, **dict(zip(VERSION_COUNTS, sums, strict=True)))
        for at, table_id, *sums in counts.summed(seconds, 60, "table_id")
    ]


def _thin_discards(table: Table) -> None:
    discards = Discard.objects.filter(table_id=table.id)
    discards.exclude(content="").exclude(id__in=counts.latest_discards([table]).values("id")).update(
        content=""
    )
    old = discards.filter(content="", at__lt=time() - DISCARDS_REMEMBERED_S)
    if not old.exists():
        return

    # Nodes keep a loser until its item is written again, and until then it would be counted anew.
    async def still_held(cluster: ClusterClient) -> list[str]:
        return [f"{one.dot:x}" async for reading in conflicts_of(cluster, table) for one in reading.versions]

    gone = old.exclude(dot__in=runtime.run(still_held))
    with transaction.atomic():
        ForgottenDiscards.objects.get_or_create(table_id=table.id)
        count, _ = gone.delete()
        ForgottenDiscards.objects.filter(table_id=table.id).update(count=F("count") + count)
