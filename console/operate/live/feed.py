"""Fans the control database's changes out to the websockets of one web process.

There is one listener and one read per change, however many subscribers there are. Nothing is queued: the
feed keeps each section's latest value, and a subscriber that asks late gets whatever differs by then.
"""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import aclosing, contextmanager, suppress
from typing import Any

from django.db import InterfaceError, OperationalError

from console.cluster.events import SECTION as EVENTS
from console.common.database import in_control_database
from console.common.live_sections import Section
from console.common.notifications import Topic, listen
from storeengine.errors import UnavailableError

logger = logging.getLogger(__name__)

HEARTBEAT_S = 2.0
# A failover announces many changes at once; this pause turns them into a few reads.
_PAUSE_S = 0.1


class Subscription:
    def __init__(self, feed: "Feed", sections: Sequence[Section]) -> None:
        self.sections = sections
        self.wake = asyncio.Event()
        self.access_changed = asyncio.Event()
        self._feed = feed
        self._sent: dict[Section, Any] = {}

    async def next_message(self) -> dict[str, Any]:
        """The sections that changed since the last message. After a quiet spell, a heartbeat with none."""
        with suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT_S):
                await self.wake.wait()
        self.wake.clear()
        message: dict[str, Any] = {
            "now": time.time(),
            "control_database": "up" if self._feed.readable else "down",
        }
        for section in self.sections:
            if section not in self._feed.values:
                continue
            value = self._feed.values[section]
            if section not in self._sent:
                message[section.name] = value
            elif value != self._sent[section]:
                is_events = section.name == EVENTS.name
                message[section.name] = self._unsent_events(section, value) if is_events else value
            self._sent[section] = value
        return message

    def _unsent_events(self, section: Section, events: list[dict[str, Any]]) -> list[dict[str, Any]]:
        # Not "ids above the last one sent": two writers can commit their ids out of order.
        sent = {event["id"] for event in self._sent[section]}
        return [event for event in events if event["id"] not in sent]


class Feed:
    """Listens for as long as anyone subscribes."""

    def __init__(self) -> None:
        self.values: dict[Section, Any] = {}
        self.readable = True
        self._subscriptions: set[Subscription] = set()
        self._outdated: set[Section] = set()
        self._wake = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []

    @contextmanager
    def subscribe(self, sections: Sequence[Section]) -> Iterator[Subscription]:
        if not self._subscriptions:
            self._wake = asyncio.Event()
            self._tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._keep_reading())]
        subscription = Subscription(self, sections)
        self._subscriptions.add(subscription)
        if unread := set(sections) - self.values.keys():
            self._outdate(unread)
        else:
            subscription.wake.set()
        try:
            yield subscription
        finally:
            self._subscriptions.remove(subscription)
            for section in self.values.keys() - self._watched():
                del self.values[section]
            if not self._subscriptions:
                for task in self._tasks:
                    task.cancel()

    def _watched(self) -> set[Section]:
        return {section for subscription in self._subscriptions for section in subscription.sections}

    def _outdate(self, sections: set[Section]) -> None:
        if sections:
            self._outdated |= sections
            self._wake.set()

    async def _listen(self) -> None:
        topics = Topic.HEALTH, Topic.FAULTS, Topic.EVENTS, Topic.DEMO, Topic.METRICS, Topic.FLOWS
        async with aclosing(listen(Topic.ACCESS, *topics)) as changes:
            async for topic, _ in changes:
                if topic is Topic.ACCESS:
                    for subscription in self._subscriptions:
                        subscription.access_changed.set()
                self._outdate({section for section in self._watched() if section.topic is topic})

    async def _keep_reading(self) -> None:
        while True:
            try:
                async with asyncio.timeout(HEARTBEAT_S):
                    await self._wake.wait()
            except TimeoutError:
                # Silence is also what an outage sounds like, and faults expire without the engine.
                self._outdated |= self._watched()
            self._wake.clear()
            self._outdated.update(section for section in self._watched() if section.is_on_demand)
            outdated, self._outdated = self._outdated & self._watched(), set()
            await self._read(outdated)
            await asyncio.sleep(_PAUSE_S)

    async def _read(self, sections: set[Section]) -> None:
        was_readable = self.readable
        try:
            fresh = await in_control_database(_read_each, sections)
        except UnavailableError:
            self.readable, fresh = False, {}
            self._outdated |= sections
        else:
            self.readable = True
        changed = {
            section
            for section in fresh.keys() & self._watched()
            if section not in self.values or self.values[section] != fresh[section]
        }
        self.values.update({section: fresh[section] for section in changed})
        for subscription in self._subscriptions:
            if self.readable != was_readable or changed.intersection(subscription.sections):
                subscription.wake.set()


def _read_each(sections: set[Section]) -> dict[Section, Any]:
    values = {}
    for section in sections:
        try:
            values[section] = section.read()
        except (InterfaceError, OperationalError):
            raise
        except Exception:
            # One broken section must not silence the others.
            logger.exception("Could not read the %s section of the live feed", section.name)
    return values
