"""The Procfile's processes, each started alone in a deployment that is not fit for it."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from pathlib import Path

import psycopg
import pytest
from django.db import ProgrammingError

from console.cluster.client import parts
from console.common.notifications import Topic
from console.launcher.procfile import read_procfile
from pytest_ringside.throwaway import clean_environment, free_ports
from storeengine.errors import UnavailableError
from tests.support.waiting import wait_for

# Starting Python is slow. Those that are not marked stand for the rest.
ALL = ["web", "worker", *(pytest.param(name, marks=pytest.mark.long) for name in ("api", "engine"))]


class Process:
    def __init__(self, name, log, variables):
        (self.port,) = free_ports(1)
        self._log = log
        environment = clean_environment() | {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "RINGSIDE_CONTROL_URL": f"postgresql://me:hush@/db?host={log.parent}",
            "RINGSIDE_SECRET_KEY": "secret",
            "RINGSIDE_LOG_FORMAT": "json",
            "RINGSIDE_PORT": str(self.port),
            "RINGSIDE_API_PORT": str(self.port),
            **{f"RINGSIDE_{key}": value for key, value in variables.items()},
        }
        with log.open("w") as errors:
            command = ["sh", "-c", f"exec {read_procfile()[name]}"]
            self.child = subprocess.Popen(command, env=environment, stderr=errors)

    @property
    def log(self):
        return self._log.read_text()

    def wait_to_say(self, words):
        wait_for(lambda: words in self.log or self.child.poll() is not None, 120)
        assert words in self.log

    def refusal(self):
        assert self.child.wait(120) > 0
        assert "Traceback" not in self.log
        return self.log


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def run(name, **variables):
            process = Process(name, tmp_path / f"{name}.log", variables)
            stack.enter_context(process.child)
            stack.callback(process.child.kill)
            return process

        yield run


@pytest.mark.parametrize("name", ALL)
def test_none_starts_without_a_secret_key(start, name):
    assert "RINGSIDE_SECRET_KEY is not set" in start(name, SECRET_KEY="").refusal()


@pytest.mark.parametrize(
    "name", ["api", *(pytest.param(name, marks=pytest.mark.long) for name in ("web", "worker", "engine"))]
)
def test_none_starts_on_a_newer_control_database(start, postgres, name):
    url = postgres.create_database()
    with psycopg.connect(url) as connection:
        connection.execute(
            "CREATE TABLE django_migrations AS SELECT 1 id, 'cluster' app, '9999_later' name, now() applied"
        )
    assert "from a newer Ringside" in start(name, CONTROL_URL=url).refusal()


def test_before_the_first_prepare_a_worker_says_to_run_it(start, postgres):
    assert "Run `ringside prepare`" in start("worker", CONTROL_URL=postgres.create_database()).refusal()


@pytest.mark.long
@pytest.mark.parametrize("name", ["web", "api", "engine"])
def test_before_the_first_prepare_the_others_wait_and_say_to_run_it(start, postgres, name):
    process = start(name, CONTROL_URL=postgres.create_database())
    process.wait_to_say("Run `ringside prepare`")
    assert process.child.poll() is None


@pytest.mark.parametrize("number", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.long)])
def test_an_api_that_waits_says_why_and_can_be_stopped(start, number):
    api = start("api")
    api.wait_to_say("The control database does not answer: connection")
    api.child.send_signal(number)
    assert api.child.wait(30) in (0, -number)
    assert "hush" not in api.log
    assert "Traceback" not in api.log


async def test_each_reason_to_wait_is_logged_once(monkeypatch, settings, caplog):
    settings.RINGSIDE_CONTROL_URL = "password=hush"
    down = UnavailableError("The control database is unavailable.")
    down.__cause__ = psycopg.OperationalError("hush is wrong")
    outcomes = iter([down, down, ProgrammingError("no such table"), None, None, EOFError()])

    async def load(_):
        if error := next(outcomes):
            raise error

    async def nothing(_):
        pass

    cluster = parts.ClusterClient("api")
    cluster.loaders = {Topic.TOPOLOGY: load}
    monkeypatch.setattr(parts, "LOAD_RETRY_S", 0)
    monkeypatch.setattr(parts, "in_control_database", nothing)
    with pytest.raises(EOFError):
        async with cluster.connected():
            pass
    unreachable, unprepared, unfounded = caplog.messages
    assert unreachable.endswith("does not answer: *** is wrong.")
    assert unprepared.endswith("no such table. Run `ringside prepare`.")
    assert unfounded.endswith("no ring yet. Run `ringside prepare`.")


def test_web_starts_without_the_control_database_and_logs_the_client_behind_a_proxy(start):
    web = start("web", PROXIES="1", LOG_LEVEL="debug")

    def listens():
        assert web.child.poll() is None, web.log
        with suppress(OSError), socket.create_connection(("127.0.0.1", web.port)):
            return True

    wait_for(listens, 120)
    connection = HTTPConnection("127.0.0.1", web.port, timeout=60)
    connection.request("GET", "/healthz", headers={"X-Forwarded-For": "192.0.2.1, 2001:db8::7"})
    assert connection.getresponse().status == 200
    connection.close()
    web.wait_to_say('"client"')
    (request,) = (json.loads(line) for line in web.log.splitlines() if '"client"' in line)
    assert request["client"] == "2001:db8::7"
    assert "The control database does not answer" in web.log
