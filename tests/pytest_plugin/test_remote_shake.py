import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pytest_ringside import remote_shake, rest
from pytest_ringside.errors import RestError
from pytest_ringside.remote_shake import RemoteShake


@contextmanager
def slow_cluster(*, is_frozen):
    """Unless it is frozen, it answers a POST once it has answered a GET."""
    may_answer, posted = threading.Event(), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not is_frozen:
                self._answer()
                may_answer.set()
            may_answer.wait()

        def do_POST(self):
            posted.append(self.path)
            may_answer.wait()
            if not is_frozen:
                self._answer()

        def _answer(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"run": 7}')

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield RemoteShake(rest.Rest(f"http://127.0.0.1:{server.server_port}", ""), "shakes/1/"), posted
        finally:
            may_answer.set()
            server.shutdown()


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(rest, "_WAIT_S", 0.01)


def test_a_busy_cluster_is_waited_for():
    with slow_cluster(is_frozen=False) as (shake, _):
        assert shake.ask_for_run() == {"run": 7}


def test_a_frozen_cluster_is_given_up_and_not_asked_to_stop(monkeypatch):
    monkeypatch.setattr(remote_shake, "_SILENCE_S", 0.1)
    with (
        slow_cluster(is_frozen=True) as (shake, posted),
        pytest.raises(RestError, match="did not answer"),
        shake.attended(),
    ):
        shake.ask_for_run()
    assert "/api/v1/shakes/1/stop/" not in posted
