"""FIFO queues and move tasks, on real nodes and in virtual time. A body's first letter is its group."""

import asyncio
from dataclasses import replace
from hashlib import sha256
from unittest.mock import patch

import pytest

from storeengine.errors import UnavailableError
from storeengine.queues import errors, move_tasks
from storeengine.queues.definitions import Counts, DeadLetterPolicy, QueueSettings
from storeengine.queues.fifo import sending
from storeengine.queues.fifo.bins import FifoBin
from storeengine.queues.fifo.rows import table_ids
from storeengine.queues.messages import Content, Draft
from tests.simulation.fifo import FifoDeliveries
from tests.simulation.schedule import check_seeds, some_seed_shows
from tests.simulation.test_queues import kinds, receipts, simulated
from tests.support.queues import drafts, grouped

Q, DEAD = "q.fifo", "dead.fifo"


def said(messages):
    return " ".join(one.content.body for one in messages)


async def take(queues, name=Q, limit=10):
    messages = await queues.receive(name, limit, visibility_s=30)
    assert await queues.delete(name, receipts(messages)) == [None] * len(messages)
    return messages


@simulated
async def test_a_group_waits_for_its_first_message_and_holds_up_no_other(scene, queues):
    await queues.create(Q, QueueSettings(3))
    await queues.send(Q, grouped("a1", "b1", "a2", "a3"))
    held = await queues.receive(Q, 2)
    assert said(held) == "a1 a2"
    groups = [(one.name, one.messages, one.head.state) for one in await queues.groups(Q)]
    assert groups == [("a", 3, "in_flight"), ("b", 1, "waiting")]
    assert said(await take(queues)) == "b1"
    await queues.delete(Q, receipts(held[:1]))
    assert await scene.queues("api2").receive(Q) == []
    assert await queues.counts(Q) == Counts(1, 1, 0)
    await asyncio.sleep(3.1)
    assert kinds(await queues.delete(Q, receipts(held))) == [None, errors.InvalidParameterError]
    held = await queues.receive(Q, 10)
    assert said(held) == "a2 a3"
    await queues.change_visibility(Q, [(held[0].receipt, 0)])
    assert said(await take(queues)) == "a2"


@simulated
async def test_groups_take_turns_however_old_a_backlog_is(scene, queues):
    await queues.create(Q)
    await queues.send(Q, grouped(*(f"a{number}" for number in range(100))))
    await queues.send(Q, grouped("b1", "c1", "b2"))
    assert [said(await take(queues, limit=1)) for _ in range(6)] == ["a0", "b1", "c1", "a1", "b2", "a2"]
    await queues.send(Q, grouped(*(f"{group}9" for group in "defghijk")))
    together = await asyncio.gather(*(queues.receive(Q) for _ in range(9)))
    assert sorted(said(one)[0] for one in together) == list("adefghijk")


@simulated
async def test_repeats_are_dropped_for_five_minutes_and_then_no_row_is_left(scene, queues):
    queue = await queues.create(Q, QueueSettings(content_deduplication=True))
    same = [Draft(Content("m", group=group)) for group in "ab"]
    first, second = await queues.send(Q, same)
    assert second == first._replace(is_repeat=True)
    assert [one.content.deduplication_id for one in await take(queues)] == [sha256(b"m").hexdigest()]
    scene.skipped_s += 290
    await queues.expire(Q)
    assert await scene.queues("api2").send(Q, same) == [second] * 2
    scene.skipped_s += 11
    assert [one.is_repeat for one in await queues.send(Q, same)] == [False, True]
    await queues.configure(Q, lambda old: replace(old, deduplication_scope="messageGroup"))
    assert [one.is_repeat for one in await queues.send(Q, grouped("a1") * 2 + same[1:])] == [
        False,
        True,
        False,
    ]
    scene.skipped_s += queue.settings.retention_s + 1
    assert await queues.expire(Q) == 3
    scene.skipped_s += 301
    await queues.expire(Q)
    assert not any(map(scene.leaders_rows, table_ids(queue.storage_id, is_fifo=True)))


@simulated
async def test_a_sender_whose_clock_is_behind_joins_the_end_of_the_line(scene, queues):
    await queues.create(Q)
    await queues.send(Q, grouped("a1"))
    scene.skipped_s -= 3600
    await scene.queues("api2").send(Q, grouped("a2"))
    scene.skipped_s += 3600
    assert said(await take(queues)) == "a1 a2"


@simulated
async def test_an_attempt_id_gives_the_same_messages_until_one_is_touched(scene, queues):
    await queues.create(Q, QueueSettings(3))
    await queues.send(Q, grouped("a1", "a2", "b1"))
    first = await queues.receive(Q, 2, attempt="x")
    await asyncio.sleep(2)
    again = await scene.queues("api2").receive(Q, 2, attempt="x")
    assert (receipts(again), again[0].receive_count) == (receipts(first), 1)
    await asyncio.sleep(2)
    assert await queues.delete(Q, receipts(first[:1])) == [None]
    assert said(await queues.receive(Q, 2, attempt="x")) == "b1"


@simulated
async def test_dead_letters_keep_their_order_and_a_move_that_is_repeated_doubles_none(scene, queues):
    await queues.create(DEAD)
    await queues.create(Q, QueueSettings(0, dead_letters=DeadLetterPolicy(DEAD, 1)))
    sent = await queues.send(Q, grouped("a1", "a2", "a3"))
    await queues.receive(Q, 2)
    with patch.object(FifoBin, "remove", side_effect=UnavailableError("It died.")):
        assert await queues.receive(Q, 10) == []
    await asyncio.sleep(11)
    assert said(await take(queues)) == "a3"
    assert [one.content.deduplication_id for one in await queues.peek(DEAD)] == [one.id for one in sent[:2]]
    # A second death within five minutes is no repeat.
    for _ in range(2):
        assert await queues.redrive(DEAD) == 2
        assert said(await queues.receive(Q, 10)) == "a1 a2"
        assert await queues.receive(Q, 10) == []
    assert said(await take(queues, DEAD)) == "a1 a2"


@simulated
async def test_a_move_task_keeps_its_rate_and_ends_in_each_way(scene, queues):
    async def after_a_step():
        await move_tasks.advance(queues, "dead")
        task = (await queues.find("dead")).moves[0]
        return task.status, task.moved, task.to_move

    await queues.create("dead")
    with pytest.raises(errors.InvalidParameterError, match="Dead Letter Queue"):
        await move_tasks.start(queues, "dead", None, None)
    await queues.configure("q", lambda old: replace(old, dead_letters=DeadLetterPolicy("dead")))
    sent = await queues.send("dead", drafts(*range(5)))
    await move_tasks.start(queues, "dead", None, None)
    assert await after_a_step() == ("FAILED", 0, 5)
    task = await move_tasks.start(queues, "dead", "q", 2)
    with pytest.raises(errors.InvalidParameterError, match="already"):
        await move_tasks.start(queues, "dead", "q", 2)
    assert await after_a_step() == ("RUNNING", 2, 5)
    await move_tasks.cancel(queues, "dead", task.id)
    assert await after_a_step() == ("CANCELLED", 2, 5)
    await move_tasks.start(queues, "dead", "q", None)
    with patch.object(queues, "_deliver", side_effect=UnavailableError("It is away.")):
        assert await after_a_step() == ("RUNNING", 0, 3)
    assert await after_a_step() == ("RUNNING", 0, 3)
    await asyncio.sleep(11)
    await queues.send("dead", drafts("later"))
    assert await after_a_step() == ("COMPLETED", 3, 3)
    assert len({one.id for one in await queues.peek("q")} - {one.id for one in sent}) == 5


def test_order_and_deduplication_hold_under_faults(nodes):
    seen = check_seeds(FifoDeliveries, range(1), nodes, 3)
    for case in ["failover", "acknowledged", "repeat dropped", "redelivered", "redriven"]:
        assert seen[case], case


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
def test_many_schedules(nodes):
    assert check_seeds(FifoDeliveries, range(1000, 1010), nodes, 3)["Append", "conflict"] > 10


@pytest.mark.long
def test_without_deduplication_the_checker_objects(nodes, monkeypatch):
    numbers = iter(range(10**6))
    monkeypatch.setattr(sending, "memo_key", lambda kind, *_: kind + next(numbers).to_bytes(8))
    assert some_seed_shows("stored twice", FifoDeliveries, nodes)


@pytest.mark.long
def test_with_receives_that_pass_over_the_head_the_checker_objects(nodes, monkeypatch):
    fronts_from = FifoBin.fronts_from

    async def headless(*arguments):
        fronts = await fronts_from(*arguments)
        for front in fronts.values():
            if len(front.states) > 3:
                del front.states[front.head]
        return fronts

    monkeypatch.setattr(FifoBin, "fronts_from", headless)
    monkeypatch.setattr(FifoDeliveries, "audit", lambda self: asyncio.sleep(0, list(self.disorders())))
    assert some_seed_shows("came out of order", FifoDeliveries, nodes)
