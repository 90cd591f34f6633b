"""The `api` process's HTTP connections, over real sockets."""

import asyncio
import socket
from types import SimpleNamespace

import pytest
import uvicorn

from console.processes import api_http
from storeengine.wire.app import BODY_HAS_ARRIVED


class Served:
    """Echoes the body, unless the path says otherwise."""

    def __init__(self):
        self.scopes = []
        self.entered, self.released, self.hung_up = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def __call__(self, scope, receive, send):
        self.scopes.append(dict(scope))
        self.entered.set()
        path, body, more = scope["path"], b"", scope["path"] != "/unread"
        if path == "/held":
            await self.released.wait()
        if path == "/broken":
            raise RuntimeError("broken on purpose")
        while more:
            message = await receive()
            body, more = body + message.get("body", b""), message.get("more_body")
        if path == "/poll" and (await receive())["type"] == "http.disconnect":
            self.hung_up.set()
        headers = [(b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


@pytest.fixture
async def link(request):
    app, idle_s = Served(), getattr(request, "param", 60)
    config = uvicorn.Config(
        app, http=api_http.Protocol, lifespan="off", ws="none", log_config=None, timeout_keep_alive=idle_s
    )
    config.load()
    state = uvicorn.server.ServerState()
    state.default_headers = [(b"date", b"today")]
    loop = asyncio.get_running_loop()
    ours, theirs = socket.socketpair()
    transport, protocol = await loop.connect_accepted_socket(lambda: api_http.Protocol(config, state), theirs)
    reader, writer = await asyncio.open_connection(sock=ours)

    async def response(*, has_body=True):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = dict(line.split(": ") for line in lines)
        body = await reader.readexactly(int(headers.get("content-length", 0)) * has_body)
        return SimpleNamespace(status=int(first.split()[1]), headers=headers, body=body)

    yield SimpleNamespace(**locals(), write=writer.write)
    app.released.set()
    writer.transport.abort()
    if state.connections:
        transport.abort()
    await asyncio.gather(*state.tasks)


def head(length, path="/", *more):
    lines = [f"POST {path} HTTP/1.1", f"Content-Length: {length}", *more]
    return "\r\n".join([*lines, "", ""]).encode()


def post(body, *how):
    return head(len(body), *how) + body


async def until(condition):
    while not condition():  # noqa: ASYNC110 - a transport announces nothing
        await asyncio.sleep(0.001)


async def test_a_connection_serves_one_request_after_another(link):
    for body in (b"first", b"", b"third"):
        link.write(post(body, "/a%20b?c=d", "X-Name:  Text "))
        reply = await link.response()
        assert (reply.status, reply.body, reply.headers["date"]) == (200, body, "today")
    scope = link.app.scopes[-1]
    assert (scope["path"], scope["raw_path"], scope["query_string"]) == ("/a b", b"/a%20b", b"c=d")
    assert scope["headers"] == [(b"content-length", b"5"), (b"x-name", b"Text")]
    assert scope[BODY_HAS_ARRIVED]


@pytest.mark.parametrize("piece", [1, 50, 10_000])
async def test_an_offer_to_upgrade_is_passed_over(link, piece):
    """Java's HttpClient and `curl --http2` send these headers with every plain request."""
    offer = "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA"
    sent = post(b"first", "/zones/a", *offer) + post(b"", "/", *offer) + post(b"third", "/", *offer)
    for start in range(0, len(sent), piece):
        link.write(sent[start : start + piece])
        await asyncio.sleep(0)
    assert [(await link.response()).body for _ in range(3)] == [b"first", b"", b"third"]
    assert [scope["path"] for scope in link.app.scopes] == ["/zones/a", "/", "/"]


async def test_a_request_may_be_cut_at_any_byte(link):
    for byte in post(b"hello", "/some/path"):
        link.write(bytes([byte]))
        await asyncio.sleep(0.001)
    assert (await link.response()).body == b"hello"
    assert link.app.scopes[0]["path"] == "/some/path"


async def test_trailers_do_not_become_headers(link):
    link.write(
        b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\nLate: 1\r\n\r\n"
    )
    link.write(post(b"c"))
    assert [(await link.response()).body for _ in range(2)] == [b"ab", b"c"]
    assert [len(scope["headers"]) for scope in link.app.scopes] == [1, 1]


async def test_pipelined_requests_wait_their_turn(link):
    link.write(post(b"1", "/held") + post(b"2") + post(b"3"))
    await link.app.entered.wait()
    assert len(link.app.scopes) == 1
    assert not link.transport.is_reading()
    link.app.released.set()
    assert [(await link.response()).body for _ in range(3)] == [b"1", b"2", b"3"]
    assert link.transport.is_reading()


async def test_a_large_body_is_read_only_as_fast_as_it_is_taken(link):
    body = bytes(range(256)) * 20_000
    link.write(post(body, "/held"))
    await until(lambda: not link.transport.is_reading())
    assert not link.app.scopes or not link.app.scopes[0][BODY_HAS_ARRIVED]
    link.app.released.set()
    assert (await link.response()).body == body


async def test_a_client_that_does_not_read_gets_no_more_answers(link):
    link.write(post(bytes(5_000_000)) + post(b"next"))
    await until(lambda: link.transport.get_write_buffer_size() and not link.transport.is_reading())
    assert len(link.app.scopes) == 1
    await link.response()
    assert (await link.response()).body == b"next"


async def test_the_body_of_a_request_that_was_answered_early_is_dropped(link):
    link.write(head(1_000_000, "/unread"))
    assert (await link.response()).status == 200
    link.write(bytes(1_000_000) + post(b"next"))
    assert (await link.response()).body == b"next"


async def test_a_client_is_told_to_continue_only_if_its_body_is_wanted(link):
    link.write(head(2, "/", "Expect: 100-Continue"))
    assert (await link.response()).status == 100
    link.write(b"ok" + head(2, "/unread", "Expect: 100-continue"))
    assert (await link.response()).body == b"ok"
    last = await link.response()
    assert (last.status, last.headers["connection"]) == (200, "close")
    assert await link.reader.read() == b""
    link.write(bytes(1_000_000))
    await link.writer.drain()


async def test_a_head_request_gets_no_body(link):
    link.write(post(b"hidden").replace(b"POST", b"HEAD") + post(b"shown"))
    assert (await link.response(has_body=False)).headers["content-length"] == "6"
    assert (await link.response()).body == b"shown"


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (post(b"", "/", "Connection: close"), 200),
        (b"GET / HTTP/1.0\r\n\r\n", 200),
        (b"CONNECT example.com:443 HTTP/1.1\r\n\r\n", 400),
        (post(b"earlier") + b"nonsense\r\n", 200),
        (b"nonsense\r\n", 400),
        (post(b"", "/", "Transfer-Encoding: chunked"), 400),
        (b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nnonsense\r\n", 400),
        (b"GET / HTTP/1.1\r\nLong: ".ljust(api_http.MAX_HEAD_BYTES + 1, b"x"), 431),
        (post(b"", "/broken"), 500),
    ],
    ids=range(9),
)
async def test_one_answer_and_then_the_connection_ends(link, sent, status):
    link.write(sent)
    reply = await link.response()
    assert (reply.status, reply.headers["connection"]) == (status, "close")
    assert await link.reader.read() == b""


async def test_a_long_poll_hears_its_client_hang_up(link):
    link.write(post(b"{}", "/poll"))
    await link.app.entered.wait()
    link.writer.close()
    await link.app.hung_up.wait()
    assert not link.state.connections


async def test_a_shutdown_lets_the_request_finish(link):
    link.write(post(b"last", "/held"))
    await link.app.entered.wait()
    link.protocol.shutdown()
    link.app.released.set()
    assert (await link.response()).body == b"last"
    assert await link.reader.read() == b""


async def test_nothing_is_served_after_the_answer_that_said_close(link):
    link.write(post(bytes(5_000_000), "/") + post(b"unwanted"))
    await link.app.entered.wait()
    link.protocol.shutdown()
    assert (await link.response()).headers["connection"] == "close"
    assert await link.reader.read() == b""
    assert len(link.app.scopes) == 1


async def test_a_slow_reader_is_not_idle_but_a_stalled_one_is(link):
    def check_after_a_long_silence():
        link.protocol._active_at -= 2 * link.idle_s
        link.protocol._idle_check.cancel()
        link.protocol._close_if_idle()

    link.write(post(bytes(5_000_000)))
    await until(lambda: link.transport.get_write_buffer_size() and not link.reader._transport.is_reading())
    check_after_a_long_silence()
    await link.reader.readexactly(1_000_000)
    check_after_a_long_silence()
    assert not link.transport.is_closing()
    check_after_a_long_silence()
    assert link.transport.is_closing()


@pytest.mark.parametrize("link", [1], indirect=True)
async def test_only_an_idle_connection_times_out(link):
    link.write(post(b"slow", "/held"))
    await asyncio.sleep(1.2)
    link.app.released.set()
    assert (await link.response()).body == b"slow"
    assert await link.reader.read() == b""


async def test_the_application_waits_until_a_large_response_has_been_taken(link):
    body = b"x" * (8 << 20)
    link.write(post(body))
    await link.reader.readuntil(b"\r\n\r\n")
    (serving,) = link.state.tasks
    assert not serving.done()
    assert await link.reader.readexactly(len(body)) == body
    await serving
