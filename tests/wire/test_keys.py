"""Keys made over REST, used by boto3, and seen in the audit."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from tests.support.dynamodb import key, table_request
from tests.support.waiting import wait_for

DENIED, UNKNOWN = "AccessDeniedException", "UnrecognizedClientException"


@pytest.fixture
def owner(cluster):
    name = f"owner-{uuid.uuid4()}"
    user = {"username": name, "password": "unguessable words", "role": "operator"}
    assert cluster.rest("POST", "users/", user)[0] == 201
    yield name
    cluster.rest("DELETE", f"users/{name}/")


def issue(cluster, owner, service="dynamodb", **limits):
    """A key's id, and a client that the endpoint knows."""
    status, made = cluster.rest("POST", "keys/", {"name": "test", "user": owner, **limits})
    assert status == 201, made
    client = boto3.client(
        service,
        endpoint_url=cluster.api_url,
        region_name=cluster.env["AWS_REGION"],
        aws_access_key_id=made["access_key_id"],
        aws_secret_access_key=made["secret_access_key"],
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )
    wait_for(lambda: not refusal(client.list_tables if service == "dynamodb" else client.list_queues))
    return made["access_key_id"], client


def refusal(call, **request):
    try:
        call(**request)
    except ClientError as error:
        return error.response["Error"]["Code"]
    return ""


def test_a_key_keeps_to_its_tables_and_follows_its_owner_until_it_is_revoked(
    cluster, owner, table, make_table
):
    other, put = make_table(pk="S"), {"TableName": table, "Item": key("a", 1)}
    key_id, client = issue(cluster, owner, tables=[table])
    assert client.list_tables()["TableNames"] == [table]
    assert refusal(client.put_item, **put) == ""
    assert refusal(client.scan, TableName=other) == DENIED
    assert refusal(client.delete_table, TableName=table) == DENIED

    cluster.rest("PATCH", f"users/{owner}/", {"role": "viewer"})
    wait_for(lambda: refusal(client.put_item, **put) == DENIED)
    assert client.scan(TableName=table, ConsistentRead=True)["Count"] == 1

    assert cluster.rest("DELETE", f"keys/{key_id}/")[0] == 204
    wait_for(lambda: refusal(client.scan, TableName=table) == UNKNOWN)


def test_changes_to_tables_reach_the_audit(cluster, owner):
    name = f"audited-{uuid.uuid4()}"
    key_id, client = issue(cluster, owner)
    assert refusal(client.create_table, **table_request(name, pk="S")) == DENIED
    assert cluster.rest("POST", "tables/", table_request(name, pk="S"))[0] == 201
    client.put_item(TableName=name, Item=key("not recorded"))
    assert cluster.rest("POST", f"tables/{name}/put/", {"Item": key("private")})[0] == 200
    cluster.client().delete_table(TableName=name)

    def entries():
        return cluster.rest("GET", f"audit/?search={name}")[1]["results"][::-1]

    wait_for(lambda: len(entries()) >= 4)
    found = entries()
    assert [(one["user"], one["via"], one["action"], one["outcome"]) for one in found] == [
        (owner, "endpoint", "table.create", "denied"),
        ("admin", "rest", "table.create", "done"),
        ("admin", "rest", "item.put", "done"),
        ("admin", "endpoint", "table.delete", "done"),
    ]
    assert {(one["target"], one["address"]) for one in found} == {(name, "127.0.0.1")}
    assert found[0]["details"]["key"] == key_id
    assert "private" not in str(found)


def test_a_long_poll_gives_nothing_to_a_key_that_was_revoked_meanwhile(cluster, owner):
    admin = cluster.client(service="sqs")
    queue = {"QueueUrl": admin.create_queue(QueueName=f"keys-{uuid.uuid4()}")["QueueUrl"]}
    key_id, client = issue(cluster, owner, "sqs")
    assert refusal(client.delete_queue, **queue).startswith("AccessDenied")
    with ThreadPoolExecutor() as threads:
        poll = threads.submit(refusal, client.receive_message, WaitTimeSeconds=20, **queue)
        assert refusal(client.list_queues) == ""
        cluster.rest("DELETE", f"keys/{key_id}/")
        revoked = wait_for(lambda: refusal(client.list_queues))
        admin.send_message(MessageBody="not for that key", **queue)
        assert poll.result() == revoked
    admin.delete_queue(**queue)
