"""The races of a global table with strong consistency. Each scene fails without the rules listed for it."""

import asyncio
from unittest.mock import patch

import pytest

from storeengine.errors import (
    OutcomeUnknownError,
    RegionCutOffError,
    ReplicatedWriteConflictError,
    RequestError,
)
from storeengine.leader.decisions import Decisions
from storeengine.operations.global_tables import tombstones
from storeengine.operations.storage import strong
from storeengine.operations.storage.leader_store import LeaderStore
from storeengine.operations.storage.store import SortInterval
from storeengine.operations.storage.strong import StrongItems
from tests.simulation.calm_planet import cases, play
from tests.simulation.planet import A, B, C, key, numbers_in
from tests.support.controls import rewritten, skipped


async def outcome(work):
    """Its result, or the type of its error."""
    try:
        return await work
    except RequestError as error:
        return type(error)


async def write_without(planet, region, name, number):
    planet.delay(region)
    await planet.put(A, name, number)
    planet.delays_s = {}


async def a_region_that_was_left_out_answers(planet):
    await planet.start(B, C, is_strong=True)
    await write_without(planet, C, "x", 1)
    await write_without(planet, C, "y", 1)
    store, table = planet.store, planet.table(C)

    async def listed(items):
        return [numbers_in(one) async for one in items]

    got, queried, scanned, deleted, _ = await asyncio.gather(
        planet.get(C, "x"),
        listed(store.query(table, b"x", SortInterval(), forward=True, consistent=True, wanted=9)),
        listed(store.scan(table, None, consistent=True, wanted=None)),
        planet.delete(C, "y"),
        planet.ship(),
    )
    assert (got, queried, numbers_in(deleted.old), planet.everywhere("y")) == ((1,), [(1,)], (1,), ())
    assert (1,) in scanned


async def a_region_is_cut_off(planet):
    await planet.start(B, C, is_strong=True, witness=C)
    planet.delay(B)
    await planet.put(A, "x", 1)
    for work in (planet.get(B, "x"), planet.put(B, "x", 2), planet.delete(B, "x")):
        assert await outcome(work) is RegionCutOffError
    assert await planet.store.get(planet.table(B), key("x"), consistent=False) is None


async def two_regions_write_at_once(planet):
    await planet.start(B, C, is_strong=True)
    commit = StrongItems._commit

    async def commit_second(*arguments):
        with patch.object(StrongItems, "_commit", commit):
            await planet.add(B, "x", 2)
        await commit(*arguments)

    with patch.object(StrongItems, "_commit", commit_second):
        assert await outcome(planet.add(A, "x", 1)) is ReplicatedWriteConflictError
    assert planet.everywhere("x") == (2,)


async def a_write_has_landed_despite_its_error(planet):
    await planet.start(B, C, is_strong=True)
    decide = Decisions.decide

    async def lose_the_reply(*arguments):
        await decide(*arguments)
        raise OutcomeUnknownError("")

    planet.delay(C)
    with patch.object(Decisions, "decide", lose_the_reply):
        assert await outcome(planet.add(A, "x", 1)) is OutcomeUnknownError
    # B sees it, and then C must, though the only Region that C reaches still has it as an intent.
    assert await planet.get(B, "x") == (1,)
    planet.delays_s = {}
    planet.delay(B)
    got, _ = await asyncio.gather(planet.get(C, "x"), planet.ship())
    assert got == (1,)


async def a_replica_is_behind(planet):
    await planet.start(B, C, is_strong=True)
    await write_without(planet, C, "x", 1)
    assert await outcome(planet.add(A, "x", 2)) is None
    await planet.ship()
    first, *others = map(planet.records, planet.members)
    assert (planet.everywhere("x"), others) == ((1, 2), [first, first])


async def an_item_is_older_than_the_replicas(planet):
    await planet.start(B, C, is_strong=True, older=["x"])
    await planet.add(A, "x", 1)
    assert planet.everywhere("x") == (0, 1)


async def only_one_replica_has_dropped_a_tombstone(planet):
    await planet.start(B, C, is_strong=True)
    await planet.put(A, "x", 1)
    await planet.delete(A, "x")
    drop = tombstones._drop

    async def drop_in_one(coordinator, table, *arguments):
        if table.region == A:
            await drop(coordinator, table, *arguments)

    with patch.object(tombstones, "_drop", drop_in_one):
        await planet.drop_tombstones()
    assert await outcome(planet.add(A, "x", 2)) is None
    assert planet.everywhere("x") == (2,)


async def writers_queue_in_a_distant_region(planet):
    await planet.start(B, C, is_strong=True)
    planet.delay(A, 1.5)
    started_s = planet.now()
    outcomes = await asyncio.gather(*(outcome(planet.add(A, "x", number)) for number in range(6)))
    assert planet.now() - started_s < 8
    assert planet.everywhere("x") == tuple(number for number, error in enumerate(outcomes) if not error) != ()


_IS_STRONG = "consistent and table.definition.is_strong"
SCENES = {
    a_region_that_was_left_out_answers: {
        "a get does not ask": rewritten(LeaderStore.get, _IS_STRONG, "False"),
        "a query does not ask": rewritten(LeaderStore.query, _IS_STRONG, "False"),
        "a scan does not ask": rewritten(LeaderStore.scan, _IS_STRONG, "False"),
        "a delete does not ask": rewritten(StrongItems.change, "await self.catch_up(", "("),
    },
    a_region_is_cut_off: {"it answers alone": skipped(StrongItems, "catch_up")},
    two_regions_write_at_once: {"no check": rewritten(StrongItems._commit, "own_rank != base_rank", "False")},
    a_write_has_landed_despite_its_error: {
        "intents unseen": rewritten(StrongItems._drain, "if intents", "if False")
    },
    a_replica_is_behind: {"not spared": rewritten(StrongItems.change, "set(causes)", "set()")},
    an_item_is_older_than_the_replicas: {},
    only_one_replica_has_dropped_a_tombstone: {"it counts": rewritten(strong._rank, "stamp.gone", "False")},
    writers_queue_in_a_distant_region: {
        "no deadline": rewritten(StrongItems._turn.__wrapped__, "caller.deadline", "None")
    },
}


@pytest.mark.parametrize(("scene", "control"), cases(SCENES))
def test_scene(ready_nodes, monkeypatch, scene, control):
    play(ready_nodes, monkeypatch, scene, control)
