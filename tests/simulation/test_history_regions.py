"""The histories of a global table's replicas. Each scene fails without the rules listed for it."""

import asyncio

import pytest

from storeengine import authors
from storeengine.authors import Author
from storeengine.errors import StaleSchemaError
from storeengine.leader.transactions import Transaction
from storeengine.operations.global_tables import applying
from storeengine.operations.history.reading import History
from storeengine.operations.storage import strong
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.leader_store import LeaderStore
from storeengine.operations.storage.strong import StrongItems
from tests.simulation.calm_history import or_refusal, rows_at, settled, switched
from tests.simulation.calm_planet import cases, play
from tests.simulation.planet import A, B, C, key, numbers_in
from tests.support.controls import rewritten, skipped


async def switch_on(planet, *regions):
    for region in regions:
        table = switched(planet.table(region), on=True)
        planet.tables[table.id] = table
        await planet.commit_layouts(planet.shared, [table])
        planet.tables[table.id] = settled(table)


async def put_as(planet, user, region, number):
    with authors.acting(Author("console", user=user)):
        await planet.put(region, "x", number)


async def versions(planet, region):
    found, _, _ = await History(planet.shared.intents, planet.table(region)).versions(key("x"), 100)
    return found[::-1]


async def writers(planet, region):
    found = await versions(planet, region)
    return [(numbers_in(one.new), one.author.user or one.author.kind, one.author.region) for one in found]


async def only_the_replica_that_takes_a_write_has_a_history(planet):
    await planet.start(B)
    await switch_on(planet, B)
    await put_as(planet, "ann", A, 1)
    await planet.ship()
    await planet.store.change(planet.table(A), key("x"), lambda _: None, by_expiry=True)
    await planet.ship()
    assert await writers(planet, B) == [((1,), "ann", "home"), ((), "expiry", "home")]


async def a_write_loses_to_one_from_another_region(planet):
    await planet.start(B)
    await switch_on(planet, A, B)
    await put_as(planet, "ann", A, 1)
    await put_as(planet, "bob", B, 2)
    await planet.ship()
    assert await writers(planet, A) == [((1,), "ann", ""), ((2,), "bob", B)]
    assert await writers(planet, B) == [((2,), "bob", "")]


async def a_write_arrives_long_after_it_was_made(planet):
    """A replica's history is of what that replica held."""
    await planet.start(B)
    await switch_on(planet, B)
    await put_as(planet, "ann", A, 1)
    await asyncio.sleep(1)
    at_us = planet.shared.globe.now_us(B)
    await planet.ship()
    (version,) = await versions(planet, B)
    assert at_us < version.at_us < planet.shared.globe.now_us(B)


async def a_strong_write_leaves_a_region_out(planet):
    await planet.start(B, C, is_strong=True)
    await switch_on(planet, A, B, C)
    planet.delay(C)
    await put_as(planet, "ann", A, 1)
    planet.delays_s = {}
    await planet.ship()
    # C took the first write later than the others, and on the planet's clock, which is ahead.
    await put_as(planet, "bob", B, 2)
    assert await writers(planet, A) == [((1,), "ann", ""), ((2,), "bob", B)]
    assert await writers(planet, B) == [((1,), "ann", "home"), ((2,), "bob", "")]
    assert await writers(planet, C) == [((1,), "ann", "home"), ((2,), "bob", B)]
    assert len({(await versions(planet, region))[-1].at_us for region in (A, B, C)}) == 1


async def recovery_is_off_before_the_replicas_ranges_know(planet, is_strong=False):
    await planet.start(B, C, is_strong=is_strong)
    await switch_on(planet, B)
    history, at_us = History(planet.shared.intents, planet.table(B)), int(planet.now() * 1e6)
    planet.tables[history.table.id] = switched(history.table, on=False)
    await planet.put(A, "x", 1)
    await planet.ship()
    found = [await or_refusal(rows_at(history, at_us, range_id), StaleSchemaError) for range_id in (0, 1)]
    assert found in ([StaleSchemaError, []], [[], StaleSchemaError])


async def the_same_in_a_strong_table(planet):
    await recovery_is_off_before_the_replicas_ranges_know(planet, is_strong=True)


SCENES = {
    only_the_replica_that_takes_a_write_has_a_history: {
        "no author is sent": rewritten(LeaderStore._revision, " or table.definition.membership", "")
    },
    a_write_loses_to_one_from_another_region: {
        "no Region": rewritten(Globe.noted, "write.stamp.region != target.region", "False")
    },
    a_write_arrives_long_after_it_was_made: {
        "by its stamp": rewritten(Globe.noted, "self.now_us(target.region)", "write.stamp.at_us")
    },
    a_strong_write_leaves_a_region_out: {
        "no author": rewritten(StrongItems._decide, "authors.current()", "authors.UNKNOWN"),
        "its first time stays": skipped(Transaction, "_find_time"),
    },
    recovery_is_off_before_the_replicas_ranges_know: {"not told": skipped(applying, "tell_before_writing")},
    the_same_in_a_strong_table: {"not told": skipped(strong, "tell_before_writing")},
}


@pytest.mark.parametrize(("scene", "control"), cases(SCENES))
def test_scene(ready_nodes, monkeypatch, scene, control):
    play(ready_nodes, monkeypatch, scene, control)
