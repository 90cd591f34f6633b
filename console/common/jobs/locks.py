"""Keeps a long job to one run at a time, across all workers."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from console.common import pool, waiting


@contextmanager
def exclusively(name: str, wait_s: float = 0) -> Iterator[bool]:
    """Whether this run got the lock. It is lost only with its connection, and then the next query fails."""
    is_mine = waiting.until(lambda: _call("pg_try_advisory_lock", name), wait_s)
    try:
        with pool.pinned():
            yield is_mine
    finally:
        if is_mine and connection.is_usable():
            _call("pg_advisory_unlock", name)


def _call(function: str, name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtextextended(%s, 0))", [name])
        return bool(cursor.fetchone()[0])
