"""Tells the engine loop of writes to tables with global indexes, so that it need not wait for its probes.

A notice names a range and a committed point of its log. A lost one costs only time.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable

import psycopg

from console.common.database import open_session
from console.common.notifications import RECONNECT_S, Topic, listen
from storeengine.nodes.records import LogPoint

logger = logging.getLogger(__name__)

# Under load, this gap makes the feeds take many entries at a time.
MIN_GAP_S = 0.02


class CommitNotices:
    def __init__(self, committed: Callable[[int], LogPoint]) -> None:
        self._committed = committed
        self._range_ids: set[int] = set()
        self._has_news = asyncio.Event()

    def add(self, range_id: int) -> None:
        self._range_ids.add(range_id)
        self._has_news.set()

    async def run(self) -> None:
        while True:
            await self._has_news.wait()
            try:
                await self._send()
            except psycopg.OperationalError as error:
                logger.debug("Not sending notices to the engine: %s", error)
                await asyncio.sleep(RECONNECT_S)

    async def _send(self) -> None:
        async with await open_session() as connection:
            await connection.execute("SET synchronous_commit = off")
            while await self._has_news.wait():
                self._has_news.clear()
                range_ids, self._range_ids = self._range_ids, set()
                notices = (":".join(map(str, (one, *self._committed(one)))) for one in range_ids)
                await connection.execute("SELECT pg_notify(%s, %s)", [Topic.COMMITS.value, " ".join(notices)])
                await asyncio.sleep(MIN_GAP_S)


async def received_notices() -> AsyncIterator[tuple[int, LogPoint]]:
    async for _, notices in listen(Topic.COMMITS):
        for notice in notices.split():
            range_id, epoch, position = map(int, notice.split(":"))
            yield range_id, LogPoint(epoch, position)
