from datetime import timedelta

from django.db.models import F, Q, Value, Window
from django.db.models.functions import RowNumber, StrIndex, Substr
from django.db.models.lookups import GreaterThan
from django.utils import timezone

from console.access.audit.models import Entry
from console.common.jobs.declaring import job
from storeengine import sandboxes

KEPT_AGE = timedelta(days=365)
KEPT_ENTRIES = 10_000


@job(every_s=600)
def prune_audit() -> None:
    """Each area and outcome has its own allowance, so a flood of items or denials pushes out nothing else.

    Sandboxes share a second set of allowances.
    """
    area = Substr("action", 1, StrIndex("action", Value(".")))
    in_sandbox = GreaterThan(F("sandbox"), sandboxes.DEFAULT)
    place = Window(RowNumber(), partition_by=[in_sandbox, area, F("outcome")], order_by=["-at", "-id"])
    surplus = Entry.objects.annotate(place=place).filter(place__gt=KEPT_ENTRIES).values("id")
    Entry.objects.filter(Q(at__lt=timezone.now() - KEPT_AGE) | Q(id__in=surplus)).delete()
