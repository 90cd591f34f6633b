"""The races of a global table with eventual consistency. Each scene fails without the rules listed for it."""

import asyncio
import math
from contextlib import suppress
from unittest.mock import patch

import pytest

from storeengine import traces
from storeengine.errors import IndexBehindError, UnavailableError
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.decisions import Decisions
from storeengine.leader.feeds import Feeder
from storeengine.nodes.calls import Probe
from storeengine.operations.global_tables import applying, backlogs, filling, losses, mending, shipping
from storeengine.operations.global_tables.applying import Applier
from storeengine.operations.global_tables.members import MemberChanges
from storeengine.operations.global_tables.shipping import Shipper
from storeengine.operations.storage import stamps
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.leader_store import _Revision
from storeengine.operations.storage.rows import feed_of, row_id, schema_of
from storeengine.operations.storage.store import TransactionPart
from tests.simulation.calm_planet import cases, play
from tests.simulation.planet import DEFINITION, A, B, C, View, item, key, numbers_in
from tests.support.controls import rewritten, skipped


async def a_slow_clock_overwrites(planet):
    await planet.start(B)
    planet.skews_s[B] = -100
    await planet.put(A, "x", 1)
    await planet.ship()
    await planet.put(B, "x", 2)
    await planet.ship()
    assert (planet.everywhere("x"), planet.lost) == ((2,), [])


async def an_isolation_comes_and_goes_between_two_looks(planet):
    await planet.start(B)
    view = planet.look(planet.engines_view)
    shipper = planet.shipper(planet.engines, view)
    await planet.put(A, "x", 1)
    await asyncio.sleep(1)
    committed = planet.shared.coordinator.replicator.committed
    for delays_s in ({(A, B): math.inf}, {}):
        shipper.look_around()
        view.delays_s = delays_s
        for route in planet.control.routes:
            shipper.wake(route.range_id, committed(route.range_id).position)
        await asyncio.sleep(3)
        view.delays_s = {}
    await shipper.stop()
    assert planet.everywhere("x") == (1,)


async def a_delete_meets_a_late_put(planet):
    await planet.start(B, C)
    await planet.put(A, "x", 1)
    await planet.ship((A, B))
    await planet.delete(B, "x")
    await planet.ship((B, C))
    await planet.ship()
    assert (planet.everywhere("x"), planet.lost) == ((), [])


async def a_delete_of_what_has_not_arrived(planet):
    await planet.start(B)
    await planet.put(A, "x", 1)
    await planet.delete(B, "x")
    await planet.ship()
    assert (planet.everywhere("x"), planet.lost) == ((), [((1,), ())])


async def tombstones_wait_for_older_writes(planet):
    await planet.start(B)
    await planet.delete(A, "x")
    await planet.ship()
    await planet.put(A, "y", 1)
    await planet.drop_tombstones()
    await planet.ship()
    assert planet.everywhere("y") == (1,)


async def after_a_tombstone_is_dropped(planet):
    await planet.start(B)
    await planet.put(A, "x", 1)
    repeat = planet.journal(A)
    await planet.delete(A, "x")
    await planet.ship()
    assert await planet.drop_tombstones() == 2
    await planet.applier(planet.shared).apply(planet.table(B), repeat)
    assert planet.everywhere("x") == ()
    planet.skews_s[B] = -100
    await planet.put(B, "x", 2)
    await planet.ship()
    assert planet.everywhere("x") == (2,)


async def a_write_meets_an_intent(planet):
    await planet.start(B)
    may_commit, decide = asyncio.Event(), Decisions.decide

    async def decide_later(*arguments):
        await may_commit.wait()
        return await decide(*arguments)

    with patch.object(Decisions, "decide", decide_later):
        part = TransactionPart(planet.table(B), key("x"), lambda _: item("x", [1]))
        transaction = asyncio.create_task(planet.store.transact([part], None))
        await asyncio.sleep(0.3)
    others = [f"other{n}" for n in range(6)]
    for name in ("x", *others):
        await planet.put(A, name, 2)
    shipper = asyncio.create_task(planet.ship())
    await asyncio.sleep(1.5)
    assert [planet.everywhere(name) for name in others] == [(2,)] * len(others)
    may_commit.set()
    await asyncio.gather(transaction, shipper)
    assert (planet.everywhere("x"), planet.lost) == ((2,), [((1,), (2,))])


async def a_shipper_dies_and_repeats_itself(planet):
    await planet.start(B)
    charged = []
    planet.on_applied = lambda *one: charged.append(one)
    await planet.put(B, "x", 1)
    await planet.put(A, "x", 2)
    with patch.object(Shipper, "_acknowledge", side_effect=UnavailableError("")):
        await planet.ship((A, B))
    await planet.ship()
    assert (len(charged), len(planet.records(planet.table(B))["x"]), planet.lost) == (1, 2, [((1,), (2,))])


async def a_region_leaves_having_reached_only_one(planet):
    await planet.start(B, C)
    await planet.put(C, "x", 1)
    await planet.ship((C, A))
    await planet.ship((A, B))
    assert await planet.get(B, "x") == ()
    planet.leave(C)
    await planet.change_members()
    await planet.ship()
    await planet.change_members()
    assert (len(planet.members), planet.everywhere("x")) == (2, (1,))


async def a_write_of_a_region_that_leaves_loses(planet):
    await planet.start(B)
    await planet.put(B, "x", 1)
    await planet.put(A, "x", 2)
    await planet.ship((B, A))
    planet.leave(B)
    await planet.change_members()
    await planet.ship()
    await planet.change_members()
    assert (len(planet.members), planet.lost) == (1, [((1,), (2,))])


async def a_replica_is_filled_while_writes_are_on_their_way(planet):
    await planet.start(C, older=["old"])
    await planet.put(C, "late", 1)
    await planet.put(C, "deleted", 1)
    await planet.delete(A, "deleted")
    planet.join(B, source=A)
    await planet.change_members()
    await planet.ship()
    assert [planet.everywhere(name) for name in ("old", "late", "deleted")] == [(0,), (1,), ()]


async def a_loser_was_overwritten_before_the_regions_met(planet):
    await planet.start(B, C)
    await planet.put(A, "x", 1)
    await planet.ship((A, B))
    for region, number in [(A, 2), (A, 3), (B, 4), (B, 5)]:
        await planet.put(region, "x", number)
    await planet.ship((A, B), (B, A))
    await planet.ship()
    assert (planet.everywhere("x"), planet.lost) == ((5,), [((2,), (4,)), ((3,), (4,))])


async def a_loser_is_sent_on_after_it_was_listed(planet):
    """Its pointer must not count as a win, which would clear the write before it from the journal."""
    await planet.start(B, C)
    await planet.put(A, "x", 1)
    await planet.ship((A, B))
    await planet.put(A, "x", 2)
    await planet.put(C, "x", 3)
    await planet.put(B, "x", 4)
    await planet.ship((B, A))
    await planet.ship((A, B))
    await planet.ship((A, C))
    await planet.put(C, "x", 5)
    await planet.ship()
    assert {(1,), (2,)} <= {loser for loser, _ in planet.lost}


async def a_write_is_overtaken_by_its_successor(planet):
    await planet.start(B, C)
    await planet.put(A, "x", 1)
    await planet.ship((A, B))
    await planet.put(B, "x", 2)
    await planet.ship((B, C))
    await planet.ship()
    assert len(planet.journal(A)) == 1
    await planet.drop_tombstones()
    assert (planet.journal(A), planet.lost) == ([], [])


async def an_expiry_meets_a_renewal(planet):
    await planet.start(B)
    await planet.put(B, "x", 1)
    await planet.ship()
    planet.skews_s[A] = -100
    await planet.put(A, "x", 2)
    await planet.store.change(planet.table(B), key("x"), lambda _: None, by_expiry=True)
    await planet.ship()
    assert (planet.everywhere("x"), planet.lost) == ((2,), [])


async def a_long_isolation(planet):
    await planet.start(B, max_unfed_entries=16)
    feeds = [feed_of(table, *table.definition.global_indexes) for table in planet.members]
    feeder = Feeder(planet.shared.coordinator, feeds.copy, cursor_step=3)
    upkeep = asyncio.create_task(planet.engine("engine"))
    planet.delay(B)
    for number in range(24):
        await planet.put(A, "x", number, colour="red", shade=str(number))
        for route in planet.control.routes:
            feeder.wake(route.range_id, 2**40)
        await asyncio.sleep(0.05)
    await asyncio.sleep(1)
    states = planet.world.nodes["n1"].call(Probe()).values()
    assert all(state.last.position - state.base < 20 for state in states)
    upkeep.cancel()
    await feeder.stop()
    # With its index standing still, the Region that catches up stops short of throttling its own writers.
    planet.delays_s = {}
    with patch.object(shipping, "BATCH_WRITES", 1):
        await planet.ship(max_unfed_entries=4)
    with suppress(IndexBehindError):
        await planet.put(B, "x", 98)
        await planet.put(B, "x", 99)
    assert await planet.get(B, "x") == (99,)


async def the_table_is_made_again_under_its_name(planet):
    await planet.start(B)
    await planet.put(A, "x", 1)
    old_view = planet.look(View())
    planet.delete_tables()
    planet.tables[9] = Table(9, "", 1, False, 0, DEFINITION, committed_version=0, region=B)
    await planet.commit_layouts(planet.shared, [planet.tables[2], planet.tables[9]])
    await planet.ship(view=old_view)
    assert planet.leaders_rows(2) == planet.leaders_rows(9) == {}


async def large_items_are_deleted(planet):
    await planet.start(B)
    for _ in range(4):
        await planet.put(A, "x", 1, filling="." * 2000)
        await planet.delete(A, "x")
    batches = []
    planet.on_shipped = lambda shipped: batches.append(len(shipped.writes))
    with patch.object(shipping, "PIECE_BYTES", 3000):
        await planet.ship()
    assert batches == [2] * 4


async def a_range_loses_its_items(planet):
    await planet.start(B, C)
    names, coordinator = [f"name{n}" for n in range(8)], planet.shared.coordinator
    await planet.delete(A, "x")
    for name in names:
        await planet.put(A, name, 1)
    await planet.ship()
    await planet.drop_tombstones()
    for table in planet.members[:2]:
        rows = [row_id(table, None, key(name)) for name in names]
        lost = [row for row in rows if coordinator.range_of(row.key) == table.id - 1]
        writes = dict.fromkeys([*lost, *(stamps.stamp_row(table, row) for row in lost)])
        await coordinator.write(coordinator.caller(), table.id - 1, schema_of(table), writes)
    assert "they differ" in map(planet.everywhere, names)
    await mending.mend(planet.applier(planet.shared), planet.shared.globe, planet.members)
    assert set(map(planet.everywhere, names)) == {(1,)}


def _not_waiting_for_outboxes(monkeypatch):
    skipped(backlogs, "oldest_waiting", {})(monkeypatch)
    skipped(backlogs, "wait_until_sent")(monkeypatch)


async def writes_queue_on_one_item(planet):
    await planet.start(B)

    async def request(number):
        traces.begin(traces.Trace(b"request-%d" % number, "PutItem", {}, is_sqs=False))
        await planet.put(A, "x", number)

    await asyncio.gather(*map(request, range(4)))
    stamped = {numbers_in(StoredItem(one.item)): one.stamp.request for one in planet.journal(A)}
    assert stamped == {(number,): f"request-{number}" for number in range(4)}


SCENES = {
    a_slow_clock_overwrites: {
        "stamped by the clock": rewritten(stamps.next_stamp, "old.at_us if old else 0", "0")
    },
    an_isolation_comes_and_goes_between_two_looks: {},
    a_delete_meets_a_late_put: {
        "no tombstone": rewritten(applying._applying, "old is not None and", "old and not old.gone and")
    },
    a_delete_of_what_has_not_arrived: {},
    tombstones_wait_for_older_writes: {"not waiting": _not_waiting_for_outboxes},
    after_a_tombstone_is_dropped: {
        "repeats pass the floor": rewritten(applying._applying, "new.at_us <= settled_us", "False"),
        "stamps below the floor": rewritten(stamps.next_stamp, "floor.least_us", "0"),
    },
    a_write_meets_an_intent: {
        "not waiting": rewritten(Applier._apply_in, "values[intent_row(row)] is None", "True"),
        "dropped": rewritten(Shipper._ship, "fate is not Fate.WAITING", "True"),
        "all wait": rewritten(Applier._apply_in, "values[intent_row(row)] is None", "not held"),
    },
    a_shipper_dies_and_repeats_itself: {
        "taken again": rewritten(applying._applying, "old.rank >= new.rank", "old.rank > new.rank")
    },
    a_region_leaves_having_reached_only_one: {"no hand-over": skipped(MemberChanges, "_hand_over")},
    a_write_of_a_region_that_leaves_loses: {"deleted at once": skipped(MemberChanges, "_settle_up")},
    a_replica_is_filled_while_writes_are_on_their_way: {
        "only from the source": rewritten(filling.fill_step, "write.stamp.region == member.region", "False"),
        "without tombstones": rewritten(filling._write, "if stamp.gone", "if False"),
    },
    a_loser_was_overwritten_before_the_regions_met: {
        "no vector": rewritten(stamps.next_stamp, "seen | {", "{"),
        "only the last": rewritten(applying._applying, "Cut(seen_us,", "Cut(own_us - 1,"),
    },
    a_loser_is_sent_on_after_it_was_listed: {
        "taken for a win": rewritten(Shipper._acknowledge, "journal not in present", "False")
    },
    a_write_is_overtaken_by_its_successor: {"never forgotten": skipped(losses, "forget_settled")},
    an_expiry_meets_a_renewal: {
        "stamped by the clock": rewritten(Globe.stamped, "None if by_expiry else", ""),
        "a tie": rewritten(stamps.next_stamp, "lowest_us + 1", "lowest_us"),
    },
    a_long_isolation: {"no pause": rewritten(Applier._apply_in, "for index in indexes", "for index in ()")},
    the_table_is_made_again_under_its_name: {
        "no version": rewritten(Applier._apply_in, "rows.schema_of(target)", "rows.SchemaVersion(0, 0)")
    },
    large_items_are_deleted: {"weightless": rewritten(Globe.sending, 'len(old or b"")', "0")},
    a_range_loses_its_items: {"behind floors": rewritten(mending.mend, "floors=False", "floors=True")},
    writes_queue_on_one_item: {
        "by whoever runs": rewritten(_Revision.__call__, "trace=self.trace", "trace=traces.current()")
    },
}


@pytest.mark.parametrize(("scene", "control"), cases(SCENES))
def test_scene(ready_nodes, monkeypatch, scene, control):
    play(ready_nodes, monkeypatch, scene, control)
