"""Collects what the rules look at, from the current sandbox's log and from the capacity meter."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf
from time import time

from django.db.models import Q, QuerySet

from console.cluster.catalog.tables import entries
from console.common import waiting
from console.data.capacity.models import UsageSample
from console.designer.costs.price_list import current_prices
from console.traffic.insights.rules.batches import unprocessed_entries
from console.traffic.insights.rules.finding import insights_in
from console.traffic.insights.rules.insight import Insight
from console.traffic.insights.rules.lanes import BUSY_UNITS, lanes_in
from console.traffic.insights.rules.observed import SETTLE_S, Gap, Lane, Observed
from console.traffic.insights.rules.pages import unread_pages
from console.traffic.log.models import PatternSample, RequestRecord
from console.traffic.log.reading import decode_counts, patterns_in
from console.traffic.model.records import Record
from console.traffic.model.seen import Seen, merged
from console.traffic.requests.search import decode_record
from storeengine.capacity.limits import Direction
from storeengine.capacity.usage import Usage
from storeengine.items.schema import Table

MAX_RECORDS = 10_000
MAX_USAGE_SAMPLES = 2000
MIN_INDEX_AGE_S = 300

# A count's second is that of its flush, which can come a little before or after the request's own.
_SLACK_S = 2


def insights_of(
    samples: QuerySet[PatternSample], patterns: Sequence[Seen], among: QuerySet[PatternSample] | None = None
) -> list[Insight]:
    """`patterns` are those of the samples. If those are one application's, `among` has the samples of all."""
    if not patterns:
        return []
    stored = RequestRecord.objects.all()
    observed = _observed(samples, patterns, stored, time())
    # Another application may have sent again what a batch handed back.
    if among is not None and any(one.unprocessed for one in observed.records):
        observed = replace(observed, everyone=_observed(among, patterns_in(among), stored, observed.now))
    return insights_in(observed)


def insights_of_run(
    samples: QuerySet[PatternSample], patterns: Sequence[Seen], records: QuerySet[RequestRecord], end: float
) -> list[Insight]:
    """Of a run that is over, such as a recording. It is judged by itself, whatever came before it.

    Its end may fall between a reply and the request that goes on from it. Only then, this waits for that.
    """
    if not patterns:
        return []
    observed = _observed(samples, patterns, records, inf)
    certain = _unfinished(replace(observed, now=end), unprocessed_entries, unread_pages)
    doubtful = unanswered = _unfinished(observed, unprocessed_entries, unread_pages) - certain
    later = PatternSample.objects.filter(at__gte=end - _SLACK_S).exclude(pk__in=samples.values("pk"))
    stored = records | RequestRecord.objects.all()
    for _ in waiting.tries(end + SETTLE_S - time(), every_s=1):
        if unanswered:
            since = _observed(samples | later, merged([*patterns, *patterns_in(later)]), stored, inf)
            # Only the run's own batches have had their time.
            unsent = _unfinished(replace(since, now=end + SETTLE_S), unprocessed_entries)
            unanswered = doubtful & (unsent | _unfinished(since, unread_pages))
        if not unanswered:
            break
    answered = doubtful - unanswered
    return [one for one in insights_in(observed) if (one.kind, one.table, one.index) not in answered]


def _unfinished(
    observed: Observed, *rules: Callable[[Observed], Iterator[Insight]]
) -> set[tuple[str, str, str]]:
    """What these rules find, which a later request can disprove."""
    return {(one.kind, one.table, one.index) for rule in rules for one in rule(observed)}


def _observed(
    samples: QuerySet[PatternSample], patterns: Sequence[Seen], stored: QuerySet[RequestRecord], now: float
) -> Observed:
    start = min(seen.counts.first_at for seen in patterns) - _SLACK_S
    end = max(seen.counts.last_at for seen in patterns) + 1 + _SLACK_S
    tables = {table.name: table for table in entries.load(deleting=False)}
    records, whole_since = _records(stored.filter(at__gte=start), patterns)
    return Observed(
        patterns,
        tables,
        current_prices(),
        now,
        records,
        list(_gaps(samples, patterns, whole_since)) if any(one.unprocessed for one in records) else (),
        _busy_seconds(patterns, tables, start, end),
        frozenset(_idle_indexes(patterns, tables, now)),
    )


def _records(stored: QuerySet[RequestRecord], patterns: Sequence[Seen]) -> tuple[list[Record], float]:
    """The latest, and the time from which none is missing that was ever stored."""
    applications = {digest: seen.applications for seen in patterns for digest in seen.members}
    rows = stored.order_by("-at").values_list("record", "at", "is_notable")[:MAX_RECORDS]
    records = [decode_record(row[0]) for row in reversed(rows)]
    records = [record for record in records if record.application in applications.get(record.pattern, ())]
    if len(records) >= sum(seen.counts.recorded for seen in patterns) and len(rows) < MAX_RECORDS:
        return records, -inf
    # The log keeps notable records longer than the others.
    return records, min((at for _, at, is_notable in rows if not is_notable), default=inf)


def _gaps(samples: QuerySet[PatternSample], patterns: Sequence[Seen], whole_since: float) -> Iterator[Gap]:
    digests = {digest for seen in patterns for digest in seen.members}
    yield from (Gap(digest, -inf, whole_since) for digest in digests)
    sampled = {
        digest for seen in patterns if seen.counts.recorded < seen.counts.calls for digest in seen.members
    }
    for digest, encoded in samples.filter(digest__in=sampled).values_list("digest", "counts"):
        counts = decode_counts(encoded)
        if counts.recorded < counts.calls:
            yield Gap(digest, counts.first_at - _SLACK_S, counts.last_at + 1 + _SLACK_S)


def _busy_seconds(
    patterns: Sequence[Seen], tables: Mapping[str, Table], start: float, end: float
) -> dict[Lane, list[Usage]]:
    """A local index's load is on its table's keys."""
    sources = {
        table.storage_id(index): (table.name, index.name if index else "")
        for table in tables.values()
        for index in (None, *table.definition.global_indexes)
    }
    used = {lane[:2] for lane in lanes_in(patterns)}
    samples = UsageSample.objects.filter(
        Q(units__gte=BUSY_UNITS) | ~Q(throttles={}),
        storage_id__in=[storage_id for storage_id, source in sources.items() if source in used],
        at__range=(start, end),
        span_s=1,
    )
    seconds: defaultdict[Lane, defaultdict[int, Usage]] = defaultdict(lambda: defaultdict(Usage))
    for sample in samples.order_by("-at")[:MAX_USAGE_SAMPLES]:
        sample.add_to(seconds[Lane(*sources[sample.storage_id], Direction(sample.direction))][sample.at])
    return {lane: list(usages.values()) for lane, usages in seconds.items()}


def _idle_indexes(
    patterns: Sequence[Seen], tables: Mapping[str, Table], now: float
) -> Iterator[tuple[str, str]]:
    """The meter remembers a week, and every application."""
    lanes = lanes_in(patterns)
    for table in tables.values():
        for index in table.definition.live_indexes:
            if index.state != "active" or Lane(table.name, index.name, Direction.WRITE) not in lanes:
                continue
            if Lane(table.name, index.name, Direction.READ) in lanes:
                continue
            usage = UsageSample.objects.filter(storage_id=table.storage_id(index))
            if now == inf or (
                usage.filter(at__lte=now - MIN_INDEX_AGE_S).exists()
                and not usage.filter(direction=Direction.READ).exists()
            ):
                yield table.name, index.name
