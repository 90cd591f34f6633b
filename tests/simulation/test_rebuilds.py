"""Range 0 loses n1 and n2, and is started again from what is left."""

import asyncio
from dataclasses import replace
from itertools import count

import pytest

from storeengine.errors import StaleSchemaError
from storeengine.items.sizes import item_size
from storeengine.items.stored import StoredItem
from storeengine.leader import rebuilds
from storeengine.leader.control import RangeRecord
from storeengine.leader.duties import Duties, Policy
from storeengine.leader.membership import Membership
from storeengine.leader.replication import ReplicationError
from storeengine.leader.topology import Route, Topology
from storeengine.leader.transactions import Transaction
from storeengine.nodes.calls import Probe
from storeengine.nodes.records import CURSOR_TABLE, DECISION_TABLE, INTENT_TABLE, LogPoint, ReplicaState
from storeengine.operations.storage.layouts import commit_layout
from storeengine.operations.storage.reindexing import reindexed
from storeengine.operations.storage.store import ClientToken

MEMBERS = "n1", "n2", "n3"


def state(epoch, position):
    return ReplicaState(epoch, False, LogPoint(epoch, position), 0, 0)


@pytest.mark.parametrize(
    ("ends", "chosen"),
    [
        pytest.param({"n3": (2, 9), "n1": (2, 12)}, "n1", id="longer"),
        pytest.param({"n3": (3, 9), "n1": (2, 12)}, "n3", id="of a later epoch"),
        pytest.param({"n4": (2, 9), "n1": (0, 0)}, "n4", id="outside the members"),
        pytest.param({"n4": (0, 0), "n1": (0, 0)}, "n1", id="nothing is left"),
    ],
)
def test_the_most_advanced_copy_is_chosen_wherever_it_is(ends, chosen):
    states = {node: state(*end) for node, end in ends.items()}
    assert rebuilds.choose_seed(Route(0, 0, "", MEMBERS), states, 0).member == chosen


def test_a_copy_from_before_an_earlier_rebuild_does_not_repeat_its_positions():
    route, states = Route(0, 0, "", MEMBERS), {"n1": state(1, 5)}
    first = rebuilds.choose_seed(route, states, 0).start
    assert rebuilds.choose_seed(route, states, first).start >= first + rebuilds.STRIDE


async def with_n3_behind(calm, meanwhile):
    """Returns the seed on n3, which has missed `meanwhile`. The engine is stopped."""
    await calm.put(calm.near, colour="red")
    await asyncio.sleep(1)
    calm.world.crashed.add("n3")
    await asyncio.sleep(4)
    await meanwhile()
    calm.upkeep.cancel()
    await asyncio.sleep(1)
    calm.world.crashed.clear()
    await asyncio.sleep(1)
    return rebuilds.choose_seed(Route(0, 0, "", MEMBERS), {"n3": calm.world.nodes["n3"].call(Probe())[0]}, 0)


async def plant(calm, seed, amendments=None):
    term = await calm.control.issue(0)
    await rebuilds.plant(calm.networks["api"], "c", term, seed, amendments or {})
    return term


async def publish(calm, term):
    calm.control.store(RangeRecord(replace(term, revision=term.revision + 1), term.epoch))
    calm.upkeep = asyncio.create_task(calm.engine("next engine"))
    await asyncio.sleep(5)


def test_a_replica_that_returns_with_more_than_the_seed_is_brought_into_line(play):
    async def scene(calm):
        seed = await with_n3_behind(calm, lambda: calm.put(calm.near, colour="blue"))
        calm.world.crashed.add("n1")
        # A worker dies after its first attempt.
        await plant(calm, seed)
        term = await plant(calm, seed)
        calm.world.crashed = {"n3"}
        await publish(calm, term)
        assert (await calm.get(calm.near)).decode()["colour"] == {"S": "red"}
        definition = reindexed(replace(calm.table.definition, last_serial=4))
        calm.table = replace(calm.table, version=2, definition=definition)
        await commit_layout(calm.shared.intents, calm.table)
        await calm.put(calm.near, colour="green")
        calm.world.crashed.clear()
        assert await calm.converge() == []

    play(scene)


def test_amended_rows_are_on_every_replica_before_the_range_serves(play):
    def amend(value):
        item = StoredItem(value).decode() | {"note": {"S": "amended"}}
        return StoredItem.of(item, item_size(item)).encoded

    async def scene(calm):
        seed = await with_n3_behind(calm, lambda: asyncio.sleep(0))
        await plant(calm, seed, {calm.table.id: amend})
        term = await plant(calm, seed, {calm.table.id: amend})
        calm.world.crashed = {"n3"}
        await publish(calm, term)
        assert (await calm.get(calm.near)).decode()["note"] == {"S": "amended"}

    play(scene)


def test_a_seed_must_reach_a_majority_and_be_the_copy_that_was_shown(play):
    async def scene(calm):
        seed = await with_n3_behind(calm, lambda: asyncio.sleep(0))
        with pytest.raises(ReplicationError, match="no longer the one that was shown"):
            await plant(calm, replace(seed, last=LogPoint(seed.last.epoch, seed.last.position - 1)))
        calm.world.crashed.update(["n1", "n2"])
        with pytest.raises(ReplicationError, match="from n3 to n1, n2"):
            await plant(calm, seed)

    play(scene)


def test_a_transaction_whose_decision_is_lost_holds_no_item_for_ever(play, monkeypatch):
    async def scene(calm):
        async def commit_and_die():
            for number in count():
                await calm.abandon(monkeypatch, Transaction, "_resolve", token=ClientToken(str(number), b""))
                if any(row[0] == DECISION_TABLE for row in calm.rows("n1", 0)):
                    return
                await calm.put(calm.near)
                await calm.put(calm.far)

        seed = await with_n3_behind(calm, commit_and_die)
        await publish(calm, await plant(calm, seed))
        assert calm.leaders_rows(INTENT_TABLE)
        await calm.get(calm.far)
        assert not calm.leaders_rows(INTENT_TABLE)

    play(scene)


def test_lost_ranges_do_not_use_up_the_turns_of_those_that_can_be_refilled():
    topology = Topology()
    topology.set_nodes({"n1#1": "a", "n3": "c", "n5": "b"})
    topology.learn(
        [
            Route(0, 1, "n3", MEMBERS, learners=("n1#1",)),
            Route(1, 1, "n3", ("n1", "n5", "n3"), learners=("n1#1",)),
        ]
    )
    assert Membership(topology, None, None, Duties(), print, Policy())._moving_count() == 1


def test_a_deletion_that_the_seed_missed_is_repeated(play):
    async def scene(calm):
        deleted = replace(calm.table, deleting=True)
        seed = await with_n3_behind(calm, lambda: commit_layout(calm.shared.intents, deleted))
        await publish(calm, await plant(calm, seed))
        assert calm.leaders_rows(CURSOR_TABLE)
        await rebuilds.repeat_deletions(calm.shared.coordinator, [seed], [])
        assert not calm.leaders_rows(CURSOR_TABLE)
        with pytest.raises(StaleSchemaError):
            await calm.get(calm.near)

    play(scene)
