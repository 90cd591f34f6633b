"""FIFO queues, move tasks and the attributes of deployment tools, through boto3."""

import json
import uuid

import pytest

from tests.wire.test_sqs import code_of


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
