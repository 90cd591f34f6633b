"""Races and limits that random schedules reach too seldom, each arranged on real nodes in virtual time."""

import asyncio
from dataclasses import replace

import pytest

from storeengine.errors import (
    CollectionTooLargeError,
    IndexBehindError,
    TokenMismatchError,
    TransactionCancelledError,
    TransactionConflictError,
    TransactionInProgressError,
)
from storeengine.leader import joint_reads, row_queue
from storeengine.leader.decisions import OVERDUE_S, Decisions
from storeengine.leader.feeds import Feeder
from storeengine.leader.schemas import purge_node
from storeengine.leader.sweeper import Sweeper
from storeengine.leader.transactions import Transaction
from storeengine.nodes.records import DECISION_TABLE, INTENT_TABLE
from storeengine.operations.storage.layouts import commit_layout
from storeengine.operations.storage.rows import feed_of
from storeengine.operations.storage.store import ShardPage
from storeengine.operations.streams.stream_trimming import expire
from tests.simulation.calm import TOKEN, item, key
from tests.simulation.schedule import POLICY


def test_a_pending_transaction_holds_its_items_until_it_is_overdue(play, monkeypatch):
    async def scene(calm):
        await calm.abandon(monkeypatch, Decisions, "decide")
        assert await calm.get(calm.near) is None
        with pytest.raises(TransactionConflictError):
            await calm.put(calm.near)
        with pytest.raises(TransactionInProgressError):
            await calm.transact()
        with pytest.raises(TransactionCancelledError) as cancelled:
            await calm.store.get_together([(calm.table, key("other")), (calm.table, key(calm.far))])
        assert [type(cause) for cause in cancelled.value.causes] == [type(None), TransactionConflictError]
        await asyncio.sleep(OVERDUE_S)
        await calm.put(calm.near, note="mine")
        assert await calm.get(calm.far) is None

    play(scene)


def test_a_commit_that_nobody_resolved_is_seen_and_happens_once(play, monkeypatch):
    async def scene(calm):
        await calm.abandon(monkeypatch, Transaction, "_resolve")
        assert await calm.store.get(calm.table, key(calm.near), consistent=False) is None
        scan = calm.store.scan(calm.table, None, consistent=True, wanted=None)
        assert [found async for found in scan] == [item(calm.near), item(calm.far)]
        assert await calm.transact() is None
        with pytest.raises(TokenMismatchError):
            await calm.transact(replace(TOKEN, digest=b"another"))

    play(scene)


def test_a_decision_goes_only_after_its_intents(play, monkeypatch):
    async def scene(calm):
        await calm.abandon(monkeypatch, Transaction, "_resolve")
        sweeper = Sweeper(calm.shared.intents)
        assert await sweeper.drop_expired() == 0
        await asyncio.sleep(OVERDUE_S + 2)
        assert await sweeper.drop_expired() == 1
        assert calm.leaders_rows(DECISION_TABLE) == calm.leaders_rows(INTENT_TABLE) == {}
        assert len(calm.leaders_rows(calm.table.id)) == 2
        assert await calm.transact(replace(TOKEN, digest=b"another")) is not None

    play(scene, decisions_kept_s=1)


def test_a_commit_outlives_one_of_its_tables(play, monkeypatch):
    async def scene(calm):
        doomed = replace(calm.table, id=2)
        await calm.abandon(monkeypatch, Transaction, "_resolve", table=doomed)
        await commit_layout(calm.shared.intents, replace(doomed, deleting=True))
        await asyncio.sleep(1)
        await purge_node(calm.process("purger")[1], "a", "n1")
        sweeper = Sweeper(calm.shared.intents)
        for _ in range(2):
            await sweeper.resolve_abandoned()
        assert calm.leaders_rows(INTENT_TABLE) == calm.leaders_rows(doomed.id) == {}
        assert list(calm.leaders_rows(calm.table.id).values()) == [item(calm.near).encoded]

    play(scene)


def test_a_closed_shard_waits_for_transactions_that_began_before(play, monkeypatch):
    async def scene(calm):
        closed = replace(calm.table.definition.stream, disabled_at=1.0)
        await calm.abandon(monkeypatch, Decisions, "decide", token=None)
        assert await calm.store.read_shard(calm.table, closed, 0, 0, 10) == ShardPage([], is_last=False)
        await asyncio.sleep(OVERDUE_S)
        await calm.abandon(monkeypatch, Transaction, "_resolve")
        page = await calm.store.read_shard(calm.table, closed, 0, 0, 10)
        assert (len(page.records), page.is_last) == (1, True)

    play(scene)


def test_a_stream_is_enabled_only_after_transactions_that_do_not_know_of_it(play, monkeypatch):
    async def scene(calm):
        await calm.abandon(monkeypatch, Decisions, "decide")
        await commit_layout(calm.shared.intents, replace(calm.table, version=2, committed_version=1))
        assert calm.leaders_rows(INTENT_TABLE) == {}

    play(scene)


def test_an_idle_range_keeps_no_log(play):
    async def scene(calm):
        await commit_layout(calm.shared.intents, replace(calm.table, deleting=True))
        await asyncio.sleep(POLICY.idle_after_s + 2)
        assert [node.query("SELECT count(*) FROM log") for node in calm.world.nodes.values()] == [[(0,)]] * 3

    play(scene)


def test_a_joint_read_is_not_torn_by_a_transaction_between_its_ranges(play, monkeypatch):
    async def scene(calm):
        look, far_looks = joint_reads._look, []

        async def look_late(intents, caller, group, items):
            if 1 in items:
                far_looks.append(group)
                await asyncio.sleep(0.1)
                if len(far_looks) == 2:
                    await calm.transact()
            return await look(intents, caller, group, items)

        for name in (calm.near, calm.far):
            await calm.put(name, age="old")
        monkeypatch.setattr(joint_reads, "_look", look_late)
        keys = [(calm.table, key(name)) for name in (calm.near, calm.far)]
        assert await calm.store.get_together(keys) == [item(calm.near), item(calm.far)]

    play(scene)


def test_a_joint_read_notices_an_item_that_came_and_went(play, monkeypatch):
    async def scene(calm):
        look, rounds = joint_reads._look, []

        async def look_then_flicker(intents, caller, group, items):
            sight = await look(intents, caller, group, items)
            if 0 in items:
                rounds.append(sight)
                await calm.put(calm.near, sort="neighbour", round=str(len(rounds)))
                if len(rounds) == 1:
                    await calm.put(calm.near)
                    await calm.store.replace(calm.table, key(calm.near), None)
            return sight

        monkeypatch.setattr(joint_reads, "_look", look_then_flicker)
        keys = [(calm.table, key(name)) for name in (calm.near, calm.far)]
        assert await calm.store.get_together(keys) == [None, None]
        assert len(rounds) == 3

    play(scene)


def test_an_index_that_is_far_behind_stops_writes_until_it_is_fed(play):
    async def scene(calm):
        async def write_many():
            for number in range(20):
                await calm.put(calm.near, colour=str(number))

        with pytest.raises(IndexBehindError, match="steady"):
            await write_many()
        await calm.put(calm.far)
        coordinator = calm.shared.coordinator
        feeds = [feed_of(calm.table, index) for index in calm.table.definition.global_indexes]
        await Feeder(coordinator, feeds.copy, 1).drain(0, coordinator.replicator.committed(0).position)
        await calm.put(calm.near)

    play(scene, max_unfed_entries=10)


def test_a_full_item_collection_can_only_shrink(play):
    async def scene(calm):
        # Each is there twice, as the local index holds all of it.
        for sort in "abcde":
            await calm.put(calm.near, sort, shade="x", text="." * 1000)
        sizes = []
        for _ in range(2):
            await asyncio.sleep(6)
            sizes.append(await calm.store.collection_gb(calm.table, calm.near.encode()))
        assert sizes[-1] == 10
        with pytest.raises(CollectionTooLargeError):
            await calm.put(calm.near, "f")
        await calm.put(calm.near, "a")
        await calm.put(calm.far)

    play(scene, gigabyte=1000)


def test_changes_that_share_entries_each_get_a_record_in_order(play, monkeypatch):
    async def scene(calm):
        await asyncio.gather(*(calm.put(calm.near, turn=str(number)) for number in range(30)))
        stream = calm.table.definition.stream
        records = (await calm.store.read_shard(calm.table, stream, 0, 0, 100)).records
        assert sorted(int(record.new["turn"]["S"]) for _, record in records) == list(range(30))
        assert [record.old for _, record in records] == [None, *(record.new for _, record in records[:-1])]
        assert 3 < len({sequence_number // 1000 for sequence_number, _ in records}) < 15
        assert await expire(calm.shared, calm.table, stream, records[0][1].at) == 0
        size_bytes = sum(record.size for _, record in records)
        assert await expire(calm.shared, calm.table, stream, records[-1][1].at + 1) == size_bytes
        left = await calm.store.read_shard(calm.table, stream, 0, 0, 100)
        assert [(number, record.is_stub) for number, record in left.records] == [(records[-1][0], True)]

    monkeypatch.setattr(row_queue, "MAX_BATCH_BYTES", 1000)
    play(scene)
