"""Shakes of programs that use two Regions. They run in this process, against a real cluster."""

import time

import pytest
from botocore.exceptions import ClientError

from tests.support.regions import EUROPE, HOME, client_in, global_table, with_regions
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

ITEM = {"TableName": "Points", "Key": {"pk": {"S": "ada"}}}


@pytest.fixture(scope="module")
def inside(cluster):
    with sandbox(with_regions(cluster)) as inside:
        global_table(inside, "Points", HOME, EUROPE)
        yield inside


def add(client):
    client.update_item(**ITEM, UpdateExpression="ADD points :n", ExpressionAttributeValues={":n": {"N": "5"}})


def points(client):
    return int(client.get_item(**ITEM, ConsistentRead=True).get("Item", {}).get("points", {"N": 0})["N"])


def hasty(home, europe):
    add(home)
    add(europe)


def patient(home, europe):
    add(home)
    wait_for(lambda: points(europe))
    add(europe)


def homebound(home, europe):
    add(home)
    europe.get_item(TableName="Points", Key={"pk": {"S": "bob"}}, ConsistentRead=True)


def runs_of(inside, program):
    """Yields the report before each run, and at the end."""
    clients = [client_in(inside, one, retries={"total_max_attempts": 2}) for one in (HOME, EUROPE)]
    shake = inside.rest("POST", "shakes/", {"name": "points", "in_place": True, "seconds": 600})[1]
    path = f"shakes/{shake['id']}/"
    try:
        while True:
            clients[0].delete_item(**ITEM)
            wait_for(lambda: not points(clients[1]))
            reply = inside.rest("POST", f"{path}runs/")[1]
            yield inside.rest("GET", path)[1]
            if reply["has_ended"]:
                return
            began, status, run = time.monotonic(), 0, f"{path}runs/{reply['run']['number']}/"
            try:
                program(*clients)
            except ClientError:
                status = 1
            ending = {"status": status, "seconds": time.monotonic() - began}
            inside.rest("POST", f"{run}calm/")
            assert points(clients[0]) == points(clients[1])
            inside.rest("POST", f"{run}finish/", ending)
    finally:
        inside.rest("POST", f"{path}stop/")


def late_cells(report):
    return [row["cells"]["late-replication"] for row in report["rows"] if "late-replication" in row["cells"]]


@pytest.mark.long
def test_clean_runs_replicate_at_once_and_only_a_write_that_crosses_is_made_late(inside):
    for program, trials in ((hasty, 1), (homebound, 0)):
        runs = runs_of(inside, program)
        report = next(report for report in runs if report["rows"])
        runs.close()
        assert (len(late_cells(report)), report["varying"]) == (trials, [])


@pytest.mark.exhaustive
def test_a_write_that_late_replication_throws_away_is_a_finding(inside):
    *_, report = runs_of(inside, hasty)
    (finding,) = (one for one in report["findings"] if one["mistake"] == "late")
    assert "replication is late" in finding["summary"]
    assert [(one["clean"], one["shaken"]) for one in finding["differences"]] == [("10", "5")]


@pytest.mark.exhaustive
def test_a_program_that_waits_for_its_write_is_not_accused(inside):
    *_, report = runs_of(inside, patient)
    assert late_cells(report) == ["survived"]
