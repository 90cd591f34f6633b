"""The changes between two moments, and their writers."""

import asyncio
import random
from collections import Counter

import pytest

from console.data.history.timeline import timeline_of
from storeengine import authors
from storeengine.authors import Author
from storeengine.errors import ValidationError
from storeengine.nodes import series_calls
from storeengine.operations.history import changes
from storeengine.operations.history.changes import Changes, Selection
from tests.simulation.calm import item, key
from tests.simulation.test_history import now_us, with_history


async def write(calm, application, name, text):
    await asyncio.sleep(0.001)
    with authors.acting(Author("request", request=f"{name} {text}", application=application)):
        await calm.store.change(calm.table, key(name), lambda _: text and item(name, v=text))
    await asyncio.sleep(0.001)


async def every_page(read):
    found, cursor = await read(None)
    while cursor:
        more, cursor = await read(cursor)
        found += more
    return found


async def listed(history, selection, limit=100):
    def text(stored):
        return stored and stored.decode()["v"]["S"]

    found = await every_page(lambda cursor: Changes(history, selection).page(cursor, limit))
    assert len({one.key["pk"]["S"] for one in found}) == len(found)
    return {
        one.key["pk"]["S"]: (
            text(one.before),
            text(one.after),
            one.overwritten_by and one.overwritten_by.application,
        )
        for one in found
    }


def test_a_change_that_another_writer_followed_is_marked(play):
    async def scene(calm):
        history = await with_history(calm)
        for name in ("alone", "first", "between", "last", "later", "gone", "same"):
            await write(calm, "shop", name, "old")
        after_us = now_us(calm)
        for application, name, text in [
            ("deploy", "alone", "1"), ("deploy", "alone", "2"),
            ("shop", "first", "1"), ("deploy", "first", "2"),
            ("deploy", "between", "1"), ("shop", "between", "2"), ("deploy", "between", "3"),
            ("deploy", "last", "1"), ("shop", "last", "2"),
            ("deploy", "later", "1"), ("deploy", "gone", None), ("deploy", "new", "1"),
            ("deploy", "same", "1"), ("deploy", "same", "old"),
        ]:  # fmt: skip
            await write(calm, application, name, text)
        through_us = now_us(calm)
        await write(calm, "deploy", "later", "2")
        assert await listed(history, Selection(after_us, through_us, {"application": "deploy"})) == {
            "alone": ("old", "2", None),
            "first": ("1", "2", None),
            "between": ("old", "3", "shop"),
            "last": ("old", "1", "shop"),
            "later": ("old", "1", "deploy"),
            "gone": ("old", None, None),
            "new": (None, "1", None),
        }
        chosen = Selection(after_us, through_us, keys=frozenset({key("between")}))
        assert await listed(history, chosen) == {"between": ("old", "3", None)}
        with pytest.raises(ValidationError, match="cursor"):
            await Changes(history, chosen).page("nonsense", 1)

    play(scene)


def test_pages_that_end_among_an_items_writes_add_up(play, monkeypatch):
    monkeypatch.setattr(series_calls, "LOOKED_KEYS", 3)
    monkeypatch.setattr(changes, "MAX_SEARCHES", 2)
    chance = random.Random(1)
    writes = [(chance.choice("xxy"), chance.choice("abcdef"), str(number)) for number in range(40)]

    async def scene(calm):
        history, after_us = await with_history(calm), now_us(calm)
        for one in writes:
            await write(calm, *one)
        selection = Selection(after_us, now_us(calm))
        for limit in (1, 100):
            assert await listed(history, selection, limit) == {
                name: (None, text, None) for _, name, text in writes
            }
        counts, items = Counter(), Counter()
        for share in await every_page(Changes(history, selection).summary):
            counts[share.writer.application] += share.writes
            items[share.writer.application] += share.items
        assert counts == Counter(application for application, _, _ in writes)
        assert items == Counter(application for application, _ in {one[:2] for one in writes})

    play(scene)


def test_a_timeline_shows_nothing_from_before_its_window(play):
    async def scene(calm):
        history = await with_history(calm)
        for text in "wxyz":
            await write(calm, "shop", "a", text)
            if text == "x":
                since_us = now_us(calm)
        whole = await timeline_of(history, key("a"), since_us, 10)
        assert [one.new for one in whole.versions] == [item("a", v="z"), item("a", v="y")]
        assert (whole.held, whole.has_more) == (item("a", v="x"), False)
        assert await timeline_of(history, key("a"), since_us, 10, before_us=1) == whole._replace(versions=[])

    play(scene)
