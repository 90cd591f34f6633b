"""The ORM for long-lived event loops, which must outlast an outage of the control database."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import ParamSpec, TypeVar

import psycopg
from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from console.common.conninfo import control_conninfo
from console.common.space import shortage
from storeengine.errors import UnavailableError

P = ParamSpec("P")
T = TypeVar("T")

TIMEOUT_S = 5.0

# Each thread keeps one connection open.
_threads = ThreadPoolExecutor(max_workers=3, thread_name_prefix="control")


def drop_dead_connection() -> None:
    """A restarted server leaves dead connections behind; find out before sending real work."""
    if connection.connection is not None and not connection.is_usable():
        connection.close()


async def in_control_database(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run ORM code on a thread. Raises UnavailableError if the control database does not answer."""

    def run() -> T:
        try:
            drop_dead_connection()
            return function(*args, **kwargs)
        except (InterfaceError, OperationalError) as error:
            connection.close()
            cause = shortage(settings.RINGSIDE_DATA)
            raise UnavailableError(f"The control database is unavailable. {cause}".rstrip()) from error

    try:
        async with asyncio.timeout(TIMEOUT_S):
            return await asyncio.get_running_loop().run_in_executor(_threads, copy_context().run, run)
    except TimeoutError as error:
        raise UnavailableError("The control database did not answer in time.") from error


async def open_session() -> psycopg.AsyncConnection:
    """A connection of its own, for what the ORM cannot do: listening, and holding a lock."""
    return await psycopg.AsyncConnection.connect(
        control_conninfo(settings.RINGSIDE_CONTROL_URL), autocommit=True
    )
