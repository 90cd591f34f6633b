"""Keeps the stored lost writes few, and their count still exact."""

from datetime import timedelta
from itertools import accumulate

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from console.cluster.catalog.tables.models import CatalogEntry
from console.data.regions import losses
from console.data.regions.models import LossList, LostWrite

LISTED_WRITES = 10_000
LISTED_BYTES = 64 << 20
# The engine reports a write again if it was stopped before it could strike it from the journal.
REMEMBERED_FOR = timedelta(days=7)


def thin() -> None:
    for loss_list in LossList.everywhere.all():
        if CatalogEntry.everywhere.filter(id__in=loss_list.table_ids).exists():
            _thin(loss_list)
        else:
            loss_list.delete()


def _thin(loss_list: LossList) -> None:
    listed = losses.listed([loss_list])
    latest = list(listed.values_list("id", "size_bytes")[: LISTED_WRITES + 1])
    fitting = sum(size <= LISTED_BYTES for size in accumulate(size for _, size in latest[:LISTED_WRITES]))
    if fitting < len(latest):
        listed.filter(id__lte=latest[fitting][0]).update(key="", item=None, winner_item=None, size_bytes=0)
    old = LostWrite.everywhere.filter(
        loss_list=loss_list, key="", listed_at__lt=timezone.now() - REMEMBERED_FOR
    )
    with transaction.atomic():
        if count := old.delete()[0]:
            LossList.everywhere.filter(id=loss_list.id).update(forgotten=F("forgotten") + count)
