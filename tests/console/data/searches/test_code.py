"""The code that is written for a search runs as it is, and finds what the search finds."""

import ast
import json
import subprocess
import sys

import pytest

from pytest_ringside.throwaway import clean_environment
from tests.support.shelf import awkward_shelf

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def shelf(cluster):
    with awkward_shelf(cluster) as shelf:
        yield shelf


def code_of(shelf, request):
    status, programs = shelf.cluster.rest("POST", "tables/-shelf/code/", {"Query": request})
    assert status == 200, programs
    assert all(shelf.cluster.api_url in program for program in programs.values())
    return programs


def run(shelf, folder, *command):
    """With the sandbox's key alone, so the code must name the endpoint and the Region."""
    key = {name: shelf.cluster.env[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    files = dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), str(folder / "absent"))
    environment = clean_environment() | key | files | {"NO_PROXY": "*", "no_proxy": "*"}
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def test_boto3(shelf, tmp_path):
    printed = run(shelf, tmp_path, sys.executable, "-c", code_of(shelf, shelf.query())["python"])
    assert list(map(ast.literal_eval, printed.splitlines())) == shelf.wanted


def test_the_cli(shelf, tmp_path):
    version = run(shelf, tmp_path, "sh", "-c", "aws --version || true")
    if not version.startswith("aws-cli/"):
        pytest.skip("The AWS CLI is not installed.")
    binaries = ("no bytes", "bytes", "binaries")
    assert "version 2" in code_of(shelf, shelf.query())["cli"]
    assert "version 2" not in code_of(shelf, shelf.query(without=binaries))["cli"]
    is_old = version.startswith("aws-cli/1.")
    program = code_of(shelf, shelf.query(without=binaries if is_old else ()))["cli"]
    assert json.loads(run(shelf, tmp_path, "sh", "-c", program))["Items"] == shelf.wanted


@pytest.mark.exhaustive
def test_javascript(shelf, tmp_path):
    options = "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"
    subprocess.run(["npm", "install", "--prefix", tmp_path, *options, "@aws-sdk/client-dynamodb"], check=True)
    (tmp_path / "search.mjs").write_text(code_of(shelf, shelf.query())["javascript"])
    assert list(map(json.loads, run(shelf, tmp_path, "node", "search.mjs").splitlines())) == shelf.wanted


@pytest.mark.parametrize("route", ["code", "exports"])
def test_what_is_not_a_whole_search_is_refused(shelf, route):
    for body, cause in [
        ({"Scan": {"Filterexpression": "attribute_exists(a)"}}, "takes no 'Filterexpression'"),
        ({"Scan": {"Limit": 1}}, "takes no 'Limit'"),
        ({"Scan": {"Select": "COUNT"}}, "gives no items"),
        ({"Scan": {"TableName": "other"}}, "differs"),
        ({"Scan": {"FilterExpression": "a ="}}, "Syntax error"),
        ({"Scan": {"IndexName": "absent"}}, "index"),
        ({"Scan": shelf.query()}, "takes no 'KeyConditionExpression'"),
        ({"Query": shelf.query(), "Scan": {}}, "not both"),
    ]:
        status, reply = shelf.cluster.rest("POST", f"tables/-shelf/{route}/", body)
        assert (status, cause in str(reply)) == (400, True), reply
