"""The recording client, against a server that misbehaves on cue."""

import json
import threading
from contextlib import closing
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from console.lab.history import CONFLICT, History
from console.lab.workloads.client import Client, Endpoint
from console.lab.workloads.registry import WORKLOADS
from console.lab.workloads.settings import SettingError
from tests.support.cluster import free_ports
from tests.support.waiting import wait_for

CANCELLED = {
    "__type": "x#TransactionCanceledException",
    "CancellationReasons": [{"Code": "None"}, {"Code": "TransactionConflict"}],
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.server.agent = self.headers["User-Agent"]
        self.server.requests.append(
            (self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        )
        if self.server.answer == "silence":
            self.rfile.read()
        if self.server.answer in ("silence", "hang up"):
            self.close_connection = True
            return
        status, reply = self.server.answer
        body = json.dumps(reply).encode()
        self.wfile.write(b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body))


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def endpoint(port):
    return Endpoint(f"http://127.0.0.1:{port}", "KEY", "secret", "us-east-1", ("a", "b"))


def put(port, **options):
    with closing(Client(endpoint(port), History(), 0, **options)) as client:
        return client.write("put", "k", 1, partial(client.send, "PutItem", {}))


@pytest.mark.parametrize(
    ("answer", "outcome", "error"),
    [
        ((200, {}), "ok", None),
        ((400, {"__type": "x#ThrottlingException"}), "failed", "ThrottlingException"),
        ((400, CANCELLED), "failed", CONFLICT),
        ((503, {"__type": "x#ServiceUnavailable"}), "failed", "ServiceUnavailable"),
        ((503, "from a proxy"), "indeterminate", "HTTP503"),
        ((500, {"__type": "x#InternalServerError"}), "indeterminate", "InternalServerError"),
        ("hang up", "indeterminate", "NoAnswer"),
        ("silence", "indeterminate", "Timeout"),
    ],
)
def test_a_write_is_sent_once_and_fails_only_if_it_cannot_have_landed(server, answer, outcome, error):
    server.answer = answer
    operation = put(server.server_port, zone="b", timeout_s=0.2 if answer == "silence" else 30)
    assert (operation.outcome, operation.error) == (outcome, error)
    wait_for(lambda: server.requests)
    assert server.requests == [("/zones/b", {})]
    assert "app/ringside" in server.agent.split()


def test_a_write_that_was_never_sent_failed():
    operation = put(*free_ports(1))
    assert (operation.outcome, operation.error) == ("failed", "NoConnection")


def test_a_client_stays_on_its_key_and_never_repeats_a_value(server):
    server.answer = (500, {"__type": "x#InternalServerError"})
    history, stop = History(), threading.Event()
    workload = WORKLOADS["sets"](
        endpoint(server.server_port), history, "t", {"clients": 1, "rate": 500, "seed": 0}
    )
    (thread := threading.Thread(target=workload.run, args=(stop,))).start()
    try:
        wait_for(lambda: len(server.requests) >= 5)
    finally:
        stop.set()
        thread.join()
    operations = history.operations()
    assert len({(one.action, one.key) for one in operations}) == 1
    assert len({one.value for one in operations}) == len(server.requests)


@pytest.mark.parametrize(
    ("workload", "given", "name"),
    [
        ("sets", {"w": 1}, "w"),
        ("sets", {"rate": 501}, "rate"),
        ("sets", {"clients": True}, "clients"),
        ("sets", {"zone": "a/../b"}, "zone"),
        ("transfers", {"keys": 1}, "keys"),
        ("carts", {"merge": ["union"]}, "merge"),
        ("puts", {"sloppy": "no"}, "sloppy"),
        ("puts", {"w": 4}, "w"),
        ("puts", {"n": 1}, "n"),
    ],
)
def test_a_bad_setting_is_named(workload, given, name):
    with pytest.raises(SettingError, match=name) as caught:
        WORKLOADS[workload].validate(given)
    assert caught.value.name == name
