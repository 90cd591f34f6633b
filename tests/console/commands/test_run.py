"""`ringside run`, `ringside sandbox` and `--load`."""

import json
import os
import pty
import shlex
import signal
import subprocess
import sys

import boto3
import psutil
import pytest

from console.launcher.processes import is_alive
from pytest_ringside.variables import confined
from tests.support.cluster import RINGSIDE, clean_environment, free_ports, ringside
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

SHOW_TABLES = (
    sys.executable,
    "-c",
    """import boto3, json
db = boto3.client("dynamodb")
names = db.list_tables()["TableNames"]
keys = lambda name: sorted(item["pk"]["S"] for item in db.scan(TableName=name)["Items"])
print(json.dumps({name: keys(name) for name in names}))
""",
)


def design(folder, *names):
    keys = {
        "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}],
        "BillingMode": "PAY_PER_REQUEST",
    }
    tables = {
        name: {"Type": "AWS::DynamoDB::Table", "Properties": {"TableName": name, **keys}} for name in names
    }
    return written(folder / "template.json", json.dumps({"Resources": tables}))


def written(path, text):
    path.write_text(text)
    return path


def run(cluster, *arguments):
    return ringside("run", *arguments, **cluster.env)


def started(*arguments, variables, **options):
    command = [*RINGSIDE, "run", "--", *arguments]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
    return subprocess.Popen(command, env=clean_environment() | variables, text=True, **options)


def is_revoked(cluster, token):
    return cluster.rest("GET", "tables/", token=token.strip())[0] == 401


def test_nothing_that_leads_to_real_aws_is_left():
    real = [
        "AWS_PROFILE",
        "AWS_SESSION_TOKEN",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_ROLE_ARN",
        "AWS_SECRET_KEY",
    ]
    real += [
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        "AWS_ENDPOINT_URL_S3",
        "AWS_ENDPOINT_URL",
        "AWS_CONFIG_FILE",
    ]
    kept = {"AWS_MAX_ATTEMPTS": "2", "AWS_S3_BUCKET": "mine", "http_proxy": "http://127.0.0.1:1"}
    found = confined(dict.fromkeys(real, "real") | kept, {"AWS_ENDPOINT_URL_DYNAMODB": "http://127.0.0.1:2"})
    assert "real" not in found.values()
    assert found.items() >= kept.items()
    assert found["AWS_SHARED_CREDENTIALS_FILE"] == os.devnull
    assert (found["AWS_ENDPOINT_URL"], found["no_proxy"]) == ("http://127.0.0.1:2", "127.0.0.1")


def test_input_output_and_status_pass_through_and_the_sandbox_goes(cluster):
    with started("sh", "-c", "cat; echo $RINGSIDE_TOKEN; exit 7", variables=cluster.env) as process:
        said, token = process.communicate("hello\n")[0].splitlines()
    assert (said, process.returncode) == ("hello", 7)
    assert is_revoked(cluster, token)
    assert run(cluster, "--", "no-such-program").returncode == 127


def test_a_signal_reaches_the_command_and_its_death_is_ours(cluster):
    with started("sh", "-c", "echo $RINGSIDE_TOKEN; exec cat", variables=cluster.env) as process:
        token = process.stdout.readline()
        assert not is_revoked(cluster, token)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert is_revoked(cluster, token)


def test_ctrl_c_at_a_terminal_comes_once(cluster):
    script = """import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
print(sys.stdin.isatty(), flush=True)
while True:
    number = signal.sigwait([signal.SIGINT, signal.SIGTERM])
    print(number.name, flush=True)
    if number == signal.SIGTERM:
        break
"""
    keyboard, terminal = pty.openpty()
    name = os.ttyname(terminal)
    options = {"stdin": terminal, "start_new_session": True, "preexec_fn": lambda: os.open(name, os.O_RDWR)}
    with started(sys.executable, "-c", script, variables=cluster.env, **options) as process:
        assert process.stdout.readline() == "True\n"
        # Held, so that a copy of the signal could not merge with the first.
        process.send_signal(signal.SIGSTOP)
        os.write(keyboard, b"\x03")
        first = process.stdout.readline()
        process.send_signal(signal.SIGCONT)
        process.terminate()
        assert (first, process.stdout.read()) == ("SIGINT\n", "SIGTERM\n")
    os.close(keyboard)
    os.close(terminal)


def test_files_are_loaded_in_any_order_and_a_nested_run_shares_them(cluster, tmp_path):
    batch = {name: [{"PutRequest": {"Item": {"pk": {"S": "batch"}}}}] for name in ("Users", "Orders")}
    files = [
        written(tmp_path / "Users.csv", "pk,age\nann,3\n"),
        design(tmp_path, "Users", "Orders"),
        f"Orders={written(tmp_path / 'more.jsonl', json.dumps({'pk': 'o1'}))}",
        written(tmp_path / "seed.json", json.dumps(batch)),
    ]
    done = run(
        cluster, "--stale", *(f"--load={file}" for file in files), "--", *RINGSIDE, "run", *SHOW_TABLES
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"Users": ["ann", "batch"], "Orders": ["batch", "o1"]}
    assert "Already in sandbox" in done.stderr


def test_a_file_that_does_not_load_whole_stops_the_run(cluster, tmp_path):
    items = written(tmp_path / "items.jsonl", '{"pk": "a"}\n{"other": "b"}\n')
    for flag, reason in [(items, "--load TABLE="), (f"Users={items}", "line 2")]:
        done = run(cluster, "--load", design(tmp_path, "Users"), "--load", flag, "--", "echo", "ran")
        assert (done.returncode, done.stdout) == (125, "")
        assert reason in done.stderr


def test_a_sandbox_is_made_listed_and_deleted_by_name(cluster, tmp_path):
    name = tmp_path.name
    lines = ringside("sandbox", "create", name, **cluster.env).stdout.splitlines()
    inside = dict(shlex.split(line)[1].split("=", 1) for line in lines)
    assert [line.split()[-1] for line in ringside("sandbox", "list", **inside).stdout.splitlines()] == [
        "NAME",
        name,
    ]
    assert "Give a sandbox's id" in ringside("sandbox", "delete", **cluster.env).stderr
    assert ringside("sandbox", "delete", name, **cluster.env).returncode == 0
    assert is_revoked(cluster, inside["RINGSIDE_TOKEN"])


def test_a_name_that_is_a_number_is_not_taken_for_an_id(cluster):
    with sandbox(cluster) as other, sandbox(cluster, name=str(other.id)) as named:
        refused = ringside("sandbox", "delete", other.id, **cluster.env)
        assert f"{other.id:012} or {named.id:012}" in refused.stderr
        done = ringside("sandbox", "delete", f"{named.id:012}", **cluster.env)
        assert done.stdout == f"Sandbox {named.id} is deleted.\n"


def test_a_sandbox_is_saved_copied_and_reset(cluster, tmp_path):
    script = """set -e
        "$@" sandbox save
        "$@" import --table Users "$MORE"
        "$@" sandbox reset
    """
    files = [design(tmp_path, "Users"), written(tmp_path / "Users.csv", "pk\nann\n")]
    more = written(tmp_path / "more.csv", "pk\nbob\n")
    with sandbox(cluster) as original:
        command = [*(f"--load={file}" for file in files), "--", "sh", "-c", script, "sh", *RINGSIDE]
        done = ringside("run", *command, MORE=str(more), **original.env)
        assert done.returncode == 0, done.stderr
        lines = ringside("sandbox", "create", "--copy-of", original.id, **cluster.env).stdout.splitlines()
    copy = dict(shlex.split(line)[1].split("=", 1) for line in lines)
    assert json.loads(ringside("run", *SHOW_TABLES, **copy).stdout) == {"Users": ["ann"]}
    assert ringside("sandbox", "delete", **copy).returncode == 0


def test_stale_is_set_on_the_sandbox(cluster):
    script = "from console.commands.client import RestClient\n"
    script += "print(*RestClient.from_environment().every('sandboxes/'))"
    assert "'stale_ms': 250" in run(cluster, "--stale=250", "--", sys.executable, "-c", script).stdout


@pytest.mark.long
def test_a_throwaway_cluster_ends_even_if_run_is_killed(tmp_path):
    variables = {"TMPDIR": str(tmp_path), "RINGSIDE_DATA": str(tmp_path / "absent")}
    with started("sh", "-c", "echo $RINGSIDE_URL; exec cat", variables=variables) as process:
        assert process.stdout.readline().startswith("http://127.0.0.1:")
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    wait_for(lambda: not any(map(is_alive, family)), 60)
    assert list(tmp_path.glob("ringside-*")) == []


@pytest.mark.long
def test_a_second_up_takes_a_new_key_and_does_not_load_again(tmp_path):
    data, (port, api_port) = tmp_path / "data", free_ports(2)
    up = [
        "up",
        "--detach",
        f"--data={data}",
        f"--port={port}",
        f"--api-port={api_port}",
        "--nodes=1",
        "--no-demo",
    ]
    up += ["--load", design(tmp_path, "Users"), "--load", written(tmp_path / "Users.csv", "pk\nann\nbob\n")]

    def client(key_id, secret):
        keys = {"aws_access_key_id": key_id, "aws_secret_access_key": secret}
        return boto3.client("dynamodb", "us-east-1", endpoint_url=f"http://127.0.0.1:{api_port}", **keys)

    try:
        first = ringside(*up, RINGSIDE_AWS_KEY="local:one")
        assert first.returncode == 0, first.stderr
        client("local", "one").delete_item(TableName="Users", Key={"pk": {"S": "ann"}})
        ringside("down", "--data", data)
        assert ringside(*up, RINGSIDE_AWS_KEY="local:two").returncode == 0
        assert client("local", "two").scan(TableName="Users")["Items"] == [{"pk": {"S": "bob"}}]
        assert "AWS_SECRET_ACCESS_KEY=two\n" in (data / "env").read_text()
        assert (
            ringside("run", "--data", data, "printenv", "RINGSIDE_URL").stdout == f"http://127.0.0.1:{port}\n"
        )
    finally:
        ringside("down", "--data", data)
