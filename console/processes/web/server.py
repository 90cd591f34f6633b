"""Daphne, made to guard large bodies, to finish its requests when it stops, and to log as we do."""

import asyncio
import logging
import os
import sys
import time
from typing import Any
from urllib.parse import quote

from daphne.endpoints import build_endpoint_description_strings
from daphne.server import Server
from daphne.ws_protocol import WebSocketProtocol
from django.conf import settings
from twisted.internet import reactor
from twisted.internet.defer import Deferred

from console.cluster.control import startup
from console.common import pool, waiting
from console.common.client_addresses import origin
from console.operate.monitoring import probes
from console.processes.web.asgi import application
from console.processes.web.bodies import STORED_BODY, GuardedRequest, with_stored_bodies

logger = logging.getLogger(__name__)
access_logger = logging.getLogger("console.web.access")

DRAIN_S = 3.0
CONNECTIONS = 10
# With Twisted's 50, some of a crowd that connects at once have their connections reset.
_BACKLOG = 2048
_LOOK_EVERY_S = 0.02
_GOING_AWAY = 1001


class DrainingServer(Server):  # type: ignore[misc]
    has_failed = False

    def __init__(self, application: Any, host: str, port: int) -> None:
        (endpoint,) = build_endpoint_description_strings(host=host, port=port)
        super().__init__(
            with_stored_bodies(application),
            [f"{endpoint}:backlog={_BACKLOG}"],
            action_logger=_log_request,
            server_name="",
            ready_callable=self._guard_bodies,
        )
        self._ports: list[Any] = []

    def _guard_bodies(self) -> None:
        build = self.http_factory.buildProtocol

        def build_guarded(address: Any) -> Any:
            protocol = build(address)
            protocol.requestFactory = GuardedRequest
            return protocol

        self.http_factory.buildProtocol = build_guarded

    def log_refusal(self, scope: dict[str, Any], status: int, duration_s: float) -> None:
        details = {"method": scope["method"], "path": quote(scope["path"]), "client": f"{_client(scope)}:0"}
        _log_request("http", "complete", details | {"status": status, "time_taken": duration_s})

    def listen_success(self, port: Any) -> None:
        super().listen_success(port)
        self._ports.append(port)

    def listen_error(self, failure: Any) -> None:
        self.has_failed = True
        super().listen_error(failure)

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        if scope["type"] == "http" and scope["client"]:
            # This is only for the log. Daphne's own option would believe the entry that the client wrote.
            protocol.client_addr = [_client(scope), scope["client"][1]]
        if isinstance(protocol, GuardedRequest):
            scope[STORED_BODY] = protocol.stored_body
        return super().create_application(protocol, scope)

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        if message.get("more_body"):
            await protocol.until_sent()

    def kill_all_applications(self) -> Deferred[None]:
        """Twisted calls this on SIGINT or SIGTERM, and keeps serving until the result is in."""
        return Deferred.fromFuture(asyncio.ensure_future(self._drain()))

    async def _drain(self) -> None:
        for port in self._ports:
            port.stopListening()
        transports: set[Any] = set()

        def is_drained() -> bool:
            nonlocal transports
            busy = self._wind_down()
            # A finished reply may still be in its transport's buffer, which closing sends first.
            for transport in transports - busy:
                transport.loseConnection()
            transports = {transport for transport in transports | busy if transport.connected}
            return not transports

        if not await waiting.until_async(is_drained, DRAIN_S, every_s=_LOOK_EVERY_S):
            logger.warning("Dropping %d connections still busy after %g s", len(transports), DRAIN_S)

    def _wind_down(self) -> set[Any]:
        """Send websockets away, and give the transports that are still in use."""
        busy = set()
        for protocol, details in list(self.connections.items()):
            if "disconnected" in details:
                continue
            if not isinstance(protocol, WebSocketProtocol):
                busy.add(protocol.transport)
            elif protocol.state == protocol.STATE_OPEN:
                protocol.sendCloseFrame(code=_GOING_AWAY)
                busy.add(protocol.transport)
        return busy - {None}


def _client(scope: dict[str, Any]) -> str:
    forwarded = b",".join(value for name, value in scope["headers"] if name == b"x-forwarded-for")
    return origin(scope["client"][0], forwarded.decode("latin-1"))


def _log_request(protocol: str, action: str, details: dict[str, Any]) -> None:
    if (protocol, action) != ("http", "complete"):
        return
    # A query holds what users searched for, such as the keys of items.
    path = details["path"].partition("?")[0]
    fields = {
        "method": details["method"],
        "path": path,
        "status": details["status"],
        "duration_ms": round(details["time_taken"] * 1000, 1),
        # Behind a proxy, the port would not be the client's.
        "client": details["client"] and details["client"].rpartition(":")[0],
    }
    is_routine = path in (*probes.VIEWS, "/metrics") or path.startswith(str(settings.STATIC_URL))
    access_logger.log(
        logging.DEBUG if is_routine and details["status"] < 400 else logging.INFO,
        "%(method)s %(path)s %(status)s in %(duration_ms)s ms from %(client)s",
        fields,
        extra={"fields": fields},
    )


def serve() -> None:
    startup.require_secret_key()
    startup.check_control()
    pool.start(CONNECTIONS)
    # Twisted's timers, which clear finished requests away, would go by the time of day.
    reactor.seconds = time.monotonic  # type: ignore[method-assign,misc]
    server = DrainingServer(application, settings.RINGSIDE_HOST, settings.RINGSIDE_PORT)
    server.run()
    logging.shutdown()
    sys.stdout.flush()
    # Python would wait for the thread of every view that was given up on.
    os._exit(int(server.has_failed))
