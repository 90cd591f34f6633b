"""Drills whose workload is the user's command."""

import json
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from console.commands.drill_command import DrilledCommand
from console.lab.drills.application import meets, read
from console.lab.drills.objectives import Circumstances, conclude
from console.lab.drills.report import blank
from console.traffic.model.patterns import Part, Pattern
from console.traffic.model.steps import Step, Stretch
from console.traffic.trails import lifecycle as trails
from tests.support.cluster import ringside
from tests.support.waiting import wait_for

PATTERN = {"pattern": "UpdateItem counters", "changed_twice": 0, "maybe_changed_twice": 0}
PATTERN |= {"failed": 0, "never_resent": 0}


@pytest.mark.parametrize(
    ("case", "expected", "words"),
    [
        ({}, "passed", "The check passed."),
        ({"command": {"was_stopped": True}}, "passed", "The check passed."),
        ({"pattern": {"failed": 2}}, "passed", "failed after all retries: 2."),
        ({"pattern": {"never_resent": 3}}, "passed", "never sent again: 3."),
        ({"command": {"status": 3}, "unmet": "Too short."}, "failed", "status 3"),
        ({"command": {"check_status": -9}}, "failed", "signal 9"),
        ({"command": {"check_status": None}}, "unknown", "did not finish"),
        ({"unmet": "Too short."}, "unknown", "Too short."),
        ({"pattern": {"changed_twice": 4}, "is_complete": False}, "failed", "4 writes of `UpdateItem"),
        ({"pattern": {"changed_twice": 4, "maybe_changed_twice": 2}}, "failed", "So may 2 writes of"),
        ({"pattern": {"maybe_changed_twice": 1}}, "unknown", "may have changed"),
        ({"is_complete": False}, "unknown", "incomplete"),
    ],
)
def test_the_verdict(case, expected, words):
    report = blank("x", "", seed=0, watches=True, seconds=9)
    report["totals"] |= {"calls": 200, "errors": 5}
    report["command"] = {"has_check": True, "status": 0, "was_stopped": False, "check_status": 0}
    report["command"] |= case.get("command", {})
    patterns = [PATTERN | case.get("pattern", {})]
    report["application"] = {"is_complete": case.get("is_complete", True), "patterns": patterns}
    conclude(report, {"lost_writes": 0}, Circumstances(unmet=case.get("unmet", "")))
    assert report["verdict"] == expected
    assert words in report["summary"]


@pytest.mark.parametrize(
    ("kind", "at", "hit_by", "expected"),
    [
        ("crash", 105, [], True),
        ("crash", 103, [], False),
        ("error", 105, [], False),
        ("error", 105, ["error"], True),
    ],
)
def test_a_fault_on_requests_is_met_only_by_one_that_it_hit(kind, at, hit_by, expected):
    fault = {"at": 4, "ended_at": 8, "body": {"kind": kind}}
    assert meets(Step("1", at, "p", "c", faults=hit_by), fault, origin=100) is expected


def test_a_frozen_api_keeps_the_command_waiting_though_it_times_no_request(monkeypatch):
    steps = [Step("1", 107.5, "p", "a", is_unserved=True), Step("2", 108, "p", "a"), Step("3", 120, "p", "b")]
    stretch = Stretch({"p": Pattern("UpdateItem", (Part("update", "counters"),))}, steps)
    monkeypatch.setattr(trails, "stop", lambda _: True)
    monkeypatch.setattr(trails, "stretches", lambda _: [stretch])
    freeze = {"at": 1, "ended_at": 7, "refusal": None, "body": {"kind": "freeze", "process": "api"}}
    _, service, missed = read(SimpleNamespace(trail=1), {"origin": 100, "faults": [freeze]}, None, until_s=10)
    assert (max(wait.seconds for wait in service.waits), missed) == (6, [])
    assert (service.requests, service.errors, service.is_recovered) == (2, 1, True)


@pytest.mark.parametrize(
    ("last_turn", "status"), [("exit 3", 3), ("until [ -e over ]; do sleep 0.01; done", 0)]
)
def test_a_repeated_command_runs_until_it_fails_or_the_faults_are_over(
    tmp_path, monkeypatch, last_turn, status
):
    monkeypatch.chdir(tmp_path)
    (turns := tmp_path / "turns").touch()
    script = f"echo >> turns; [ $(wc -l < turns) -lt 3 ] || {{ {last_turn}; }}"
    command, told = DrilledCommand(["sh", "-c", script], None, 600, repeats=True), {}
    client = SimpleNamespace(call=lambda method, path, news: told.update(news))

    def look(phase):
        command.tend(client, {"AWS_ENDPOINT_URL_DYNAMODB": "http://127.0.0.1:1"}, {"id": 1, "phase": phase})
        return told

    with command.kept():
        look("waiting")
        wait_for(lambda: len(turns.read_text()) == 3, 60)
        look("finishing")
        (tmp_path / "over").touch()
        wait_for(lambda: look("finishing"), 60)
    assert (told, len(turns.read_text())) == ({"status": status}, 3)


DRILL = """
name: lost-replies
seconds: 120
workloads: [counters]
faults:
  - {at: 0, kind: error-after-write, workload: counters, operations: [UpdateItem], count: 2, seconds: 120}
  - {at: 0, kind: unprocessed, entries: 1, seconds: 120}
  - {at: 100, kind: error, seconds: 1}
"""
# It goes on until it has met the first two faults, and so ends long before the third.
PROGRAM = """
import sys, boto3
client, key = boto3.client("dynamodb"), {"pk": {"S": "a"}}
if sys.argv[1:]:
    item = client.get_item(TableName="counters", Key=key, ConsistentRead=True)["Item"]
    print("Too many:", int(item["n"]["N"]) - int(item["calls"]["N"]))
    sys.exit(item["n"] != item["calls"])
client.create_table(
    TableName="counters", BillingMode="PAY_PER_REQUEST",
    KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
    AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
)
client.get_waiter("table_exists").wait(TableName="counters", WaiterConfig={"Delay": 0.1, "MaxAttempts": 600})
calls = retries = 0
while retries < 2:
    calls += 1
    retries += client.update_item(
        TableName="counters", Key=key, UpdateExpression="ADD n :one SET calls = :calls",
        ExpressionAttributeValues={":one": {"N": "1"}, ":calls": {"N": str(calls)}},
    )["ResponseMetadata"]["RetryAttempts"]
puts = [{"PutRequest": {"Item": {"pk": {"S": name}}}} for name in "xy"]
while not client.batch_write_item(RequestItems={"counters": puts})["UnprocessedItems"]:
    pass
client.get_item(TableName="counters", Key=key)
client.batch_get_item(RequestItems={"counters": {"Keys": [key]}})
client.scan(TableName="counters")
"""


@pytest.mark.long
def test_a_counter_that_rises_twice_fails_the_drill(cluster, tmp_path):
    (drill := tmp_path / "drill.yaml").write_text(DRILL)
    (program := tmp_path / "app.py").write_text(PROGRAM)
    variables = {name: cluster.env[name] for name in ("RINGSIDE_URL", "RINGSIDE_TOKEN")}
    flags = "--json", "--junit", tmp_path / "out.xml", "--check", f"{sys.executable} {program} check"
    done = ringside("drill", "run", drill, *flags, "--", sys.executable, program, **variables)
    assert done.returncode == 1, done.stderr
    run = json.loads(done.stdout)
    verdicts = {one["name"]: one["verdict"] for one in run["report"]["objectives"]}
    assert [verdicts[name] for name in ("changed_twice", "command", "check")] == [
        "failed",
        "passed",
        "failed",
    ]
    assert "Too many: 2" in done.stderr
    assert "ended before 1 of the 3 faults" in run["summary"]
    assert run["report"]["application"]["is_complete"]
    calls = sum(one["calls"] for one in run["report"]["application"]["patterns"])
    totals = run["report"]["totals"]
    assert totals["calls"] - calls == totals["errors"] >= 2
    patterns = {one["operation"]: one for one in run["report"]["application"]["patterns"]}
    assert (patterns["UpdateItem"]["changed_twice"], patterns["BatchWriteItem"]["never_resent"]) == (2, 1)
    assert "changed an item twice: 2" in ElementTree.parse(tmp_path / "out.xml").findtext(".//failure")
    assert not [
        one for one in cluster.rest("GET", "sandboxes/")[1]["results"] if one["name"].startswith("drill ")
    ]
