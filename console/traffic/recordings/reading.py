"""The current sandbox's recordings, and what they hold."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from django.db.models import Q, QuerySet

from console.traffic.log.models import PatternSample, RequestRecord, StoredPattern
from console.traffic.log.reading import decode_counts, decode_pattern
from console.traffic.model.patterns import Pattern
from console.traffic.model.seen import Seen, merged
from console.traffic.recordings.contents import Contents
from console.traffic.recordings.files.format import RecordingFile
from console.traffic.recordings.files.steady import file_of
from console.traffic.recordings.models import Recording
from storeengine.errors import ResourceNotFoundError


def find(recording_id: int | str) -> Recording:
    if recording := Recording.objects.filter(pk=recording_id).first():
        return recording
    raise ResourceNotFoundError(f"There is no recording {recording_id}.")


def contents_of(recording: Recording) -> Contents:
    """Of a running recording too, which is up to two seconds behind."""
    if recording.frozen is not None:
        return msgspec.json.decode(recording.frozen, type=Contents)
    seen: defaultdict[str, Seen] = defaultdict(lambda: Seen(Pattern("", ())))
    busy = set(recording.busy_seconds)
    for digest, application, encoded in samples_of(recording).values_list("digest", "application", "counts"):
        counts = decode_counts(encoded)
        busy |= {counts.first_at, counts.last_at}
        seen[digest].counts.add(counts)
        seen[digest].applications.add(application)
    stored = StoredPattern.everywhere.filter(sandbox__in=[recording.sandbox, *recording.copies])
    for digest, pattern in stored.filter(digest__in=seen).distinct("digest").values_list("digest", "pattern"):
        seen[digest].pattern, seen[digest].members = decode_pattern(pattern), {digest}
    return Contents(merged(one for one in seen.values() if one.members), max(1, len(busy)))


def as_file(recording: Recording, wildcards: Sequence[str] = ()) -> RecordingFile:
    is_complete = recording.is_complete and recording.frozen is not None
    return file_of(contents_of(recording).patterns, wildcards, is_complete=is_complete)


def samples_of(recording: Recording) -> QuerySet[PatternSample]:
    """Those of an unfinished recording. A copy is younger than it, so all of a copy's are its own."""
    own = Q(sandbox=recording.sandbox, recording=recording.pk)
    return PatternSample.everywhere.filter(own | Q(sandbox__in=recording.copies))


def records_of(recording: Recording) -> QuerySet[RequestRecord]:
    """Those of an unfinished recording."""
    records = RequestRecord.everywhere.filter(sandbox__in=[recording.sandbox, *recording.copies])
    return records.filter(at__gte=recording.started_at.timestamp())
