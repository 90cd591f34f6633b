"""Large bodies, sent to a real `web`."""

import http.client
import json
import socket
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.accounts import Browser
from tests.support.tables import rest_table
from tests.support.waiting import wait_for

MB = 1 << 20
JSON = {"Content-Type": "application/json"}
UPLOAD = {"Content-Type": "multipart/form-data; boundary=b"}


def signed(cluster):
    return {"Authorization": f"Bearer {cluster.env['RINGSIDE_TOKEN']}"}


def connect(cluster):
    return closing(http.client.HTTPConnection("127.0.0.1", cluster.port, timeout=30))


def answer(connection):
    reply = connection.getresponse()
    return reply.status, reply.read().decode()


def answer_to_head(cluster, path, headers, length):
    with connect(cluster) as connection:
        connection.request("POST", path, headers=headers | {"Content-Length": str(length)})
        return answer(connection)


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Cookie": "a=b"}])
def test_a_stranger_is_refused_before_the_body(cluster, headers):
    assert answer_to_head(cluster, "/api/v1/tables/", JSON | headers, 200 * MB)[0] == 401


@pytest.mark.parametrize(
    ("path", "kind", "status", "words"),
    [
        ("/api/v1/tables/", JSON, 413, "larger than 16777216"),
        ("/api/v1/tables/any/imports/", UPLOAD, 400, "128 MB"),
        ("/api/v1/designs/import/", UPLOAD, 400, "16 MB"),
        ("/sign-in/", UPLOAD, 413, "256 KB"),
        ("/nowhere/", UPLOAD, 404, "Not found"),
    ],
)
def test_a_body_over_its_routes_limit_is_refused_before_it_is_sent(cluster, path, kind, status, words):
    got, text = answer_to_head(cluster, path, kind | signed(cluster), 200 * MB)
    assert (got, words in text) == (status, True), text


def test_a_session_without_its_csrf_token_is_refused_before_the_body(cluster):
    browser = Browser(cluster.url)
    browser.sign_in(cluster.username, cluster.password)
    cookie = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
    assert answer_to_head(cluster, "/api/v1/tables/", JSON | {"Cookie": cookie}, MB)[0] == 403


@pytest.mark.parametrize("length", [{"Content-Length": str(200 * MB)}, {}], ids=["declared", "chunked"])
def test_a_client_that_sends_it_all_gets_the_refusal_and_nothing_is_kept(cluster, length):
    web = psutil.Process(cluster.pids()["web"])
    before, held = web.memory_info().rss, []

    def pieces():
        for _ in range(200):
            yield bytes(MB)
        # psutil lists no temporary file, as those have no name.
        for descriptor in Path(f"/proc/{web.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                if (size := descriptor.stat().st_size) > 20 * MB:
                    held.append(size)

    with connect(cluster) as connection:
        connection.request("POST", "/api/v1/tables/", pieces(), JSON | length)
        assert answer(connection)[0] == 401
    assert held == []
    assert web.memory_info().rss - before < 50 * MB


def test_a_chunked_body_is_refused_once_it_passes_the_limit(cluster):
    with connect(cluster) as connection:
        headers = JSON | signed(cluster) | {"Transfer-Encoding": "chunked"}
        connection.request("POST", "/api/v1/tables/", headers=headers)
        for _ in range(17):
            connection.send(b"100000\r\n" + bytes(MB) + b"\r\n")
        assert answer(connection)[0] == 413


def test_large_and_chunked_bodies_arrive_whole_on_one_connection(cluster):
    with rest_table(cluster, pk="S") as table, connect(cluster) as connection:
        items = []
        for size, is_chunked in [(300_000, False), (300_001, True), (10, True), (262_100, True)]:
            items.append({"pk": {"S": f"{len(items)}"}, "text": {"S": "x" * size}})
            body = json.dumps({"Item": items[-1]}).encode()
            path = f"/api/v1/tables/{table.name}/put/"
            connection.request("POST", path, iter([body]) if is_chunked else body, JSON | signed(cluster))
            assert answer(connection)[0] == 200
        assert sorted(table.items(), key=lambda item: item["pk"]["S"]) == items


@pytest.mark.parametrize(("is_signed", "status"), [(True, b"100"), (False, b"401")])
def test_only_a_client_that_may_send_is_told_to_continue(cluster, is_signed, status):
    headers = JSON | {"Host": "127.0.0.1", "Content-Length": MB, "Expect": "100-continue"}
    lines = [f"{name}: {value}" for name, value in (headers | (signed(cluster) if is_signed else {})).items()]
    with socket.create_connection(("127.0.0.1", cluster.port), timeout=30) as client:
        client.sendall("\r\n".join(["POST /api/v1/tables/ HTTP/1.1", *lines, "", ""]).encode())
        assert client.recv(100).split()[1] == status


@pytest.mark.long
def test_a_download_is_read_no_faster_than_its_client_takes_it(cluster):
    with rest_table(cluster, pk="S") as table, connect(cluster) as connection:
        table.put(*({"pk": {"S": f"{number}"}, "text": {"S": "x" * 400_000}} for number in range(100)))
        path = f"transfers/{table.attempt('exports', format='typed-csv')[1]['id']}/"
        wait_for(lambda: cluster.rest("GET", path)[1]["state"] == "done", 120)
        connection.request("GET", f"/api/v1/{path}file/", headers=signed(cluster))
        slow = connection.getresponse()
        with connect(cluster) as other:
            other.request("GET", f"/api/v1/{path}file/", headers=signed(cluster))
            assert answer(other)[1].count("x" * 400_000) == 100
        # What `web` has not read by now is gone, so the slow client gets only what fitted in the sockets.
        cluster.rest("DELETE", path)
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            slow.read()
