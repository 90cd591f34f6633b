"""Drills with faults on Regions."""

import json
import random
import sys

import pytest

from console.lab.drills import library
from console.lab.drills.format import DrillError, parse
from console.lab.drills.objectives import Circumstances, conclude
from console.lab.drills.regions.account import Account, Ending, Failovers, Landed, Waited
from console.lab.drills.report import blank
from console.lab.drills.roles import Cast
from console.lab.drills.script import lay_out
from console.traffic.model.descents import Descent
from console.traffic.model.steps import Step
from tests.support.cluster import ringside
from tests.support.regions import EUROPE, HOME, with_regions

OUTAGE = {"at": 5, "ended_at": 9, "refusal": None, "body": {"kind": "outage", "region": "a"}}
EARLY, STRANDED, BEATEN, WINNER = (1, ""), (3, ""), (4, ""), (6, "b")
WRITES = [
    Landed(Descent("t", "g", {"pk": {"S": key}}, rank, base), f"request {rank[0]}", rank[0])
    for key, rank, base in (
        ("x", EARLY, None),
        ("y", STRANDED, None),
        ("x", BEATEN, EARLY),
        ("x", WINNER, EARLY),
    )
]
WAITS = {
    ("g", EARLY): {"b": Waited(2)},
    ("g", STRANDED): {"b": Waited(9)},
    ("g", BEATEN): {"b": Waited(9)},
    ("g", WINNER): {"": Waited(6)},
}


def account(losers, winner=WINNER, differing=0, regions=("a", "b"), **how):
    ending = Ending("t", list(regions), differing, {(rank, f"request {rank[0]}"): winner for rank in losers})
    how = {"is_complete": True, "is_settled": True} | how
    return Account([OUTAGE], 0, WAITS, home="a").of(WRITES, {"g": ending}, **how)


def test_each_write_that_an_outage_stranded_has_its_fate():
    found = account([BEATEN])
    assert [(one["key"], one["unseen_s"], one["fate"]) for one in found["writes"]] == [
        ("pk = y", 6, "arrived"),
        ("pk = x", 5, "discarded"),
    ]
    way = {"table": "t", "source": "a", "target": "b"}
    assert found["crossings"] == [way | {"unseen": 2, "longest_s": 6, "arrived": 1, "discarded": 1}]


def test_a_write_at_the_end_of_an_isolation_was_stranded_though_nobody_saw_it_wait():
    isolation = OUTAGE | {"body": {"kind": "isolate", "region": "b"}}
    writes = [WRITES[1]._replace(at=at) for at in (4.9, 5.01, 8.9, 9.1)]
    endings = {"g": Ending("t", ["a", "b", "c"], 0)}
    found = Account([isolation], 0, {}, home="a").of(writes, endings, is_complete=True, is_settled=True)
    assert [(one["target"], one["unseen"], one["longest_s"]) for one in found["crossings"]] == [("b", 1, 0.1)]


@pytest.mark.parametrize(
    ("regions", "limits", "verdict", "words"),
    [
        (account([BEATEN]), {}, "passed", "threw away 1 write."),
        (account([BEATEN]), {"discarded_writes": 0}, "failed", "1, against a limit of 0"),
        (account([]), {}, "failed", "are not listed: 1 of t"),
        (account([BEATEN, STRANDED]), {}, "failed", "were not thrown away: 1 of t"),
        (account([BEATEN, EARLY]), {}, "failed", "were not thrown away: 1 of t"),
        (account([BEATEN, EARLY], regions="abc"), {}, "passed", "threw away 1 write."),
        (account([BEATEN, STRANDED], winner=(7, "b")), {}, "unknown", "did not see"),
        (account([BEATEN], differing=2), {}, "failed", "disagree on items: 2 of t"),
        (account([BEATEN], is_settled=False), {}, "failed", "still on their way"),
        (account([], is_complete=False), {}, "unknown", "incomplete"),
        (account([], regions=(), differing=None), {}, "unknown", "was deleted"),
    ],
)
def test_the_verdict(regions, limits, verdict, words):
    report = blank("x", "", seed=0, watches=True, seconds=9) | {"regions": regions}
    report["totals"]["calls"] = 200
    conclude(report, limits, Circumstances())
    assert (report["verdict"], words in report["summary"]) == (verdict, True), report["summary"]


def test_a_command_has_recovered_once_any_region_serves_it():
    failovers = Failovers(0)
    for at, is_unserved in enumerate([False, True, True, False, True, False, True]):
        failovers.note(Step("1", at, "p", "c", is_unserved=is_unserved))
    assert [(one.seconds, one.is_over) for one in failovers.waits] == [(2, True), (1, True), (0, False)]


def test_a_region_must_exist_and_a_command_is_told_how_to_get_a_second():
    cast, source = (
        Cast({"n1": "a"}, random.Random(0), regions=[HOME]),
        library.built_in()["region-split"].source,
    )
    assert cast.fill(lay_out(parse(source), cast, [], 1).steps[0].body)["region"] == HOME
    with pytest.raises(DrillError, match="--regions"):
        lay_out(parse(source), cast, None, 1)
    with pytest.raises(DrillError, match="mars-1"):
        lay_out(parse(source.replace("home-region", "mars-1")), cast, [], 1)


# It counts at home, and in the other Region whenever that fails. It says how many adds were acknowledged.
PROGRAM = f"""
import sys, time, boto3, botocore.config
once = botocore.config.Config(retries={{"total_max_attempts": 1}})
home, other = (boto3.client("dynamodb", region_name=one, config=once) for one in {(HOME, EUROPE)})
item = {{"TableName": "counters", "Key": {{"pk": {{"S": "a"}}}}}}
if sys.argv[1:]:
    print("Counted", other.get_item(**item, ConsistentRead=True)["Item"]["n"]["N"])
    sys.exit()
home.create_table(
    TableName="counters", BillingMode="PAY_PER_REQUEST",
    KeySchema=[{{"AttributeName": "pk", "KeyType": "HASH"}}],
    AttributeDefinitions=[{{"AttributeName": "pk", "AttributeType": "S"}}],
)
wait = {{"TableName": "counters", "WaiterConfig": {{"Delay": 0.1, "MaxAttempts": 600}}}}
home.get_waiter("table_exists").wait(**wait)
home.update_table(TableName="counters", ReplicaUpdates=[{{"Create": {{"RegionName": "{EUROPE}"}}}}])
other.get_waiter("table_exists").wait(**wait)
add = item | {{"UpdateExpression": "ADD n :one", "ExpressionAttributeValues": {{":one": {{"N": "1"}}}}}}
added, until = 0, time.monotonic() + 22
while time.monotonic() < until:
    try:
        home.update_item(**add)
    except home.exceptions.ClientError:
        other.update_item(**add)
    added += 1
    time.sleep(0.05)
print("Added", added)
"""


@pytest.mark.exhaustive
def test_a_commands_counter_is_short_by_the_writes_that_its_failover_threw_away(cluster, tmp_path):
    (program := tmp_path / "app.py").write_text(PROGRAM)
    check = f"{sys.executable} {program} check"
    arguments = "region-failover", "--json", "--check", check, "--", sys.executable, program
    done = ringside("drill", "run", *map(str, arguments), **with_regions(cluster).env)
    run = json.loads(done.stdout)
    assert run["verdict"] == "passed", run["summary"]
    added, counted = (int(done.stderr.partition(word)[2].split()[0]) for word in ("Added", "Counted"))
    (table,), (crossing,) = (run["report"]["regions"][part] for part in ("tables", "crossings"))
    assert added - counted == table["discarded"] >= crossing["discarded"] > 0
    assert (crossing["source"], crossing["target"]) == (HOME, EUROPE)
