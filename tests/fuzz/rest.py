"""Runs Schemathesis against the REST API of a test's own cluster."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pytest_ringside.throwaway import clean_environment
from tests.support.webhooks import mock_webhook

# These have the server connect to a PostgreSQL at any address.
LEFT_OUT = {"POST /api/v1/nodes/", "POST /api/v1/nodes/{name}/replace/"}

# 503 is the right answer while a fault holds.
_CONFIGURATION = """
hooks = "tests.fuzz.rest_hooks"

[checks.not_a_server_error]
expected-statuses = ["2xx", "3xx", "4xx", "503"]
"""


@dataclass
class Outcome:
    status: int
    output: str
    operations: set[str]
    calls: list[dict]

    def assert_no_500(self):
        assert [call for call in self.calls if call["status"] >= 500 and call["status"] != 503] == []
        assert self.status == 0, self.output
        # A run that lost its token, or never reached a route, would find nothing.
        answered = {call["operation"] for call in self.calls if call["status"] not in (401, 503)}
        assert self.operations - answered == set()


def fuzz(cluster, folder, wanted, *options, real=None):
    """`wanted` picks operations, such as `GET /api/v1/nodes/`. `real` lists what exists, by kind."""
    status, schema = cluster.rest("GET", "schema/")
    assert status == 200
    operations = set()
    for path, methods in schema["paths"].items():
        for method in list(methods):
            if (name := f"{method.upper()} {path}") not in LEFT_OUT and wanted(name):
                operations.add(name)
            else:
                del methods[method]
    schema["paths"] = {path: methods for path, methods in schema["paths"].items() if methods}
    folder.mkdir(exist_ok=True)
    (folder / "schema.json").write_text(json.dumps(schema))
    (folder / "schemathesis.toml").write_text(_CONFIGURATION)
    record = folder / "calls.jsonl"
    record.write_text("")
    own = [cluster.username, *(str(token["id"]) for token in cluster.rest("GET", "tokens/")[1]["results"])]
    with mock_webhook() as webhook:
        plan = {"record": str(record), "real": real or {}, "own": own, "webhook": webhook.url}
        run = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run", "schema.json", "--url", cluster.url),
                *("--header", f"Authorization: Bearer {cluster.env['RINGSIDE_TOKEN']}"),
                *("--checks", "not_a_server_error", "--suppress-health-check", "all", "--warnings", "off"),
                *("--generation-with-security-parameters", "false", "--generation-database", "none"),
                *("--no-shrink", "--no-color", "--max-redirects", "0", "--request-timeout", "120", *options),
            ],
            cwd=folder,
            env=clean_environment()
            | {
                "REST_FUZZ_PLAN": json.dumps(plan),
                "PYTHONPATH": str(Path(__file__).parents[2]),
                "no_proxy": "*",
            },
            capture_output=True,
            text=True,
        )
    output = run.stdout + run.stderr
    (folder / "output.txt").write_text(output)
    return Outcome(run.returncode, output, operations, [*map(json.loads, record.read_text().splitlines())])
