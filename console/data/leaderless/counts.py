"""What the recorders stored: reads by the versions they saw, and what last-write-wins discarded."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import F, QuerySet, Sum

from console.cluster.metrics.series import steps
from console.data.leaderless.models import VERSION_COUNTS, Discard, ForgottenDiscards, ReadSample
from console.data.leaderless.recorder import SHOWN_DISCARDS
from console.data.tables.versions import describe_place
from storeengine.items.schema import Table
from storeengine.items.types import Document


def summed(samples: QuerySet[ReadSample], step_s: int, *fields: str) -> Any:
    """Tuples of a step's start, then `fields`, then the sums of VERSION_COUNTS."""
    grouped = samples.annotate(start=F("at") - F("at") % step_s).values_list("start", *fields)
    return grouped.annotate(*(Sum(name) for name in VERSION_COUNTS))


def reads(tables: Collection[Table], window_s: int) -> Document:
    """The columns have the window's complete steps. The totals also cover the time since."""
    starts = steps(window_s)
    samples = ReadSample.objects.filter(table_id__in=[table.id for table in tables], at__gte=starts.start)
    stored = {start: counts for start, *counts in summed(samples, starts.step)}
    series: Document = {"step_s": starts.step, "at": list(starts), "totals": {}}
    for place, name in enumerate(VERSION_COUNTS):
        series[name] = [stored[start][place] if start in stored else 0 for start in starts]
        series["totals"][name] = sum(counts[place] for counts in stored.values())
    return series


def discarded(tables: Collection[Table]) -> int:
    ids = [table.id for table in tables]
    forgotten = ForgottenDiscards.objects.filter(table_id__in=ids).values_list("count", flat=True)
    return Discard.objects.filter(table_id__in=ids).count() + sum(forgotten)


def latest_discards(tables: Collection[Table]) -> QuerySet[Discard]:
    shown = Discard.objects.filter(table_id__in=[table.id for table in tables]).exclude(content="")
    return shown.order_by("-id")[:SHOWN_DISCARDS]


def describe_discards(tables: Collection[Table], discards: Sequence[Discard]) -> list[Document]:
    by_id = {table.id: table for table in tables}
    described = []
    for discard in discards:
        content = json.loads(discard.content)
        place = describe_place(by_id[discard.table_id], content["Key"])
        described.append(
            {"id": discard.id, "at": discard.at, "written_at": discard.written_at, **content, **place}
        )
    return described
