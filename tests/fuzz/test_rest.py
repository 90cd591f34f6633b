"""Whatever is sent to the REST API, the answer is never a 500."""

import re

import pytest

from tests.fuzz.rest import fuzz

# These break or load the cluster, so they come last.
_DISRUPTIVE = re.compile(
    r"(?!GET)\w+ /api/v1/(faults/$|nodes/|ranges/|moves/\{|demo/|runs/$|.*/(runs|verifications)/$)"
)
# What those leave behind.
_LEFT_BEHIND = ("runs", "experiment-runs", "verifications", "faults", "moves", "scrubs")
_KEYED_BY_ID = {
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}


def furnish(cluster):
    """Make one of each thing, and give their names by kind."""

    def post(path, **body):
        status, reply = cluster.rest("POST", path, body)
        assert status < 300, reply
        return reply

    stream = {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"}
    post("tables/", TableName="notes", StreamSpecification=stream, **_KEYED_BY_ID)
    post("tables/", TableName="carts", Replication={"Mode": "leaderless"}, **_KEYED_BY_ID)
    for table in ("notes", "carts"):
        post(f"tables/{table}/put/", Item={"id": {"S": "n-1"}})
    post("queues/", name="jobs")
    post("sequences/", name="invoices")
    post("users/", username="grace", password="a long enough phrase", role="viewer")
    return {
        "tables": ["notes", "carts"],
        "queues": ["jobs"],
        "sequences": ["invoices"],
        "users": ["grace"],
        "nodes": ["n1"],
        "ranges": [0],
        "drills": ["leader-crash"],
        "experiments": [one["name"] for one in cluster.rest("GET", "experiments/")[1]["results"]],
        "tokens": [post("tokens/", name="spare")["id"]],
        "designs": [post("designs/", example="shop")["id"]],
        "backups": [post("backups/", table="notes", name="first")["id"]],
        "bulk-edits": [post("tables/notes/bulk-edits/", Scan={}, Delete=True)["id"]],
        "transfers": [post("tables/notes/exports/")["id"]],
        "schedules": [post("schedules/", drill="leader-crash", every_s=86_400, enabled=False)["id"]],
    }


def test_previews_and_filtered_lists_take_anything(cluster, tmp_path):
    harmless = re.compile(r"POST [^{]*/(preview|risks|check)/$|GET /api/v1/(events|audit|conflicts)/$")
    options = ["--phases", "fuzzing", "--max-examples", "8", "--seed", "1"]
    outcome = fuzz(cluster, tmp_path, harmless.match, *options)
    outcome.assert_no_500()
    assert {200, 400} <= {call["status"] for call in outcome.calls}


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
def test_no_route_answers_500(start_cluster, tmp_path):
    cluster = start_cluster("--no-demo", "--nodes", "3")
    real = furnish(cluster)
    options = ["--phases", "examples,coverage,fuzzing", "--max-examples", "25"]
    calm = fuzz(cluster, tmp_path / "calm", lambda name: not _DISRUPTIVE.match(name), *options, real=real)
    rough = fuzz(cluster, tmp_path / "rough", _DISRUPTIVE.match, *options, real=real)
    by_id = re.compile(rf"\w+ /api/v1/({'|'.join(_LEFT_BEHIND)})/\{{")
    after = fuzz(
        cluster, tmp_path / "after", by_id.match, *options, real={kind: [1] for kind in _LEFT_BEHIND}
    )
    for outcome in (calm, rough, after):
        outcome.assert_no_500()
