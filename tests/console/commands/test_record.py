import json
import sys

import pytest

from tests.support.cluster import ringside

# Its names, ids and polls differ each time. With an argument, faults make it repeat its requests.
PROGRAM = """
import boto3, os, random, sys, uuid
from console.lab.workloads.base import keyed_by
from pytest_ringside.rest import Rest

db, table = boto3.client("dynamodb"), f"orders-{uuid.uuid4().hex[:8]}"
db.create_table(TableName=table, BillingMode="PAY_PER_REQUEST", **keyed_by("pk"))
for _ in range(1 + 2 * len(sys.argv)):
    db.describe_table(TableName=table)
rest = Rest(os.environ["RINGSIDE_URL"], os.environ["RINGSIDE_TOKEN"])
for kind in sys.argv[1:]:
    more = {"entries": 2} if kind == "unprocessed" else {}
    rest.call("POST", "faults/", {"kind": kind, "table": table, "count": 1, "seconds": 120, **more})
keys = [{"pk": {"S": f"ORDER#{random.randrange(10 ** random.randint(1, 30))}{n}"}} for n in range(5)]
db.put_item(TableName=table, Item=keys[0])
left = {table: [{"PutRequest": {"Item": key}} for key in keys]}
while left:
    left = db.batch_write_item(RequestItems=left)["UnprocessedItems"]
db.scan(TableName=table, ConsistentRead=True)
"""


def record(cluster, out, *command):
    return ringside("record", "--out", out, "--", *command, AWS_MAX_ATTEMPTS="10", **cluster.env)


@pytest.mark.long
def test_two_runs_give_the_same_bytes_whatever_their_ids_and_troubles(cluster, tmp_path):
    calm, troubled = tmp_path / "calm.json", tmp_path / "troubled.json"
    for out, faults in ((calm, ()), (troubled, ("error", "throttle", "error-after-write", "unprocessed"))):
        done = record(cluster, out, sys.executable, "-c", PROGRAM, *faults)
        assert done.returncode == 0, done.stderr

    assert calm.read_text() == troubled.read_text()
    patterns = json.loads(calm.read_text())["patterns"]
    assert [(one["operation"], one.get("calls"), one.get("write_units")) for one in patterns] == [
        ("BatchWriteItem", 1, {"orders-{}": 5}),
        ("CreateTable", 1, None),
        ("DescribeTable", None, None),
        ("PutItem", 1, {"orders-{}": 1}),
        ("Scan", 1, None),
    ]
    assert ringside("diff", calm, troubled).returncode == 0


def test_a_failed_command_leaves_the_baseline_alone(cluster, tmp_path):
    out = tmp_path / "traffic.json"
    assert record(cluster, out, "sh", "-c", "exit 3").returncode == 3
    assert json.loads(out.read_text())["incomplete"]

    out.write_text("the baseline")
    failed = record(cluster, out, "false")
    assert (failed.returncode, out.read_text()) == (1, "the baseline")
    assert "left as it was" in failed.stderr

    unwritable = record(cluster, tmp_path / "absent" / "traffic.json", "echo", "ran")
    assert (unwritable.returncode, unwritable.stdout) == (125, "")
    assert list(tmp_path.iterdir()) == [out]
