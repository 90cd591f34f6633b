"""Keeps a long job to one run at a time, across all workers."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from console.common import pool


@contextmanager
def exclusively(name: str) -> Iterator[bool]:
    """Whether this run got the lock. It is lost only with its connection, and then the next query fails."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", [name])
        (is_mine,) = cursor.fetchone()
    try:
        with pool.pinned():
            yield is_mine
    finally:
        if is_mine and connection.is_usable():
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", [name])
