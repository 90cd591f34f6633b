"""Shakes of a tiny program that runs in this process, and reports in a database with no cluster behind it."""

import time
from contextlib import contextmanager
from copy import copy

import msgspec
from botocore.exceptions import ClientError
from django.utils import timezone

from console.lab.shakes.model.baseline import Difference
from console.lab.shakes.model.observing import Shown
from console.lab.shakes.model.report import Column, Finding, Fix, Report, Row, Sighting
from console.lab.shakes.models import SavedShake
from tests.support.sandboxes import sandbox
from tests.support.tables import rest_table


class Runner:
    """Its program adds to a counter, which is a mistake when the reply is lost."""

    def __init__(self, inside, table):
        self.inside, self._table = inside, table
        self._client = inside.client(retries={"total_max_attempts": 2, "mode": "legacy"})
        assert inside.rest("POST", f"sandboxes/{inside.id}/save/")[0] < 300
        body = {"name": "count.py", "repeat": "ringside shake --repeat {run} -- count.py", "in_place": True}
        status, made = inside.rest("POST", "shakes/", body | {"seconds": 600})
        assert status == 201, made
        self.id = made["id"]

    def call(self, path, body=None):
        return self.inside.rest("POST", f"shakes/{self.id}/{path}", body)

    def report(self):
        return self.inside.rest("GET", f"shakes/{self.id}/")[1]

    def run_once(self):
        """Returns whether there was a run to make."""
        assert self.inside.rest("POST", f"sandboxes/{self.inside.id}/reset/")[0] < 300
        status, reply = self.call("runs/")
        assert status == 200, reply
        if reply["has_ended"]:
            return False
        began, ending = time.monotonic(), {"status": 0}
        try:
            self._client.update_item(
                TableName=self._table,
                Key={"id": {"S": "ada"}},
                UpdateExpression="ADD points :n",
                ExpressionAttributeValues={":n": {"N": "5"}},
            )
        except ClientError as error:
            ending = {"status": 1, "output": str(error)}
        ending["seconds"] = time.monotonic() - began
        assert self.call(f"runs/{reply['run']['number']}/finish/", ending) == (204, None)
        return True


@contextmanager
def runner_on(cluster):
    with sandbox(cluster) as inside, rest_table(inside, id="S") as table:
        runner = Runner(inside, table.name)
        try:
            yield runner
        finally:
            cluster.rest("DELETE", f"shakes/{runner.id}/")


@contextmanager
def shaken(cluster):
    """The id of a shake that has ended with one finding."""
    with sandbox(cluster) as inside, rest_table(inside, id="S") as table:
        runner = Runner(inside, table.name)
        while runner.run_once():
            pass
    try:
        yield runner.id
    finally:
        cluster.rest("DELETE", f"shakes/{runner.id}/")


def make_shake(owner, text="plain", **members):
    """An ended shake that has `text` wherever a user's words go. `members` go into its report."""
    finding = Finding(
        id="resent:UpdateItem:0123456789abcdef",
        mistake="twice",
        symptom="data",
        summary=f"`ADD points` on {text} was applied twice.",
        is_accepted=False,
        seen=[Sighting("0123456789abcdef", "lost-reply")],
        operation="UpdateItem",
        request=msgspec.json.encode({"TableName": text}).decode(),
        caller=text,
        around=[Shown(text, [text], text, True, False, text)],
        differences=[Difference(text, text, False, text, text, "5", "10")],
        more_differences=0,
        fix=Fix("Give it a condition.", "boto3", "table.update_item()"),
        runs=3,
        run="lost-reply:UpdateItem:0123456789abcdef:0",
        repeat=f"shake --password secret-argument {text}",
        output=f"secret-output {text}",
    )
    accepted = copy(finding)
    accepted.id, accepted.is_accepted = "error:UpdateItem:0123456789abcdef", True
    accepted.seen = [Sighting("0123456789abcdef", "conflict")]
    cells = {
        "lost-reply": "finding",
        "conflict": "accepted",
        "throttle": "gave-up",
        "error": "not-tried",
        "error-once": "survived",
    }
    report = Report(
        state="ended",
        verdict="failed",
        summary="1 finding.",
        columns=[Column(name, name) for name in (*cells, "stale-read")],
        rows=[Row("0123456789abcdef", "UpdateItem", f"UpdateItem {text}", 1, cells)],
        findings=[finding, accepted],
        varying=[(text, text)],
        unused_accepted=[text],
    )
    return SavedShake.objects.create(
        name=text,
        owner=owner,
        started_by=owner.username,
        source=1,
        ended_at=timezone.now(),
        report=msgspec.to_builtins(report) | members,
    )
