"""Connections to the control database that the threads of a process take turns with.

Django's own pool makes callers wait for a server that is down, and would share its connections with the
engine's threads, which requests wait for. Here a borrower connects for itself, so a failure is prompt.
"""

import selectors
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from psycopg.pq import ExecStatus

KEPT_OPEN = 4
PATIENCE_S = 30.0
_PING_TIMEOUT_S = 1.0


class PoolBusyError(Exception):
    pass


class Pool:
    """Lends at most `size` connections at a time, in the order in which they were asked for."""

    def __init__(self, size: int) -> None:
        self._lock = threading.Lock()
        self._unlent = size
        self._idle: list[BaseDatabaseWrapper] = []
        self._waiting: deque[Future[BaseDatabaseWrapper]] = deque()

    def take(self, *, has_begun: bool = False) -> BaseDatabaseWrapper:
        """Work that has begun goes first and is never turned away, as it may have changed something."""
        turn: Future[BaseDatabaseWrapper] = Future()
        with self._lock:
            if self._unlent:
                self._unlent -= 1
                turn.set_result(self._idle.pop() if self._idle else _unconnected())
            else:
                (self._waiting.appendleft if has_begun else self._waiting.append)(turn)
        with suppress(TimeoutError):
            turn.result(None if has_begun else PATIENCE_S)
        with self._lock:
            if not turn.done():
                self._waiting.remove(turn)
                raise PoolBusyError
        connection = turn.result()
        if connection.connection is not None and not _answers(connection.connection):
            connection.close()
        return connection

    def give(self, connection: BaseDatabaseWrapper) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.popleft().set_result(connection)
                return
            self._unlent += 1
            if len(self._idle) < KEPT_OPEN:
                self._idle.append(connection)
            else:
                connection.close()


class _Loan(threading.local):
    pool: Pool | None = None
    is_pinned = False


_loan = _Loan()
_pool: Pool | None = None


def start(size: int) -> None:
    """Until a process calls this, each of its threads keeps a connection of its own."""
    global _pool
    _pool = Pool(size)


@contextmanager
def borrowed() -> Iterator[None]:
    """Meanwhile this thread's ORM uses a connection of the pool. Raises PoolBusyError if none comes free."""
    if _pool is None or _loan.pool is not None:
        yield
        return
    connections[DEFAULT_DB_ALIAS] = _pool.take()
    _loan.pool = _pool
    try:
        yield
    finally:
        _give_back(_pool)


@contextmanager
def lent_back() -> Iterator[None]:
    """Let others use this thread's connection during a wait, unless it is in a transaction or pinned."""
    pool = _loan.pool
    if pool is None or _loan.is_pinned or connections[DEFAULT_DB_ALIAS].in_atomic_block:
        yield
        return
    _give_back(pool)
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = pool.take(has_begun=True)
        _loan.pool = pool


@contextmanager
def pinned() -> Iterator[None]:
    """Keep this thread's connection, for as long as its session holds something, such as a lock."""
    was_pinned, _loan.is_pinned = _loan.is_pinned, True
    try:
        yield
    finally:
        _loan.is_pinned = was_pinned


def _give_back(pool: Pool) -> None:
    connection = connections[DEFAULT_DB_ALIAS]
    del connections[DEFAULT_DB_ALIAS]
    _loan.pool = None
    pool.give(connection)


def _unconnected() -> BaseDatabaseWrapper:
    connection = connections.create_connection(DEFAULT_DB_ALIAS)
    connection.inc_thread_sharing()
    return connection


def _answers(connection: psycopg.Connection[Any]) -> bool:
    """An ordinary query would wait for as long as the server is frozen."""
    link = connection.pgconn
    with suppress(psycopg.Error), selectors.PollSelector() as selector:
        link.send_query(b"")
        selector.register(link.socket, selectors.EVENT_READ)
        statuses = []
        while True:
            if link.is_busy():
                if not selector.select(_PING_TIMEOUT_S):
                    return False
                link.consume_input()
            elif (result := link.get_result()) is not None:
                statuses.append(result.status)
            else:
                return statuses == [ExecStatus.EMPTY_QUERY]
    return False
