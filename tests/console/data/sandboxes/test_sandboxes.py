from functools import partial

import pytest
from botocore.exceptions import ClientError

from tests.support.dynamodb import key
from tests.support.sandboxes import is_refused, sandbox
from tests.support.tables import rest_table
from tests.support.waiting import wait_for


def test_two_sandboxes_each_have_a_table_and_a_queue_of_one_name(cluster):
    with (
        sandbox(cluster) as one,
        sandbox(cluster) as other,
        rest_table(one, "Users", pk="S") as mine,
        rest_table(other, "Users", pk="S") as theirs,
    ):
        one.client().put_item(TableName="Users", Item=key("a"))
        assert (mine.items(), theirs.items()) == ([key("a")], [])
        assert one.client().list_tables()["TableNames"] == ["Users"]
        assert "Users" not in cluster.client().list_tables()["TableNames"]
        with pytest.raises(ClientError, match="AccessDenied"):
            other.client().scan(TableName=mine.describe()["TableArn"])

        urls = [
            each.client(service="sqs").create_queue(QueueName="jobs")["QueueUrl"] for each in (one, other)
        ]
        one.client(service="sqs").send_message(QueueUrl=urls[0], MessageBody="mine")
        assert "Messages" not in other.client(service="sqs").receive_message(QueueUrl=urls[1])
        with pytest.raises(ClientError, match="InvalidAddress"):
            other.client(service="sqs").receive_message(QueueUrl=urls[0])


def test_a_deleted_sandbox_is_closed_to_its_key_and_its_token(cluster):
    with sandbox(cluster) as inside:
        assert inside.rest("POST", "faults/", {"kind": "crash", "node": "n1", "seconds": 1})[0] == 403
        assert [one["id"] for one in inside.rest("GET", "sandboxes/")[1]["results"]] == [inside.id]
    assert inside.rest("GET", "tables/")[0] == 401
    wait_for(partial(is_refused, inside.client()))


def test_a_sandboxs_token_makes_only_copies_of_it_which_go_with_it(cluster):
    with sandbox(cluster) as other, sandbox(cluster, idle_s=600, stale_ms=5) as first:
        for body in ({}, {"copy_of": 0}, {"copy_of": other.id}, {"copy_of": 10**17}):
            assert first.rest("POST", "sandboxes/", body)[0] == 403
        with sandbox(first, copy_of=first.id) as copy, sandbox(copy, copy_of=copy.id) as its_copy:
            (seen,) = its_copy.rest("GET", "sandboxes/")[1]["results"]
            assert (seen["parent_id"], seen["idle_s"], seen["stale_ms"]) == (first.id, 600, 5)
            assert copy.rest("POST", "sandboxes/", {"copy_of": first.id})[0] == 403
            assert copy.rest("DELETE", f"sandboxes/{first.id}/")[0] == 404
            assert first.rest("POST", f"sandboxes/{copy.id}/reset/")[0] == 404
            assert first.rest("DELETE", f"sandboxes/{first.id}/")[0] == 204
            assert [one.rest("GET", "tables/")[0] for one in (copy, its_copy, other)] == [401, 401, 200]
