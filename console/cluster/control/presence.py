"""Which `api`, `engine` and `worker` processes run, on any machine.

Each holds a shared advisory lock for its role in the control database. The server lets that go at once when
the process dies, and after SILENCE_S when it is frozen or cut off.
"""

import asyncio
from contextlib import suppress

import psycopg
from django.db import connection

from console.common.database import open_session
from console.common.notifications import RECONNECT_S

ROLES = ("api", "engine", "worker")
PING_S = 2.0
SILENCE_S = 8

_LOCKS = 0x524F4C45
_JOIN = "SELECT set_config('idle_session_timeout', %s, false), pg_advisory_lock_shared(%s, %s)"
_COUNT = """
    SELECT objid::integer, count(*) FROM pg_locks
    WHERE locktype = 'advisory' AND classid = %s AND objsubid = 2
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    GROUP BY objid
"""


async def show(role: str) -> None:
    """Count as a process of this role until cancelled."""
    while True:
        with suppress(psycopg.OperationalError):
            async with await open_session() as session:
                await session.execute(_JOIN, [f"{SILENCE_S}s", _LOCKS, ROLES.index(role)])
                while True:
                    # Unlike a sleep, this ends as soon as the server has gone.
                    async for _ in session.notifies(timeout=PING_S):
                        pass
                    await session.execute("SELECT")
        await asyncio.sleep(RECONNECT_S)


def count_by_role() -> dict[str, int]:
    with connection.cursor() as cursor:
        cursor.execute(_COUNT, [_LOCKS])
        counts = dict(cursor.fetchall())
    return {role: counts.get(number, 0) for number, role in enumerate(ROLES)}
