import json
import sys
import threading
from copy import copy

import pytest
from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response

from console.commands.client import RestClient
from tests.support.accounts import person_on
from tests.support.cluster import ringside
from tests.support.faults import set_fault
from tests.support.sandboxes import sandbox
from tests.support.triggers import (
    TEMPLATE,
    add_trigger,
    bodies_in,
    function,
    number_in,
    streamed_table,
    trigger_when,
)
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def inside(cluster):
    with sandbox(cluster) as made:
        yield made


def refusing(number):
    def handler(event, _):
        if number in map(number_in, event["Records"]):
            raise ValueError(f"not {number}")

    return handler


def numbers(server):
    return [[number_in(record) for record in batch] for batch in server.batches]


def add_queue(inside, name, **settings):
    assert inside.rest("POST", "queues/", {"name": name, **settings})[0] == 201


def test_bisecting_finds_the_poison_record_while_another_handler_hangs(inside):
    write, release = streamed_table(inside, "Halved"), threading.Event()
    write("a", 1, 2, 3, 4, 5, 6)
    add_queue(inside, "failed")
    with function(lambda *_: release.wait(120)) as slow, function(refusing(3)) as server:
        add_trigger(inside, "slow", table="Halved", start="oldest", url=slow.url, timeout_s=120)
        wait_for(lambda: slow.batches)
        odd_one_out = {"dynamodb": {"NewImage": {"n": {"N": [{"anything-but": "5"}]}}}}
        settings = {"bisect": True, "max_retries": 1, "failure_queue": "failed", "filters": [odd_one_out]}
        add_trigger(
            inside, "halves", table="Halved", start="oldest", url=server.url, batch_size=4, **settings
        )
        trigger_when(inside, "halves", state="current", delivered=4, filtered=1, discarded=1)
        assert trigger_when(inside, "slow", state="behind")["lag_s"] > 0
        release.set()
    assert numbers(server) == [[1, 2, 3, 4], [1, 2], [3, 4], [3], [3], [4], [6]]

    (pointer,) = map(json.loads, bodies_in(inside, "failed"))
    assert pointer["requestContext"]["condition"] == "RetryAttemptsExhausted"
    streams, batch = inside.client(service="dynamodbstreams"), pointer["DDBStreamBatchInfo"]
    start = streams.get_shard_iterator(
        StreamArn=batch["streamArn"],
        ShardId=batch["shardId"],
        ShardIteratorType="AT_SEQUENCE_NUMBER",
        SequenceNumber=batch["startSequenceNumber"],
    )
    (found,) = streams.get_records(ShardIterator=start["ShardIterator"], Limit=batch["batchSize"])["Records"]
    assert (number_in(found), server.batches[0][0]["eventSourceARN"]) == (3, batch["streamArn"])


def test_a_batch_blocks_its_shard_until_it_is_skipped_or_too_old(inside):
    write = streamed_table(inside, "Blocked")
    write("a", 0)
    add_queue(inside, "aged")
    with function(refusing(1)) as server, function(refusing(1)) as impatient:
        add_trigger(inside, "stuck", table="Blocked", url=server.url, batch_size=1)
        add_trigger(inside, "aging", table="Blocked", url=impatient.url, max_age_s=1, failure_queue="aged")
        write("a", 1, 2)
        (block,) = trigger_when(inside, "stuck", state="blocked", delivered=0)["blocking"]
        assert (block["error"], list(map(number_in, block["records"]))) == ("ValueError: not 1", [1])
        assert inside.rest("POST", "triggers/stuck/skip/", {"batch": "another"})[0] == 409
        assert inside.rest("POST", "triggers/stuck/skip/", {"batch": block["id"]})[0] == 202
        trigger_when(inside, "stuck", state="current", delivered=1, discarded=1)
        trigger_when(inside, "aging", state="current")
    pointer = json.loads(bodies_in(inside, "aged")[0])
    assert (numbers(server)[0], numbers(server)[-1]) == ([1], [2])
    assert pointer["requestContext"]["condition"] == "RecordAgeExceeded"


def test_a_handler_that_is_away_uses_up_no_retries_and_a_window_fills_the_batch(inside):
    write = streamed_table(inside, "Away")
    with function() as server:
        server.status = 503
        add_trigger(inside, "away", table="Away", url=server.url, max_retries=0, batch_size=2, window_s=300)
        write("a", 1)
        trigger_when(inside, "away", state="behind")
        write("a", 2)
        wait_for(lambda: len(server.batches) > 1)
        server.status = 200
        trigger_when(inside, "away", state="current", delivered=2, discarded=0)
    assert all(batch == [1, 2] for batch in numbers(server))


def test_a_queue_keeps_only_the_failed_message_which_can_be_sent_again(inside):
    add_queue(inside, "jobs", visibility_s=600)
    tag = {"tag": {"DataType": "String", "StringValue": "x"}}
    for body in ("job good", "job bad", "noise"):
        assert inside.rest("POST", "queues/jobs/messages/", {"body": body, "attributes": tag})[0] == 201

    def work(record):
        assert record.message_attributes["tag"].string_value == "x"
        assert record.body == "job good" or record.attributes.approximate_receive_count == "2"

    processor = BatchProcessor(EventType.SQS)
    with function(lambda event, context: process_partial_response(event, work, processor, context)) as server:
        only_jobs = [{"body": [{"prefix": "job"}]}]
        add_trigger(inside, "jobs", queue="jobs", url=server.url, partial_failures=True, filters=only_jobs)
        (block,) = trigger_when(inside, "jobs", state="blocked", delivered=1, filtered=1)["blocking"]
        assert bodies_in(inside, "jobs") == [record["body"] for record in block["records"]] == ["job bad"]
        assert inside.rest("POST", "triggers/jobs/retry/", {"batch": block["id"]})[0] == 202
        trigger_when(inside, "jobs", state="current", delivered=2)


def test_a_trigger_follows_its_table_through_a_reset(cluster):
    with sandbox(cluster) as own, function(refusing(1)) as server:
        write = streamed_table(own, "Reset")
        add_trigger(own, "kept", table="Reset", url=server.url)
        assert own.rest("POST", f"sandboxes/{own.id}/save/", {})[0] < 300
        add_trigger(own, "later", table="Reset")
        write("a", 1)
        trigger_when(own, "kept", state="blocked")
        assert own.rest("POST", f"sandboxes/{own.id}/reset/", {})[0] < 300
        write("a", 2)
        trigger_when(own, "kept", state="current", delivered=1)
        assert [one["name"] for one in own.rest("GET", "triggers/")[1]["results"]] == ["kept"]


def test_the_fault_has_only_the_batch_of_what_it_hit_delivered_again(inside):
    write, sqs = streamed_table(inside, "Twice"), inside.client(service="sqs")
    url = sqs.create_queue(QueueName="twice")["QueueUrl"]
    with function() as server, function() as consumer:
        set_fault(inside, kind="redeliver", table="Twice", count=1)
        set_fault(inside, kind="redeliver", queue="twice", count=1)
        write("a", 1, 2)
        for body in "xy":
            sqs.send_message(QueueUrl=url, MessageBody=body)
        add_trigger(inside, "changes", table="Twice", start="oldest", url=server.url, batch_size=1)
        add_trigger(inside, "messages", queue="twice", url=consumer.url, batch_size=1)
        for name in ("changes", "messages"):
            trigger_when(inside, name, delivered=2)
    assert numbers(server) == [[1], [1], [2]]
    assert sorted(record["body"] for (record,) in consumer.batches) == ["x", "x", "y"]


def test_a_fifo_group_waits_for_its_failed_message(inside):
    sqs = inside.client(service="sqs")
    attributes = {"FifoQueue": "true", "ContentBasedDeduplication": "true", "VisibilityTimeout": "600"}
    url = sqs.create_queue(QueueName="steps.fifo", Attributes=attributes)["QueueUrl"]
    for body in "123":
        sqs.send_message(QueueUrl=url, MessageBody=body, MessageGroupId="g")

    def handler(event, _):
        first_tries = (one for one in event["Records"] if one["attributes"]["ApproximateReceiveCount"] == "1")
        return {
            "batchItemFailures": [
                {"itemIdentifier": one["messageId"]} for one in first_tries if one["body"] == "2"
            ]
        }

    with function(handler) as server:
        add_trigger(inside, "steps", queue="steps.fifo", url=server.url, partial_failures=True, concurrency=2)
        (block,) = trigger_when(inside, "steps", state="blocked")["blocking"]
        assert inside.rest("POST", "triggers/steps/retry/", {"batch": block["id"]})[0] == 202
        trigger_when(inside, "steps", state="current", delivered=3)
    assert ["".join(record["body"] for record in batch) for batch in server.batches] == ["123", "23"]


@pytest.mark.parametrize("queue", ["unseen", "unseen.fifo"])
def test_a_message_that_no_handler_took_is_given_back_as_never_received(inside, queue):
    name, is_fifo = queue.replace(".", "-"), "." in queue
    add_queue(inside, queue, visibility_s=600)
    add_trigger(inside, name, queue=queue, concurrency=2, timeout_s=600)

    def send(body):
        ids = {"group": body, "deduplication_id": body} if is_fifo else {}
        assert inside.rest("POST", f"queues/{queue}/messages/", {"body": body, **ids})[0] == 201

    def receives():
        found = inside.rest("GET", f"queues/{queue}/messages/")[1]["messages"]
        return {one["body"]: (one["state"] == "waiting", one["receive_count"]) for one in found}

    # While the handler is busy with one event, the trigger makes another, which nobody takes.
    send("taken")
    event = wait_for(lambda: inside.rest("POST", f"triggers/{name}/next/", {})[1])
    send("left")
    wait_for(lambda: receives()["left"] == (False, 1))
    assert inside.rest("PATCH", f"triggers/{name}/", {"enabled": False})[0] == 200
    wait_for(lambda: receives() == {"taken": (False, 1), "left": (True, 0)})
    assert inside.rest("POST", f"triggers/{name}/result/", {"id": event["id"]})[0] == 204


def test_a_fifo_message_that_outlasts_its_timeout_is_not_counted_as_delivered(inside):
    add_queue(inside, "late.fifo", visibility_s=0, content_deduplication=True)
    assert inside.rest("POST", "queues/late.fifo/messages/", {"body": "x", "group": "g"})[0] == 201
    with function() as server:
        add_trigger(inside, "late", queue="late.fifo", url=server.url)
        wait_for(lambda: inside.rest("GET", "triggers/late/")[1]["last_error"])
        shown = inside.rest("PATCH", "triggers/late/", {"enabled": False})[1]
    assert (shown["delivered"], "visibility timeout" in shown["last_error"]) == (0, True)


def test_an_offer_outlasts_a_trigger_of_its_name_on_another_source(inside, tmp_path):
    def offered():
        return [one["trigger"]["name"] for one in inside.rest("GET", "designs/triggers/")[1]["results"]]

    (template := tmp_path / "template.yaml").write_text(TEMPLATE.replace(":jobs", ":offered"))
    RestClient(inside.url, inside.env["RINGSIDE_TOKEN"]).upload("designs/import/", template)
    for queue in ("offered", "unrelated"):
        add_queue(inside, queue)
    add_trigger(inside, "Jobs", queue="unrelated")
    assert offered() == ["Bill-Changes", "Jobs-2"]
    add_trigger(inside, "Jobs-2", queue="offered")
    assert offered() == ["Bill-Changes"]


HANDLER = """
import os, pathlib

def handle(event, context):
    assert context.get_remaining_time_in_millis() > 0
    if not pathlib.Path("crashed").exists():
        pathlib.Path("crashed").touch()
        os._exit(7)
    print("got", *(record["dynamodb"]["NewImage"]["n"]["N"] for record in event["Records"]))
"""


@pytest.mark.long
def test_the_command_runs_a_function_and_goes_on_from_its_place_with_a_program(inside, tmp_path, monkeypatch):
    write = streamed_table(inside, "Local")
    write("a", 1, 2)
    (tmp_path / "app.py").write_text(HANDLER)
    monkeypatch.chdir(tmp_path)
    start = ("trigger", "local", "--table", "Local", "--start", "oldest", "--drain")
    first = ringside(*start, "--handler", "app.handle", **inside.env)
    assert (first.returncode, first.stdout) == (0, "got 1 2\n"), first.stderr
    assert "exited with status 7" in first.stderr
    write("a", 3)
    second = ringside(*start, "--", sys.executable, "-c", "print(input())", **inside.env)
    assert list(map(number_in, json.loads(second.stdout)["Records"])) == [3]


@pytest.mark.parametrize(
    ("body", "member"),
    [
        ({}, "table"),
        ({"table": "Absent"}, "table"),
        ({"queue": "absent"}, "queue"),
        ({"queue": "checked", "bisect": True}, "bisect"),
        ({"queue": "checked", "batch_size": 11}, "window_s"),
        ({"queue": "checked", "url": "file:///etc"}, "url"),
        ({"queue": "checked", "filters": [{"body": "a"}]}, "filters"),
    ],
)
def test_a_mistake_is_refused_by_its_member(inside, body, member):
    inside.rest("POST", "queues/", {"name": "checked"})
    status, reply = inside.rest("POST", "triggers/", {"name": "wrong", **body})
    assert (status, list(reply)) == (400, [member])


def test_only_an_admin_sets_a_url_even_in_a_sandbox_and_nobody_reads_it(cluster, inside):
    with function() as server, person_on(cluster, "operator") as person:
        operator = copy(cluster)
        operator.env = cluster.env | {"RINGSIDE_TOKEN": person.token}
        with sandbox(operator) as own:
            add_queue(own, "mine")
            assert own.rest("POST", "triggers/", {"name": "a", "queue": "mine", "url": server.url})[0] == 403
            add_trigger(own, "a", queue="mine")
            assert own.rest("PATCH", "triggers/a/", {"url": server.url})[0] == 403
        add_queue(inside, "secret")
        made = add_trigger(inside, "secret", queue="secret", url=server.url, enabled=False)
    assert "functions" not in json.dumps([made, cluster.rest("GET", "audit/")[1]])
