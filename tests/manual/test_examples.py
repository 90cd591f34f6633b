"""A shake finds each mistake in examples/, and nothing in the mended services."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from pytest_ringside.shake_text import report_text
from pytest_ringside.throwaway import clean_environment
from tests.manual.test_manual import ROOT
from tests.manual.test_tutorial import assert_shows, boxes
from tests.support.cluster import RINGSIDE

# Far more than a shake needs, so that a busy machine leaves no fault untried.
BUDGET_S = 600
TIMES = int(os.environ.get("SHAKE_TIMES", "10"))

# The kind of each finding, with words from its sentence.
PLANTED = {
    "python": [
        ("unprocessed", "BatchWriteItem on Products"),
        ("dropped", "TransactWriteItems on Orders and Products"),
        ("dropped", "SendMessage on order-events"),
        ("twice", "`ADD points` on Members"),
        ("duplicate", "`ADD points` on Members"),
        ("stale", "GetItem on Members"),
        ("page", "Query on Orders:"),
    ],
    "javascript": [
        ("unprocessed", "BatchGetItem on Products"),
        ("dropped", "UpdateItem on Members"),
        ("own-write", "PutItem on Orders"),
        ("stale", "Query on Orders/ByDate"),
        ("page", "Scan on Orders"),
        ("order", "SendMessage on order-events"),
    ],
}


@pytest.fixture(scope="module")
def python():
    return sys.executable, "examples/python/scenario.py"


@pytest.fixture(scope="module")
def javascript(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples") / "javascript"
    shutil.copytree(ROOT / "examples/javascript", folder, ignore=shutil.ignore_patterns("node_modules"))
    options = "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"
    subprocess.run(["npm", "install", *options], cwd=folder, check=True)
    return "node", folder / "scenario.js"


def shake(cluster, *arguments):
    """Its exit status and its report."""
    shaken = subprocess.run(
        [*RINGSIDE, "shake", "--data", cluster.data, "--json", f"--seconds={BUDGET_S}", *arguments],
        cwd=ROOT,
        env=clean_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert shaken.stdout, shaken.stderr
    return shaken.returncode, json.loads(shaken.stdout)


def assert_finds_only(report, planted):
    def as_planted(finding):
        kind, sentence = finding["mistake"], finding["summary"]
        return next((one for one in planted if one[0] == kind and one[1] in sentence), (kind, sentence))

    assert sorted(map(as_planted, report["findings"])) == sorted(planted), report_text(report)
    assert report["done"] == report["planned"], report_text(report)


@pytest.mark.exhaustive
@pytest.mark.timeout(BUDGET_S + 120)
def test_the_tutorials_shake_finds_each_mistake_in_python(cluster):
    ((command, promised),) = (box for box in boxes() if box[0].startswith("ringside shake"))
    typed = shlex.split(command.partition("||")[0])[2:]
    status, report = shake(cluster, *(sys.executable if word == "python" else word for word in typed))
    assert_finds_only(report, PLANTED["python"])
    assert_shows(f"{report_text(report)}\nExit status {status}\n", promised)


@pytest.mark.exhaustive
@pytest.mark.timeout(TIMES * BUDGET_S + 120)
@pytest.mark.parametrize("service", ["flawed", "mended"])
@pytest.mark.parametrize("language", PLANTED)
def test_every_shake_finds_each_mistake_and_nothing_else(cluster, request, capsys, language, service):
    command = *request.getfixturevalue(language), service
    planted = PLANTED[language] if service == "flawed" else []
    for number in range(1, TIMES + 1):
        status, report = shake(cluster, "--load", "examples/tables.yaml", "--", *command)
        with capsys.disabled():
            took = f"{report['runs']} runs in {report['seconds']:.0f} s"
            print(f"\n{language} {service}, {number} of {TIMES}: {took}. {report['summary']}", end=" ")
        assert_finds_only(report, planted)
        assert status == (1 if planted else 0), report_text(report)
