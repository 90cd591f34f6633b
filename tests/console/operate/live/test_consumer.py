import asyncio
from contextlib import asynccontextmanager

import pytest
from channels.testing import WebsocketCommunicator
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.utils import timezone

from console.access.accounts import users
from console.access.accounts.models import Token
from console.access.accounts.tokens import register_token
from console.cluster import events
from console.common.database import in_control_database
from console.operate.live import consumers
from console.processes.web.asgi import application

WAIT_S = 30
HOST = "127.0.0.1:8080"


@pytest.fixture
def bearer(admin_user):
    register_token(admin_user, "right")
    return {"authorization": "Bearer right"}


@pytest.fixture
def session(admin_client):
    name = settings.SESSION_COOKIE_NAME
    return {"cookie": f"{name}={admin_client.cookies[name].value}", "origin": f"http://{HOST}"}


@asynccontextmanager
async def opened(headers, path="/ws/cluster/"):
    """The socket, or None if the handshake is refused."""
    pairs = [(name.encode(), value.encode()) for name, value in {"host": HOST, **headers}.items()]
    socket = WebsocketCommunicator(application, path, pairs)
    accepted, _ = await socket.connect(WAIT_S)
    try:
        yield socket if accepted else None
    finally:
        await socket.disconnect(timeout=WAIT_S)


async def closing(socket):
    async with asyncio.timeout(WAIT_S):
        while (output := await socket.receive_output(WAIT_S))["type"] != "websocket.close":
            pass
    return output


async def test_a_token_gets_every_section(bearer):
    async with opened(bearer) as socket:
        message = await socket.receive_json_from(WAIT_S)
    assert set(message) == {"now", "control_database", "health", "faults", "events", "demo", "metrics"}


async def test_a_session_gets_the_sections_it_names(session):
    async with opened(session, "/ws/cluster/?sections=metrics&window=60") as socket:
        message = await socket.receive_json_from(WAIT_S)
    assert set(message) == {"now", "control_database", "metrics"}
    assert len(message["metrics"]["at"]) == 60


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"authorization": "Bearer wrong"},
        {"authorization": "Bearer"},
        {"authorization": "Basic right"},
        {"cookie": f"{settings.SESSION_COOKIE_NAME}={'x' * 32}"},
    ],
)
async def test_strangers_are_refused(bearer, headers):
    async with opened(headers) as socket:
        assert socket is None


@pytest.mark.parametrize(
    "origin", ["http://127.0.0.1:8081", "http://127.0.0.1", "http://localhost:8080", "null", ""]
)
async def test_another_origin_is_refused_despite_the_session(session, origin):
    async with opened(session | {"origin": origin}) as socket:
        assert socket is None


async def test_an_unknown_path_is_refused(bearer):
    async with opened(bearer, "/ws/other/") as socket:
        assert socket is None


@pytest.mark.parametrize("parameter", ["window", "sections"])
async def test_a_bad_parameter_is_named(bearer, parameter):
    async with opened(bearer, f"/ws/cluster/?{parameter}=7") as socket:
        closed = await closing(socket)
    assert closed["code"] == 4400
    assert closed["reason"].startswith(f"{parameter} must be")


async def test_a_paced_client_gets_what_it_missed_in_one_message(bearer):
    path = "/ws/cluster/?sections=events"
    async with opened(bearer, f"{path}&paced") as paced, opened(bearer, path) as eager:
        assert (await paced.receive_json_from(WAIT_S))["events"] == []
        for message in ("first", "second"):
            await in_control_database(events.record, "node", message)
            while not (await eager.receive_json_from(WAIT_S)).get("events"):
                pass
        await paced.send_to("next")
        missed = (await paced.receive_json_from(WAIT_S))["events"]
    assert [event["message"] for event in missed] == ["second", "first"]


@pytest.mark.parametrize(
    ("credentials", "revoke"),
    [
        pytest.param("bearer", lambda: Token.objects.all().delete(), id="token revoked"),
        pytest.param("bearer", lambda: User.objects.all().delete(), id="token's user deleted"),
        pytest.param("session", lambda: User.objects.all().delete(), id="session's user deleted"),
        pytest.param("session", lambda: Session.objects.all().delete(), id="signed out"),
        pytest.param("session", lambda: users.change(User.objects.get(), password="new"), id="new password"),
    ],
)
async def test_a_revocation_is_announced_to_open_sockets(bearer, session, monkeypatch, credentials, revoke):
    monkeypatch.setattr(consumers, "RECHECK_S", 3600)
    async with opened({"bearer": bearer, "session": session}[credentials]) as socket:
        await socket.receive_json_from(WAIT_S)
        await in_control_database(revoke)
        assert (await closing(socket))["code"] == 4401


async def test_a_session_that_expires_loses_its_socket(session, monkeypatch):
    monkeypatch.setattr(consumers, "RECHECK_S", 0)
    async with opened(session) as socket:
        await in_control_database(lambda: Session.objects.update(expire_date=timezone.now()))
        assert (await closing(socket))["code"] == 4401
