"""The flows of all processes as one document. Reading it is what makes them publish."""

import time
from datetime import timedelta

import msgspec
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.link_faults import HEARTBEAT_S
from console.cluster.models import Process
from console.common import waiting
from console.common.notifications import Topic, notify
from console.operate.replication.crossings import Link
from console.operate.replication.models import FlowReport
from console.operate.replication.publisher import ONLY_ENGINES
from console.operate.replication.reports import Count, Report, Sample, full_name
from storeengine import regions, sandboxes
from storeengine.items.types import Document

RENEW_S = 1.0
MAX_SAMPLES = 400
SURVEY_TIMEOUT_S = 2.0
_CURRENT_FOR = timedelta(seconds=3 * RENEW_S)

_renewed_at = -RENEW_S


def latest() -> Document:
    """What was last published. Processes go on publishing for as long as this is called."""
    if time.monotonic() - _renewed_at >= RENEW_S:
        _ask()
    return _merged()


def survey(table: str | None) -> Document:
    """The flows as of this call. `complete` is false if some process did not report in time."""
    asked_at = timezone.now()
    _ask()
    running = _running()
    answers = FlowReport.objects.filter(reported_at__gt=asked_at)
    complete = waiting.until(lambda: answers.count() >= running.count(), SURVEY_TIMEOUT_S, every_s=0.02)
    return {"complete": complete, **_merged(table)}


def links() -> tuple[bool, list[Link]]:
    """Whether an engine runs and all have reported in time, and what each has carried between Regions."""
    asked_at = timezone.now()
    notify(Topic.WATCHERS, ONLY_ENGINES)
    running = _running().filter(role="engine")
    reports = FlowReport.objects.filter(document__links__contains=[])
    answers = reports.filter(reported_at__gt=asked_at)
    answered = waiting.until(lambda: answers.count() >= running.count(), SURVEY_TIMEOUT_S, every_s=0.02)
    found = []
    for reported_at, document in reports.values_list("reported_at", "document__links"):
        is_current = reported_at > asked_at - _CURRENT_FOR
        for link in msgspec.convert(document, list[Link]):
            found.append(
                link if is_current else msgspec.structs.replace(link, recent_writes=0, recent_seconds=0)
            )
    return answered and running.exists(), found


def _running() -> QuerySet[Process]:
    return Process.objects.filter(seen_at__gt=Now() - timedelta(seconds=3 * HEARTBEAT_S))


def _ask() -> None:
    global _renewed_at
    _renewed_at = time.monotonic()
    notify(Topic.WATCHERS, "flows")


def _merged(table: str | None = None) -> Document:
    entries = CatalogEntry.objects.filter(deleting=False)
    names = (entries.filter(name=table) if table else entries).values_list("name", flat=True)
    tables = {full_name(sandboxes.current(), regions.current(), name): name for name in names}
    current_from = timezone.now() - _CURRENT_FOR
    totals: dict[tuple[str, ...], Count] = {}
    samples: list[Sample] = []
    for row in FlowReport.objects.all():
        report = msgspec.convert(row.document, Report)
        is_current = row.reported_at > current_from
        for count in report.counts:
            if count.table in tables:
                key = count.zone, count.node, tables[count.table], count.kind
                total = totals.setdefault(key, Count(*key, 0, 0, 0.0))
                total.writes += count.writes
                total.failed += count.failed
                total.per_s = round(total.per_s + count.per_s * is_current, 3)
        if is_current:
            samples += [
                msgspec.structs.replace(sample, table=tables[sample.table])
                for sample in report.samples
                if sample.table in tables
            ]
    samples.sort(key=lambda sample: sample.at)
    return {
        "counts": msgspec.to_builtins([totals[key] for key in sorted(totals)]),
        "samples": msgspec.to_builtins(samples[-MAX_SAMPLES:]),
    }
