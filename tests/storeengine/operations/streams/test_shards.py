"""What takes a day, or megabytes, to happen to a real stream."""

import math
import random
import time
from contextlib import suppress
from dataclasses import replace

import pytest

from storeengine.errors import TrimmedDataError
from storeengine.items.schema import KeyAttribute, KeySchema, Stream, Table, TableDefinition
from storeengine.items.stream_records import RETENTION_S, StreamRecord
from storeengine.operations.dispatch import Operations
from storeengine.operations.requests.arns import stream_arn
from storeengine.operations.storage.store import ShardPage
from storeengine.operations.streams.shards import KEPT_S, Shard
from storeengine.operations.streams.stream_names import (
    FIRST_POSITION,
    ITERATOR_LIFE_S,
    ShardIterator,
    sequence_number,
    shard_id,
)
from storeengine.operations.streams.stream_trimming import expire, shorten
from tests.support.memory import MemoryBackend

OPEN = Stream(1, "KEYS_ONLY", enabled_at=0)
CLOSED = replace(OPEN, disabled_at=50)
TABLE = Table(1, "uuid", 1, False, 0, TableDefinition("table", KeySchema(KeyAttribute("pk", "S"))))


class ListedRecords:
    shard_count = 1

    def __init__(self, times, size):
        self.fetched = []
        self.records = [
            (position, StreamRecord("INSERT", at, size, {}, None, None, False))
            for position, at in times.items()
        ]

    async def read_shard(self, table, stream, shard, start, limit, end=None, **_):
        rest = [record for record in self.records if start <= record[0] < (end or math.inf)]
        self.fetched += rest[:limit]
        return ShardPage(rest[:limit], len(rest) < limit)

    async def shard_end(self, table, stream, shard):
        return 1_000_000

    async def cut_shard(self, table, stream, shard, positions):
        kept = [record for record in self.records if record[0] not in positions]
        self.records = [(positions[-1], StreamRecord.stub()), *kept]

    def acting_from(self, zone):
        return self


def shard_of(times, *, horizon=-1, stream=OPEN, table=TABLE, size=1):
    """`times` are the records' times by position. Those before `horizon` are too old."""
    return Shard(ListedRecords(times, size), table, stream, 0, horizon + RETENTION_S)


async def read(shard, position):
    records, following = await shard.read(position, 1000)
    return [position for position, _ in records], following


@pytest.mark.parametrize("seed", range(20))
async def test_a_time_leads_to_the_first_record_from_then_on(seed):
    chance = random.Random(seed)
    positions = sorted(chance.sample(range(1, chance.choice([40, 1_000_000])), chance.randrange(30)))
    times = dict(zip(positions, sorted(chance.choices(range(20), k=len(positions))), strict=True))
    shard = shard_of(times)
    for at in range(-2, 22):
        found, _ = await read(shard, await shard.position_at(at))
        assert found == [position for position in positions if times[position] >= at]


async def test_a_search_for_a_time_does_not_fetch_the_same_record_at_every_step():
    shard = shard_of({1000: 1, 500_000: 2, 900_000: 3})
    assert await shard.position_at(2) == 1001
    assert len(shard.store.fetched) <= 4


async def test_the_oldest_record_of_a_busy_shard_stays_for_the_life_of_its_iterator():
    shard = shard_of({10: 1, 20: 2, 30: 8, 40: 9}, horizon=5)
    start = await shard.oldest()
    later = replace(shard, now=shard.now + ITERATOR_LIFE_S)
    await expire(later.store, TABLE, OPEN, later.now - KEPT_S)
    assert await read(later, start) == ([30, 40], 41)


async def test_an_iterator_without_a_place_starts_at_the_oldest_record_and_gains_one():
    assert await read(shard_of({10: 1, 30: 8}, horizon=5), FIRST_POSITION) == ([30], 31)
    assert await read(shard_of({10: 1}, horizon=5), FIRST_POSITION) == ([], 11)
    assert await read(shard_of({}), FIRST_POSITION) == ([], 1)


async def test_a_record_that_the_worker_is_late_to_remove_is_gone_all_the_same():
    with pytest.raises(TrimmedDataError):
        await read(shard_of({10: 1}, horizon=3600), 10)


@pytest.mark.parametrize("times", [{30: 3600}, {}])
async def test_a_checkpoint_in_a_gap_that_has_no_stub_is_refused(times):
    with pytest.raises(TrimmedDataError):
        await shard_of(times, horizon=3000).position_by(20, is_after=True)


async def test_a_stub_that_is_dated_just_past_the_horizon_is_not_served():
    shard = shard_of({20: 2}, horizon=5, size=0)
    assert await read(shard, await shard.oldest()) == ([], 21)
    with pytest.raises(TrimmedDataError):
        await read(shard, 20)


@pytest.mark.parametrize("seed", range(40))
async def test_a_reader_is_refused_exactly_when_a_record_after_its_place_is_gone(seed):
    chance = random.Random(seed)
    shard, written, gone = shard_of({}), [], 0
    places = {await shard.oldest()}

    async def outcome(work):
        with suppress(TrimmedDataError):
            return await work

    for step in range(1, 25):
        shard = replace(shard, now=shard.now + chance.choice([1, 3600, RETENTION_S / 2]))
        if chance.random() < 0.6:
            shard.store.records.append(
                (step * 10, StreamRecord("INSERT", shard.now, 1, {}, None, None, False))
            )
            written.append(step * 10)
        gone += await expire(shard.store, TABLE, OPEN, shard.now - KEPT_S)
        if chance.random() < 0.2:
            gone += await shorten(shard.store, TABLE, OPEN, chance.randint(1, 3))
        places |= {step * 10 + 1, await shard.oldest()}
        for place in places:
            found = await outcome(read(shard, place))
            if any(position >= place for position in written[:gone]):
                assert found is None
            else:
                assert found[0] == [position for position in written if position >= place]
        for count, position in enumerate([FIRST_POSITION, *written]):
            assert (await outcome(shard.position_by(position, is_after=True)) is None) == (count < gone)
            is_gone = max(count, 1) <= gone
            assert (await outcome(shard.position_by(position, is_after=False)) is None) == is_gone


async def test_page_stops_at_a_megabyte_even_in_a_closed_shard():
    shard = shard_of({1: 1, 2: 2, 3: 3}, stream=CLOSED, size=400 << 10)
    assert await read(shard, 1) == ([1, 2], 3)
    assert await read(shard, 3) == ([3], None)


async def test_shard_does_not_end_until_every_range_knows_that_it_is_closed():
    assert await read(shard_of({1: 1}, stream=CLOSED, table=replace(TABLE, version=2)), 1) == ([1], 2)


class BehindReplica(ListedRecords):
    async def read_shard(self, table, stream, shard, start, limit, *, end, consistent):
        return (
            await super().read_shard(table, stream, shard, start, limit, end)
            if consistent
            else ShardPage([], True)
        )


@pytest.mark.parametrize("kind", ["AFTER_SEQUENCE_NUMBER", "AT_TIMESTAMP"])
async def test_a_replica_that_is_behind_does_not_decide_where_a_reader_starts(kind):
    catalog, now = MemoryBackend(), time.time()
    table = catalog.cached["table"] = replace(TABLE, definition=replace(TABLE.definition, streams=(OPEN,)))
    catalog.known_deleted = lambda name: []
    operations = Operations(catalog, BehindReplica({10: now - 5}, 1), region="us-east-1")
    place = {"Timestamp": now - 1} if kind == "AT_TIMESTAMP" else {"SequenceNumber": sequence_number(0, 10)}
    shard = {"StreamArn": stream_arn("us-east-1", table, OPEN), "ShardId": shard_id(OPEN, 0)}

    reply = await operations.call("GetShardIterator", shard | place | {"ShardIteratorType": kind})

    assert ShardIterator.decode(reply["ShardIterator"]).position == 11
