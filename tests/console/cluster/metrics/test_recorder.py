import asyncio
from contextlib import aclosing

import pytest

from console.cluster.metrics import recorder as recorder_module
from console.cluster.metrics.models import Sample
from console.cluster.metrics.recorder import BACKLOG_S, Recorder
from console.common.database import in_control_database
from console.common.notifications import Topic, listen
from storeengine.errors import UnavailableError

pytestmark = pytest.mark.django_db(transaction=True)


async def stored():
    return await in_control_database(
        lambda: list(Sample.objects.order_by("at").values_list("at", "requests"))
    )


async def unavailable(*_):
    raise UnavailableError("down")


async def test_stores_and_announces_a_finished_second():
    recorder = Recorder()
    async with aclosing(listen(Topic.METRICS)) as notifications:
        await anext(notifications)
        recorder.observe("GetItem", 200, 0.001)
        running = asyncio.create_task(recorder.run())
        await asyncio.wait_for(anext(notifications), 30)
    assert [requests for _, requests in await stored()] == [1]
    running.cancel()


async def test_keeps_the_current_second_open(clock):
    recorder = Recorder()
    recorder.observe("GetItem", 200, 0.001)
    await recorder._flush(before=clock.now)
    recorder.observe("GetItem", 200, 0.001)
    await recorder._flush(before=clock.now + 1)
    assert await stored() == [(clock.now, 2)]


async def test_stores_the_rest_when_cancelled(clock):
    recorder = Recorder()
    running = asyncio.create_task(recorder.run())
    await asyncio.sleep(0)
    recorder.observe("GetItem", 200, 0.001)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert await stored() == [(clock.now, 1)]


async def test_leaves_the_database_alone_when_idle(clock, monkeypatch):
    monkeypatch.setattr(recorder_module, "in_control_database", lambda *_: pytest.fail("wrote while idle"))
    await Recorder()._flush(before=clock.now)


async def test_keeps_a_bounded_backlog_through_an_outage(clock, monkeypatch):
    recorder = Recorder()
    with monkeypatch.context() as outage:
        outage.setattr(recorder_module, "in_control_database", unavailable)
        for _ in range(BACKLOG_S // 100 + 3):
            recorder.observe("GetItem", 200, 0.001)
            clock.now += 100
            await recorder._flush(before=clock.now)
    await recorder._flush(before=clock.now)
    assert await stored() == [(at, 1) for at in range(clock.now - BACKLOG_S, clock.now, 100)]


async def test_a_lost_reply_does_not_count_twice(clock, monkeypatch):
    async def store_then_fail(*arguments):
        await in_control_database(*arguments)
        await unavailable()

    recorder = Recorder()
    recorder.observe("GetItem", 200, 0.001)
    with monkeypatch.context() as outage:
        outage.setattr(recorder_module, "in_control_database", store_then_fail)
        await recorder._flush(before=clock.now + 1)
    await recorder._flush(before=clock.now + 2)
    assert await stored() == [(clock.now, 1)]


async def test_a_clock_that_goes_back_loses_nothing(clock):
    recorder = Recorder()
    for before in (clock.now + 1, clock.now + 2):
        recorder.observe("GetItem", 200, 0.001)
        await recorder._flush(before=before)
    assert await stored() == [(clock.now, 1), (clock.now + 1, 1)]


async def test_requests_are_counted_on_time_after_the_clock_is_set_back(clock):
    recorder, began = Recorder(), clock.now
    for clock.now in (began, began + 3600, began, began + 1):
        await recorder._flush(before=clock.now)
        recorder.observe("GetItem", 200, 0.001)
        await recorder._flush(before=clock.now + 1)
    assert await stored() == [(began, 1), (began, 1), (began + 1, 1), (began + 3600, 1)]
