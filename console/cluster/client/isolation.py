"""Telling an outage of the control database from being the only process that is cut off from it.

In an outage nothing changes, so caches stay right. A process that is cut off alone would go on with revoked
keys and old routes. The nodes tell the two apart: their beats are confirmed only while that database works.

A process that was frozen for long is as good as cut off, until it has caught up: by then the nodes may have
forgotten that a table in its cache was deleted, and would take its writes.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from storeengine.leader.forgetting import REMEMBERED_S
from storeengine.leader.topology import MAX_ROUTE_AGE_S

LOOK_S = 1.0
SILENCE_S = MAX_ROUTE_AGE_S + 2
LONG_FREEZE_S = REMEMBERED_S / 2


class Isolation:
    def __init__(
        self, confirmed_beats: Callable[[], Awaitable[dict[str, int]]], reload: Callable[[], Awaitable[bool]]
    ) -> None:
        """`reload` renews every cache, and says whether it could."""
        self._is_alone = False
        self._awake_at = math.inf
        self._confirmed_beats = confirmed_beats
        self._reload = reload
        self._has_heard = asyncio.Event()

    @property
    def is_cut_off(self) -> bool:
        return self._is_alone or time.monotonic() - self._awake_at > LONG_FREEZE_S

    def heard(self) -> None:
        """The control database has answered."""
        self._has_heard.set()

    async def watch(self) -> None:
        while True:
            now = time.monotonic()
            if now - self._awake_at > LONG_FREEZE_S:
                await self._sit_out()
                continue
            self._awake_at = now
            self._has_heard.clear()
            try:
                await asyncio.wait_for(self._has_heard.wait(), SILENCE_S)
            except TimeoutError:
                await self._sit_out()

    async def _sit_out(self) -> None:
        first: dict[str, int] = {}
        while True:
            beats = await self._confirmed_beats()
            # After the beats, or the end of an outage would look like a cut.
            asked_at = time.monotonic()
            has_reloaded = await self._reload()
            self._awake_at = asked_at
            if has_reloaded:
                self._is_alone = False
                return
            if any(beat > first.setdefault(node, beat) for node, beat in beats.items()):
                self._is_alone = True
            await asyncio.sleep(LOOK_S)
