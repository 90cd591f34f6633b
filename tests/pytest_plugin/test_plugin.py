"""The plugin as an application's developer meets it: in a pytest run of their own."""

import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.cluster import clean_environment
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

MANUAL = Path(__file__).parents[2] / "docs/guides/pytest.md"

CLEANING_UP = """
import boto3, pytest

def test_that_fails_inside_a_fault(ringside, ringside_env):
    table = ringside.create_table(TableName="left-by-a-test", pk="B")
    block = ringside.fault("error", table=table, key={"pk": b"a"})
    block.__enter__()
    assert boto3.client("dynamodb").scan(TableName=table)["Count"] == "on purpose"

def test_a_refused_fault(ringside):
    with ringside.fault("error", operations="Putitem"):
        pass
"""
BREAKING = """
def test_breaks(ringside):
    table = ringside.resource().Table(ringside.create_table(pk="S"))
    with ringside.fault("crash", node="n1"):
        table.put_item(Item={"pk": "a"})
    with ringside.fault("crash", process="control"):
        assert table.get_item(Key={"pk": "a"}, ConsistentRead=True)["Item"] == {"pk": "a"}

def test_starts_healthy(ringside_cluster):
    assert {node["state"] for node in ringside_cluster.rest("GET", "nodes/")["results"]} == {"live"}
    assert ringside_cluster.rest("GET", "faults/")["results"] == []
"""
OWN_CODE = """
import os, subprocess, sys
import boto3, pytest

def make(client, name, **members):
    client.create_table(
        TableName=name,
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
        **members,
    )
    client.get_waiter("table_exists").wait(TableName=name, WaiterConfig={"Delay": 0.1, "MaxAttempts": 600})

def names(client):
    return set(client.list_tables()["TableNames"])
"""
LEFTOVERS = """
@pytest.fixture(scope="module")
def wide(ringside_cluster):
    client = ringside_cluster.client()
    yield lambda: make(client, "plugin-wide")
    client.delete_table(TableName="plugin-wide")

def test_makes(wide, ringside_env, ringside_client):
    wide()
    make(ringside_client, "plugin-client", DeletionProtectionEnabled=True)
    make(boto3.client("dynamodb"), "plugin-env")
    boto3.client("sqs").create_queue(QueueName="plugin-queue")
    code = "import boto3; boto3.client('sqs').create_queue(QueueName='plugin-other')"
    subprocess.run([sys.executable, "-c", code], check=True)

def test_finds(wide, ringside, ringside_client):
    assert {name for name in names(ringside_client) if name.startswith("plugin-")} == {"plugin-wide"}
    urls = ringside.client("sqs").list_queues(QueueNamePrefix="plugin-").get("QueueUrls", [])
    assert " ".join(url.rpartition("/")[2] for url in urls) == os.environ["SPARED"]
"""
LAGGING = """
def test_an_index_of_the_sandbox_lags(ringside):
    keys = [{"AttributeName": "sk", "KeyType": "HASH"}]
    index = {"IndexName": "by-sk", "KeySchema": keys, "Projection": {"ProjectionType": "ALL"}}
    table, client = ringside.create_table(pk="S", sk="S", GlobalSecondaryIndexes=[index]), ringside.client()
    with ringside.fault("index-lag", table=table, index="by-sk", delay_ms=60_000):
        client.put_item(TableName=table, Item={"pk": {"S": "a"}, "sk": {"S": "b"}})
        assert client.scan(TableName=table, IndexName="by-sk")["Count"] == 0
"""
RESETS = """
@pytest.fixture(scope="module")
def users(ringside_cluster):
    make(ringside_cluster.client(), "Users")
    ringside_cluster.client().put_item(TableName="Users", Item={"pk": {"S": "ada"}})
    ringside_cluster.save()

@pytest.mark.parametrize("turn", range(2))
def test_starts_from_the_save(users, ringside_client, ringside_sandbox, turn):
    assert names(ringside_client) == {"Users"}
    assert ringside_client.scan(TableName="Users", ConsistentRead=True)["Items"] == [{"pk": {"S": "ada"}}]
    ringside_client.delete_item(TableName="Users", Key={"pk": {"S": "ada"}})
    ringside_client.put_item(TableName="Users", Item={"pk": {"S": "bob"}})
"""
WORKERS = """
import pathlib, time

def test_users(ringside_env, ringside_cluster, worker_id):
    client, item = boto3.client("dynamodb"), {"pk": {"S": worker_id}}
    make(client, "Users")
    client.put_item(TableName="Users", Item=item)
    pathlib.Path(f"{worker_id}.url").write_text(ringside_cluster.url)
    deadline = time.monotonic() + 120
    while len(list(pathlib.Path().glob("*.url"))) < int(os.environ["PYTEST_XDIST_WORKER_COUNT"]):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert client.scan(TableName="Users", ConsistentRead=True)["Items"] == [item]

def test_a_fault_on_a_node_is_had_alone(ringside):
    with ringside.fault("slow", node="n1", delay_ms=1) as fault:
        assert [one["id"] for one in ringside.cluster.outside.each("faults/")] == [fault.id]
"""
COPIES = """
from conftest import early

def test_without_fixtures(worker_id):
    early.put_item(TableName="Users", Item={"pk": {"S": worker_id}})

def test_with_them(ringside_client, worker_id):
    items = ringside_client.scan(TableName="Users", ConsistentRead=True)["Items"]
    assert {item["pk"]["S"] for item in items} == {"loaded", worker_id}
"""


def run_pytest(folder, *options, **variables):
    """`-p ringside` finds the plugin by its entry point. The other installed plugins are left out."""
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "ringside", "-rA", f"--basetemp={folder / 'tmp'}", *options],
        cwd=folder,
        env=clean_environment() | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"} | variables,
        capture_output=True,
        text=True,
    ).stdout


def write_example(folder):
    example, correction = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[:2]
    (folder / "test_example.py").write_text(example)
    (folder / "test_corrected.py").write_text(example + correction)


def check_example(output):
    assert "FAILED test_example.py::test_a_visit_counts_once - assert 2 == 1" in output
    assert "PASSED test_corrected.py::test_a_visit_counts_once" in output
    assert "ERROR" not in output


def processes_in(folder):
    """Every process of a cluster works in its folder."""
    return [each for each in psutil.process_iter(["cwd"]) if str(folder) in (each.info["cwd"] or "")]


def test_the_manuals_example_catches_a_counter_that_counts_twice(cluster, tmp_path):
    write_example(tmp_path)
    check_example(run_pytest(tmp_path, f"--ringside-data={cluster.data}"))


def test_a_failed_test_leaves_no_fault_or_table(cluster, tmp_path):
    (tmp_path / "test_it.py").write_text(CLEANING_UP)
    output = run_pytest(tmp_path, "--ringside-attach", **cluster.env)
    assert "test_that_fails_inside_a_fault - AssertionError: assert 0 == 'on purpose'" in output
    assert re.search("FAILED .*test_a_refused_fault - .*no operation .Putitem", output)
    assert "ERROR" not in output
    assert cluster.rest("GET", "faults/")[1]["results"] == []
    assert "left-by-a-test" not in cluster.client().list_tables()["TableNames"]


def sandbox_names(cluster):
    return [one["name"] for one in cluster.rest("GET", "sandboxes/")[1]["results"]]


def test_in_the_default_sandbox_only_what_the_tests_own_clients_made_is_deleted(cluster, tmp_path):
    (tmp_path / "test_it.py").write_text(OWN_CODE + LEFTOVERS)
    output = run_pytest(tmp_path, f"--ringside-data={cluster.data}", SPARED="plugin-other")
    assert cluster.rest("DELETE", "queues/plugin-other/")[0] == 204
    assert "2 passed in" in output, output


def test_a_cluster_that_is_found_lends_a_sandbox(cluster, tmp_path):
    (tmp_path / "test_a.py").write_text(OWN_CODE + LEFTOVERS + LAGGING)
    (tmp_path / "test_b.py").write_text(OWN_CODE + RESETS)
    found = {name: cluster.env[name] for name in ("RINGSIDE_URL", "RINGSIDE_TOKEN")}
    before = cluster.client().list_tables()["TableNames"]
    output = run_pytest(tmp_path, SPARED="", **found)
    assert "5 passed in" in output, output
    # An earlier test's table may have been on its way out.
    assert set(cluster.client().list_tables()["TableNames"]) <= set(before)
    assert "pytest" not in sandbox_names(cluster)


def test_a_sandboxs_token_is_enough(cluster, tmp_path):
    write_example(tmp_path)
    (tmp_path / "test_x.py").write_text(OWN_CODE + LEFTOVERS)
    (tmp_path / "test_y.py").write_text(OWN_CODE + RESETS)
    with sandbox(cluster) as inside:
        output = run_pytest(tmp_path, SPARED="", **inside.env)
        assert inside.client().list_tables()["TableNames"] == ["Users"], output
    check_example(output)
    assert "1 failed, 5 passed" in output, output


def test_workers_that_start_in_a_sandbox_each_get_a_copy_of_it(cluster, tmp_path):
    (tmp_path / "conftest.py").write_text("import boto3; early = boto3.client('dynamodb')")
    (tmp_path / "test_it.py").write_text(COPIES)
    keys = {"KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}], "BillingMode": "PAY_PER_REQUEST"}
    keys["AttributeDefinitions"] = [{"AttributeName": "pk", "AttributeType": "S"}]
    with sandbox(cluster) as inside:
        assert inside.rest("POST", "tables/", {"TableName": "Users", **keys})[0] == 201
        inside.client().put_item(TableName="Users", Item={"pk": {"S": "loaded"}})
        output = run_pytest(tmp_path, "-p", "xdist", "-n2", "--dist=each", **inside.env)
        assert "4 passed in" in output, output
        assert inside.client().scan(TableName="Users", ConsistentRead=True)["Count"] == 1
        assert inside.id not in [one["parent_id"] for one in cluster.rest("GET", "sandboxes/")[1]["results"]]


@pytest.mark.long
def test_eight_workers_share_a_cluster_and_each_has_a_table_called_users(tmp_path):
    (tmp_path / "test_it.py").write_text(OWN_CODE + WORKERS)
    output = run_pytest(tmp_path, "-p", "xdist", "-n8", "--dist=each")
    assert "16 passed in" in output, output
    assert len({file.read_text() for file in tmp_path.glob("*.url")}) == 1
    wait_for(lambda: not processes_in(tmp_path))


def test_a_run_that_does_not_use_it_imports_nothing(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import sys\n"
        "def test_idle():\n"
        "    assert 'pytest_ringside.plugin' in sys.modules\n"
        "    assert not {'boto3', 'console', 'django', 'storeengine'} & set(sys.modules)\n"
        "def test_in_use():\n"
        "    import pytest_ringside.sandbox, pytest_ringside.throwaway\n"
        "    assert not {'console', 'django'} & set(sys.modules)\n"
        "def test_needs_a_cluster(ringside):\n"
        "    pass\n"
    )
    output = run_pytest(tmp_path, "--ringside-data=nowhere")
    assert "2 passed, 1 error" in output
    assert f"No cluster runs in {tmp_path / 'nowhere'}" in output


@pytest.mark.long
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--ringside-attach"], "--ringside-attach needs RINGSIDE_URL, RINGSIDE_TOKEN"),
        (["--ringside-attach", "--ringside-nodes=3"], "Give only one of"),
        (["--ringside-nodes=0"], "Ringside did not start"),
    ],
)
def test_a_cluster_that_cannot_be_had_is_explained(tmp_path, options, message):
    write_example(tmp_path)
    output = run_pytest(tmp_path, *options)
    assert "2 errors" in output
    assert message in output


@pytest.mark.long
def test_a_throwaway_cluster_runs_the_example_recovers_and_leaves_only_logs(tmp_path):
    write_example(tmp_path)
    (tmp_path / "test_breaking.py").write_text(BREAKING)
    output = run_pytest(tmp_path)
    check_example(output)
    assert "1 failed, 3 passed" in output
    data = tmp_path / "tmp/ringside0/data"
    assert [(data / name).exists() for name in ("logs", "nodes", "control")] == [True, False, False]
    wait_for(lambda: not processes_in(tmp_path))


@pytest.mark.long
def test_a_throwaway_cluster_stops_when_pytest_is_killed(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import os, signal\n"
        "def test_dies(ringside_client):\n"
        "    ringside_client.list_tables()\n"
        "    open('served', 'w').close()\n"
        "    os.kill(os.getpid(), signal.SIGKILL)\n"
    )
    run_pytest(tmp_path)
    assert (tmp_path / "served").exists()
    wait_for(lambda: not processes_in(tmp_path), 60)
    assert not (tmp_path / "tmp/ringside0/data/nodes").exists()
