"""The fault `redeliver`. The endpoint marks what it hits, and each trigger sends that batch twice."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.utils import timezone

from console.common.database import in_control_database
from console.data.triggers.models import Repeat, Trigger
from storeengine.faults.marks import mark_of
from storeengine.items.keys import key_bytes
from storeengine.items.types import Document
from storeengine.items.values import parse_item

_KEPT = timedelta(hours=1)


async def ask_for(marks: Iterable[str]) -> None:
    def store() -> None:
        Repeat.everywhere.filter(made_at__lt=timezone.now() - _KEPT).delete()
        Repeat.objects.bulk_create(Repeat(mark=mark) for mark in marks)

    await in_control_database(store)


async def take(trigger: Trigger, records: Sequence[Document], taken: list[int]) -> bool:
    """Whether one of the records has a mark that is not among `taken`, which is brought up to date."""
    recent = Repeat.objects.filter(made_at__gte=timezone.now() - _KEPT)
    asked = await in_control_database(lambda: dict(recent.values_list("pk", "mark")))
    marks = {_mark(trigger, record) for record in records} if asked else set()
    new = {pk for pk, mark in asked.items() if mark in marks}.difference(taken)
    newest = max(asked, default=0)
    # One that is newer than these was taken for another batch meanwhile.
    taken[:] = [*(pk for pk in taken if pk in asked or pk > newest), *new]
    return bool(new)


def _mark(trigger: Trigger, record: Document) -> str:
    if trigger.queue:
        return mark_of(trigger.queue, record["body"].encode())
    return mark_of(trigger.table, *map(key_bytes, parse_item(record["dynamodb"]["Keys"]).values()))
