import asyncio
from contextlib import suppress
from random import Random

import pytest
from django.db import connection

from console.common.database import in_control_database
from console.traffic.log import recorder as recorder_module
from console.traffic.log import reindexing, thinning
from console.traffic.log.models import OperationTotal, PatternSample, RequestRecord, StoredPattern
from console.traffic.log.reading import decode_counts, patterns_in
from console.traffic.log.recorder import TrafficRecorder
from console.traffic.model import sampling
from storeengine import sandboxes
from storeengine.errors import UnavailableError, ValidationError
from storeengine.traces import Trace
from tests.support.endpoint import Endpoint

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def clock(monkeypatch):
    now = [1_800_000_000]
    for module in (recorder_module, thinning):
        monkeypatch.setattr(module, "time", lambda: now[0])
    return now


def note(recorder, count=1, failure=None):
    for _ in range(count):
        recorder.note(Trace(b"id", "ListTables", {}, False, reply={}, failure=failure, seconds=0.001))


def stored():
    """Calls, ordinary records and notable records."""
    calls = sum(seen.counts.calls for seen in patterns_in(PatternSample.objects.all()))
    return calls, *(RequestRecord.objects.filter(is_notable=one).count() for one in (False, True))


async def test_under_load_it_keeps_errors_and_a_sample_and_counts_all(monkeypatch):
    monkeypatch.setattr(sampling, "BURST", 10)
    recorder = TrafficRecorder()
    note(recorder, 1000)
    note(recorder, 3, ValidationError("no"))
    assert await recorder.flush()
    assert await in_control_database(stored) == (1003, 10, 3)


async def test_a_batch_whose_reply_was_lost_is_stored_once(monkeypatch):
    async def lose_reply(*arguments):
        await in_control_database(*arguments)
        raise UnavailableError("lost")

    recorder = TrafficRecorder()
    note(recorder, 2)
    with monkeypatch.context() as patch:
        patch.setattr(recorder_module, "in_control_database", lose_reply)
        assert not await recorder.flush()
    note(recorder)
    assert await recorder.flush()
    assert await in_control_database(stored) == (3, 3, 0)
    assert (await in_control_database(OperationTotal.objects.get)).figures["calls"] == 3


async def test_a_long_outage_costs_records_but_no_count(monkeypatch):
    async def down(*_):
        raise UnavailableError("down")

    monkeypatch.setattr(recorder_module, "MAX_WAITING_BYTES", 5000)
    recorder = TrafficRecorder()
    with monkeypatch.context() as patch:
        patch.setattr(recorder_module, "in_control_database", down)
        for _ in range(100):
            note(recorder, 10)
            assert not await recorder.flush()
    while not await recorder.flush():
        pass
    calls, records, _ = await in_control_database(stored)
    assert calls == 1000
    assert 0 < records < 10


async def test_seconds_stay_apart_while_the_database_is_frozen(clock, monkeypatch):
    async def frozen(*_):
        await asyncio.Event().wait()

    async def pass_a_second(_):
        if (second := clock[0] - start) == 4:
            passed.set()
            await asyncio.Event().wait()
        note(recorder, second + 1)
        clock[0] += 1
        await sleep(0)

    recorder, start, passed, sleep = TrafficRecorder(), clock[0], asyncio.Event(), asyncio.sleep
    with monkeypatch.context() as patch:
        patch.setattr(recorder_module, "in_control_database", frozen)
        patch.setattr(recorder_module, "_LAST_FLUSH_TIMEOUT_S", 0)
        patch.setattr(asyncio, "sleep", pass_a_second)
        running = asyncio.create_task(recorder.run())
        await asyncio.wait_for(passed.wait(), 30)
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running
    assert await recorder.flush()
    samples = await in_control_database(list, PatternSample.objects.order_by("at"))
    assert [(one.at - start, decode_counts(one.counts).calls) for one in samples] == [
        (second, second + 1) for second in range(4)
    ]


async def test_thinning_keeps_every_count_and_the_notable_records(clock, settings):
    settings.RINGSIDE_REQUEST_RECORDS = 10
    recorder = TrafficRecorder()
    note(recorder, 2, ValidationError("no"))
    for _ in range(30):
        clock[0] += 1
        note(recorder)
        await recorder.flush()
    for later_s, samples in ((200, 3), (1200, 1), (3 * 3600, 1)):
        clock[0] += later_s
        await in_control_database(thinning.thin)
        assert await in_control_database(stored) == (32, 8, 2)
        assert await in_control_database(PatternSample.objects.count) == samples
    clock[0] += 8 * 24 * 3600
    await in_control_database(thinning.thin)
    assert await in_control_database(stored) == (0, 0, 0)


async def test_the_traffic_of_a_deleted_sandbox_goes():
    recorder = TrafficRecorder()
    note(recorder)
    with sandboxes.entered(987_654):
        note(recorder)
    await recorder.flush()
    await in_control_database(thinning.thin)
    for model in (PatternSample, RequestRecord, StoredPattern):
        assert await in_control_database(model.everywhere.count) == 1


def test_the_index_of_terms_stays_as_small_as_the_log_though_every_term_is_new(settings, monkeypatch):
    settings.RINGSIDE_REQUEST_RECORDS = 1000
    monkeypatch.setattr(reindexing, "MIN_TURN", 1)
    sizes = []
    with connection.cursor() as cursor:
        for _ in range(6):
            cursor.execute(
                """
                INSERT INTO traffic_requestrecord (request_id, at, is_notable, terms, record)
                SELECT '', extract(epoch FROM now()), false,
                    ARRAY(SELECT (random() * 1e15)::bigint + n FROM generate_series(1, 20)), ''
                FROM generate_series(1, 1000) n
                """
            )
            thinning.thin()
            cursor.execute("VACUUM traffic_requestrecord")
            cursor.execute("SELECT pg_relation_size('records_by_term')")
            sizes += cursor.fetchone()
    # A rebuild also takes in the dropped rows that some snapshot may still see, which is one turn's.
    assert sizes[-1] < 2.5 * sizes[0]


async def test_a_rush_is_sampled_at_once_and_its_gets_are_counted_as_any_others(clock, traffic):
    quick, usual, taken = TrafficRecorder(), TrafficRecorder(), []
    quick.on_gets = lambda _, __, latencies: taken.append(sum(latencies.values()))

    def note_in_both(trace):
        if not quick.note_plain_get(trace):
            quick.note(trace)
        with sandboxes.entered(7):
            usual.note(trace)

    traffic.endpoint, chance = Endpoint(backend=traffic.endpoint.backend, note=note_in_both), Random(1)
    for _ in range(1200):
        key = {"PK": {"S": f"USER#{chance.randrange(40)}"}, "SK": {"S": chance.choice(["CART", "ORDER#1"])}}
        if chance.random() < 0.05:
            await traffic.send(
                "PutItem", TableName="Shop", Item=key | {"pad": {"S": "p" * chance.randrange(6000)}}
            )
        else:
            view = chance.choice([{}, {}, {"ConsistentRead": True}, {"ProjectionExpression": "PK"}])
            await traffic.send("GetItem", TableName="Shop", Key=key, **view)
    assert await quick.flush()
    assert await usual.flush()

    def counts_in(sandbox):
        with sandboxes.entered(sandbox):
            return [(seen.pattern, seen.counts) for seen in patterns_in(PatternSample.objects.all())]

    assert await in_control_database(counts_in, sandboxes.DEFAULT) == await in_control_database(counts_in, 7)
    calls, records, _ = await in_control_database(stored)
    assert (calls, sum(taken) > 400, records < 600) == (1200, True, True)
