"""Deleting sandboxes that were abandoned, and what has outlived its sandbox."""

from datetime import timedelta

from django.db import transaction
from django.db.models import DurationField, Exists, ExpressionWrapper, F, OuterRef, QuerySet
from django.utils import timezone

from console.cluster import events
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.sandboxes import use
from console.cluster.catalog.sandboxes.models import Sandbox
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.models import Event, Fault
from console.data.sandboxes import leftovers, lifecycle
from storeengine import sandboxes


def has_work() -> bool:
    return _abandoned().exists()


def expire() -> None:
    for pk in _abandoned().values_list("pk", flat=True):
        with transaction.atomic():
            if sandbox := _abandoned().select_for_update(skip_locked=True).filter(pk=pk).first():
                message = f"Sandbox {pk} expired, as it was not used for {sandbox.idle_s} s."
                lifecycle.delete(sandbox)
                events.record("sandbox", message, sandbox=sandboxes.DEFAULT)


def clear_gone() -> None:
    for pk in _gone():
        lifecycle.clear(pk)


def _abandoned() -> QuerySet[Sandbox]:
    idle = ExpressionWrapper(F("idle_s") * timedelta(seconds=1), DurationField())
    # A request may be passed over for one step, and the next be stored a step late.
    unused = Sandbox.objects.filter(used_at__lt=timezone.now() - 3 * use.STEP - idle)
    # Its copies would go with it, and may be in use.
    return unused.filter(~Exists(Sandbox.objects.filter(parent=OuterRef("pk"))))


def _gone() -> list[int]:
    """Those that still have rows: their owner was deleted, or a request was under way as they were."""
    holders = [
        CatalogEntry.everywhere.filter(deleting=False),
        QueueEntry.everywhere.all(),
        BackupEntry.everywhere.exclude(status=BackupEntry.Status.DELETED),
        Event.objects.all(),
        Fault.objects.all(),
        *(model.everywhere.all() for model in leftovers.disposable_models()),
    ]
    first, *others = (
        rows.filter(sandbox__gt=sandboxes.DEFAULT)
        .exclude(sandbox__in=Sandbox.objects.values("pk"))
        .order_by()
        .values_list("sandbox", flat=True)
        for rows in holders
    )
    return list(first.union(*others))
