"""Telling an outage of the control database from being the only process that is cut off from it.

In an outage nothing changes, so caches stay right. A process that is cut off alone would go on with revoked
keys and old routes. The nodes tell the two apart: their beats are confirmed only while that database works.
"""

import asyncio
from collections.abc import Awaitable, Callable

from storeengine.leader.topology import MAX_ROUTE_AGE_S

LOOK_S = 1.0
SILENCE_S = MAX_ROUTE_AGE_S + 2


class Isolation:
    def __init__(
        self, confirmed_beats: Callable[[], Awaitable[dict[str, int]]], reload: Callable[[], Awaitable[bool]]
    ) -> None:
        """`reload` renews every cache, and says whether it could."""
        self.is_cut_off = False
        self._confirmed_beats = confirmed_beats
        self._reload = reload
        self._has_heard = asyncio.Event()

    def heard(self) -> None:
        """The control database has answered."""
        self._has_heard.set()

    async def watch(self) -> None:
        while True:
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
            if await self._reload():
                self.is_cut_off = False
                return
            if any(beat > first.setdefault(node, beat) for node, beat in beats.items()):
                self.is_cut_off = True
            await asyncio.sleep(LOOK_S)
