"""A table's history, in scenes that each arrange one case."""

import asyncio
import random
from dataclasses import replace

import pytest

from storeengine import authors
from storeengine.authors import Author
from storeengine.errors import InvalidRestoreTimeError
from storeengine.items.schema import Recovery
from storeengine.items.stored import StoredItem
from storeengine.nodes.records import Span
from storeengine.operations.history.reading import History
from storeengine.operations.storage.layouts import commit_layout
from storeengine.operations.storage.store import TransactionPart
from tests.simulation.calm import item, key


async def with_history(calm):
    """Without a stream or a local index, so that a put does not read its item first."""
    definition = replace(calm.table.definition, indexes=(), streams=(), recovery=Recovery(9, since=0))
    calm.table = replace(calm.table, version=2, definition=definition)
    await commit_layout(calm.shared.intents, calm.table)
    return History(calm.shared.intents, calm.table)


def now_us(calm):
    return int(calm.now() * 1e6)


async def items_at(history, at_us, max_rows=100, forward=True):
    found = []
    for range_id in (0, 1):
        span, values = Span.piece(history.table.id)._replace(max_rows=max_rows, forward=forward), {}
        while span:
            piece, span = await history.read(at_us, range_id, span)
            values |= piece
        assert list(values) == sorted(values, reverse=not forward)
        found += map(StoredItem, values.values())
    return {key(one.decode()["pk"]["S"], one.decode()["sk"]["S"]): one for one in found}


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_each_moment_of_a_random_history_equals_a_model(play, seed):
    chance = random.Random(seed)
    places = [(name, sort) for name in "abcd" for sort in ("-", "-\0", "longer than a group")]

    async def scene(calm):
        model, moments = {key(*places[0]): item(*places[0])}, {}
        await calm.put(*places[0])
        history = await with_history(calm)
        for number in range(40):
            moments[now_us(calm)] = {at: one for at, one in model.items() if one}
            await asyncio.sleep(0.001)
            new = {
                key(*place): chance.choice([None, item(*place), item(*place, v=str(number))])
                for place in chance.sample(places, 3)
            }
            parts = [TransactionPart(calm.table, at, lambda _, one=one: one) for at, one in new.items()]
            match chance.choice(["put", "change", "transact"]):
                case "put":
                    await asyncio.gather(*(calm.store.replace(calm.table, *pair) for pair in new.items()))
                case "change":
                    await asyncio.gather(
                        *(calm.store.change(calm.table, one.key, one.decide) for one in parts)
                    )
                case _:
                    await calm.store.transact(parts, None)
            model |= new
        for at_us, items in moments.items():
            assert await items_at(history, at_us, chance.choice([1, 3, 100]), chance.random() < 0.5) == items

    play(scene)


def test_an_items_versions_have_their_authors_and_come_in_pages(play):
    async def scene(calm):
        await calm.put("a", v="before")
        history = await with_history(calm)

        async def change(text):
            with authors.acting(Author("console", user=text)):
                await calm.store.change(calm.table, key("a"), lambda _: item("a", v=text))

        await calm.put("a", v="before")
        # These share one entry.
        await asyncio.gather(*map(change, "xyz"))
        await calm.store.change(calm.table, key("a"), lambda _: None, by_expiry=True)
        newest, _, has_more = await history.versions(key("a"), 2)
        assert [(one.author, one.new) for one in newest] == [
            (authors.EXPIRY, None),
            (Author("console", user="z"), item("a", v="z")),
        ]
        assert has_more
        oldest, first, has_more = await history.versions(key("a"), 2, newest[-1].at_us)
        assert [one.new for one in oldest] == [item("a", v="y"), item("a", v="x")]
        assert (first, has_more) == (item("a", v="before"), False)

    play(scene)


def test_trimming_removes_only_the_old_and_refuses_readers_of_it(play):
    async def scene(calm):
        history = await with_history(calm)
        times = []
        for text in "xyz":
            await calm.put(calm.near, v=text)
            times.append(now_us(calm))
            await asyncio.sleep(0.001)
        steps, rest = await history.steps(times[0], times[2], 0)
        assert ([step.old for step in steps], rest) == ([item(calm.near, v=text) for text in "xy"], None)
        assert await history.trim(times[1], 0) == (2, None)
        assert await items_at(history, times[1]) == {key(calm.near): item(calm.near, v="y")}
        assert (await history.totals())[0] == 1
        with pytest.raises(InvalidRestoreTimeError):
            await items_at(history, times[0])

    play(scene)
