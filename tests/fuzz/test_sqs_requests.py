"""Damaged bodies of every SQS operation, on a real cluster. FUZZ_SEED picks another series of them."""

import os
import random

import pytest
from botocore.exceptions import ClientError

from storeengine.wire.sqs.dispatch import OPERATIONS
from tests.fuzz.damage import Damage

QUEUE = "fuzzed"
_MESSAGE = {"MessageBody": "é", "MessageAttributes": {"n": {"DataType": "Number", "StringValue": "1"}}}
_CHANGE = {"ReceiptHandle": "abcd", "VisibilityTimeout": 1}
_SOURCE = {"SourceArn": f"arn:aws:sqs:us-east-1:000000000000:{QUEUE}"}
_MEMBERS = {
    "CreateQueue": {"QueueName": QUEUE, "tags": {"a": "b"}},
    "GetQueueUrl": {"QueueName": QUEUE},
    "ListQueues": {"QueueNamePrefix": "f", "MaxResults": 1, "NextToken": "a"},
    "GetQueueAttributes": {"AttributeNames": ["All"]},
    "SetQueueAttributes": {"Attributes": {"DelaySeconds": "0", "RedrivePolicy": ""}},
    "TagQueue": {"Tags": {"a": "b"}},
    "UntagQueue": {"TagKeys": ["a"]},
    "SendMessage": {**_MESSAGE, "DelaySeconds": 0},
    "SendMessageBatch": {"Entries": [{"Id": "a", **_MESSAGE}]},
    "ReceiveMessage": {"MaxNumberOfMessages": 2, "MessageAttributeNames": ["All"]},
    "StartMessageMoveTask": {**_SOURCE, "DestinationArn": "arn", "MaxNumberOfMessagesPerSecond": 1},
    "ListMessageMoveTasks": {**_SOURCE, "MaxResults": 1},
    "CancelMessageMoveTask": {"TaskHandle": f"a/{QUEUE}"},
    "DeleteMessage": _CHANGE,
    "DeleteMessageBatch": {"Entries": [{"Id": "a", **_CHANGE}]},
    "ChangeMessageVisibility": _CHANGE,
    "ChangeMessageVisibilityBatch": {"Entries": [{"Id": "a", **_CHANGE}]},
}
CORPUS = [(name, {"QueueUrl": QUEUE, **_MEMBERS.get(name, {})}) for name in OPERATIONS]


@pytest.mark.long
def test_no_damaged_request_is_a_server_error(cluster):
    chance = random.Random(os.environ.get("FUZZ_SEED", "0"))
    damage = Damage([request for _, request in CORPUS], chance)
    plain, sqs = cluster.client(service="sqs"), cluster.client(service="sqs")
    before = set(plain.list_queues().get("QueueUrls", []))
    sent, statuses = {}, set()

    def substitute(request, **_):
        request.data = sent["body"]
        request.headers.replace_header("X-Amz-Target", f"AmazonSQS.{sent['operation']}")

    sqs.meta.events.register("before-sign", substitute)
    for operation, request in chance.choices(CORPUS, k=600):
        if not plain.list_queues(QueueNamePrefix=QUEUE).get("QueueUrls"):
            plain.create_queue(QueueName=QUEUE)
        sent.update(operation=operation, body=damage.body(request))
        try:
            reply = sqs.list_queues()
        except ClientError as error:
            reply = error.response
        statuses.add(reply["ResponseMetadata"]["HTTPStatusCode"])
        assert max(statuses) < 500, f"{operation}: {sent['body'][:2000]!r}"
    assert {200, 400} <= statuses
    for url in set(plain.list_queues().get("QueueUrls", [])) - before:
        plain.delete_queue(QueueUrl=url)
