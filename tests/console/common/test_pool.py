import asyncio
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import psycopg
import pytest
from django.db import connection, transaction
from django.test import Client

from console.common import pool
from console.common.jobs.locks import exclusively
from tests.support.waiting import wait_for


@pytest.fixture
def threads(transactional_db, monkeypatch):
    """Threads that share one connection, and hardly wait for it."""
    monkeypatch.setattr(pool, "_pool", shared := pool.Pool(1))
    monkeypatch.setattr(pool, "PATIENCE_S", 0.05)
    with ThreadPoolExecutor(2) as threads:
        yield threads
    shared.take().close()


def backend():
    with pool.borrowed(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return cursor.fetchone()[0]


def test_a_connection_is_used_again_until_it_dies(threads):
    first = threads.submit(backend).result()
    assert threads.submit(backend).result() == first
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [first])
    assert threads.submit(backend).result() != first


def test_a_frozen_connection_is_not_waited_for(threads):
    frozen = psutil.Process(threads.submit(backend).result())
    frozen.suspend()
    try:
        assert threads.submit(backend).result(30) != frozen.pid
    finally:
        frozen.resume()


@pytest.mark.parametrize(
    ("holding", "is_lent"),
    [(threading.Lock, True), (transaction.atomic, False), (lambda: exclusively("anything"), False)],
    ids=["nothing", "a transaction", "a lock"],
)
def test_a_thread_that_waits_lends_its_connection_unless_that_holds_something(threads, holding, is_lent):
    def wait_for_another():
        with pool.borrowed(), holding(), pool.lent_back():
            return threads.submit(Client().get, "/sign-in/").result().status_code

    assert threads.submit(wait_for_another).result() == (200 if is_lent else 503)


@pytest.mark.long
def test_600_rest_clients_at_once_are_served_by_a_few_connections(cluster):
    """The lock keeps every request waiting, so that they are all in progress together."""
    head = f"Host: 127.0.0.1\r\nConnection: close\r\nAuthorization: Bearer {cluster.env['RINGSIDE_TOKEN']}"
    web, url = psutil.Process(cluster.pids()["web"]), cluster.settings["RINGSIDE_CONTROL_URL"]
    queued = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'accounts_token'::regclass"

    async def ask():
        clients = []
        with psycopg.connect(url) as control:
            control.execute("LOCK accounts_token")
            for _ in range(600):
                clients.append(await asyncio.open_connection("127.0.0.1", cluster.port))
                clients[-1][1].write(f"GET /api/v1/faults/ HTTP/1.1\r\n{head}\r\n\r\n".encode())
            wait_for(lambda: web.num_threads() > 600 or control.execute(queued).fetchone()[0] > 100, 60)
            assert control.execute(queued).fetchone()[0] <= 16
        replies = [await reader.read() for reader, _ in clients]
        for _, writer in clients:
            writer.close()
        return Counter(reply.split()[1] for reply in replies)

    assert asyncio.run(ask()) == {b"200": 600}


def test_600_clients_can_connect_before_web_has_accepted_one(cluster):
    web = psutil.Process(cluster.pids()["web"])
    with ExitStack() as stack:
        web.suspend()
        try:
            address = ("127.0.0.1", cluster.port)
            clients = [stack.enter_context(socket.create_connection(address, timeout=30)) for _ in range(600)]
        finally:
            web.resume()
        clients[-1].sendall(b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        assert clients[-1].recv(100).split()[1] == b"200"
