"""The HTTP connections of the `api` process, as a protocol for Uvicorn.

Uvicorn's own spends time on timers and on what only streaming needs; docs/reference/speed.md says how much.
This one parses with the same library, and sends each response in one write. So the application must give its
whole body at once, with its length, and headers that need no checking.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, cast
from urllib.parse import unquote

import httptools
from uvicorn import Config
from uvicorn.server import ServerState

from storeengine.wire.app import BODY_HAS_ARRIVED

logger = logging.getLogger(__name__)

MAX_HEAD_BYTES = 1 << 20
"""All of a request that is not its body."""
MAX_UNREAD_BYTES = 64 << 10

_STATUS_LINES = {status.value: f"HTTP/1.1 {status} {status.phrase}\r\n".encode() for status in HTTPStatus}
_CONTINUE = _STATUS_LINES[100] + b"\r\n"
_CLOSE = b"connection", b"close"
_ASGI = {"version": "3.0", "spec_version": "2.3"}


class _Exchange:
    """One request and its response. `receive` and `send` are ASGI's."""

    __slots__ = (
        "_connection",
        "_is_read",
        "_start",
        "_waiter",
        "awaits_continue",
        "is_over",
        "keeps_alive",
        "scope",
        "unread",
    )

    def __init__(self, connection: "Protocol", scope: dict[str, Any], keeps_alive: bool) -> None:
        self.scope = scope
        self.keeps_alive = keeps_alive
        self.unread = b""
        self.awaits_continue = self.is_over = self._is_read = False
        self._connection = connection
        self._start: Mapping[str, Any] = {}
        self._waiter: asyncio.Future[None] | None = None

    def wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    async def receive(self) -> dict[str, Any]:
        while not self.is_over:
            is_whole = self.scope[BODY_HAS_ARRIVED]
            if self.unread or (is_whole and not self._is_read):
                body, self.unread, self._is_read = self.unread, b"", is_whole
                if len(body) > MAX_UNREAD_BYTES:
                    self._connection.regulate()
                return {"type": "http.request", "body": body, "more_body": not is_whole}
            if self.awaits_continue:
                self.awaits_continue = False
                self._connection.transport.write(_CONTINUE)
            self._waiter = asyncio.get_running_loop().create_future()
            await self._waiter
        return {"type": "http.disconnect"}

    async def send(self, message: Mapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            self._start = message
        elif not self.is_over:
            self._connection.respond(self._start["status"], self._start["headers"], message["body"])
            if len(message["body"]) > MAX_UNREAD_BYTES:
                # So the application knows for how long a large response is in memory.
                await self._connection.drained.wait()


class Protocol(asyncio.Protocol):
    """Serves a connection's requests one at a time, in order."""

    transport: asyncio.Transport

    def __init__(self, config: Config, server_state: ServerState, **_: Any) -> None:
        self._app = config.loaded_app
        self._idle_timeout_s = config.timeout_keep_alive
        self._server = server_state
        self._loop = asyncio.get_running_loop()
        self._parser = self._new_parser()
        self._plain_head = b""
        self._url = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._expects_continue = False
        self._head_bytes = 0
        self._arriving: _Exchange | None = None
        self._unanswered: deque[_Exchange] = deque()
        self._is_serving = self._is_reading_paused = False
        self.drained = asyncio.Event()
        self.drained.set()
        self._active_at = self._loop.time()
        self._unsent_bytes = 0

    # What the loop and Uvicorn call

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        peer = transport.get_extra_info("peername")
        self._client = peer[:2] if isinstance(peer, tuple) else None
        self._server.connections.add(cast(Any, self))
        self._idle_check = self._loop.call_later(self._idle_timeout_s, self._close_if_idle)

    def connection_lost(self, exc: Exception | None) -> None:
        self._server.connections.discard(cast(Any, self))
        self._idle_check.cancel()
        self.drained.set()
        self._parser = self._arriving = None
        while self._unanswered:
            self._end(self._unanswered.pop())

    def data_received(self, data: bytes) -> None:
        self._active_at = self._loop.time()
        while data and self._parser is not None:
            self._head_bytes += len(data)
            try:
                self._parser.feed_data(data)
                data = b""
            except httptools.HttpParserUpgrade as stop:
                # The parser skips the body of a request that offers an upgrade, so it gets it again without.
                self._parser, data = self._new_parser(), self._plain_head + data[stop.args[0] :]
            except httptools.HttpParserError:
                self._refuse(400, b"This is not an HTTP request.")
            if self._head_bytes > MAX_HEAD_BYTES:
                self._refuse(431, b"The request's headers are larger than %d bytes." % MAX_HEAD_BYTES)

    def pause_writing(self) -> None:
        self.drained.clear()

    def resume_writing(self) -> None:
        self.drained.set()
        self.regulate()

    def shutdown(self) -> None:
        """Close once the request that is being served has its answer."""
        if self._unanswered:
            self._unanswered[0].keeps_alive = False
        else:
            self.transport.close()

    def retire(self, within: float) -> None:
        self.shutdown()

    # What the parser calls

    def on_url(self, url: bytes) -> None:
        self._url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        name = name.lower()
        if name == b"expect":
            self._expects_continue = value.strip().lower() == b"100-continue"
        self._headers.append((name, value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        parser, raw_path, path, query = self._parser, b"/", "/", b""
        if parser.should_upgrade():
            self._plain_head = self._without_upgrade()
            return
        if self._url != b"/":
            url = httptools.parse_url(self._url)
            raw_path, query = url.path or b"/", url.query or b""
            path = unquote(raw_path.decode("ascii"))
        scope = {
            "type": "http",
            "asgi": _ASGI,
            "http_version": (version := parser.get_http_version()),
            "method": parser.get_method().decode(),
            "path": path,
            "raw_path": raw_path,
            "query_string": query,
            "headers": self._headers,
            "client": self._client,
            BODY_HAS_ARRIVED: False,
        }
        self._arriving = exchange = _Exchange(self, scope, version == "1.1" and parser.should_keep_alive())
        exchange.awaits_continue = self._expects_continue
        # Trailers come as headers too, and must not join those that are signed.
        self._headers = []
        self._unanswered.append(exchange)
        self.regulate()

    def on_body(self, body: bytes) -> None:
        self._head_bytes -= len(body)
        # The rest of a body that was refused early is read and dropped, so that the client sees why.
        if (exchange := self._arriving) is not None and not exchange.is_over:
            exchange.unread += body
            exchange.awaits_continue = False
            exchange.wake()
            if len(exchange.unread) > MAX_UNREAD_BYTES:
                self.regulate()

    def on_message_complete(self) -> None:
        exchange, self._arriving = self._arriving, None
        self._url, self._headers, self._expects_continue, self._head_bytes = b"", [], False, 0
        if exchange is not None:
            exchange.scope[BODY_HAS_ARRIVED] = True
            exchange.awaits_continue = False
            exchange.wake()

    # What an exchange calls

    def regulate(self) -> None:
        """Start the next request if it may start, and read only as fast as requests are served."""
        if self.transport.is_closing():
            return
        waiting = self._unanswered
        if waiting and not self._is_serving and self.drained.is_set():
            self._is_serving = True
            task = self._loop.create_task(self._serve(waiting[0]))
            self._server.tasks.add(task)
            task.add_done_callback(self._server.tasks.discard)
        is_behind = len(waiting) > self._is_serving or bool(
            waiting and len(waiting[0].unread) > MAX_UNREAD_BYTES
        )
        if is_behind != self._is_reading_paused:
            self._is_reading_paused = is_behind
            (self.transport.pause_reading if is_behind else self.transport.resume_reading)()

    def respond(self, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
        exchange = self._unanswered.popleft()
        self._end(exchange)
        self._is_serving, self._active_at = False, self._loop.time()
        stays_open = exchange.keeps_alive and not exchange.awaits_continue
        self._write(status, headers, b"" if exchange.scope["method"] == "HEAD" else body, stays_open)
        if stays_open and (self._unanswered or self._is_reading_paused):
            self.regulate()

    async def _serve(self, exchange: _Exchange) -> None:
        try:
            await self._app(exchange.scope, exchange.receive, exchange.send)
        except Exception:
            logger.exception("A request failed")
        finally:
            if not exchange.is_over:
                self._refuse(500, b"Internal server error")

    def _new_parser(self) -> Any:
        parser = httptools.HttpRequestParser(self)
        parser.set_dangerous_leniencies(lenient_data_after_close=True)
        return parser

    def _without_upgrade(self) -> bytes:
        method, version = self._parser.get_method(), self._parser.get_http_version().encode()
        if method == b"CONNECT":
            raise ValueError("A tunnel is not a request.")
        kept = b"".join(b"%b: %b\r\n" % header for header in self._headers if header[0] != b"upgrade")
        return b"%b %b HTTP/%b\r\n%b\r\n" % (method, self._url, version, kept)

    def _write(self, status: int, headers: list[tuple[bytes, bytes]], body: bytes, stays_open: bool) -> None:
        if self.transport.is_closing():
            return
        lines = map(b": ".join, (*self._server.default_headers, *headers, *(() if stays_open else [_CLOSE])))
        self.transport.write(b"%b%b\r\n\r\n%b" % (_STATUS_LINES[status], b"\r\n".join(lines), body))
        if stays_open:
            return
        if self._arriving is not None and self._arriving.is_over and self.transport.can_write_eof():
            # A body may still come, even one that was never asked for. Closing on it would hide the answer.
            self._parser = None
            self.transport.write_eof()
            self.regulate()
        else:
            self.transport.close()

    def _refuse(self, status: int, cause: bytes) -> None:
        self._parser = None
        # A 4xx would pass for the answer to an earlier request, which may well have written.
        if status < 500 and self._unanswered and self._unanswered[0] is not self._arriving:
            self.shutdown()
            return
        headers = [(b"content-type", b"text/plain"), (b"content-length", b"%d" % len(cause))]
        self._write(status, headers, cause, stays_open=False)

    def _end(self, exchange: _Exchange) -> None:
        exchange.is_over, exchange.unread = True, b""
        exchange.wake()

    def _close_if_idle(self) -> None:
        """One timer for the connection's life, as a timer for each request costs more than parsing it."""
        unsent_before, self._unsent_bytes = self._unsent_bytes, self.transport.get_write_buffer_size()
        if self._is_serving or self._unsent_bytes != unsent_before:
            self._active_at = self._loop.time()
        if (left_s := self._active_at + self._idle_timeout_s - self._loop.time()) > 0:
            self._idle_check = self._loop.call_later(left_s, self._close_if_idle)
        else:
            self.transport.abort()
