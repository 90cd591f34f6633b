"""Keeps the log small: samples are merged into ever longer steps, and the oldest records are dropped."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from time import time

import msgspec
from django.conf import settings
from django.db import transaction

from console.cluster.catalog.sandboxes.models import Sandbox
from console.common.clock import SET_BACK_S
from console.traffic.log import reindexing
from console.traffic.log.batches import SampleRow, copy_rows
from console.traffic.log.models import Flush, PatternSample, RequestRecord, StoredPattern
from console.traffic.log.reading import decode_counts
from console.traffic.log.recorder import MEMORY_S
from console.traffic.log.totals import drop_deleted_tables
from console.traffic.model.counts import Counts
from storeengine import sandboxes

KEPT_S = {1: 2 * 60, 10: 16 * 60, 60: 2 * 3600, 600: 25 * 3600, 3600: 7 * 24 * 3600}
"""How long samples of each span are kept."""
RECORDS_KEPT_S = 24 * 3600
NOTABLE_SHARE = 0.5
"""Notable records go last, as long as they take no more of the log than this."""

_BATCH_SAMPLES = 5000


def thin(spared: Callable[[], set[int]] = set) -> None:
    """`spared` gives the sandboxes whose samples are still needed, even if they are gone."""
    now = int(time())
    for span_s, next_span_s in pairwise(KEPT_S):
        while _merge(span_s, next_span_s, before=(now - KEPT_S[span_s]) // next_span_s * next_span_s):
            pass
    # Before the patterns go, as they say which sandboxes have records.
    with reindexing.after_each_turn():
        _drop_records(now)
        _drop_gone_sandboxes(spared)
    longest_s = max(KEPT_S)
    PatternSample.everywhere.filter(span_s=longest_s, at__lt=now - KEPT_S[longest_s]).delete()
    PatternSample.everywhere.filter(span_s=1, at__gt=now + SET_BACK_S).delete()
    StoredPattern.everywhere.filter(seen_at__lt=now - KEPT_S[longest_s] - MEMORY_S - longest_s).delete()
    Flush.objects.filter(at__lt=now - KEPT_S[longest_s]).delete()
    drop_deleted_tables(now)


@transaction.atomic
def _merge(span_s: int, next_span_s: int, *, before: int) -> bool:
    """The row locks give each sample to one caller alone."""
    old = PatternSample.everywhere.filter(span_s=span_s, at__lt=before).order_by("at")
    rows = old.select_for_update(skip_locked=True).values_list("id", *SampleRow._fields)[:_BATCH_SAMPLES]
    steps: defaultdict[SampleRow, Counts] = defaultdict(Counts)
    for _, *columns in rows:
        row = SampleRow(*columns)
        step = row._replace(at=row.at - row.at % next_span_s, span_s=next_span_s, counts=b"")
        steps[step].add(decode_counts(row.counts))
    if steps:
        merged = (step._replace(counts=msgspec.json.encode(counts)) for step, counts in steps.items())
        copy_rows(PatternSample, SampleRow._fields, merged)
        PatternSample.everywhere.filter(id__in=[row[0] for row in rows]).delete()
    return bool(steps)


def _drop_gone_sandboxes(spared: Callable[[], set[int]]) -> None:
    """Whatever has samples or records has patterns too, so those go last."""
    strays = StoredPattern.everywhere.exclude(sandbox=sandboxes.DEFAULT)
    strays = strays.exclude(sandbox__in=Sandbox.objects.values("pk"))
    if gone := set(strays.values_list("sandbox", flat=True).distinct()) - spared():
        for model in (RequestRecord, PatternSample, StoredPattern):
            model.everywhere.filter(sandbox__in=gone).delete()


def _drop_records(now: int) -> None:
    records, limit = RequestRecord.everywhere.all(), settings.RINGSIDE_REQUEST_RECORDS
    # With the sandboxes named, an index finds the old records.
    known = list(StoredPattern.everywhere.values_list("sandbox", flat=True).distinct())
    records.filter(sandbox__in=known, at__lt=now - RECORDS_KEPT_S).delete()
    notable = records.filter(is_notable=True)
    for kind in (notable, records.filter(is_notable=False)):
        room = int(limit * NOTABLE_SHARE) if kind is notable else max(0, limit - notable.count())
        for newest_unwanted in kind.order_by("-id").values_list("id", flat=True)[room : room + 1]:
            kind.filter(id__lte=newest_unwanted).delete()
