"""`ringside shake`, from outside."""

import json
import shlex
import signal
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from select import select
from xml.etree import ElementTree

import psutil
import pytest

from console.launcher.processes import is_alive
from tests.support.cluster import RINGSIDE, clean_environment, ringside
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

COUNTER = [sys.executable, "-S", str(Path(__file__).with_name("counter.py"))]
MEMBERS = {
    "TableName": "Members",
    "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}
HANGS = ["sh", "-c", "sleep 300 & echo $! > draft; mv draft begun; wait"]


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = {"Type": "AWS::DynamoDB::Table", "Properties": MEMBERS}
    Path("my table.json").write_text(json.dumps({"Resources": {"Members": table}}))


def sandboxes_of(cluster):
    return {one["id"]: one for one in cluster.rest("GET", "sandboxes/")[1]["results"]}


def marks(junit):
    return [mark.tag for mark in ElementTree.parse(junit).iterfind(".//testcase/*")]


@contextmanager
def hanging(cluster, *flags, **variables):
    """A shake whose first run is under way, with that run's child, and the ids of the sandboxes."""
    before = sandboxes_of(cluster)
    with subprocess.Popen(
        [*RINGSIDE, "shake", *flags, "--", *HANGS],
        env=clean_environment() | cluster.env | variables,
        stdout=subprocess.PIPE,
        text=True,
        # Tests that a shell started in the background ignore it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as shake:
        made = set()
        try:
            wait_for(Path("begun").exists, 60)
            made = sandboxes_of(cluster).keys() - before
            assert len(made) == 2
            yield shake, psutil.Process(int(Path("begun").read_text())), made
        finally:
            shake.kill()
            for sandbox in made:
                cluster.rest("DELETE", f"sandboxes/{sandbox}/")


@contextmanager
def relay(cluster):
    """An address of the cluster's console, and a way to make it refuse connections."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", cluster.port)) as far, suppress(OSError):
                others = {far: self.request, self.request: far}
                while data := (ready := select(list(others), [], [])[0][0]).recv(1 << 16):
                    others[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

        def cut():
            server.shutdown()
            server.server_close()

        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", cut
        finally:
            cut()


def test_a_finding_is_reported_and_can_be_repeated(cluster):
    before = sandboxes_of(cluster)
    Path(".ringside-accepted").write_text(f"{(unused := 'page:Scan:0123456789abcdef')}\n")
    # The user's own AWS_MAX_ATTEMPTS wins, and the check meets no fault.
    command = ["sh", "-c", 'test "$AWS_MAX_ATTEMPTS" = 7 && exec "$@"', "-", *COUNTER]
    flags = ["--load", "my table.json", "--check", shlex.join([*COUNTER, "check"])]
    flags += ["--json", "--junit", "shake.xml", "--html", "shake.html"]
    variables = cluster.env | {"AWS_MAX_ATTEMPTS": "7"}
    done = ringside("shake", *flags, "--", *command, **variables)

    assert done.returncode == 1, done.stdout + done.stderr
    report = json.loads(done.stdout)
    [finding], [row] = report["findings"], report["rows"]
    assert [(one["attribute"], one["clean"], one["shaken"]) for one in finding["differences"]] == [
        ("points", "1", "2")
    ]
    assert (row["cells"]["throttle"], report["unused_accepted"]) == ("gave-up", [unused])
    assert marks("shake.xml").count("failure") == 1
    assert "applied twice" in Path("shake.html").read_text()

    again = ringside(*shlex.split(finding["repeat"])[1:], **variables)
    assert again.returncode == 0, again.stderr
    assert "Ann has 2 points." in again.stderr
    assert "The fault hit UpdateItem on Members" in again.stderr
    assert sandboxes_of(cluster).keys() <= before.keys()


def test_a_repeat_exits_as_its_command_does(cluster):
    run = "throttle:PutItem:0123456789abcdef:0"
    command = ["sh", "-c", "echo $AWS_MAX_ATTEMPTS; exit 7"]
    done = ringside("shake", "--repeat", run, "--", *command, **cluster.env)
    assert (done.returncode, done.stdout) == (7, "2\n")
    assert "The fault hit nothing." in done.stderr


def test_a_command_that_cannot_be_run_gets_no_verdict_but_its_files(cluster):
    done = ringside("shake", "--junit", "shake.xml", "--", "./absent", **cluster.env)
    assert done.returncode == 2
    assert "./absent cannot be run" in done.stdout
    assert f"{cluster.url}/shakes/" in done.stdout
    assert marks("shake.xml") == ["error"]


def test_an_unwritable_file_is_refused_first(cluster):
    done = ringside("shake", "--html", "absent/shake.html", "--", "touch", "ran", **cluster.env)
    assert (done.returncode, Path("ran").exists()) == (2, False)
    assert "cannot be written" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_behind(cluster, number):
    with hanging(cluster) as (shake, child, made):
        shake.send_signal(number)
        assert "No verdict. It was stopped." in shake.communicate(timeout=60)[0]
        assert shake.returncode == -number
        assert not is_alive(child)
        assert not made & sandboxes_of(cluster).keys()


def test_a_killed_shake_leaves_only_what_soon_expires(cluster):
    Path("shake.xml").write_text("an earlier verdict")
    with hanging(cluster, "--junit", "shake.xml") as (shake, child, made):
        assert sandboxes_of(cluster)[min(made)]["idle_s"] < 60
        shake.kill()
        wait_for(lambda: not is_alive(child), 60)
    assert not Path("shake.xml").exists()


def test_a_lost_cluster_gives_no_verdict(cluster):
    with (
        relay(cluster) as (url, cut),
        hanging(cluster, "--json", "--junit", "shake.xml", RINGSIDE_URL=url) as (shake, child, _),
    ):
        cut()
        report = json.loads(shake.communicate(timeout=60)[0])
        assert (shake.returncode, report["verdict"], marks("shake.xml")) == (2, "unknown", ["error"])
        assert "did not answer" in report["summary"]
        assert not is_alive(child)
