"""Recordings through thinning and through the troubles of an `api` process."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from console.cluster.catalog.sandboxes.models import Sandbox
from console.common.database import in_control_database
from console.traffic.log import recorder as recorder_module
from console.traffic.log import thinning
from console.traffic.log.recorder import TrafficRecorder
from console.traffic.recordings import lifecycle
from console.traffic.recordings.models import Recording
from console.traffic.recordings.reading import contents_of
from console.traffic.recordings.tagging import Tagger
from console.traffic.tasks import thin_traffic
from storeengine import sandboxes
from storeengine.traces import Trace

pytestmark = pytest.mark.django_db(transaction=True)


def note(recorder):
    recorder.note(Trace(b"id", "ListTables", {}, False, reply={}, seconds=0.001))


async def started():
    """A recording, and a process that tags for it."""
    recording = await in_control_database(lifecycle.start, "", "ada")
    tagger = Tagger(recorder := TrafficRecorder(), uuid4())
    await tagger.reload()
    return recording, recorder, tagger


@pytest.mark.parametrize(("fate", "calls", "is_complete"), [("restarts", 1, True), ("dies", 0, False)])
async def test_a_process_that_ends(fate, calls, is_complete):
    recording, recorder, tagger = await started()
    note(recorder)
    if fate == "restarts":
        await tagger.leave()
    stopped = await in_control_database(lifecycle.stop, recording)
    assert (stopped.calls, stopped.is_complete) == (calls, is_complete)


async def test_a_process_that_served_before_it_heard_makes_it_incomplete():
    recording = await in_control_database(lifecycle.start, "", "ada")
    tagger = Tagger(TrafficRecorder(), uuid4())
    tagger.is_serving = True
    await tagger.reload()
    await tagger.leave()
    assert not (await in_control_database(lifecycle.stop, recording)).is_complete


async def test_thinning_takes_no_busy_second_and_no_count_of_a_deleted_copy(monkeypatch):
    now = [1_800_000_000]
    for module in (recorder_module, thinning):
        monkeypatch.setattr(module, "time", lambda: now[0])
    owner = await in_control_database(User.objects.create, username="ada")
    parent = await in_control_database(Sandbox.objects.create, owner=owner)
    with sandboxes.entered(parent.pk):
        recording, recorder, tagger = await started()
        copy = await in_control_database(Sandbox.objects.create, owner=owner, parent=parent)
        for pause_s in (1, 1, 1, 500, 1):
            now[0] += pause_s
            note(recorder)
            with sandboxes.entered(copy.pk):
                note(recorder)
            await recorder.flush()
        await in_control_database(copy.delete)
        now[0] += 3600
        await in_control_database(thin_traffic.function)
        await tagger.leave()
        stopped = await in_control_database(lifecycle.stop, recording)
    now[0] += 8 * 24 * 3600
    await in_control_database(thin_traffic.function)
    contents = contents_of(stopped)
    assert (contents.calls, contents.busy_s, stopped.is_complete) == (10, 5, True)


def test_a_forgotten_recording_stops_by_itself():
    Recording.objects.create(started_at=timezone.now() - lifecycle.MAX_LENGTH - timedelta(seconds=1))
    Recording.everywhere.create(sandbox=7)
    lifecycle.tend()
    assert [one.is_running for one in Recording.everywhere.order_by("id")] == [False, True]
