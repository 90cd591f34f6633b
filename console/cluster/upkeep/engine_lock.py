"""Which engine is active. The lock only saves work: every duty is safe with several engines running."""

import asyncio
import logging
from collections.abc import Callable

import psycopg

from console.common.database import open_session

logger = logging.getLogger(__name__)

LOCK_ID = 0x454E47494E45
PING_S = 0.5
# The server ends a session that stops pinging, so a frozen holder loses the lock.
IDLE_TIMEOUT_S = 3

_TAKE = "SELECT %(held)s OR pg_try_advisory_lock(%(id)s)"
_LEAVE_FREE = f"SELECT CASE WHEN ({_TAKE}) THEN pg_advisory_unlock(%(id)s) ELSE false END"


class EngineLock:
    """An engine that is cut off from the nodes may still reach the control database, and must not keep one
    that could replace leaders from doing so. So only an engine that `is_fit` holds the lock, and the others
    work while nobody does.
    """

    def __init__(self, is_fit: Callable[[], bool]) -> None:
        self.should_work = False
        self._is_fit = is_fit

    async def run(self) -> None:
        while True:
            try:
                await self._hold()
            except psycopg.OperationalError:
                # With nobody to ask, every engine works: followers must catch up during that outage too.
                self._become(active=True)
                await asyncio.sleep(PING_S)

    async def _hold(self) -> None:
        async with await open_session() as connection:
            await connection.execute(
                "SELECT set_config('idle_session_timeout', %s, false)", [f"{IDLE_TIMEOUT_S}s"]
            )
            held = False
            while True:
                is_fit = self._is_fit()
                query = _TAKE if is_fit else _LEAVE_FREE
                cursor = await connection.execute(query, {"held": held, "id": LOCK_ID})
                self._become(active=(await cursor.fetchall())[0][0])
                held = is_fit and self.should_work
                await asyncio.sleep(PING_S)

    def _become(self, *, active: bool) -> None:
        if active != self.should_work:
            logger.info("This engine is active." if active else "This engine stands by.")
        self.should_work = active
