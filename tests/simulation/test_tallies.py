"""Steps that must happen once, in scenes that each arrange one race."""

import asyncio
from unittest.mock import patch

import pytest

from storeengine.errors import ConditionFailedError, OutcomeUnknownError, RequestError, ResourceNotFoundError
from storeengine.leader.coordinator import Coordinator
from storeengine.leader.decisions import Decisions
from storeengine.leader.schemas import commit_schema
from storeengine.leader.transactions import Transaction
from storeengine.nodes.records import DELETED_VERSION, SchemaVersion
from storeengine.operations.storage.tallies import Miss, TalliedStore, Tally
from tests.simulation import calm_planet, planet
from tests.simulation.calm import item, key

TALLIES = 77
SORTS = "abcd"


def appended(old):
    attributes = old.decode()
    if attributes["sk"]["S"] == "b":
        raise ConditionFailedError("Not this one.")
    return item(attributes["pk"]["S"], attributes["sk"]["S"], v=attributes["v"]["S"] + "+")


async def prepare(calm):
    for sort in SORTS:
        await calm.put(calm.near, sort, v="")


def step(calm, sorts=SORTS, start=0):
    items = [(key(calm.near, sort), appended) for sort in sorts]
    return TalliedStore(calm.shared, TALLIES, 0).step(calm.table, start, items, len)


async def values(calm):
    found = [await calm.store.get(calm.table, key(calm.near, sort), consistent=True) for sort in SORTS]
    return [one.decode()["v"]["S"] for one in found]


def test_a_step_with_a_lost_reply_or_a_rival_lands_once(play):
    real = Coordinator._append

    async def lose_reply(*arguments):
        await real(*arguments)
        raise OutcomeUnknownError("No reply.")

    async def scene(calm):
        await prepare(calm)
        with patch.object(Coordinator, "_append", lose_reply):
            rivals = await asyncio.gather(step(calm), step(calm), return_exceptions=True)
        assert [type(one) for one in rivals] == [OutcomeUnknownError] * 2
        assert await step(calm) == (Tally(4, (Miss(1, True, "Not this one."),), 4), [])
        assert await values(calm) == ["+", "", "+", "+"]
        with pytest.raises(ResourceNotFoundError, match="lost its data"):
            await step(calm, start=8)

    play(scene)


@pytest.mark.parametrize("is_cleared", [False, True])
def test_a_step_that_is_on_its_way_is_shut_out(play, is_cleared):
    real = Coordinator._append

    async def scene(calm):
        async def late(*arguments):
            Coordinator._append = real
            if is_cleared:
                await commit_schema(calm.shared.coordinator, SchemaVersion(TALLIES, DELETED_VERSION))
            else:
                assert (await TalliedStore(calm.shared, TALLIES, 0).close()).done == 0
            return await real(*arguments)

        await prepare(calm)
        with patch.object(Coordinator, "_append", late):
            assert await step(calm) == (Tally(is_closed=True), [])
        assert await values(calm) == [""] * 4

    play(scene)


def test_a_step_stops_short_of_an_item_that_others_keep_changing(play):
    real = Coordinator._append

    async def scene(calm):
        puts = []

        async def after_a_rival(*arguments):
            if any(one.table_id == TALLIES for one in arguments[-1]):
                puts.append(str(len(puts)))
                await calm.put(calm.near, "d", v=puts[-1])
            return await real(*arguments)

        await prepare(calm)
        with patch.object(Coordinator, "_append", after_a_rival):
            tally, _ = await step(calm)
        assert (tally.done, await values(calm)) == (2, ["+", "", "", puts[-1]])

    play(scene)


def test_a_step_stops_short_of_an_item_that_a_transaction_holds(play, monkeypatch):
    async def scene(calm):
        await prepare(calm)
        await calm.abandon(monkeypatch, Decisions, "decide")
        tally, _ = await step(calm, "ac-d")
        assert (tally.done, await values(calm)) == (2, ["+", "", "+", ""])

    play(scene)


async def a_strong_step_is_repeated(world):
    await world.start(planet.B, planet.C, is_strong=True)
    await world.put(planet.A, "x", 1)
    table, at = world.table(planet.A), planet.key("x")
    range_id = world.store._place(table, at).range_id

    def strong_step():
        items = [(at, lambda old: planet.item("x", (*planet.numbers_in(old), 2)))]
        return TalliedStore(world.store._shared, TALLIES, range_id).step(table, 0, items, len)

    with patch.object(Transaction, "_resolve", side_effect=OutcomeUnknownError("No reply.")):
        rivals = await asyncio.gather(strong_step(), strong_step(), return_exceptions=True)
    assert all(isinstance(one, RequestError) for one in rivals)
    assert await strong_step() == (Tally(1, (), 1), [])
    assert await world.get(planet.B, "x") == (1, 2)


def test_a_strong_step_lands_once(ready_nodes, monkeypatch):
    calm_planet.play(ready_nodes, monkeypatch, a_strong_step_is_repeated, None)
