"""`pytest --ringside-shake`, in pytest runs of an application's own."""

import re
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pytest_ringside.shaking.calls import Call, refusal, spared
from pytest_ringside.shaking.limits import Limit, Overdue
from tests.pytest_plugin.test_plugin import run_pytest
from tests.support.cluster import clean_environment
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

# A busy machine must not use up the time.
SHAKE = "--ringside-shake", "--ringside-shake-seconds=600"

APPLICATION = """
import boto3

table = boto3.resource("dynamodb").Table("Visits")

def count(page):
    table.update_item(Key={"pk": page}, UpdateExpression="ADD n :n", ExpressionAttributeValues={":n": 1})

def note(page):
    table.put_item(Item={"pk": page})
"""
CONFTEST = """
import pytest, app

@pytest.fixture(scope="session")
def visits():
    app.table.meta.client.create_table(
        TableName="Visits",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
    )
    app.table.wait_until_exists(WaiterConfig={"Delay": 0.1, "MaxAttempts": 600})
    return app.table
"""
SUITE = """
import collections, pytest, app

runs = collections.Counter()

@pytest.fixture
def counted(request):
    runs[request.node.name] += 1

@pytest.fixture
def arranged(visits):
    app.count("arranged")

class TestCounter:
    def test_counts(self, counted, arranged, visits):
        assert not vars(self)
        self.has_run = True
        app.count("home")
        assert visits.get_item(Key={"pk": "home"})["Item"]["n"] == 1

def test_idle(counted):
    pass

def test_fails(counted, visits):
    app.count("failing")
    assert 1 == 2

def test_skips(counted, visits):
    app.count("skipping")
    pytest.skip()

@pytest.mark.xfail
def test_expected(counted, visits):
    app.count("expected")
    assert 1 == 2

def test_own_fault(counted, visits, ringside):
    with ringside.fault("error-after-write", count=1):
        app.count("twice")

def test_afterwards(visits, ringside_cluster, ringside):
    assert runs.pop("test_counts") > 3 and set(runs.values()) == {1}
    found = {one["pk"]: one["n"] for one in visits.scan(ConsistentRead=True)["Items"]}
    assert found == {"arranged": 1, "home": 1, "failing": 1, "skipping": 1, "expected": 1, "twice": 2}
"""
INTERRUPTED = """
import pathlib, time, app

def test_waits(visits):
    app.count("home")
    if visits.get_item(Key={"pk": "home"}, ConsistentRead=True)["Item"]["n"] == 2:
        pathlib.Path("under-a-fault").touch()
        time.sleep(600)
"""
SOUND = """
import app

def test_notes(visits):
    app.note("home")
    assert "Item" in visits.get_item(Key={"pk": "home"})

def test_with_fixtures(ringside, ringside_client):
    table = ringside.create_table(pk="S")
    ringside_client.update_item(
        TableName=table,
        Key={"pk": {"S": "a"}},
        UpdateExpression="ADD n :n",
        ExpressionAttributeValues={":n": {"N": "1"}},
    )
"""
UNREPEATABLE = """
import app

seen = []

def test_remembers(visits):
    app.note("home")
    seen.append(1)
    assert seen == [1]
"""


def write(folder, tests):
    for name, text in {"app": APPLICATION, "conftest": CONFTEST, "test_it": tests}.items():
        (folder / f"{name}.py").write_text(text)


def sandbox_ids(cluster):
    return {one["id"] for one in cluster.rest("GET", "sandboxes/")[1]["results"]}


def test_a_finding_fails_its_test_and_the_others_are_as_they_were(cluster, tmp_path):
    write(tmp_path, SUITE)
    before = sandbox_ids(cluster)
    output = run_pytest(tmp_path, *SHAKE, "--ringside-attach", "--junitxml=j.xml", **cluster.env)
    assert "2 failed, 2 passed, 2 skipped, 1 xfailed in" in output, output
    assert "test_afterwards\n  no verdict: It failed when run again" in output
    assert re.search(r"test_counts\n  finding: .* applied twice.* \(app.py:7 in count\)\n", output), output
    assert "test_own_fault\n  not shaken: It sets faults of its own." in output
    assert re.search(r"Shook 1 test in \d+ runs: 1 finding\.", output), output
    cases = {one.get("name"): one for one in ElementTree.parse(tmp_path / "j.xml").iter("testcase")}
    assert len(cases) == 7
    assert "assert Decimal('2') == 1" in cases["test_counts"].find("failure").text
    assert sandbox_ids(cluster) <= before

    command = shlex.split(re.search(r"^ +pytest (--ringside-shake-repeat.*)", output, re.MULTILINE)[1])
    output = run_pytest(tmp_path, *command, **cluster.env)
    assert "assert Decimal('2') == 1" in output, output
    assert "repeated: The fault hit" in output


def test_no_verdict_is_no_pass(cluster, tmp_path):
    write(tmp_path, UNREPEATABLE)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "ringside", "-rs", *SHAKE, "--ringside-attach"],
        cwd=tmp_path,
        env=clean_environment() | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | cluster.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2, done.stdout
    assert "Ringside's shake gave no verdict: It failed when run again" in done.stdout
    assert " 1 skipped in " in done.stdout


@pytest.mark.exhaustive
def test_workers_shake_side_by_side_and_an_accepted_finding_passes(cluster, tmp_path):
    write(tmp_path, SOUND)
    options = *SHAKE, f"--ringside-data={cluster.data}"
    output = run_pytest(tmp_path, *options, "-p", "xdist", "-n2")
    assert "PASSED test_it.py::test_notes" in output, output
    assert re.search(r"test_with_fixtures\n  finding: .*\(test_it.py:10 in test_with_fixtures\)", output)
    assert re.search(r"Shook 2 tests in \d+ runs: 1 finding\.", output), output

    (tmp_path / ".ringside-accepted").write_text(re.search(r"resent:UpdateItem:\w+  #.*", output)[0])
    output = run_pytest(tmp_path, *options, "-k", "fixtures")
    assert "0 findings, and 1 accepted." in output, output
    assert "1 passed" in output


@pytest.mark.long
def test_ctrl_c_under_a_fault_leaves_nothing(cluster, tmp_path):
    write(tmp_path, INTERRUPTED)
    with sandbox(cluster) as inside:
        command = [sys.executable, "-m", "pytest", "-p", "ringside", *SHAKE]
        variables = clean_environment() | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | inside.env
        with subprocess.Popen(command, cwd=tmp_path, env=variables) as process:
            try:
                wait_for((tmp_path / "under-a-fault").exists)
            finally:
                process.send_signal(signal.SIGINT)
        assert process.returncode == pytest.ExitCode.INTERRUPTED
        assert inside.rest("GET", "faults/")[1]["results"] == []
        assert [one["state"] for one in inside.rest("GET", "shakes/")[1]["results"]] == ["ended"]


def test_a_hang_is_stopped_even_if_it_catches_the_first_attempt():
    def hang():
        with suppress(Overdue):
            limit.start(0.01)
            threading.Event().wait()
        threading.Event().wait()

    limit = Limit()
    with pytest.raises(Overdue):
        limit.guard(hang)
    assert limit.was_reached


@pytest.mark.parametrize(
    ("url", "key", "is_refused"),
    [
        ("http://127.0.0.1:8000/", "RBOXAAAA", False),
        ("http://localhost:8000/", "AKIAAAAA", True),
        ("http://127.0.0.1:9000/", "AKIAAAAA", False),
        ("https://dynamodb.eu-west-1.amazonaws.com/", "RBOXAAAA", True),
        ("https://dynamodb.eu-west-1.api.aws/", "RBOXAAAA", True),
    ],
)
def test_requests_keep_to_the_sandbox(url, key, is_refused):
    assert bool(refusal(url, f"AWS4-HMAC-SHA256 Credential={key}/x", "http://127.0.0.1:8000")) == is_refused


def test_a_tests_own_calls_are_spared():
    test, helper, app = (compile("", name, "exec") for name in ("/test_a.py", "/test_a.py", "/app.py"))

    def spared_of(*calls):
        made = [Call(str(place), kind == "read", code, 1) for place, (kind, code) in enumerate(calls)]
        return spared(made, Path("/test_a.py"), test)

    assert spared_of(("write", test), ("write", app), ("read", app), ("read", helper)) == ["0", "3"]
    assert spared_of(("read", test), ("write", test), ("read", helper), ("read", test)) == ["3"]
