"""The plugin as an application's developer meets it: in a pytest run of their own."""

import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.cluster import clean_environment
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


def test_a_run_that_does_not_use_it_imports_nothing(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import sys\n"
        "def test_idle():\n"
        "    assert 'pytest_ringside.plugin' in sys.modules\n"
        "    assert not {'boto3', 'console', 'django', 'storeengine'} & set(sys.modules)\n"
        "def test_in_use():\n"
        "    import pytest_ringside.sandbox, pytest_ringside.throwaway\n"
        "    assert 'django' not in sys.modules\n"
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
