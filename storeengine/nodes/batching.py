"""One connection to a node, and the queue of calls that share it.

While a statement is on its way, calls pile up, and the next statement carries them all. So a lone call
waits for nothing, and under load many writes share one flush to disk.
"""

import asyncio
import logging
import os
import select
import socket
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import psycopg

from storeengine.nodes import arrays
from storeengine.nodes.calls import Call, statement
from storeengine.nodes.errors import NodeError, NoReplyError, NotSentError
from storeengine.nodes.session import CONNECTION_OPTIONS

logger = logging.getLogger(__name__)

MAX_QUEUED_CALLS = 8192
MAX_BATCH_CALLS = 256
MAX_BATCH_BYTES = 4 << 20


@dataclass(frozen=True, slots=True)
class NodeAddress:
    name: str
    zone: str
    url: str
    incarnation: UUID


@dataclass(slots=True)
class _Queued:
    call: Call[Any]
    reply: asyncio.Future[Any]
    deadline: float


class Batcher:
    def __init__(self, node: NodeAddress) -> None:
        self._node = node
        self._queue: deque[_Queued] = deque()
        self._connection: psycopg.AsyncConnection | None = None
        self._sender: asyncio.Task[None] | None = None
        self._complaint = ""

    def submit(self, call: Call[Any], reply: asyncio.Future[Any], deadline: float) -> None:
        """Settle `reply` with the node's answer. If it is settled first, the call may be dropped."""
        if len(self._queue) >= MAX_QUEUED_CALLS:
            reply.set_exception(NotSentError(f"too many calls are waiting for {self._node.name}"))
            return
        self._queue.append(_Queued(call, reply, deadline))
        if self._sender is None:
            self._sender = asyncio.create_task(self._drain())

    async def close(self) -> None:
        _fail(self._queue, NotSentError(f"the link to {self._node.name} was closed"))
        self._queue.clear()
        self._sever()
        if self._sender is not None:
            self._sender.cancel()
            await asyncio.wait([self._sender])
        await self._disconnect()

    async def _drain(self) -> None:
        try:
            while self._queue:
                try:
                    connection = await self._connect()
                except psycopg.Error as error:
                    _fail(self._queue, NotSentError(f"{self._node.name} refused the connection"), error)
                    self._queue.clear()
                else:
                    if batch := self._next_batch():
                        await self._send(connection, batch)
        finally:
            self._sender = None

    async def _connect(self) -> psycopg.AsyncConnection:
        # An idle connection has something to read only if the server has gone. Finding that out now
        # makes the next write "not sent", which may be retried, rather than "outcome unknown".
        if self._connection is not None and _is_readable(self._connection.fileno()):
            await self._disconnect()
        if self._connection is None:
            self._connection = await psycopg.AsyncConnection.connect(
                self._node.url, prepare_threshold=0, **CONNECTION_OPTIONS
            )
            arrays.register(self._connection)
        return self._connection

    async def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            await connection.close()

    def _next_batch(self) -> list[_Queued]:
        batch: list[_Queued] = []
        size_bytes = 0
        while self._queue and len(batch) < MAX_BATCH_CALLS and size_bytes < MAX_BATCH_BYTES:
            call = self._queue[0].call
            if batch and not (call.batched and type(call) is type(batch[0].call)):
                break
            queued = self._queue.popleft()
            if not queued.reply.done():
                batch.append(queued)
                size_bytes += call.size_bytes
        return batch

    async def _send(self, connection: psycopg.AsyncConnection, batch: list[_Queued]) -> None:
        calls = [queued.call for queued in batch]
        watchdog = asyncio.get_running_loop().call_at(max(queued.deadline for queued in batch), self._sever)
        try:
            cursor = await connection.execute(*statement(self._node.incarnation, calls), binary=True)
            replies = type(calls[0]).replies(calls, await cursor.fetchall())
            for queued, reply in zip(batch, replies, strict=True):
                if not queued.reply.done():
                    queued.reply.set_result(reply)
            self._complaint = ""
        except psycopg.Error as error:
            if not isinstance(error, psycopg.OperationalError) or not connection.closed:
                self._complain(f"{self._node.name} failed a call to {calls[0].function}: {error}")
            # Even an error from the server is not proof: it may have come after the commit.
            _fail(batch, NoReplyError(f"{self._node.name} did not complete the call"), error)
            await self._disconnect()
        finally:
            watchdog.cancel()

    def _complain(self, complaint: str) -> None:
        # A node that has lost its disk fails ten probes a second in the same way.
        if complaint != self._complaint:
            logger.error("%s", complaint)
        self._complaint = complaint

    def _sever(self) -> None:
        """Fail the statement under way at once. Cancelling it politely would wait for a frozen server."""
        if self._connection is not None and not self._connection.closed:
            with suppress(OSError), socket.socket(fileno=os.dup(self._connection.fileno())) as duplicate:
                duplicate.shutdown(socket.SHUT_RDWR)


def _is_readable(descriptor: int) -> bool:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(0))


def _fail(calls: deque[_Queued] | list[_Queued], error: NodeError, cause: Exception | None = None) -> None:
    error.__cause__ = cause
    for queued in calls:
        if not queued.reply.done():
            queued.reply.set_exception(error)
