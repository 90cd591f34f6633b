"""The races of a table's history. Each scene fails without the rules listed for it."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count, product
from unittest.mock import patch

import pytest

from storeengine.errors import InvalidRestoreTimeError, StaleSchemaError, UnavailableError
from storeengine.items.keys import MAX_PARTITION_KEY_BYTES, MAX_SORT_KEY_BYTES, ItemKey
from storeengine.items.stored import StoredItem
from storeengine.leader import timing
from storeengine.leader.decisions import Decisions
from storeengine.leader.intents import Intents, intents_of
from storeengine.leader.scrub import RangeScrub
from storeengine.leader.transactions import Transaction
from storeengine.nodes import series, series_calls
from storeengine.nodes.calls import Purge
from storeengine.nodes.records import ANY_SCHEMA, Span
from storeengine.nodes.series_calls import RowsBetween
from storeengine.operations.history import reading
from storeengine.operations.history.reading import History
from storeengine.operations.storage import history_rows, layouts, leader_store
from storeengine.operations.storage.history_rows import history_id
from storeengine.operations.storage.leader_store import LeaderStore
from storeengine.operations.storage.rows import row_id
from storeengine.operations.storage.store import TransactionPart
from tests.simulation.calm import item, key
from tests.simulation.calm_history import (
    PLAIN,
    RewrittenSql,
    all_steps,
    before,
    dying_at,
    or_refusal,
    play,
    rows_at,
    switched,
    text_in,
    trim_all,
)
from tests.simulation.calm_planet import cases
from tests.support.controls import rewritten, skipped


def texts(timeline):
    return [text for _, text in timeline]


async def a_clock_steps_back_across_a_delete(calm):
    writes = [(calm.put, "1"), (calm.put, None), (calm.change, "2"), (calm.change, None), (calm.put, "3")]
    for write, text in writes:
        await write("x", text)
        calm.skews_s["writer"] -= 50
    timeline = await calm.timeline("x")
    assert texts(timeline) == ["1", None, "2", None, "3"]
    for at_us, text in timeline:
        assert (await calm.at(at_us)).get("x") == text


async def a_clock_steps_back_within_an_entry(calm):
    calm.writer.clock = count(calm.clock(), -1).__next__
    await asyncio.gather(*(calm.change("x", text) for text in "123"))
    assert texts(await calm.timeline("x")) == ["1", "2", "3"]


async def an_item_from_the_future_shares_an_entry(calm):
    early, other = calm.names_in(0)[:2]
    calm.skews_s["writer"] = 3600
    await calm.put(early, "1")
    calm.skews_s["writer"] = 0
    await asyncio.gather(calm.put(early, "2"), calm.put(other, "2"))
    assert await calm.at(await calm.moment()) == {other: "2"}


async def several_items_of_a_partition_change_together(calm):
    keys = [key("x", sort) for sort in "ab"]
    await calm.store.change_partition(calm.table, keys, lambda _: [item("x", sort, v="new") for sort in "ab"])
    (first,), (second,) = [(await calm.past().versions(one, 9))[0] for one in keys]
    assert first.at_us == second.at_us < calm.now_us()


async def a_transactions_time_is_taken(calm):
    await calm.put(calm.near, "old")
    calm.skews_s["writer"] = -50
    await calm.transact("new")
    near, far = await calm.timeline(calm.near), await calm.timeline(calm.far)
    assert (texts(near), near[1:]) == (["old", "new"], far)
    assert await calm.at(near[0][0]) == {calm.near: "old"}


async def a_transaction_checks_what_was_written_after_it_began(calm):
    moments = []

    async def write_what_it_checks():
        moments.append(await calm.moment())
        await calm.put(calm.near, "customer")

    check = TransactionPart(calm.table, key(calm.near), lambda old: old)
    order = TransactionPart(calm.table, key(calm.far), lambda _: item(calm.far, v="order"))
    with before(Decisions, "begin", write_what_it_checks):
        await calm.store.transact([check, order], None)
    assert await calm.at(moments[0]) == {}
    assert await calm.at(await calm.moment()) == {calm.near: "customer", calm.far: "order"}


async def a_settler_has_an_old_copy_of_an_intent(calm):
    await calm.put(calm.near, "old")
    calm.skews_s["writer"] = -50
    coordinator, copies = calm.reader.coordinator, []

    async def copy():
        spans = [intents_of(calm.table.id)]
        copies.extend(*await coordinator.read(coordinator.caller(), 1, ANY_SCHEMA, spans, consistent=True))

    with before(Transaction, "_prepare_again", copy), dying_at(Transaction, "_resolve"):
        await calm.transact("new")
    assert (len(copies), await calm.reader.intents.settle(coordinator.caller(), 1, copies)) == (1, set())
    assert (await calm.timeline(calm.near))[1:] == await calm.timeline(calm.far)


async def a_write_is_on_its_way_while_a_moment_is_closed(calm):
    seen = {}

    async def look():
        at_us = await calm.moment()
        seen[at_us] = await calm.at(at_us)

    for write, text in (calm.put, "1"), (calm.change, "2"), (calm.put, None):
        with before(calm.writer.coordinator, "_append", look):
            await write("x", text)
    assert [await calm.at(at_us) for at_us in seen] == list(seen.values()) == [{}, {"x": "1"}, {"x": "2"}]


async def a_transaction_has_its_time_and_no_verdict(calm):
    looks = []

    async def look():
        at_us = await calm.moment()
        looks.extend(map(asyncio.create_task, [calm.at(at_us), all_steps(calm.past(), 0, at_us, 1)]))
        await asyncio.sleep(1)

    with before(Decisions, "decide", look):
        await calm.transact("new")
    items, steps = await asyncio.gather(*looks)
    assert (items, len(steps)) == ({calm.near: "new", calm.far: "new"}, 1)


async def a_coordinator_dies_before_its_verdict_or_after(calm):
    with dying_at(Decisions, "decide"):
        await calm.transact("aborted")
    assert await calm.at(await calm.moment()) == {}
    with dying_at(Transaction, "_resolve"):
        await calm.transact("committed")
    at_us = await calm.moment()
    await calm.store.get(calm.table, key(calm.near), consistent=True)
    assert await calm.at(at_us) == {calm.near: "committed", calm.far: "committed"}


async def two_tables_are_closed_at_different_times(calm):
    seen = {}

    async def look_at_one():
        at_us = await calm.moment()
        seen[at_us] = await calm.at(at_us)

    with before(Decisions, "begin", look_at_one):
        await calm.transact("new", calm.table, calm.other)
    ((at_us, first),) = seen.items()
    assert (first, await calm.at(at_us, calm.other), await calm.at(at_us)) == ({}, {}, {})
    assert await calm.at(await calm.moment(), calm.other) == {calm.far: "new"}


async def a_writer_has_not_heard_that_recovery_is_on(calm):
    stale = replace(calm.table, definition=PLAIN)
    await calm.put("x", "old", stale)
    calm.table = await calm.commit(switched(stale, on=True))
    since_us = await calm.moment()
    with suppress(StaleSchemaError):
        await calm.put("x", "unseen", stale)
    assert await calm.at(since_us) == {"x": "old"}


async def a_writer_has_heard_before_its_range(calm):
    stale = replace(calm.table, definition=PLAIN)
    calm.table = switched(stale, on=True)
    await calm.put("x", "kept")
    with suppress(StaleSchemaError):
        await calm.put("x", "unseen", stale)
    calm.table = await calm.commit(calm.table)
    assert texts(await calm.timeline("x")) == ["kept"]


async def recovery_is_switched_on_over_an_old_intent(calm):
    stale, switching = replace(calm.table, definition=PLAIN), []

    async def switch_on():
        calm.table = await calm.commit(switched(stale, on=True))
        return calm.now_us(), await calm.store.get(calm.table, key(calm.near), consistent=True)

    async def begin_to():
        switching.append(asyncio.create_task(switch_on()))
        await asyncio.sleep(1)

    with before(Decisions, "decide", begin_to):
        await calm.transact("new", stale, stale)
    since_us, held = await switching[0]
    assert (await calm.at(since_us)).get(calm.near) == text_in(held)


async def a_writer_hears_that_recovery_is_off_before_its_range(calm):
    async def transact(_, text, table):
        await calm.transact(text, table, table)

    for number, write in enumerate([calm.put, calm.change, transact]):
        table = replace(calm.table, id=10 + number)
        at_us = await calm.moment()
        await write(calm.near, "later", switched(table, on=False))
        assert await or_refusal(calm.at(at_us, table), StaleSchemaError) is StaleSchemaError


async def recovery_is_switched_off_under_a_reader(calm):
    at_us = await calm.moment()
    await calm.put(calm.near, "later")

    async def switch_off():
        off = await calm.commit(switched(calm.table, on=False))
        await calm.put(calm.near, "last", off)
        assert sum(node.call(Purge()) or 0 for node in calm.world.nodes.values())

    with before(History, "_search", switch_off):
        assert await or_refusal(rows_at(calm.past(), at_us, 0), StaleSchemaError) is StaleSchemaError


async def the_history_is_trimmed_under_a_reader(calm):
    for read in calm.at, lambda at_us: all_steps(calm.past(), at_us, calm.now_us(), 0):
        at_us = await calm.moment()
        await calm.put(calm.near, str(at_us))
        with before(History, "_search", lambda: trim_all(calm.past(), calm.now_us())):
            assert await or_refusal(read(at_us), InvalidRestoreTimeError) is InvalidRestoreTimeError


async def a_slow_clock_writes_an_item_whose_history_is_all_trimmed(calm):
    await calm.put("x", "old")
    at_us = await calm.moment()
    await trim_all(calm.past(), at_us)
    calm.skews_s["writer"] = -50
    await calm.put("x", "new")
    assert await calm.at(at_us) == {"x": "old"}


async def only_a_replica_that_lags_answers(calm):
    route = calm.control.routes[0]
    lagging = route.followers[0]

    async def lose_the_others():
        calm.world.crashed = set(route.members) - {lagging}
        await asyncio.sleep(2)

    await calm.put(calm.near, "old")
    at_us = await calm.moment()
    for read in partial(rows_at, calm.past(), at_us), partial(all_steps, calm.past(), at_us, at_us + 10**9):
        calm.world.crashed = {lagging}
        await asyncio.sleep(2)
        await calm.put(calm.near, str(calm.now()))
        with before(History, "_search", lose_the_others):
            outcome = await or_refusal(read(0))
        assert outcome is UnavailableError


async def a_replica_with_an_uncommitted_tail_answers(calm):
    changed, added, deleted = calm.names_in(0)[:3]
    for name in changed, deleted:
        await calm.put(name, "old")
    route, at_us = calm.control.routes[0], await calm.moment()
    held = await rows_at(calm.past(), at_us, 0)
    calm.skews_s["writer"] = -50

    async def leave_a_tail():
        for name, text in (changed, "lost"), (added, "lost"), (deleted, None):
            with dying_at(calm.writer.coordinator.replicator, "commit"):
                await calm.put(name, text)
        calm.world.crashed = set(route.followers)

    with before(History, "_search", leave_a_tail):
        assert await rows_at(calm.past(), at_us, 0) == held
    span, committed = (
        Span.piece(history_id(calm.table), series.FIRST_NAME),
        calm.reader.coordinator.replicator,
    )
    reply = calm.world.nodes[route.leader].call(RowsBetween(0, committed.committed(0), span, 0, 2**62))
    assert (len(held), len(reply.rows)) == (2, 2)


async def a_row_of_the_history_is_damaged(calm):
    await calm.put(calm.near, "old")
    route, at_us = calm.control.routes[0], await calm.moment()
    await calm.put(calm.near, "new")
    damaged, lost = route.followers
    await asyncio.sleep(1)
    assert calm.world.nodes[damaged].query(
        "UPDATE stored_row SET value = overlay(value PLACING 'rot' FROM position('old' IN value)) "
        "WHERE table_id = %s AND position('old' IN value) > 0 RETURNING 1",
        history_id(calm.table),
    )
    calm.world.crashed = {lost}
    assert [text_in(StoredItem(value)) for _, value in await rows_at(calm.past(), at_us, 0)] == ["old"]
    calm.world.heal()
    upkeep = asyncio.create_task(calm.engine("engine"))
    await asyncio.sleep(2)
    await RangeScrub(*calm.process("worker"), 0, 100).run(lambda _: asyncio.sleep(0))
    assert list(calm.compare_replicas(route)) == []
    upkeep.cancel()


async def pieces_end_everywhere(calm):
    """Runs of items that are gone since, new since, changed and untouched are each longer than a piece."""
    fates = "ggg" + "nnn" + "cuc" + "uuu" + "gnu" + "ggg"
    keys = [key(calm.near, f"{place:02}") for place in range(len(fates))]

    async def write(text, wanted):
        for one, fate in zip(keys, fates, strict=True):
            if fate in wanted:
                await calm.store.replace(calm.table, one, text and item(calm.near, one.sort.decode(), v=text))

    await write("old", "gcu")
    history, at_us, held = (
        calm.past(),
        await calm.moment(),
        sorted(calm.leaders_rows(calm.table.id).items()),
    )
    await write(None, "g")
    await write("new", "nc")
    end_us = await calm.moment()
    for limit in {"PIECE_ROWS": 1}, {"PIECE_BYTES": 1}:
        with patch.multiple(reading, **limit):
            for max_rows, forward in product([2, 100], [True, False]):
                assert await rows_at(history, at_us, 0, max_rows, forward) == held[:: 1 if forward else -1]
    changed = [
        row_id(calm.table, None, one).key for one, fate in zip(keys, fates, strict=True) if fate != "u"
    ]
    for owner, limit in (series_calls, "LOOKED_KEYS"), (reading, "PIECE_ROWS"):
        with patch.object(owner, limit, 3):
            assert [step.row_key for step in await all_steps(history, at_us, end_us, 0)] == changed
    with patch.object(reading, "_TRIMMED_ROWS", 4):
        await trim_all(history, at_us)
    assert len(calm.leaders_rows(history_id(calm.table))) == len(changed) + 1
    assert await rows_at(history, at_us, 0) == held


async def keys_are_long_or_begin_each_other(calm):
    # Random bytes, as PostgreSQL would compress others to fit its index.
    partition, longest = map(calm.chance.randbytes, (MAX_PARTITION_KEY_BYTES, MAX_SORT_KEY_BYTES))
    sorts = [b"", b"\0", b"\0" * 8, b"\0" * 9, longest[:-1], longest, b"\xff", b"\xff" * MAX_SORT_KEY_BYTES]
    keys = [ItemKey(partition, sort) for sort in sorted(sorts)]
    history, range_id = (
        calm.past(),
        calm.writer.coordinator.range_of(row_id(calm.table, None, keys[0]).key),
    )
    await asyncio.gather(*(calm.store.replace(calm.table, one, item("x", v="old")) for one in keys))
    at_us, held = await calm.moment(), sorted(calm.leaders_rows(calm.table.id).items())
    await calm.store.transact([TransactionPart(calm.table, one, lambda _: None) for one in keys], None)
    assert await rows_at(history, at_us, range_id) == held
    with patch.object(reading, "PIECE_ROWS", 1):
        assert await rows_at(history, at_us, range_id, forward=False) == held[::-1]
    for one in keys:
        assert [text_in(version.new) for version in (await history.versions(one, 9))[0]] == [None, "old"]


def names_are_not_packed(monkeypatch):
    monkeypatch.setattr(history_rows, "pack", lambda part: part)
    monkeypatch.setattr(history_rows, "unpack", lambda packed: [packed])


_NO_FLOOR = RewrittenSql("append", "substring(value FROM 5 FOR 8)) + 1", "substring(value FROM 5 FOR 8)) * 0")
_NO_WAIT = skipped(Intents, "outwait")
_NOT_TOLD = skipped(leader_store, "tell_before_writing")

SCENES = {
    a_clock_steps_back_across_a_delete: {
        "by the clock": RewrittenSql("append", "AND key > series", "AND false AND key > series")
    },
    a_clock_steps_back_within_an_entry: {
        "only above stored rows": RewrittenSql("append", "array_position(own_series, series)", "0")
    },
    an_item_from_the_future_shares_an_entry: {
        "above the whole entry": RewrittenSql("append", "array_position(own_series, series)", "1")
    },
    several_items_of_a_partition_change_together: {
        "each by itself": rewritten(LeaderStore.change_partition, "note=note", "note=None")
    },
    a_transactions_time_is_taken: {"its first time stays": skipped(Transaction, "_find_time")},
    a_transaction_checks_what_was_written_after_it_began: {
        "only above what it writes": rewritten(
            Transaction._find_time, "if place.series:", "if self._writes[intent_row(place.row)]:"
        )
    },
    a_settler_has_an_old_copy_of_an_intent: {
        "it is applied": rewritten(Intents.resolve, "final.writes", "intent.writes")
    },
    a_write_is_on_its_way_while_a_moment_is_closed: {
        "no floor is raised": skipped(History, "_raise_floor"),
        "leaders ignore the floor": _NO_FLOOR,
    },
    a_transaction_has_its_time_and_no_verdict: {"nobody waits": _NO_WAIT},
    a_coordinator_dies_before_its_verdict_or_after: {"nobody settles": _NO_WAIT},
    two_tables_are_closed_at_different_times: {
        "transactions ignore floors": rewritten(timing.first_free_us, "Floor.of(rows[0]).closed_us", "0")
    },
    a_writer_has_not_heard_that_recovery_is_on: {"no range is told": skipped(layouts, "commit_schema")},
    a_writer_has_heard_before_its_range: {"it does not tell": _NOT_TOLD},
    recovery_is_switched_on_over_an_old_intent: {"it is not waited for": _NO_WAIT},
    a_writer_hears_that_recovery_is_off_before_its_range: {"it does not tell": _NOT_TOLD},
    recovery_is_switched_off_under_a_reader: {
        "no refusal": RewrittenSql("series_refusal", "'stale_schema'", "NULL")
    },
    the_history_is_trimmed_under_a_reader: {
        "no refusal": RewrittenSql("series_refusal", "'trimmed'", "NULL")
    },
    a_slow_clock_writes_an_item_whose_history_is_all_trimmed: {
        "trimming closes nothing": rewritten(History.trim, "Floor(through_us,", "Floor(0,")
    },
    only_a_replica_that_lags_answers: {
        "it is believed": rewritten(History._search, "reply.state.mark < seen.position", "False")
    },
    a_replica_with_an_uncommitted_tail_answers: {
        "the tail is listed": RewrittenSql("rows_between", "version <= r.mark", "true")
    },
    a_row_of_the_history_is_damaged: {
        "it is not checked": RewrittenSql("firsts_after", "AND checked(stored_row, in_range)", "")
    },
    pieces_end_everywhere: {
        "a search is never cut short": rewritten(History.read, "reply.reached is not None", "False"),
        "nor is a list": RewrittenSql(
            "rows_between", "max_rows <= 0 OR max_bytes <= 0 THEN", "max_rows <= 0 THEN EXIT;"
        ),
        "nor are its keys": RewrittenSql("rows_between", "IF is_last", "IF false"),
    },
    keys_are_long_or_begin_each_other: {"a name may begin another": names_are_not_packed},
}


@pytest.mark.parametrize(("scene", "control"), cases(SCENES))
def test_scene(ready_nodes, monkeypatch, scene, control):
    play(ready_nodes, monkeypatch, scene, control)
