"""Random operations on the same names in several sandboxes, each held to a model that knows of no other."""

import json
import random
from contextlib import ExitStack, suppress
from itertools import count

import pytest
from botocore.exceptions import ClientError

from tests.support.dynamodb import key, table_request
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

TABLE, QUEUE, KEYS = "Users", "jobs", "abc"
SELECT = {"Statement": f"SELECT * FROM {TABLE}", "Limit": 1}


class Tenant:
    """Every value that it writes starts with its mark."""

    def __init__(self, inside):
        self.rest, self.id, self.mark = inside.rest, inside.id, f"of-{inside.id}-"
        self.db, self.sqs = inside.client(), inside.client(service="sqs")
        self.streams = inside.client(service="dynamodbstreams")
        self.values = (f"{self.mark}{number}" for number in count())
        self.messages, self.client_tokens, self.numbers = set(), 0, []
        self.url = self.sqs.create_queue(QueueName=QUEUE, Attributes={"VisibilityTimeout": "0"})["QueueUrl"]
        assert self.rest("POST", "sequences/", {"name": "ids"})[0] == 201
        self.create()

    def create(self):
        stream = {"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"}
        request = table_request(TABLE, pk="S", StreamSpecification=stream)
        self.table, self.items = self.db.create_table(**request)["TableDescription"], {}
        self.db.get_waiter("table_exists").wait(
            TableName=TABLE, WaiterConfig={"Delay": 0.05, "MaxAttempts": 600}
        )

    def item(self, name):
        self.items[name] = {**key(name), "value": {"S": next(self.values)}}
        return self.items[name]

    def send(self):
        self.messages.add(body := next(self.values))
        self.sqs.send_message(QueueUrl=self.url, MessageBody=body)

    def receive(self):
        reply = self.sqs.receive_message(QueueUrl=self.url, MaxNumberOfMessages=10, WaitTimeSeconds=5)
        assert {message["Body"] for message in reply["Messages"]} <= self.messages
        return reply["Messages"][0]

    def check(self):
        found = self.db.scan(TableName=TABLE, ConsistentRead=True)["Items"]
        assert {item["pk"]["S"]: item for item in found} == self.items
        counts = self.sqs.get_queue_attributes(QueueUrl=self.url, AttributeNames=["All"])["Attributes"]
        held = counts["ApproximateNumberOfMessages"], counts["ApproximateNumberOfMessagesNotVisible"]
        assert sum(map(int, held)) == len(self.messages)


def refused(call, code, **request):
    with pytest.raises(ClientError, match=code):
        call(**request)


def put(me, other, name):
    me.db.put_item(TableName=TABLE, Item=me.item(name))


def delete(me, other, name):
    assert me.rest("POST", f"tables/{TABLE}/delete/", {"Key": key(name)})[0] == 200
    me.items.pop(name, None)


def transact_with_a_token_that_others_use(me, other, name):
    me.client_tokens += 1
    puts = [{"Put": {"TableName": TABLE, "Item": me.item(name)}}]
    me.db.transact_write_items(TransactItems=puts, ClientRequestToken=f"token-{me.client_tokens}")


def make_the_table_again(me, other, name):
    me.db.delete_table(TableName=TABLE)
    me.db.get_waiter("table_not_exists").wait(
        TableName=TABLE, WaiterConfig={"Delay": 0.05, "MaxAttempts": 600}
    )
    me.create()


def draw_a_number(me, other, name):
    me.numbers.append(me.rest("POST", "sequences/ids/next/", {})[1]["number"])
    assert me.numbers == list(range(1, len(me.numbers) + 1))


def list_everything(me, other, name):
    assert me.db.list_tables()["TableNames"] == [TABLE, "ringside.sequences"]
    assert me.sqs.list_queues()["QueueUrls"] == [me.url]
    arns = [one["StreamArn"] for one in me.streams.list_streams()["Streams"]]
    arns += [one["BackupArn"] for one in me.db.list_backups()["BackupSummaries"]]
    assert {int(arn.split(":")[4]) for arn in arns} == {me.id}


def use_foreign_arns(me, other, name):
    arn = other.table["TableArn"]
    refused(me.db.put_item, "AccessDenied", TableName=arn, Item=key(name))
    refused(me.db.batch_get_item, "AccessDenied", RequestItems={arn: {"Keys": [key(name)]}})
    refused(me.db.delete_table, "AccessDenied", TableName=arn)
    refused(me.db.list_tags_of_resource, "AccessDenied", ResourceArn=arn)
    refused(me.streams.describe_stream, "AccessDenied", StreamArn=other.table["LatestStreamArn"])


def use_a_foreign_backup(me, other, name):
    arn = other.db.create_backup(TableName=TABLE, BackupName="nightly")["BackupDetails"]["BackupArn"]
    refused(me.db.restore_table_from_backup, "AccessDenied", BackupArn=arn, TargetTableName="Copy")
    refused(
        me.db.delete_backup, "BackupNotFound", BackupArn=arn.replace(f":{other.id:012d}:", f":{me.id:012d}:")
    )
    assert me.rest("GET", f"backups/{arn.rpartition('/')[2]}/")[0] == 404
    # Until then its table cannot be deleted.
    wait_for(
        lambda: {one["BackupStatus"] for one in other.db.list_backups()["BackupSummaries"]} == {"AVAILABLE"}
    )


def use_a_foreign_iterator(me, other, name):
    stream = {"StreamArn": other.table["LatestStreamArn"]}
    shard = other.streams.describe_stream(**stream)["StreamDescription"]["Shards"][0]["ShardId"]
    iterator = other.streams.get_shard_iterator(**stream, ShardId=shard, ShardIteratorType="TRIM_HORIZON")
    refused(me.streams.get_records, "AccessDenied|Validation", ShardIterator=iterator["ShardIterator"])


def use_a_foreign_cursor(me, other, name):
    """It is only a place, so it may be taken as one in the caller's own table."""
    for each in KEYS:
        put(other, me, each)
    token = other.db.execute_statement(**SELECT)["NextToken"]
    with suppress(ClientError):
        assert other.mark not in json.dumps(me.db.execute_statement(**SELECT, NextToken=token))


def use_a_foreign_context(me, other, name):
    context = other.rest("POST", f"tables/{TABLE}/get/", {"Key": key(name)})[1]["context"]
    assert me.rest("POST", f"tables/{TABLE}/put/", {"Item": key(name), "context": context})[0] == 400


def use_a_foreign_queue(me, other, name):
    refused(me.sqs.send_message, "InvalidAddress", QueueUrl=other.url, MessageBody="stray")
    refused(me.sqs.purge_queue, "InvalidAddress", QueueUrl=other.url)
    arn = other.sqs.get_queue_attributes(QueueUrl=other.url, AttributeNames=["QueueArn"])["Attributes"][
        "QueueArn"
    ]
    policy = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": 1})
    refused(me.sqs.create_queue, "Invalid", QueueName="source", Attributes={"RedrivePolicy": policy})


def use_a_foreign_receipt_handle(me, other, name):
    me.send()
    other.send()
    handle = other.receive()["ReceiptHandle"]
    refused(me.sqs.delete_message, "ReceiptHandleIsInvalid", QueueUrl=me.url, ReceiptHandle=handle)


STEPS = [
    *(put, delete, transact_with_a_token_that_others_use, draw_a_number) * 3,
    make_the_table_again,
    list_everything,
    use_foreign_arns,
    use_a_foreign_backup,
    use_a_foreign_iterator,
    use_a_foreign_cursor,
    use_a_foreign_context,
    use_a_foreign_queue,
    use_a_foreign_receipt_handle,
]


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(2, 30))]
)
def test_random_operations_never_reach_another_sandbox(cluster, seed):
    chance = random.Random(seed)
    with ExitStack() as stack:
        tenants = [Tenant(stack.enter_context(sandbox(cluster))) for _ in range(3)]
        for step in chance.sample(STEPS * 3, 3 * len(STEPS)):
            step(*chance.sample(tenants, 2), chance.choice(KEYS))
            for tenant in tenants:
                tenant.check()
        assert TABLE not in cluster.client().list_tables()["TableNames"]
