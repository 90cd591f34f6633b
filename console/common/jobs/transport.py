"""Kombu's PGMQ transport, connected to the control database.

The stock transport takes a URL apart and loses its options, among them a socket's folder and `sslmode`. Its
pool also makes callers wait for a server that is down, and backs off for minutes once it is up again.
"""

# mypy: disallow-untyped-calls=False

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import psycopg
from django.conf import settings
from kombu.transport import pgmq
from pgmq import PGMQueue

from console.common.conninfo import control_conninfo
from console.common.jobs.shutdown import worker_is_stopping

_LOOK_FOR_SHUTDOWN_S = 0.1
_LOOK_AT_QUEUE_S = 1.0


def _conninfo() -> str:
    return control_conninfo(settings.RINGSIDE_CONTROL_URL)


class _OneConnection:
    """The part of a pool that PGMQueue uses. It connects in the caller's thread, so a failure is prompt."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection: psycopg.Connection | None = None

    @contextmanager
    def connection(self) -> Iterator[psycopg.Connection]:
        with self._lock:
            if self._connection is None or self._connection.closed:
                self._connection = psycopg.connect(_conninfo(), autocommit=True)
            yield self._connection

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()


class _Channel(pgmq.Channel):
    def _new_queue(self, queue: str, **options: Any) -> None:
        # The stock channel has senders, too, rebuild the queue's trigger and open a listener.
        if not self._has_queue(queue):
            self.pgmq.create_queue(self._queue_name(queue))


class _Waiter(pgmq._NotifyWaiter):
    def wait(self, timeout: float | None) -> bool:
        """In short parts, as a signal does not end it."""
        timeout = timeout or _LOOK_AT_QUEUE_S
        parts = math.ceil(timeout / _LOOK_FOR_SHUTDOWN_S)
        for _ in range(parts):
            if worker_is_stopping():
                raise TimeoutError
            if super().wait(timeout / parts):
                return True
        return False


class Transport(pgmq.Transport):
    Channel = _Channel

    def __init__(self, client: Any, **options: Any) -> None:
        super().__init__(client, **options)
        self._pool = _OneConnection()

    def _create_pgmq_client(self) -> PGMQueue:
        return PGMQueue(conn_string=None, pool=cast(Any, self._pool), init_extension=False)

    def _get_notify_waiter(self) -> Any:
        if self._notify_waiter is None:
            self._notify_waiter = _Waiter(_conninfo())
        return self._notify_waiter

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        # Left alone, a worker that was told to stop finishes a wait of two seconds and then starts another.
        if worker_is_stopping():
            raise TimeoutError
        super().drain_events(connection, timeout and min(timeout, _LOOK_AT_QUEUE_S))

    def close_connection(self, connection: Any) -> None:
        try:
            super().close_connection(connection)
        finally:
            self._pool.close()
