"""The rules get what they need from the real log and the real meter's tables."""

from time import time

import pytest

from console.common.database import in_control_database
from console.data.capacity.models import UsageSample
from console.traffic.insights import gathering
from console.traffic.log.models import PatternSample, RequestRecord
from console.traffic.log.reading import patterns_in
from console.traffic.log.recorder import TrafficRecorder
from console.traffic.model import sampling
from storeengine.capacity.limits import Direction
from storeengine.capacity.usage import LaneId, Usage
from storeengine.errors import UnavailableError

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def kinds(shop, monkeypatch):
    """Gives the kinds that are found a minute later. The shop has two `api` processes, one for each port."""
    recorders = {1: TrafficRecorder(), 2: TrafficRecorder()}
    shop.also_note = lambda trace: recorders[shop.port].note(trace)
    monkeypatch.setattr(gathering.entries, "load", lambda **_: shop.endpoint.backend.tables.values())
    monkeypatch.setattr(gathering, "time", lambda: time() + 60)

    def find(application):
        samples, among = PatternSample.objects.all(), None
        if application:
            samples, among = samples.filter(application=application), samples
        return [insight.kind for insight in gathering.insights_of(samples, patterns_in(samples), among=among)]

    async def kinds(application=None):
        for recorder in recorders.values():
            assert await recorder.flush()
        return await in_control_database(find, application)

    return kinds


async def leave_one(shop):
    shop.endpoint.backend.failures[b"USER#2"] = UnavailableError("down")
    puts = [{"PutRequest": {"Item": shop.key(user)}} for user in (1, 2)]
    reply = await shop.send("BatchWriteItem", RequestItems={"Shop": puts})
    shop.endpoint.backend.failures.clear()
    return reply["UnprocessedItems"]


async def test_a_resend_through_another_process_counts_even_once_its_record_is_dropped(shop, kinds):
    left = await leave_one(shop)
    assert await kinds() == ["unprocessed"]
    await shop.send("BatchWriteItem", RequestItems=left, port=2)
    assert await kinds() == []
    await in_control_database(RequestRecord.objects.filter(is_notable=False).delete)
    assert await kinds() == []


async def test_a_resend_just_after_the_end_of_a_run_counts(shop, kinds):
    def of_run():
        run, records = PatternSample.objects.filter(recording=1), RequestRecord.objects.all()
        return [one.kind for one in gathering.insights_of_run(run, patterns_in(run), records, end)]

    await leave_one(shop)
    await kinds()
    end = (await in_control_database(RequestRecord.objects.get)).at
    await in_control_database(lambda: PatternSample.objects.update(recording=1))
    assert await in_control_database(of_run) == ["unprocessed"]
    await shop.put(2)
    await kinds()
    assert await in_control_database(of_run) == []


async def test_a_resend_by_another_application_counts_in_the_view_of_one(shop, kinds):
    note = shop.also_note

    def note_as_application(trace):
        trace.headers[b"user-agent"] = b"app/port%d" % shop.port
        note(trace)

    shop.also_note = note_as_application
    left = await leave_one(shop)
    assert await kinds("port1") == ["unprocessed"]
    await shop.send("BatchWriteItem", RequestItems=left, port=2)
    assert await kinds("port1") == []


async def test_a_resend_that_sampling_left_out_raises_nothing(shop, kinds, monkeypatch):
    monkeypatch.setattr(sampling, "BURST", 0)
    await shop.send("BatchWriteItem", RequestItems=await leave_one(shop))
    assert await kinds() == []
    assert await in_control_database(RequestRecord.objects.count) == 1


async def meter(storage_id, direction, at, partition=None, units=1):
    usage = Usage()
    usage.count_units(partition, units)
    await in_control_database(UsageSample.of(LaneId(storage_id, direction), usage, at=at, span_s=1).save)


async def test_an_index_is_unread_only_if_it_is_old_and_the_meter_recalls_no_reader(shop, kinds):
    table, now = shop.endpoint.backend.tables["Shop"], int(time())
    index = table.storage_id(table.definition.indexes[0])
    for user in range(100):
        await shop.put(user)
        await shop.query(user)
    await meter(index, Direction.WRITE, now)
    assert await kinds() == []
    await meter(index, Direction.WRITE, now - 3600)
    assert await kinds() == ["unread_index"]
    await meter(index, Direction.READ, now - 86400)
    assert await kinds() == []


async def test_a_hot_key_is_found_in_the_meters_seconds(shop, kinds):
    await shop.put(1)
    assert await kinds() == []
    at = (await in_control_database(PatternSample.objects.get)).at
    for second in range(at - 2, at + 3):
        await meter(
            shop.endpoint.backend.tables["Shop"].storage_id(None), Direction.WRITE, second, b"USER#1", 200
        )
    assert await kinds() == ["hot_key"]
