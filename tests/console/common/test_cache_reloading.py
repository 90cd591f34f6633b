import asyncio

import pytest

from console.common import cache_reloading
from console.common.cache_reloading import MAX_SUBJECTS, follow
from console.common.loops import running
from console.common.notifications import Topic
from storeengine.errors import UnavailableError


@pytest.mark.parametrize(
    ("burst", "loads"),
    [
        (["1/a", "2/", "1/a", "3/b"], ["1/a", "2/", "3/b"]),
        (["1/a"] * (MAX_SUBJECTS + 1), ["1/a"]),
        (["1/a", "", "2/"], [""]),
        ([f"{number}/" for number in range(MAX_SUBJECTS + 1)], [""]),
        (["1/a", "fails", "2/"], ["1/a", "fails", ""]),
    ],
    ids=["each subject", "one subject", "everything", "far behind", "a failure"],
)
async def test_what_a_burst_of_notifications_reloads(monkeypatch, burst, loads):
    loaded = asyncio.Queue()

    async def load(subject):
        loaded.put_nowait(subject)
        if subject == "fails":
            raise UnavailableError("The control database is down.")

    async def listen(topic):
        for subject in burst:
            yield topic, subject
        await asyncio.Event().wait()

    monkeypatch.setattr(cache_reloading, "listen", listen)
    monkeypatch.setattr(cache_reloading, "RETRY_S", 0)
    async with running(follow({Topic.TABLES: load}, {})), asyncio.timeout(60):
        assert [await loaded.get() for _ in loads] == loads
    assert loaded.empty()
