"""What queues do, on real nodes and in virtual time, with no faults but those that a test sets."""

import asyncio
from dataclasses import replace
from functools import wraps
from inspect import signature
from itertools import combinations
from random import Random
from unittest.mock import patch

import pytest

from storeengine.errors import UnavailableError
from storeengine.leader.schemas import purge_node
from storeengine.queues import errors
from storeengine.queues.bins import Bin, Storage
from storeengine.queues.definitions import Counts, DeadLetterPolicy, QueueSettings
from storeengine.queues.messages import Attribute, Content, Draft, Mishap
from storeengine.queues.rows import Tables
from storeengine.queues.service import Queues
from storeengine.wire.sqs.dispatch import Sqs
from tests.simulation.queues import WithQueues
from tests.simulation.virtual_time import run_in_virtual_time
from tests.support.queues import bodies, drafts
from tests.support.stage import Stage


def simulated(test):
    """Runs `test(scene, queues)` beside an engine, with a queue named q that hides a message for 3 s."""

    async def play(nodes):
        scene = WithQueues(0, nodes, 3)
        scene.records.add("q", QueueSettings(visibility_s=3))
        engine = asyncio.create_task(scene.engine("engine1"))
        queues = scene.queues("api1")
        await asyncio.sleep(1)
        await test(scene, queues)
        engine.cancel()

    @wraps(test)
    def run(five_nodes):
        for node in five_nodes.values():
            node.lose_rows()
        run_in_virtual_time(play(five_nodes))

    run.__signature__ = signature(lambda five_nodes: None)
    return run


def receipts(messages):
    return [message.receipt for message in messages]


def kinds(outcomes):
    return [outcome and type(outcome) for outcome in outcomes]


async def with_dead_letters(queues: Queues):
    await queues.create("dead")
    await queues.configure("q", lambda old: replace(old, dead_letters=DeadLetterPolicy("dead", 2)))


@simulated
async def test_a_message_hides_comes_back_and_stays_away_once_deleted(scene, queues):
    content = Content("žluť\n🐎", {"a": Attribute("Binary", b"\0\xff"), "b": Attribute("String", "é\n")}, "t")
    (sent,) = await queues.send("q", [Draft(content)])
    (first,) = await queues.receive("q", 10)
    assert (first.id, first.content, first.receive_count) == (sent.id, content, 1)
    await asyncio.sleep(2.5)
    assert await queues.receive("q") == []
    await asyncio.sleep(0.5)
    (second,) = await scene.queues("api2").receive("q")
    assert (second.receive_count, second.first_received_at_ms) == (2, first.first_received_at_ms)
    assert second.receipt != first.receipt
    assert await queues.delete("q", receipts([first, second, second])) == [None] * 3
    assert await queues.receive("q", wait_s=4) == []


@simulated
async def test_counts_and_peeks_tell_the_states_apart_and_change_nothing(scene, queues):
    await queues.send("q", drafts("late", delay_s=2))
    await queues.send("q", drafts("twin", mishap=Mishap(copies=3)))
    await queues.receive("q")
    states = ["delayed", "in_flight", "waiting", "waiting"]
    assert sorted(message.state for message in await queues.peek("q")) == states
    assert bodies(await queues.peek("q", 1)) == ["late"]
    assert await queues.counts("q") == Counts(waiting=2, in_flight=1, delayed=1)
    assert bodies(await queues.receive("q", 10, visibility_s=0)) == ["twin", "twin"]
    await asyncio.sleep(3)
    assert await queues.counts("q") == Counts(4, 0, 0)


@simulated
async def test_only_the_latest_receipt_changes_visibility_and_for_twelve_hours_in_all(scene, queues):
    await queues.send("q", drafts("m"))
    (first,) = receipts(await queues.receive("q"))
    assert await queues.change_visibility("q", [(first, 100)]) == [None]
    scene.skipped_s += 90
    assert await queues.receive("q") == []
    outcomes = await queues.change_visibility("q", [(first, 43_200), (first, -1), ("é", 1), (first, 0)])
    assert kinds(outcomes) == [*[errors.InvalidParameterError] * 2, errors.InvalidReceiptError, None]
    (second,) = receipts(await queues.receive("q"))
    outcomes = await queues.change_visibility("q", [(first, 5), (second, 43_200)])
    assert kinds(outcomes) == [errors.NotInFlightError, None]
    await queues.create("other")
    assert kinds(await queues.delete("other", [second])) == [errors.InvalidReceiptError]
    await queues.delete("q", [second])
    assert kinds(await queues.change_visibility("q", [(second, 5)])) == [errors.InvalidParameterError]


@simulated
async def test_receivers_of_one_process_never_fight(scene, queues):
    for _ in range(2):
        await queues.send("q", drafts(*range(50)))
    found = await asyncio.gather(*(queues.receive("q", 5) for _ in range(20)))
    assert len({message.id for messages in found for message in messages}) == 100
    assert scene.world.seen["Append", "conflict"] == 0


@simulated
async def test_waiting_receivers_share_one_watch_and_wake_for_a_send(scene, queues):
    async def reads_in_two_seconds():
        await asyncio.sleep(1)
        before = scene.world.seen["Read", "ok"]
        await asyncio.sleep(2)
        return scene.world.seen["Read", "ok"] - before

    idle = await reads_in_two_seconds()
    waiting = [asyncio.create_task(queues.receive("q", wait_s=20)) for _ in range(30)]
    assert await reads_in_two_seconds() - idle <= 10
    waiting.pop(0).cancel()
    await queues.send("q", drafts("a", "b", "c"))
    await asyncio.sleep(0.3)
    assert bodies(one.result()[0] for one in waiting if one.done()) == ["a", "b", "c"]
    await scene.queues("api2").send("q", drafts("from elsewhere"))
    await asyncio.sleep(0.8)
    assert sum(one.done() for one in waiting) == 4
    began = scene.now()
    queues.stop_waiting()
    await asyncio.gather(*waiting)
    assert scene.now() - began < 0.2


@simulated
async def test_a_message_goes_to_the_dead_letter_queue_and_back(scene, queues):
    await with_dead_letters(queues)
    await queues.send("dead", drafts("stray"))
    message_id = (await queues.send("q", drafts("poison")))[0].id
    assert [len(await queues.receive("q", visibility_s=0)) for _ in range(3)] == [1, 1, 0]
    assert await queues.counts("q") == Counts(0, 0, 0)
    _, dead = await queues.peek("dead")
    assert (dead.id, dead.dead_letter_source, dead.receive_count) == (message_id, "q", 2)
    assert await queues.redrive("dead", only_from="another") == 0
    assert await queues.redrive("dead") == 1
    assert [(one.id, one.receive_count) for one in await queues.receive("q")] == [(message_id, 1)]
    assert await queues.redrive("dead", to="q") == 1
    assert await queues.peek("dead") == []


@simulated
async def test_without_its_dead_letter_queue_a_queue_goes_on_delivering(scene, queues):
    await with_dead_letters(queues)
    await queues.delete_queue("dead")
    await queues.send("q", drafts("poison"))
    assert [len(await queues.receive("q", visibility_s=0)) for _ in range(3)] == [1, 1, 1]


@simulated
async def test_a_dead_letter_queue_that_is_away_holds_up_no_receive(scene, queues):
    await with_dead_letters(queues)
    await queues.send("q", drafts("poison"))
    for _ in range(2):
        await queues.receive("q", visibility_s=0)
    await queues.send("q", drafts("sound"))
    away, working = (await queues.find("dead")).storage_id, Storage.working
    with patch.object(Storage, "working", lambda one, caller: [] if one.id == away else working(one, caller)):
        began = scene.now()
        assert bodies(await queues.receive("q", 10)) == ["sound"]
        assert scene.now() - began < 1
    await queues.receive("q", visibility_s=60, wait_s=5)
    assert await queues.receive("q", wait_s=12) == []
    assert bodies(await queues.peek("dead")) == ["poison"]


@simulated
async def test_creating_a_queue_again_compares_only_the_attributes_given(scene, queues):
    async def create(**attributes):
        request = {"QueueName": "q", "Attributes": attributes}
        return await Sqs(queues, "local", "http://127.0.0.1").call(
            "CreateQueue", request, zone=None, sender=""
        )

    assert await create() == await create(DelaySeconds="0") == await create(VisibilityTimeout="3")
    with pytest.raises(errors.QueueExistsError):
        await create(VisibilityTimeout="30")
    assert (await queues.find("q", fresh=True)).settings == QueueSettings(visibility_s=3)


def endpoint(queues, stage):
    sqs = Sqs(queues, "local", "http://127.0.0.1", stage.injector)
    return lambda operation, **request: sqs.call(
        operation, {"QueueUrl": "http://127.0.0.1/000000000000/q", **request}, zone=None, sender=""
    )


def entries(*bodies):
    return [{"Id": str(place), "MessageBody": body} for place, body in enumerate(bodies)]


async def send_numbers(call, chance, total):
    sent = []
    while len(sent) < total:
        batch = [str(len(sent) + place) for place in range(chance.choice([1, 1, 4, 10]))]
        await call("SendMessageBatch", Entries=entries(*batch))
        await asyncio.sleep(chance.choice([0, 0, 0.03]))
        sent += batch
    return sent


async def drained(queues, chance):
    """It never waits, so every message must be there at once."""
    received = []
    while messages := await queues.receive("q", chance.choice([1, 3, 10]), visibility_s=600):
        received += [message.content.body for message in messages]
    return received


@simulated
async def test_an_orderly_queue_keeps_its_order_until_a_fault_reverses_it(scene, queues):
    stage, chance = Stage(), Random(1)
    stage.injector.watched = stage.injector.orderly = {0}
    call = endpoint(queues, stage)
    assert await send_numbers(call, chance, 50) == await drained(queues, chance)
    stage.set("reorder", queue="q")
    assert (await send_numbers(call, chance, 20))[::-1] == await drained(queues, chance)
    stage.clear()
    assert await send_numbers(call, chance, 10) == await drained(queues, chance)


@simulated
async def test_the_dead_letters_of_an_orderly_queue_keep_their_order(scene, queues):
    await with_dead_letters(queues)
    queues.keeps_order = lambda: True
    for body in "abcdef":
        await queues.send("q", drafts(body))
        for _ in range(3):
            await queues.receive("q", visibility_s=0)
    assert [message.content.body for message in await queues.receive("dead", 10)] == list("abcdef")


@simulated
async def test_reordered_messages_are_there_at_once_for_any_process_however_long_it_lasts(scene, queues):
    stage, chance, other = Stage(), Random(2), scene.queues("api2")
    stage.set("reorder")
    for _ in range(12):
        sent = await send_numbers(endpoint(queues, stage), chance, 2)
        assert sorted(await drained(other, chance)) == sorted(sent)
        await asyncio.sleep(0.9)


@simulated
async def test_a_message_that_is_held_back_is_overtaken_and_then_comes(scene, queues):
    stage = Stage()
    stage.set("reorder", delay_ms=2000, count=1)
    for body in ("late", "prompt"):
        await endpoint(queues, stage)("SendMessage", MessageBody=body)
    assert await drained(queues, Random(0)) == ["prompt"]
    assert bodies(await queues.receive("q", wait_s=3)) == ["late"]


@simulated
async def test_unprocessed_entries_of_a_queue_fail_undone_and_hide_no_mistake(scene, queues):
    stage = Stage()
    call = endpoint(queues, stage)
    stage.set("unprocessed", entries=1)
    assert not (await call("SendMessageBatch", Entries=entries("a", "b")))["Failed"]
    stage.set("unprocessed", entries=1, queue="q")
    reply = await call("SendMessageBatch", Entries=entries("c", "d", ""))
    assert [(one["Id"], one["SenderFault"]) for one in reply["Failed"]] == [("1", False), ("2", True)]
    messages = await queues.receive("q", 10)
    assert bodies(messages) == ["a", "b", "c"]
    handles = [{"Id": one.content.body, "ReceiptHandle": one.receipt} for one in messages]
    (failed,) = (await call("DeleteMessageBatch", Entries=handles))["Failed"]
    assert bodies(await queues.receive("q", 10, wait_s=5)) == [failed["Id"]] == [handles[-1]["Id"]]


@simulated
async def test_old_messages_are_never_delivered_and_are_removed(scene, queues):
    await queues.configure("q", lambda old: replace(old, retention_s=60))
    for remove in (queues.expire, queues.receive):
        await queues.send("q", drafts(*range(3)))
        scene.skipped_s += 59
        assert await queues.expire("q") == 0
        scene.skipped_s += 2
        assert await queues.peek("q") == []
        assert await remove("q") in (3, [])
        assert await queues.counts("q") == Counts(0, 0, 0)


@simulated
async def test_a_stale_process_meets_a_purge_and_a_deletion(scene, queues):
    other = scene.queues("api2")
    await other.send("q", drafts("old"))
    old_tables = Tables.of((await queues.find("q")).storage_id)
    await queues.purge("q")
    await other.send("q", drafts("new"))
    assert bodies(await queues.receive("q", 10, visibility_s=60)) == ["new"]
    await asyncio.sleep(1)
    for node, zone in scene.zone_of.items():
        await purge_node(scene.networks["api1"], zone, node)
    assert not any(map(scene.leaders_rows, old_tables))
    assert not scene.records.abandoned
    waiting = asyncio.gather(*(other.receive("q", wait_s=20) for _ in range(3)), return_exceptions=True)
    await queues.delete_queue("q")
    assert kinds(await waiting) == [errors.QueueNotFoundError] * 3


@simulated
async def test_a_queue_works_without_one_range_and_the_control_database(scene, queues):
    lost, kept = (set(route.members) for route in scene.control.routes)
    scene.world.crashed = next(set(pair) for pair in combinations(sorted(lost), 2) if not set(pair) <= kept)
    await asyncio.sleep(3)
    scene.world.control_is_down = True
    began = scene.now()
    for number in range(8):
        await queues.send("q", drafts(number))
    messages = await queues.receive("q", 10)
    assert await queues.delete("q", receipts(messages)) == [None] * 8
    assert scene.now() - began < 1
    scene.world.crashed = set(scene.world.nodes)
    await asyncio.sleep(1)
    with pytest.raises(UnavailableError):
        await queues.receive("q")


@simulated
async def test_too_many_in_flight_refuses_a_short_poll(scene, queues):
    await queues.send("q", drafts(*range(5)))
    queues = scene.queues("api2", max_in_flight=2)
    held = await queues.receive("q", 2, visibility_s=60)
    with pytest.raises(errors.OverLimitError):
        await queues.receive("q")
    assert await queues.receive("q", wait_s=1) == []
    await queues.delete("q", receipts(held))
    assert await queues.receive("q", wait_s=2)


@simulated
async def test_bad_input_is_refused_and_writes_nothing(scene, queues):
    for call, error, words in [
        (queues.create("a.b"), errors.InvalidParameterError, "FIFO"),
        (queues.create("a" * 81), errors.InvalidParameterError, "1 to 80"),
        (queues.create("q"), errors.QueueExistsError, "different attributes"),
        (queues.create("a", QueueSettings(delay_s=901)), errors.InvalidSettingError, "DelaySeconds"),
        (
            queues.create("a", QueueSettings(dead_letters=DeadLetterPolicy("b"))),
            errors.InvalidSettingError,
            "exist",
        ),
        (queues.retag("q", lambda _: {"": "x"}), errors.InvalidParameterError, "key"),
        (queues.find("a\0"), errors.QueueNotFoundError, "does not exist"),
        (queues.send("q", drafts("fine", "")), errors.InvalidParameterError, "one character"),
        (queues.send("q", drafts("fine", "\ud800")), errors.InvalidContentsError, "#xD800"),
        (queues.send("q", drafts("é" * (1 << 19) + "x")), errors.InvalidParameterError, "1048576"),
        (queues.send("q", [Draft(Content("m", {}, "t" * 4097))]), errors.InvalidParameterError, "Trace"),
        (queues.receive("q", 11), errors.InvalidParameterError, "MaxNumberOfMessages"),
        (queues.receive("q", wait_s=21), errors.InvalidParameterError, "WaitTimeSeconds"),
        (queues.redrive("q", to="q"), errors.InvalidParameterError, "itself"),
    ]:
        with pytest.raises(error, match=words):
            await call
    assert [queue.name for queue in await queues.all()] == ["q"]
    assert await queues.peek("q") == []


@simulated
async def test_receives_of_large_messages_take_turns(scene, queues):
    for _ in range(30):
        await queues.send("q", drafts("x" * 1_000_000))
    letters, at_once = Bin.letters, [0]

    async def counted(source, caller, keys):
        at_once.append(at_once[-1] + len(keys))
        found = await letters(source, caller, keys)
        at_once.append(at_once[-1] - len(keys))
        return found

    with patch.object(Bin, "letters", counted):
        received = await asyncio.gather(*(queues.receive("q", 3, visibility_s=60) for _ in range(10)))
    assert all(received)
    assert max(at_once) <= 8
