"""The launcher from outside. The tests share one cluster, and each leaves it running."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import psycopg
import pytest

from console.common.launching import client
from console.launcher import processes
from console.launcher.folder import DataFolder
from storeengine.nodes.session import CONNECTION_OPTIONS
from tests.support.cluster import Cluster, free_ports, ringside
from tests.support.waiting import wait_for

KEY = {"id": {"S": "kept"}}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A cluster in an awkward folder, whose first start was killed while it made its databases."""
    cluster = Cluster(tmp_path_factory.mktemp("it's a long name " * 6), "--no-demo", "--nodes", 3)
    try:
        cluster.launch()
        wait_for(lambda: any(cluster.data.glob("control*")), interval_s=0.01)
        cluster.stop(signal.SIGKILL)
        cluster.flags = ["--no-demo"]
        dynamodb = cluster.start().client()
        dynamodb.create_table(
            TableName="kept",
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )
        dynamodb.get_waiter("table_exists").wait(TableName="kept", WaiterConfig={"Delay": 1})
        dynamodb.put_item(TableName="kept", Item=KEY)
        yield cluster
    finally:
        cluster.remove()


def kept_item(cluster):
    return cluster.client().get_item(TableName="kept", Key=KEY, ConsistentRead=True)["Item"]


def descendants(cluster):
    return psutil.Process(cluster.process.pid).children(recursive=True)


def kill_and_await_successor(cluster, name):
    pid = cluster.pids()[name]
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: cluster.pids()[name] not in (None, pid))


def test_greeting(own):
    assert own.output.startswith("Ringside is ready: 3 nodes")
    for fact in (own.url, own.api_url, own.password):
        assert fact in own.output


def test_env_is_for_eval(own):
    assert (own.data / "env").stat().st_mode & 0o777 == 0o600
    script = ringside("env", "--data", own.data).stdout + "/usr/bin/env"
    lines = subprocess.run(["/bin/sh", "-c", script], env={}, capture_output=True, text=True).stdout
    variables = dict(line.split("=", 1) for line in lines.splitlines())
    assert {name for name in variables if name.startswith(("AWS_", "RINGSIDE_")) and variables[name]} == {
        "AWS_ENDPOINT_URL_APPLICATION_AUTO_SCALING",
        "AWS_ENDPOINT_URL_DYNAMODB",
        "AWS_ENDPOINT_URL_DYNAMODB_STREAMS",
        "AWS_ENDPOINT_URL_KMS",
        "AWS_ENDPOINT_URL_SQS",
        "AWS_ENDPOINT_URL_STS",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_REGION",
        "AWS_DEFAULT_REGION",
        "RINGSIDE_URL",
        "RINGSIDE_TOKEN",
    }
    assert variables["AWS_ENDPOINT_URL_DYNAMODB"] == f"http://127.0.0.1:{own.api_port}"


@pytest.mark.parametrize("way", ["eval", "source"])
def test_env_leaves_nothing_of_a_real_session(own, way):
    real = {"AWS_SESSION_TOKEN": "real", "AWS_SECURITY_TOKEN": "real"}
    real |= {"AWS_CREDENTIAL_EXPIRATION": "2001-01-01T00:00:00Z"}
    script = (own.data / "env").read_text()
    assert all(line.startswith("export ") for line in script.splitlines())
    if way == "eval":
        real |= {"AWS_PROFILE": "real"}
        script = ringside("env", "--data", own.data, **real).stdout
    program = (
        "import boto3; client = boto3.client('dynamodb'); "
        "client.meta.events.register('before-send', lambda request, **_: print(*request.headers)); "
        "client.list_tables()"
    )
    done = subprocess.run(
        ["/bin/sh", "-c", f'{script}"$0" -c "$1"', sys.executable, program],
        env=real | {"AWS_EC2_METADATA_DISABLED": "true"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Authorization" in done.stdout
    assert "X-Amz-Security-Token" not in done.stdout


def test_only_the_two_ports_are_open(own):
    pids = own.pids()
    listening = {
        tuple(connection.laddr)
        for name in ("web", "api", "engine", "worker")
        for connection in psutil.Process(pids[name]).net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {("127.0.0.1", own.port), ("127.0.0.1", own.api_port)}


def test_forked_processes_show_their_own_commands(own):
    shown = {name: psutil.Process(own.pids()[name]).cmdline()[1:] for name in ("web", "engine")}
    assert shown == {"web": ["-m", "console.processes.web"], "engine": ["-m", "console", "engine"]}


def test_two_clusters_share_no_identity_or_secret(own, cluster):
    def drawn(one):
        with psycopg.connect(one.settings["RINGSIDE_CONTROL_URL"]) as control:
            rows = control.execute(
                "SELECT password FROM auth_user UNION ALL SELECT digest FROM accounts_token "
                "UNION ALL SELECT secret FROM accounts_accesskey"
            ).fetchall()
            urls = control.execute("SELECT url FROM cluster_node").fetchall()
        for (url,) in urls:
            with psycopg.connect(url, **CONNECTION_OPTIONS) as node:
                rows += node.execute("SELECT incarnation FROM node").fetchall()
        assert len(rows) >= 3 + len(urls)
        return [*rows, one.settings["RINGSIDE_SECRET_KEY"], one.password, one.env["AWS_ACCESS_KEY_ID"]]

    both = [*drawn(own), *drawn(cluster)]
    assert len(set(both)) == len(both)
    assert own.rest("GET", "nodes/", token=cluster.env["RINGSIDE_TOKEN"])[0] == 401


def test_other_commands_find_the_cluster(own):
    code = "from console.cluster.models import Node; print(Node.objects.count())"
    assert ringside("shell", "--no-imports", "-c", code, RINGSIDE_DATA=str(own.data)).stdout == "3\n"


def test_second_launcher_leaves_the_first_alone(own):
    before = own.pids()
    result = ringside("up", "--data", own.data, "--port", own.port, "--api-port", own.api_port)
    assert result.returncode == 1
    assert "is in use by another Ringside" in result.stderr
    assert own.pids() == before


def test_what_dies_is_restarted(own):
    names = ("n1", "control", "web", "api", "engine", "worker")
    for name in names:
        kill_and_await_successor(own, name)
    own.wait_healthy()
    wait_for(lambda: own.client(retries={"total_max_attempts": 8}).list_tables()["TableNames"])
    assert kept_item(own) == KEY
    lines = [f"Restarting {name}, which was ended by signal 9." for name in names]
    assert list(map(own.output.count, lines)) == [1] * len(names)


def test_client_crashes_and_revives_a_node(own, settings):
    settings.RINGSIDE_LAUNCHER_SOCKET = Path(own.settings["RINGSIDE_LAUNCHER_SOCKET"])
    postmaster = psutil.Process(client.pids()["n2"])
    victims = [postmaster, *postmaster.children()]
    client.begin_fault(1000, "crash", "n2", time.time() + 600)
    assert not any(map(processes.is_alive, victims))
    assert client.pids()["n2"] is None
    client.end_fault(1000)
    wait_for(lambda: client.pids()["n2"])
    own.wait_healthy()


@pytest.mark.parametrize("path", [None, Path("/nonexistent/socket")])
def test_client_without_a_launcher(settings, path):
    settings.RINGSIDE_LAUNCHER_SOCKET = path
    with pytest.raises(client.LauncherUnavailableError):
        client.pids()


@pytest.mark.long
def test_status_and_heal_without_the_control_database(own):
    for fault in ({"kind": "crash", "node": "n1"}, {"kind": "split", "zone": "a"}):
        assert own.rest("POST", "faults/", {**fault, "seconds": 300})[0] == 201
    assert "split of zone a" in ringside("status", "--data", own.data).stdout
    control = psutil.Process(own.pids()["control"])
    control.suspend()
    try:
        status = ringside("status", "--data", own.data).stdout
        assert "crash of n1" in status
        assert "The control database does not answer" in status
        assert ringside("heal", "--data", own.data).returncode == 0
        wait_for(lambda: own.pids()["n1"])
    finally:
        control.resume()
    own.wait_healthy()
    wait_for(lambda: "No faults." in ringside("status", "--data", own.data).stdout)


@pytest.mark.long
def test_stop_leaves_nothing_and_a_crash_outlasts_it(own):
    assert own.rest("POST", "faults/", {"kind": "crash", "node": "n3", "seconds": 300})[0] == 201
    children, run = descendants(own), DataFolder(own.data).recorded_run()
    assert own.stop(signal.SIGINT) == 0
    assert not any(map(processes.is_alive, children))
    assert not run.socket_folder.exists()

    own.start()
    assert kept_item(own) == KEY
    assert own.pids()["n3"] is None
    assert ringside("heal", "--data", own.data).returncode == 0
    own.wait_healthy()
    assert "No faults." in ringside("status", "--data", own.data).stdout


def test_children_die_with_the_launcher_and_it_starts_on_other_ports(own):
    children = descendants(own)
    own.stop(signal.SIGKILL)
    wait_for(lambda: not any(map(processes.is_alive, children)))
    own.port, own.api_port = free_ports(2)
    assert own.start().api_url == f"http://127.0.0.1:{own.api_port}"
    assert kept_item(own) == KEY


@pytest.mark.long
def test_the_next_start_clears_up_if_the_watchdog_died_too(own):
    children = descendants(own)
    (watchdog,) = (child for child in children if "console.launcher.run" in _command_line(child))
    watchdog.kill()
    own.stop(signal.SIGKILL)
    assert any(map(processes.is_alive, children))
    own.start()
    assert not any(map(processes.is_alive, children))
    assert kept_item(own) == KEY


def _command_line(process):
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []
