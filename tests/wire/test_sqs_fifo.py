"""FIFO queues, move tasks and the attributes of deployment tools, through boto3."""

import json
import uuid

import pytest

from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for
from tests.wire.test_sqs import code_of, receive


@pytest.fixture(scope="module")
def sqs(cluster):
    return cluster.client(service="sqs")


@pytest.fixture
def create(sqs):
    urls = []

    def create(suffix=".fifo", **attributes):
        attributes = {"FifoQueue": "true", **attributes} if suffix else attributes
        urls.append(sqs.create_queue(QueueName=f"{uuid.uuid4()}{suffix}", Attributes=attributes)["QueueUrl"])
        return urls[-1]

    yield create
    for url in urls:
        sqs.delete_queue(QueueUrl=url)


def attributes_of(sqs, url):
    return sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]


def compact(**members):
    return json.dumps(members, separators=(",", ":"))


def redrive_to(sqs, url, receives=1):
    return compact(deadLetterTargetArn=attributes_of(sqs, url)["QueueArn"], maxReceiveCount=receives)


def test_attributes_come_back_as_they_were_given(sqs, create):
    given = {
        "FifoQueue": "true",
        "ContentBasedDeduplication": "true",
        "DeduplicationScope": "messageGroup",
        "FifoThroughputLimit": "perMessageGroupId",
        "KmsMasterKeyId": "alias/aws/sqs",
        "KmsDataKeyReusePeriodSeconds": "600",
        "Policy": '{"Version": "2012-10-17", "Id": "\\u0000", "Statement": []}',
        "RedrivePolicy": redrive_to(sqs, create()),
        "RedriveAllowPolicy": compact(redrivePermission="denyAll"),
    }
    url = create(**given)
    assert attributes_of(sqs, url).items() >= given.items()
    assert sqs.create_queue(QueueName=url.rpartition("/")[2], Attributes=given)["QueueUrl"] == url
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"SqsManagedSseEnabled": "true", "Policy": ""})
    now = attributes_of(sqs, url)
    assert (now["SqsManagedSseEnabled"], now.keys() & {"KmsMasterKeyId", "Policy"}) == ("true", set())
    assert "FifoQueue" not in attributes_of(sqs, create("", FifoQueue="false"))


def test_attributes_that_do_not_fit_are_refused(sqs, create):
    fifo, standard = create(), create("")
    for name, given in [
        ("a.fifo", {}),
        ("a", {"FifoQueue": "true"}),
        ("a" * 76 + ".fifo", {"FifoQueue": "true"}),
    ]:
        assert code_of(sqs.create_queue, QueueName=name, Attributes=given) == "InvalidParameterValue"
    for url, given, code in [
        (standard, {"ContentBasedDeduplication": "true"}, "InvalidAttributeName"),
        (standard, {"FifoQueue": "true"}, "InvalidAttributeName"),
        (standard, {"RedrivePolicy": redrive_to(sqs, fifo)}, "InvalidParameterValue"),
        (fifo, {"RedrivePolicy": redrive_to(sqs, standard)}, "InvalidParameterValue"),
        (fifo, {"FifoQueue": "false"}, "InvalidAttributeValue"),
        (fifo, {"ContentBasedDeduplication": "yes"}, "InvalidAttributeValue"),
        (fifo, {"FifoThroughputLimit": "perMessageGroupId"}, "InvalidAttributeValue"),
        (fifo, {"Policy": "{"}, "InvalidAttributeValue"),
        (fifo, {"KmsMasterKeyId": "k", "SqsManagedSseEnabled": "true"}, "InvalidAttributeValue"),
        (fifo, {"RedriveAllowPolicy": compact(redrivePermission="byQueue")}, "InvalidAttributeValue"),
    ]:
        assert code_of(sqs.set_queue_attributes, QueueUrl=url, Attributes=given) == code, given


def test_a_dead_letter_queue_admits_only_the_sources_that_it_allows(sqs, create):
    friend, stranger = create(""), create("")
    allow = compact(redrivePermission="byQueue", sourceQueueArns=[attributes_of(sqs, friend)["QueueArn"]])
    dead = create("", RedriveAllowPolicy=allow)
    assert attributes_of(sqs, dead)["RedriveAllowPolicy"] == allow
    policy = {"RedrivePolicy": redrive_to(sqs, dead)}
    sqs.set_queue_attributes(QueueUrl=friend, Attributes=policy)
    assert code_of(sqs.set_queue_attributes, QueueUrl=stranger, Attributes=policy) == "InvalidParameterValue"


def send(sqs, url, body):
    return sqs.send_message(
        QueueUrl=url, MessageBody=body, MessageGroupId=body[0], MessageDeduplicationId=body
    )


def test_a_message_carries_its_group_and_numbers_and_needs_them(sqs, create):
    url, standard = create(), create("")
    first, again = send(sqs, url, "a1"), send(sqs, url, "a1")
    assert (again["MessageId"], again["SequenceNumber"]) == (first["MessageId"], first["SequenceNumber"])
    (got,) = receive(
        sqs, url, 20, MaxNumberOfMessages=10, AttributeNames=["All"], ReceiveRequestAttemptId="x"
    )
    expected = {
        "MessageGroupId": "a",
        "MessageDeduplicationId": "a1",
        "SequenceNumber": first["SequenceNumber"],
    }
    assert got["Attributes"].items() >= expected.items()
    assert receive(sqs, url, 0, AttributeNames=["All"], ReceiveRequestAttemptId="x") == [got]
    whole = {"MessageGroupId": "a", "MessageDeduplicationId": "d"}
    for queue, members, code in [
        (url, {"MessageDeduplicationId": "d"}, "MissingParameter"),
        (url, {"MessageGroupId": "a"}, "InvalidParameterValue"),
        (url, whole | {"DelaySeconds": 1}, "InvalidParameterValue"),
        (url, whole | {"MessageGroupId": "a b"}, "InvalidParameterValue"),
        (url, whole | {"MessageDeduplicationId": "d" * 129}, "InvalidParameterValue"),
        (standard, whole, "InvalidParameterValue"),
    ]:
        assert code_of(sqs.send_message, QueueUrl=queue, MessageBody="m", **members) == code, members
    assert "SequenceNumber" not in sqs.send_message(QueueUrl=standard, MessageBody="m", MessageGroupId="a")
    (got,) = receive(sqs, standard, 20, AttributeNames=["MessageGroupId"], ReceiveRequestAttemptId="x")
    assert got["Attributes"] == {"MessageGroupId": "a"}


def test_a_move_task_brings_a_dead_letter_back_under_a_new_id(cluster, sqs, create):
    dead = create()
    url, arn = create(RedrivePolicy=redrive_to(sqs, dead)), attributes_of(sqs, dead)["QueueArn"]
    sent = send(sqs, url, "a1")
    assert receive(sqs, url, 20, VisibilityTimeout=0)
    wait_for(
        lambda: not receive(sqs, url, 0) and attributes_of(sqs, dead)["ApproximateNumberOfMessages"] == "1"
    )
    assert code_of(sqs.start_message_move_task, SourceArn=f"x{arn}") == "ResourceNotFoundException"
    standard = attributes_of(sqs, create(""))["QueueArn"]
    assert (
        code_of(sqs.start_message_move_task, SourceArn=arn, DestinationArn=standard)
        == "InvalidParameterValue"
    )
    handle = sqs.start_message_move_task(SourceArn=arn)["TaskHandle"]
    wait_for(lambda: sqs.list_message_move_tasks(SourceArn=arn)["Results"][0]["Status"] == "COMPLETED", 120)
    task = cluster.rest("GET", f"queues/{arn.rpartition(':')[2]}/")[1]["move_task"]
    assert (task["moved"], task["to_move"]) == (1, 1)
    (got,) = receive(sqs, url, 20)
    assert (got["Body"], got["MessageId"] == sent["MessageId"]) == ("a1", False)
    assert code_of(sqs.cancel_message_move_task, TaskHandle=handle) == "ResourceNotFoundException"


def test_faults_spare_a_fifo_queue_and_a_reset_brings_back_its_order_and_its_ids(cluster):
    with sandbox(cluster) as inside:
        sqs = inside.client(service="sqs")
        url = inside.rest("POST", "queues/", {"name": "orders.fifo"})[1]["url"]
        for kind in ("duplicate", "reorder"):
            fault = {"kind": kind, "seconds": 600}
            assert inside.rest("POST", "faults/", fault | {"queue": "orders.fifo"})[0] == 400
            assert inside.rest("POST", "faults/", fault)[0] == 201
        for body in ("a1", "a2", "a3"):
            send(sqs, url, body)
        for verb in ("save", "reset"):
            assert inside.rest("POST", f"sandboxes/{inside.id}/{verb}/")[0] == 200
        for body, is_repeat in (("a1", True), ("a4", False)):
            message = {"body": body, "group": "a", "deduplication_id": body}
            assert inside.rest("POST", "queues/orders.fifo/messages/", message)[1]["repeat"] == is_repeat
        got = receive(sqs, url, 20, MaxNumberOfMessages=10, VisibilityTimeout=600)
        assert [one["Body"] for one in got] == ["a1", "a2", "a3", "a4"]
        wait_for(lambda: inside.rest("GET", "queues/orders.fifo/groups/")[1]["groups"][0]["blocked"])
