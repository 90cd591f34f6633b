import hashlib
import json
import uuid

import pytest
from botocore.exceptions import ClientError


@pytest.fixture(scope="module")
def sqs(cluster):
    return cluster.client(service="sqs")


@pytest.fixture
def url(sqs):
    url = sqs.create_queue(QueueName=str(uuid.uuid4()), Attributes={"VisibilityTimeout": "3"})["QueueUrl"]
    yield url
    sqs.delete_queue(QueueUrl=url)


def receive(sqs, url, wait_s, **members):
    return sqs.receive_message(QueueUrl=url, WaitTimeSeconds=wait_s, **members).get("Messages", [])


def test_a_message_hides_returns_and_stays_away_once_deleted(sqs, url):
    sqs.send_message(QueueUrl=url, MessageBody="hello")
    (first,) = receive(sqs, url, 20)
    assert receive(sqs, url, 0) == []
    (second,) = receive(sqs, url, 20, AttributeNames=["All"])
    assert second["MessageId"] == first["MessageId"]
    assert second["Attributes"]["ApproximateReceiveCount"] == "2"
    sqs.delete_message(QueueUrl=url, ReceiptHandle=second["ReceiptHandle"])
    assert receive(sqs, url, 4) == []


def test_checksums_are_of_utf_8(sqs, url):
    attributes = {
        "b": {"DataType": "Binary", "BinaryValue": b"\0\xff"},
        "a": {"DataType": "String", "StringValue": "é"},
    }
    encoded = b"\0\0\0\1a\0\0\0\6String\1\0\0\0\2\xc3\xa9" + b"\0\0\0\1b\0\0\0\6Binary\2\0\0\0\2\0\xff"
    sent = sqs.send_message(QueueUrl=url, MessageBody="é😀", MessageAttributes=attributes)
    (got,) = receive(sqs, url, 20, MessageAttributeNames=["All"])
    assert (got["Body"], got["MessageAttributes"]) == ("é😀", attributes)
    assert sent["MD5OfMessageBody"] == got["MD5OfBody"] == hashlib.md5("é😀".encode()).hexdigest()
    assert sent["MD5OfMessageAttributes"] == got["MD5OfMessageAttributes"] == hashlib.md5(encoded).hexdigest()


def test_a_batch_fails_entry_by_entry(sqs, url):
    entries = [{"Id": "good", "MessageBody": "x"}, {"Id": "bad", "MessageBody": "\0"}]
    reply = sqs.send_message_batch(QueueUrl=url, Entries=entries)
    assert [(one["Id"], one["Code"]) for one in reply["Failed"]] == [("bad", "InvalidMessageContents")]
    (got,) = receive(sqs, url, 20)
    entry = {"Id": "a", "ReceiptHandle": got["ReceiptHandle"]}
    reply = sqs.change_message_visibility_batch(QueueUrl=url, Entries=[{**entry, "VisibilityTimeout": 60}])
    assert reply["Successful"] == [{"Id": "a"}]
    reply = sqs.delete_message_batch(QueueUrl=url, Entries=[entry, {"Id": "b", "ReceiptHandle": "no"}])
    assert [one["Code"] for one in reply["Failed"]] == ["ReceiptHandleIsInvalid"]


def test_attributes_tags_and_dead_letter_sources(cluster, sqs, url):
    assert url.startswith(f"{cluster.api_url}/")
    arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]["QueueArn"]
    source = sqs.create_queue(QueueName=str(uuid.uuid4()), tags={"a": "1"})["QueueUrl"]
    policy = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": "2"})
    sqs.set_queue_attributes(QueueUrl=source, Attributes={"RedrivePolicy": policy})
    assert sqs.list_dead_letter_source_queues(QueueUrl=url)["queueUrls"] == [source]
    sqs.tag_queue(QueueUrl=source, Tags={"b": "2"})
    sqs.untag_queue(QueueUrl=source, TagKeys=["a"])
    assert sqs.list_queue_tags(QueueUrl=source)["Tags"] == {"b": "2"}
    assert source in sqs.list_queues()["QueueUrls"]
    sqs.purge_queue(QueueUrl=source)
    sqs.delete_queue(QueueUrl=source)


def test_refusals_name_their_cause(sqs):
    with pytest.raises(sqs.exceptions.QueueDoesNotExist, match="NonExistentQueue"):
        sqs.get_queue_url(QueueName="missing")
    with pytest.raises(ClientError, match="FIFO"):
        sqs.create_queue(QueueName="a.fifo")
    with pytest.raises(sqs.exceptions.UnsupportedOperation, match="StartMessageMoveTask"):
        sqs.start_message_move_task(SourceArn="any")


def set_fault(cluster, url, kind):
    body = {"kind": kind, "queue": url.rpartition("/")[2], "count": 1, "seconds": 60}
    status, reply = cluster.rest("POST", "faults/", body)
    assert status < 300, reply


def test_faults_hit_exactly_their_count_of_sends(cluster, sqs, url):
    for kind, code in [("throttle", "RequestThrottled"), ("error-after-write", "InternalServerError")]:
        set_fault(cluster, url, kind)
        with pytest.raises(ClientError, match=code):
            sqs.send_message(QueueUrl=url, MessageBody=kind)
    set_fault(cluster, url, "duplicate")
    sqs.send_message(QueueUrl=url, MessageBody="twice")
    sqs.send_message(QueueUrl=url, MessageBody="once")
    bodies = []
    while messages := receive(sqs, url, 1, MaxNumberOfMessages=10, VisibilityTimeout=60):
        bodies += [message["Body"] for message in messages]
    assert sorted(bodies) == ["error-after-write", "once", "twice", "twice"]
