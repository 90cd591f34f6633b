"""Bulk edits over REST."""

from tests.support.waiting import wait_for

ADD_ONE = {"UpdateExpression": "ADD n :one", "ExpressionAttributeValues": {":one": {"N": "1"}}}


class BulkEdit:
    """It begins with a POST to `path`, and is returned once its preview is ready."""

    def __init__(self, cluster, path, region="", **body):
        self.cluster, self.query = cluster, region and f"?region={region}"
        status, made = cluster.rest("POST", path + self.query, body)
        assert status == 202, made
        self.id, self.path = made["id"], f"bulk-edits/{made['id']}/"
        self.previewed = self.reach("ready")

    def post(self, step, **body):
        return self.cluster.rest("POST", f"{self.path}{step}/{self.query}", body)

    def reach(self, state, condition=lambda edit: True):
        def reached():
            edit = self.cluster.rest("GET", self.path + self.query)[1]
            assert edit["state"] in (state, "previewing", "running", "cancelling"), edit
            return edit["state"] == state and condition(edit) and edit

        return wait_for(reached, 120, interval_s=0.1)

    def run(self):
        assert self.post("start")[0] == 200
        return self.reach("done")

    def omitted(self):
        """The outcome and the reason, by the value of `pk`."""
        found = self.cluster.rest("GET", f"{self.path}omitted/{self.query}")[1]["results"]
        return {one["Key"]["pk"]["S"]: (one["outcome"], one["reason"]) for one in found}


def counts(edit):
    return edit["written"], edit["skipped"], edit["failed"]


def fill(client, name, items):
    for start in range(0, len(items), 25):
        puts = [{"PutRequest": {"Item": item}} for item in items[start : start + 25]]
        assert client.batch_write_item(RequestItems={name: puts})["UnprocessedItems"] == {}


def contents(client, name, **request):
    """By the value of `pk`."""
    pages = client.get_paginator("scan").paginate(TableName=name, **{"ConsistentRead": True} | request)
    return {item["pk"]["S"]: item for page in pages for item in page["Items"]}


def keep_history(client, name):
    client.update_continuous_backups(
        TableName=name, PointInTimeRecoverySpecification={"PointInTimeRecoveryEnabled": True}
    )

    def has_begun():
        found = client.describe_continuous_backups(TableName=name)["ContinuousBackupsDescription"]
        return "EarliestRestorableDateTime" in found["PointInTimeRecoveryDescription"]

    wait_for(has_begun)
