import hashlib
import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError, ReadTimeoutError

MIB = 1 << 20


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


def test_refusals_name_their_cause(sqs, url):
    with pytest.raises(sqs.exceptions.QueueDoesNotExist, match="NonExistentQueue"):
        sqs.get_queue_url(QueueName="missing")
    with pytest.raises(ClientError, match="FIFO"):
        sqs.create_queue(QueueName="a.fifo")
    with pytest.raises(sqs.exceptions.UnsupportedOperation, match="AddPermission"):
        sqs.add_permission(QueueUrl=url, Label="a", AWSAccountIds=["1"], Actions=["*"])


def test_a_receiver_that_hung_up_takes_no_message(cluster, sqs, url):
    impatient = cluster.client(service="sqs", read_timeout=0.5)
    with pytest.raises(ReadTimeoutError):
        receive(impatient, url, 20, VisibilityTimeout=600)
    # A poll that was still waiting would be woken first, and would hide the message.
    sqs.send_message(QueueUrl=url, MessageBody="for the living")
    (got,) = receive(sqs, url, 20, AttributeNames=["All"])
    assert got["Attributes"]["ApproximateReceiveCount"] == "1"


def test_list_queues_pages_through_a_prefix_while_queues_go(sqs, url):
    prefix = url.rpartition("/")[2]
    urls = [url, *(sqs.create_queue(QueueName=f"{prefix}-{n}")["QueueUrl"] for n in range(3))]
    pages = sqs.get_paginator("list_queues").paginate
    for size, expected in [(2, [urls[:2], urls[2:]]), (3, [urls[:3], urls[3:]]), (None, [urls])]:
        found = pages(QueueNamePrefix=prefix, PaginationConfig={"PageSize": size})
        assert [page["QueueUrls"] for page in found] == expected
    token = sqs.list_queues(QueueNamePrefix=prefix, MaxResults=2)["NextToken"]
    sqs.delete_queue(QueueUrl=urls[1])
    assert sqs.list_queues(QueueNamePrefix=prefix, MaxResults=2, NextToken=token)["QueueUrls"] == urls[2:]
    for other in urls[2:]:
        sqs.delete_queue(QueueUrl=other)
    assert "QueueUrls" not in sqs.list_queues(QueueNamePrefix=f"{prefix}-")
    for members in ({"MaxResults": 0}, {"MaxResults": 1001}, {"NextToken": "not a token"}):
        assert code_of(sqs.list_queues, **members) == "InvalidParameterValue"


def code_of(call, **members):
    with pytest.raises(ClientError) as refusal:
        call(**members)
    return refusal.value.response["Error"]["Code"].removeprefix("AWS.SimpleQueueService.")


def test_a_name_has_80_characters_and_a_new_queue_has_the_defaults(sqs):
    assert code_of(sqs.create_queue, QueueName="n" * 81) == "InvalidParameterValue"
    url = sqs.create_queue(QueueName="n" * 80)["QueueUrl"]
    defaults = {
        "VisibilityTimeout": "30",
        "DelaySeconds": "0",
        "ReceiveMessageWaitTimeSeconds": "0",
        "MessageRetentionPeriod": "345600",
        "MaximumMessageSize": str(MIB),
    }
    assert sqs.get_queue_attributes(QueueUrl=url, AttributeNames=list(defaults))["Attributes"] == defaults
    sqs.delete_queue(QueueUrl=url)


def test_settings_reach_their_limits_and_no_further(sqs, url):
    for name, low, high in [
        ("VisibilityTimeout", 0, 43_200),
        ("DelaySeconds", 0, 900),
        ("ReceiveMessageWaitTimeSeconds", 0, 20),
        ("MessageRetentionPeriod", 60, 1_209_600),
        ("MaximumMessageSize", 1024, MIB),
    ]:
        for allowed, refused in [(low, low - 1), (high, high + 1)]:
            sqs.set_queue_attributes(QueueUrl=url, Attributes={name: str(allowed)})
            code = code_of(sqs.set_queue_attributes, QueueUrl=url, Attributes={name: str(refused)})
            kept = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=[name])["Attributes"]
            assert (code, kept) == ("InvalidAttributeValue", {name: str(allowed)})


def test_calls_reach_their_limits_and_no_further(sqs, url):
    sqs.send_message(QueueUrl=url, MessageBody="x", DelaySeconds=900)
    sqs.send_message(QueueUrl=url, MessageBody="y")
    (got,) = receive(sqs, url, 20, MaxNumberOfMessages=10, VisibilityTimeout=43_200)
    assert got["Body"] == "y"
    held = {"ReceiptHandle": got["ReceiptHandle"]}
    for call, members, name, values in [
        (sqs.send_message, {"MessageBody": "x"}, "DelaySeconds", (-1, 901)),
        (sqs.receive_message, {}, "MaxNumberOfMessages", (0, 11)),
        (sqs.receive_message, {}, "WaitTimeSeconds", (-1, 21)),
        (sqs.receive_message, {}, "VisibilityTimeout", (-1, 43_201)),
        (sqs.change_message_visibility, held, "VisibilityTimeout", (-1, 43_201)),
    ]:
        for value in values:
            assert code_of(call, QueueUrl=url, **members, **{name: value}) == "InvalidParameterValue", name


def test_a_message_holds_1_mib_in_bytes_with_its_attributes(sqs, url):
    full = "é" * (MIB // 2)
    attributes = {"a": {"DataType": "String", "StringValue": "b"}}
    for body, more in [("", {}), (full + "x", {}), (full, attributes)]:
        code = code_of(sqs.send_message, QueueUrl=url, MessageBody=body, MessageAttributes=more)
        assert code == "InvalidParameterValue"
    sqs.send_message(QueueUrl=url, MessageBody=full)
    assert drain(sqs, url) == [full]


def test_a_batch_holds_10_messages_and_1_mib(sqs, url):
    def entries(*sizes):
        return [{"Id": str(n), "MessageBody": "x" * size} for n, size in enumerate(sizes)]

    for refused, code in [
        ([], "EmptyBatchRequest"),
        (entries(*[1] * 11), "TooManyEntriesInBatchRequest"),
        (entries(MIB, 1), "BatchRequestTooLong"),
        (entries(1) * 2, "BatchEntryIdsNotDistinct"),
        ([{"Id": "i" * 81, "MessageBody": "x"}], "InvalidBatchEntryId"),
    ]:
        assert code_of(sqs.send_message_batch, QueueUrl=url, Entries=refused) == code
    assert len(sqs.send_message_batch(QueueUrl=url, Entries=entries(MIB - 9, *[1] * 9))["Successful"]) == 10
    assert len(receive(sqs, url, 20, VisibilityTimeout=60)) == 1
    assert len(drain(sqs, url)) == 9


def drain(sqs, url):
    """The bodies of all waiting messages, sorted."""
    bodies = []
    while messages := receive(sqs, url, 0, MaxNumberOfMessages=10, VisibilityTimeout=60):
        bodies += [message["Body"] for message in messages]
    return sorted(bodies)


def set_fault(cluster, url, kind, **members):
    body = {"kind": kind, "queue": url.rpartition("/")[2], "count": 1, "seconds": 60, **members}
    status, reply = cluster.rest("POST", "faults/", body)
    assert status < 300, reply
    return reply


def test_faults_hit_exactly_their_count_of_sends(cluster, sqs, url):
    for kind, code in [("throttle", "RequestThrottled"), ("error-after-write", "InternalServerError")]:
        set_fault(cluster, url, kind)
        with pytest.raises(ClientError, match=code):
            sqs.send_message(QueueUrl=url, MessageBody=kind)
    set_fault(cluster, url, "duplicate")
    sqs.send_message(QueueUrl=url, MessageBody="twice")
    sqs.send_message(QueueUrl=url, MessageBody="once")
    assert drain(sqs, url) == ["error-after-write", "once", "twice", "twice"]


def test_an_error_fault_does_nothing_and_spares_other_calls(cluster, sqs, url):
    other = sqs.create_queue(QueueName=str(uuid.uuid4()))["QueueUrl"]
    set_fault(cluster, url, "error", operations=["reads"])
    sqs.send_message(QueueUrl=url, MessageBody="kept")
    assert receive(sqs, other, 0) == []
    sqs.delete_queue(QueueUrl=other)
    assert code_of(sqs.receive_message, QueueUrl=url, VisibilityTimeout=600) == "InternalServerError"
    set_fault(cluster, url, "error", operations=["writes"])
    assert code_of(sqs.send_message, QueueUrl=url, MessageBody="lost") == "InternalServerError"
    assert drain(sqs, url) == ["kept"]


def test_a_latency_fault_holds_a_send_until_it_ends(cluster, sqs, url):
    fault = set_fault(cluster, url, "latency", operations=["SendMessage"], delay_ms=30_000)
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(sqs.send_message, QueueUrl=url, MessageBody="held")
        assert receive(sqs, url, 1) == []
        assert not sending.done()
        cluster.rest("DELETE", f"faults/{fault['id']}/")
        sending.result(timeout=20)
    assert drain(sqs, url) == ["held"]
