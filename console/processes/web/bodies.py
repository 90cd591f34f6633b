"""Keeps large bodies, of requests and replies, out of memory.

Daphne stores a whole body before Django sees its request. Here Django is asked first, if it is large.
Django gets the request's head with `large_bodies.WITHHELD` set, and runs no view. It answers 100, or
with the refusal that the request would have met.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from io import BytesIO
from typing import IO, Any
from urllib.parse import unquote

import orjson
from daphne.http_protocol import WebRequest

from console.common.pages.large_bodies import LIMIT_HEADER, UNASKED_BYTES, WITHHELD
from console.common.rest.parsers import MAX_BODY_BYTES
from storeengine.nodes.memory import CrowdedError, MemoryBudget

logger = logging.getLogger(__name__)

LINGER_S = 30.0
"""How long a refused body is read and dropped. Many clients look for a reply only after sending it."""
STORED_BODY = "ringside.stored_body"
_PIECE_BYTES = 256 << 10

_Message = dict[str, Any]
_Receive = Callable[[], Awaitable[_Message]]
_Send = Callable[[_Message], Awaitable[None]]
_Application = Callable[[_Message, _Receive, _Send], Awaitable[None]]


class _Room(asyncio.Event):
    """A producer, as Twisted sees it. It is set once the connection can take more."""

    resumeProducing = stopProducing = asyncio.Event.set

    def pauseProducing(self) -> None:
        self.clear()


class GuardedRequest(WebRequest):  # type: ignore[misc]
    content: IO[bytes]
    stored_body: IO[bytes] | None = None

    def __init__(self, *args: Any) -> None:
        # Twisted would parse each form in memory, for nobody.
        super().__init__(*args, parsePOSTFormSubmission=False)
        self._allowed_bytes = UNASKED_BYTES
        self._received_bytes = 0
        self._asking: asyncio.Task[None] | None = None
        self._is_refused = False
        self._owes_continue = False

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        if length is not None and length > self._allowed_bytes:
            self._owes_continue = (self.getHeader(b"Expect") or b"").lower() == b"100-continue"
            self.requestHeaders.removeHeader(b"Expect")
            self._ask(length)

    def handleContentChunk(self, data: bytes) -> None:
        if self._is_refused:
            return
        super().handleContentChunk(data)
        self._received_bytes += len(data)
        # A chunked body has no length to go by.
        if self._received_bytes > self._allowed_bytes and self._asking is None:
            self._ask(self._received_bytes)

    def requestReceived(self, *line: bytes) -> None:
        if self._is_refused:
            self.channel.loseConnection()
            return
        self._stop_asking()
        if self.requestHeaders.hasHeader(b"Transfer-Encoding"):
            # Django takes a body without a length for an empty one.
            self.requestHeaders.removeHeader(b"Transfer-Encoding")
            self.requestHeaders.setRawHeaders(b"Content-Length", [b"%d" % self._received_bytes])
        if self._received_bytes > UNASKED_BYTES:
            # Daphne would copy all of it from its file into a queue.
            self.stored_body, self.content = self.content, BytesIO()
            self.stored_body.seek(0)
        super().requestReceived(*line)

    def connectionLost(self, reason: Any) -> None:
        self._stop_asking()
        super().connectionLost(reason)

    def handle_exception(self, exception: BaseException) -> None:
        if self._response_started:
            # Only this tells the client that what it has is not whole.
            self.transport.abortConnection()
        else:
            super().handle_exception(exception)

    async def until_sent(self) -> None:
        """Daphne would hold all of a download in memory for a slow client."""
        if self.channel is not None and self.channel._waitingForTransport:
            self.registerProducer(room := _Room(), True)
            try:
                await room.wait()
            finally:
                if self.channel is not None:
                    self.unregisterProducer()

    def _ask(self, length: int) -> None:
        self.transport.pauseProducing()
        self.request_start = time.time()
        self._asking = asyncio.ensure_future(self._admit_or_refuse(self._scope(length)))

    def _stop_asking(self) -> None:
        if self._asking is not None:
            self._asking.cancel()
            self._asking = None

    async def _admit_or_refuse(self, scope: _Message) -> None:
        try:
            start, body = await _answer(self.server.application, scope)
        except Exception:
            logger.exception("A request's head could not be checked")
            self.transport.abortConnection()
            return
        self._asking = None
        if start["status"] != HTTPStatus.CONTINUE:
            self._refuse(start["status"], start["headers"], body)
            self.server.log_refusal(scope, start["status"], self.duration())
        else:
            self._allowed_bytes = int(dict(start["headers"])[LIMIT_HEADER.encode()])
            if self._owes_continue:
                self.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        self.transport.resumeProducing()

    def _refuse(self, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
        self._is_refused = True
        self.content.truncate(0)
        sent = [(name, value) for name, value in headers if name.lower() != b"content-length"]
        sent += [(b"Content-Length", b"%d" % len(body)), (b"Connection", b"close")]
        self.channel.writeHeaders(b"HTTP/1.1", b"%d" % status, HTTPStatus(status).phrase.encode(), sent)
        self.channel.write(body)
        asyncio.get_running_loop().call_later(LINGER_S, self.transport.loseConnection)

    def _scope(self, length: int) -> _Message:
        # Twisted tells a request its first line only once the body is in.
        path, _, query = self.channel._path.partition(b"?")
        headers = [
            (name.lower(), value)
            for name, values in self.requestHeaders.getAllRawHeaders()
            for value in values
            if b"_" not in name and name.lower() != b"content-length"
        ]
        peer, host = self.transport.getPeer(), self.transport.getHost()
        return {
            "type": "http",
            "method": self.channel._command.decode("ascii"),
            "path": unquote(path),
            "query_string": query,
            "headers": [*headers, (b"content-length", b"%d" % length)],
            "client": [peer.host, peer.port],
            "server": [host.host, host.port],
            WITHHELD: True,
        }


def with_stored_bodies(application: _Application) -> _Application:
    """Large bodies wait their turn in their files, so that only a few are in memory at once."""
    budget = MemoryBudget(2 * MAX_BODY_BYTES)

    async def serve(scope: _Message, receive: _Receive, send: _Send) -> None:
        if (body := scope.pop(STORED_BODY, None)) is None:
            await application(scope, receive, send)
            return
        with body:
            length = int(dict(scope["headers"])[b"content-length"])
            try:
                # What is larger is an upload, and goes from file to file.
                hold = await budget.take("bodies", min(length, MAX_BODY_BYTES))
            except CrowdedError as error:
                await _turn_away(error, send)
                return
            with hold:
                await application(scope, _reading(body, receive), send)

    return serve


async def _turn_away(error: CrowdedError, send: _Send) -> None:
    headers = [(b"Content-Type", b"application/json"), (b"Retry-After", b"3")]
    await send({"type": "http.response.start", "status": error.status, "headers": headers})
    await send(
        {"type": "http.response.body", "body": orjson.dumps({"detail": error.message, "code": error.code})}
    )


def _reading(body: IO[bytes], receive: _Receive) -> _Receive:
    """ASGI's `receive`, with the pieces of `body` ahead of the empty one that Daphne has queued."""

    async def receive_piece() -> _Message:
        if not body.closed and (piece := body.read(_PIECE_BYTES)):
            await asyncio.sleep(0)
            return {"type": "http.request", "body": piece, "more_body": True}
        body.close()
        return await receive()

    return receive_piece


async def _answer(application: Any, scope: _Message) -> tuple[_Message, bytes]:
    inbox: asyncio.Queue[_Message] = asyncio.Queue()
    inbox.put_nowait({"type": "http.request"})
    sent: list[_Message] = []

    async def send(message: _Message) -> None:
        sent.append(message)

    await application(scope, inbox.get, send)
    return sent[0], b"".join(message.get("body", b"") for message in sent[1:])
