"""DynamoDB, SQS and their companion services as a bare ASGI application. This is the hot path."""

import asyncio
import logging
import os
import re
import time
import zlib
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from functools import partial
from itertools import count
from typing import Any, TypeAlias

import orjson

from storeengine import regions, sandboxes, traces
from storeengine.authors import Author
from storeengine.errors import (
    AccessDeniedError,
    RequestError,
    SerializationError,
    UnavailableError,
    UnknownOperationError,
)
from storeengine.faults.injector import Injector
from storeengine.items.types import Document
from storeengine.nodes.memory import SMALL_BYTES, Hold, MemoryBudget
from storeengine.operations.dispatch import OPERATIONS, Operations
from storeengine.traces import Trace
from storeengine.wire import changes, errors, permissions, putting_off, sigv4
from storeengine.wire.companions import dispatch as companions
from storeengine.wire.companions import sts
from storeengine.wire.injection import serve_with_faults
from storeengine.wire.keys import Key, Limits
from storeengine.wire.screening import screen
from storeengine.wire.sqs import dispatch as sqs_dispatch
from storeengine.wire.sqs import errors as sqs_errors

MAX_BODY_BYTES = 16 * 1024 * 1024
MAX_REQUESTS_IN_FLIGHT = 2048
MAX_RECEIVES_IN_FLIGHT = 10_000
MAX_BYTES_IN_FLIGHT = 16 * MAX_BODY_BYTES
DECODED_SHARE_BYTES = 32 << 20
BODY_TIMEOUT_S = 60.0
BODY_HAS_ARRIVED = "ringside.body_has_arrived"
"""A server may set this in the scope, to spare the request a timer."""

Scope: TypeAlias = Mapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Mapping[str, Any]]]
Send: TypeAlias = Callable[[dict[str, Any]], Awaitable[None]]

_LIGHT_BYTES = 8192
_LEAST_WEIGHED_BODY_BYTES = 4096
# A body is in memory as text, decoded, and as the rows to write. Each of its values becomes a dict, twice.
_COPIES_OF_BODY = 3
_BYTES_PER_VALUE = 400
_REPLY_BYTES_PER_HELD_BYTE = 16
"""A reply that waits for its reader costs no work, so 256 MB of them fill the budget."""

_SERVICES = (b"DynamoDB_20120810", b"DynamoDBStreams_20120810")
_SQS_TARGET = b"AmazonSQS."
_QUEUE_PATH = re.compile(r"/[0-9]{12}/[^/]+/?$")
_ZONE_PATH = re.compile(r"/zones/([^/]+)/*")
_JSON = (b"content-type", b"application/x-amz-json-1.0")
_TEXT = (b"content-type", b"text/plain; charset=utf-8")

_logger = logging.getLogger(__name__)


class _ClientGoneError(Exception):
    """The connection closed before the whole request arrived."""


class WireApp:
    """Serves HTTP scopes.

    `key_for` gives the access key with an id, or None if it is unknown. Without it, no key or
    signature is checked, and `sandbox_of` places the id. `observe` is shown the trace of each answered
    request, and must not keep it.
    An unknown key is asked about again after `search_for_key`. `injector` has the API faults.
    `witness` surrounds each change to a table, a backup or a queue as a whole.
    Without `sqs`, no queues are served. Large replies count towards `budget` until they are sent.
    While it `is_cut_off`, its keys and tables may be out of date, and nothing is served.
    """

    def __init__(
        self,
        operations: Operations,
        *,
        key_for: Callable[[str], Key | None] | None,
        sandbox_of: Callable[[str], int] = lambda _: sandboxes.DEFAULT,
        search_for_key: Callable[[str], Awaitable[None]] | None = None,
        ready: Callable[[], Awaitable[bool]],
        observe: Callable[[Trace], None],
        injector: Injector | None = None,
        sqs: sqs_dispatch.Sqs | None = None,
        witness: changes.Witness = nullcontext,
        budget: MemoryBudget | None = None,
        is_cut_off: Callable[[], bool] = lambda: False,
    ) -> None:
        self.other_regions: Mapping[bytes, str] = {}
        """A request that is signed for any other name acts in the home Region."""
        self.author_of: Callable[[Trace], Author] | None = None
        self._is_cut_off = is_cut_off
        self._budget = budget or MemoryBudget()
        self._decoded = MemoryBudget(DECODED_SHARE_BYTES)
        self._sqs = sqs
        self._receives_in_flight = 0
        self._operations = operations
        self._key_for = key_for
        self._sandbox_of = sandbox_of
        self._search_for_key = search_for_key
        self._witness = witness
        self._ready = ready
        self._observe = observe
        self._injector = injector
        self._requests_in_flight = 0
        self._bytes_in_flight = 0
        self._id_prefix = os.urandom(10).hex().upper().encode()
        self._id_numbers = count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            status, text = await self._probe(scope["method"], scope["path"])
            await _respond(send, status, [_TEXT], f"{text}\n".encode())
            return
        # A connection's next request can inherit the context of its last.
        sandboxes.enter(sandboxes.DEFAULT)
        started = time.perf_counter()
        request_id = b"%s%012X" % (self._id_prefix, next(self._id_numbers))
        headers = sigv4.fold_headers(scope["headers"])
        if self.other_regions or regions.current():
            regions.enter(self.other_regions.get(sigv4.claimed_region(headers), regions.HOME))
        target = headers.get(b"x-amz-target", b"")
        sqs = self._sqs if target.startswith(_SQS_TARGET) else None
        operation = target.removeprefix(_SQS_TARGET).decode("latin-1") if sqs else _operation(headers)
        companion = None if operation else companions.addressed(headers)
        trace = Trace(request_id, operation, headers, sqs is not None, scope.get("client"), self.author_of)
        traces.begin(trace)
        failure: RequestError | None = None
        try:
            trace.reply = await self._serve(trace, sqs, companion, scope, receive)
            status, body = 200, orjson.dumps(trace.reply)
            if operation in putting_off.BATCHES:
                trace.is_put_off = putting_off.in_part(operation, trace.reply, len(body))
        except RequestError as error:
            failure = error
        except _ClientGoneError:
            return
        except Exception:
            _logger.exception("Request %s (%r) failed", request_id.decode(), operation)
            failure = errors.InternalError("Internal server error")
        if failure is not None:
            write_error = sqs_errors.error_body if sqs else errors.error_body
            status, body = failure.status, orjson.dumps(write_error(failure))
            trace.failure, trace.is_put_off = failure, putting_off.by_error(operation, failure)
        if companion is None:
            content_type, is_known = _JSON, operation in (sqs_dispatch.OPERATIONS if sqs else OPERATIONS)
        else:
            status, media_type, body = companions.written(companion, failure or trace.reply, request_id)
            content_type, is_known = (b"content-type", media_type), trace.operation in companions.OPERATIONS
        reply_headers = [
            content_type,
            (b"x-amzn-requestid", request_id),
            (b"x-amz-crc32", b"%d" % zlib.crc32(body)),
        ]
        if sqs and failure is not None:
            reply_headers.append(sqs_errors.query_header(failure))
        if not is_known:
            trace.operation = "Unknown"
        trace.reply_bytes, trace.seconds = len(body), time.perf_counter() - started
        is_plain = not (sqs or failure or trace.faults or trace.undone or trace.is_put_off)
        if is_plain and len(body) + trace.request_bytes <= _LIGHT_BYTES:
            trace.is_light = True
            try:
                await _respond(send, status, reply_headers, body)
            finally:
                self._observe(trace)
                trace.release()
            return
        self._observe(trace)
        trace.release()
        if len(body) <= SMALL_BYTES:
            await _respond(send, status, reply_headers, body)
            return
        with self._budget.occupy("replies", len(body) // _REPLY_BYTES_PER_HELD_BYTE):
            await _respond(send, status, reply_headers, body)

    async def _probe(self, method: str, path: str) -> tuple[int, str]:
        if method not in ("GET", "HEAD"):
            return 405, "DynamoDB requests are POSTs."
        if path == "/healthz":
            return 200, "alive"
        if path == "/readyz":
            return (200, "ready") if not self._is_cut_off() and await self._ready() else (503, "not ready")
        return 404, "This is Ringside's DynamoDB endpoint. Point an AWS SDK at it."

    async def _serve(
        self,
        trace: Trace,
        sqs: sqs_dispatch.Sqs | None,
        companion: companions.Service | None,
        scope: Scope,
        receive: Receive,
    ) -> Document:
        operation, headers = trace.operation, trace.headers
        if self._requests_in_flight >= MAX_REQUESTS_IN_FLIGHT:
            raise _busy()
        if self._is_cut_off():
            raise UnavailableError("This process alone is cut off from the control database. Try another.")
        self._requests_in_flight += 1
        chunks: list[bytes] = []
        hold: Hold | None = None
        try:
            service = b"sqs" if sqs else companion.encode() if companion else b"dynamodb"
            try:
                claim, key = self._identify(headers, service)
            except errors.UnrecognizedClientError:
                if self._search_for_key is None:
                    raise
                await self._search_for_key(sigv4.claimed_key_id(headers))
                claim, key = self._identify(headers, service)
            if scope.get(BODY_HAS_ARRIVED):
                body = await self._read_body(receive, chunks)
            else:
                body = await self._await_body(headers, receive, chunks)
            if claim is not None and key is not None:
                path, query = scope["raw_path"], scope["query_string"]
                sigv4.verify(claim, key.secret, path=path, query=query, headers=headers, body=body)
            if sqs:
                zone = _zone(_QUEUE_PATH.sub("", scope["path"]) or "/")
            else:
                zone = _zone(scope["path"])
                if not (operation or companion):
                    raise UnknownOperationError("X-Amz-Target must be DynamoDB_20120810.<operation>")
            if len(body) >= _LEAST_WEIGHED_BODY_BYTES:
                decoded_bytes = _COPIES_OF_BODY * len(body) + _BYTES_PER_VALUE * body.count(b"{")
                hold = await self._decoded.take(operation, decoded_bytes)
            trace.request_bytes = len(body)
            is_form = companion is not None and companion is companions.Service.STS
            trace.request = request = sts.read_form(body) if is_form else await _decode(body)
            work: Callable[[], Awaitable[Document]]
            if sqs:
                work = partial(self._call_sqs, sqs, operation, request, zone, key, receive)
            elif companion:
                trace.operation = operation = companions.operation_of(companion, headers, request)
                work = partial(self._call_companion, operation, request, zone, key)
            else:
                work = partial(self._call, operation, request, zone, key)
            if operation not in changes.OPERATIONS:
                return await work()
            address, _ = scope.get("client") or ("", 0)
            async with self._witness(changes.Change(operation, request, key, address)):
                return await work()
        finally:
            self._requests_in_flight -= 1
            self._bytes_in_flight -= sum(map(len, chunks))
            if hold is not None:
                hold.release()

    def _call(self, operation: str, request: Any, zone: str | None, key: Key | None) -> Awaitable[Document]:
        if key is None or key.limits is None:
            return self._call_on(self._operations, operation, request, zone)
        return self._call_within(key.limits, operation, request, zone)

    async def _call_within(self, limits: Limits, operation: str, request: Any, zone: str | None) -> Document:
        await permissions.check(limits, operation, request)
        operations = self._operations if limits.tables is None else self._operations.limited_to(limits.tables)
        return await self._call_on(operations, operation, request, zone)

    def _call_on(
        self, operations: Operations, operation: str, request: Any, zone: str | None
    ) -> Awaitable[Document]:
        if self._injector is not None and self._injector.is_wanted:
            return serve_with_faults(self._injector, operations, operation, request, zone)
        return operations.call(operation, request, zone=zone)

    async def _call_companion(
        self, operation: str, request: Any, zone: str | None, key: Key | None
    ) -> Document:
        operations = self._operations
        if key is not None and key.limits is not None:
            permissions.check_companion(key.limits, operation)
            if key.limits.tables is not None:
                operations = operations.limited_to(key.limits.tables)
        return await companions.call(operations, operation, request, zone, key)

    async def _call_sqs(
        self,
        sqs: sqs_dispatch.Sqs,
        operation: str,
        request: Any,
        zone: str | None,
        key: Key | None,
        receive: Receive,
    ) -> Document:
        if key is not None and key.limits is not None:
            permissions.check_sqs(key.limits, operation)
        work = partial(sqs.call, operation, request, zone=zone, sender=key.id if key else "")
        if operation != "ReceiveMessage":
            return await work()
        reply = await self._poll(work, receive)
        if self._injector is not None and self._injector.is_wanted:
            # An outage may have begun while it waited.
            await self._injector.check_region()
        # A long poll can outlast its key. The messages come back when their visibility timeout ends.
        if key is not None and (limits := self._known_key(key.id).limits) is not None:
            permissions.check_sqs(limits, operation)
        return reply

    async def _poll(self, work: Callable[[], Awaitable[Document]], receive: Receive) -> Document:
        """Serve a receive until its client hangs up. It may wait, so it counts against a limit of its own."""
        if self._receives_in_flight >= MAX_RECEIVES_IN_FLIGHT:
            raise _busy()
        self._receives_in_flight += 1
        self._requests_in_flight -= 1
        serving, hang_up = asyncio.ensure_future(work()), asyncio.ensure_future(receive())
        try:
            await asyncio.wait((serving, hang_up), return_when=asyncio.FIRST_COMPLETED)
            if not serving.done():
                raise _ClientGoneError
            return serving.result()
        finally:
            serving.cancel()
            hang_up.cancel()
            self._receives_in_flight -= 1
            self._requests_in_flight += 1

    def _identify(self, headers: sigv4.Headers, service: bytes) -> tuple[sigv4.Claim | None, Key | None]:
        """What the request claims and the key to check that by, unless any key will do."""
        if self._key_for is None:
            # Browsers name the page behind every POST. No page is served from here, so each is foreign,
            # even one whose origin equals Host, as it does after DNS rebinding.
            if b"origin" in headers:
                raise AccessDeniedError("Requests from web pages are refused while keys are not checked")
            sandboxes.enter(self._sandbox_of(sigv4.claimed_key_id(headers)))
            return None, None
        claim = sigv4.read_claim(headers, service=service, now=time.time())
        key = self._known_key(claim.access_key_id)
        sandboxes.enter(key.sandbox)
        return claim, key

    def _known_key(self, access_key_id: str) -> Key:
        key = self._key_for(access_key_id) if self._key_for else None
        if key is None:
            raise errors.UnrecognizedClientError("The security token included in the request is invalid.")
        return key

    async def _read_body(self, receive: Receive, chunks: list[bytes]) -> bytes:
        """Read into `chunks`, whose bytes count as in flight until the caller gives them back."""
        size_bytes = 0
        while True:
            message = await receive()
            if message["type"] != "http.request":
                raise _ClientGoneError
            chunk = message.get("body", b"")
            chunks.append(chunk)
            size_bytes += len(chunk)
            self._bytes_in_flight += len(chunk)
            if size_bytes > MAX_BODY_BYTES:
                raise _too_large()
            if self._bytes_in_flight > MAX_BYTES_IN_FLIGHT:
                raise _busy()
            if not message.get("more_body"):
                chunks[:] = [b"".join(chunks)]
                return chunks[0]

    async def _await_body(self, headers: sigv4.Headers, receive: Receive, chunks: list[bytes]) -> bytes:
        declared = headers.get(b"content-length", b"")
        if declared.isdigit() and (len(declared) > 20 or int(declared) > MAX_BODY_BYTES):
            raise _too_large()
        try:
            async with asyncio.timeout(BODY_TIMEOUT_S):
                return await self._read_body(receive, chunks)
        except TimeoutError:
            raise errors.RequestTimeoutError(f"The body did not arrive in {BODY_TIMEOUT_S:g} s") from None


async def _respond(send: Send, status: int, headers: list[tuple[bytes, bytes]], body: bytes) -> None:
    headers.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def _operation(headers: sigv4.Headers) -> str:
    service, _, operation = headers.get(b"x-amz-target", b"").partition(b".")
    return operation.decode("latin-1") if service in _SERVICES else ""


def _zone(path: str) -> str | None:
    if path == "/":
        return None
    if match := _ZONE_PATH.fullmatch(path):
        return match[1]
    raise errors.NoSuchPathError("DynamoDB requests go to / or to /zones/NAME")


async def _decode(body: bytes) -> Any:
    await screen(body)
    try:
        # orjson stops at 1,024 levels of nesting, and refuses bad UTF-8 and lone surrogates.
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise SerializationError(f"The body is not valid JSON: {error}") from None


def _too_large() -> RequestError:
    return errors.RequestTooLargeError(f"The request is larger than {MAX_BODY_BYTES} bytes")


def _busy() -> RequestError:
    return UnavailableError("Too many requests are in flight. Try again.")
