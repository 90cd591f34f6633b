"""Starting and stopping a recording, in step with every `api` process."""

from collections.abc import Collection
from datetime import timedelta

import msgspec
from django.db import IntegrityError, transaction
from django.utils import timezone

from console.common.notifications import Topic, notify
from console.traffic.insights.gathering import insights_of_run
from console.traffic.log import values
from console.traffic.log.following import end_following, wait_until_followed
from console.traffic.recordings.contents import Contents
from console.traffic.recordings.files.format import RecordingFile
from console.traffic.recordings.files.steady import patterns_of
from console.traffic.recordings.files.wording import printable
from console.traffic.recordings.models import UNFINISHED, Recording
from console.traffic.recordings.reading import contents_of, find, records_of, samples_of
from storeengine import sandboxes
from storeengine.errors import LimitExceededError, ResourceInUseError

MAX_RECORDINGS = 100
"""In each sandbox."""
MAX_LENGTH = timedelta(hours=6)


def start(
    name: str, started_by: str, *, keeps_values: bool = False, tables: Collection[str] | None = None
) -> Recording:
    """Every request that is sent after this returns is counted. Only `tables` are copied, if given."""
    _refuse_if_full()
    data = values.read_tables(tables) if keeps_values else []
    try:
        with transaction.atomic():
            recording = Recording.objects.create(name=name, started_by=started_by, keeps_values=keeps_values)
            values.keep_tables(recording.pk, data)
    except IntegrityError:
        raise ResourceInUseError("A recording is already running here. Stop that one first.") from None
    notify(Topic.RECORDINGS)
    wait_until_followed(Recording.objects.filter(pk=recording.pk, ended_at=None))
    return find(recording.pk)


def stop(recording: Recording) -> Recording:
    """Every request that was answered before this call is counted. It is safe to repeat."""
    row = Recording.objects.filter(UNFINISHED, pk=recording.pk)
    end_following(row, Topic.RECORDINGS)
    if ended := row.first():
        contents = contents_of(ended)
        end = (ended.ended_at or timezone.now()).timestamp()
        contents.insights = insights_of_run(samples_of(ended), contents.patterns, records_of(ended), end)
        row.update(
            frozen=msgspec.json.encode(contents),
            calls=contents.calls,
            # One that is still listed has died or does not answer, and took some counts with it.
            is_complete=ended.is_complete and not ended.taggers,
            taggers=[],
            copies=[],
            busy_seconds=[],
        )
    return find(recording.pk)


def keep(file: RecordingFile, name: str, started_by: str) -> Recording:
    _refuse_if_full()
    contents, now = Contents(patterns_of(file)), timezone.now()
    return Recording.objects.create(
        name=printable(name)[:80],
        started_by=started_by,
        started_at=now,
        ended_at=now,
        is_uploaded=True,
        is_complete=not file.incomplete,
        calls=contents.calls,
        frozen=msgspec.json.encode(contents),
    )


def delete(recording: Recording) -> None:
    with transaction.atomic():
        values.forget(recording.pk)
        recording.delete()
    notify(Topic.RECORDINGS)


def _refuse_if_full() -> None:
    if Recording.objects.count() >= MAX_RECORDINGS:
        raise LimitExceededError(f"There is a limit of {MAX_RECORDINGS} recordings. Delete one first.")


def tend() -> None:
    """Note which seconds were busy before thinning merges them, and finish what has been left running."""
    for recording in Recording.everywhere.filter(UNFINISHED):
        seconds = samples_of(recording).filter(span_s=1).values_list("at", flat=True).distinct()
        row = Recording.everywhere.filter(UNFINISHED, pk=recording.pk)
        row.update(busy_seconds=sorted({*recording.busy_seconds, *seconds}))
        if not recording.is_running or timezone.now() - recording.started_at > MAX_LENGTH:
            with sandboxes.entered(recording.sandbox):
                stop(recording)


def counted_copies() -> set[int]:
    """The sandboxes that unfinished recordings count, besides their own."""
    return set().union(*Recording.everywhere.filter(UNFINISHED).values_list("copies", flat=True))
