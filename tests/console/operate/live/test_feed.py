import asyncio
from contextlib import ExitStack

import pytest
from django.db import OperationalError

from console.cluster.events import SECTION as EVENTS
from console.cluster.models import Event
from console.common.database import in_control_database
from console.common.live_sections import Section
from console.common.notifications import Topic, notify
from console.operate.live import feed as feed_module
from console.operate.live.feed import Feed


class Source:
    """A section whose value a test sets."""

    def __init__(self, name="source"):
        self.value, self.reads = 0, []
        self.section = Section(name, Topic.HEALTH, self.read)

    def read(self):
        value = self.value
        if isinstance(value, Exception):
            raise value
        self.reads.append(value)
        return value

    async def change(self, value):
        self.value = value
        await in_control_database(notify, Topic.HEALTH)


@pytest.fixture(autouse=True)
def _no_polling(monkeypatch):
    monkeypatch.setattr(feed_module, "HEARTBEAT_S", 3600)


async def until(subscription, name, value):
    async with asyncio.timeout(30):
        while (message := await subscription.next_message()).get(name) != value:
            pass
    return message


async def test_reads_do_not_grow_with_subscribers():
    feed, source = Feed(), Source()
    with ExitStack() as stack:
        subscriptions = [stack.enter_context(feed.subscribe([source.section])) for _ in range(50)]
        for value in (1, 2, 3):
            await source.change(value)
            for subscription in subscriptions:
                await until(subscription, "source", value)
    # One for each change, one for the first subscriber and one when the listener connects.
    assert len(source.reads) <= 5


async def test_a_slow_subscriber_gets_only_the_latest():
    feed, source = Feed(), Source()
    with feed.subscribe([source.section]) as slow, feed.subscribe([source.section]) as quick:
        for value in (1, 2, 3):
            await source.change(value)
            await until(quick, "source", value)
        assert (await slow.next_message())["source"] == 3
        assert not slow.wake.is_set()


async def test_an_event_that_commits_late_is_still_sent_once():
    def record(event_id):
        Event.objects.create(id=event_id, kind="node", message="n1 is down")
        notify(Topic.EVENTS)

    with Feed().subscribe([EVENTS]) as subscription:
        await until(subscription, "events", [])
        for event_id in (9, 8):
            await in_control_database(record, event_id)
            assert [event["id"] for event in (await subscription.next_message())["events"]] == [event_id]


async def test_an_outage_is_reported_and_outlasted():
    source = Source()
    with Feed().subscribe([source.section]) as subscription:
        await source.change(OperationalError())
        await until(subscription, "control_database", "down")
        await source.change(7)
        assert (await until(subscription, "source", 7))["control_database"] == "up"


async def test_a_broken_section_does_not_silence_the_others():
    broken, sound = Source("broken"), Source("sound")
    broken.value = KeyError()
    with Feed().subscribe([broken.section, sound.section]) as subscription:
        assert "broken" not in await until(subscription, "sound", 0)


async def test_nothing_old_is_served_after_a_spell_without_subscribers():
    feed, source = Feed(), Source()
    with feed.subscribe([source.section]) as first:
        await until(first, "source", 0)
    source.value = 1
    with feed.subscribe([source.section]) as second:
        assert (await second.next_message())["source"] == 1
