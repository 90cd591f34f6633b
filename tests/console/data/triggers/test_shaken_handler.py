import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cluster import RINGSIDE, clean_environment
from tests.support.triggers import TEMPLATE

pytestmark = pytest.mark.exhaustive

APP = """
import boto3

client = boto3.client("dynamodb")


def handler(event, context):
    for record in event["Records"]:
        if record["dynamodb"]["Keys"]["pk"]["S"] == "order":
            one = {":one": {"N": "1"}}
            key = {"pk": {"S": "total"}}
            client.update_item(
                TableName="Orders", Key=key, UpdateExpression="ADD n :one", ExpressionAttributeValues=one
            )


if __name__ == "__main__":
    client.put_item(TableName="Orders", Item={"pk": {"S": "order"}})
"""


@pytest.mark.timeout(900)
def test_a_shake_finds_a_handler_that_counts_a_repeated_batch(cluster, tmp_path, monkeypatch):
    (tmp_path / "app.py").write_text(APP)
    (tmp_path / "template.yaml").write_text(TEMPLATE)
    monkeypatch.chdir(tmp_path)
    consume = "trigger count --table Orders --start oldest --drain --handler app.handler"
    command = f"python3 app.py && {shlex.join(RINGSIDE)} {consume}"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [
            *RINGSIDE,
            "shake",
            "--json",
            "--seconds",
            "75",
            "--load",
            "template.yaml",
            "--",
            "sh",
            "-c",
            command,
        ],
        env=clean_environment() | cluster.env | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    summaries = [
        one["summary"] for one in json.loads(done.stdout)["findings"] if one["mistake"] == "redelivered"
    ]
    assert summaries == [
        "The trigger's batch with PutItem on Orders is delivered again, "
        "and `ADD n` on Orders is applied twice."
    ]
