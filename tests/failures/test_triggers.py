import json
import os
import signal
import threading
from collections import defaultdict

import pytest
from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from botocore.exceptions import ClientError

from tests.support.faults import busiest_leader, fault
from tests.support.triggers import add_trigger, bodies_in, function, streamed_table, trigger_when
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

KEYS = [f"item{number}" for number in range(12)]
POISON = ("item3", 2)


def test_powertools_gets_every_change_in_order_across_a_failover_and_a_killed_worker(cluster):
    write, handled = streamed_table(cluster, "Followed"), defaultdict(list)
    assert cluster.rest("POST", "queues/", {"name": "given-up"})[0] == 201
    is_holding, release, poison_numbers = threading.Event(), threading.Event(), set()

    def work(record):
        key, number = record.dynamodb.new_image["pk"], int(record.dynamodb.new_image["n"])
        if (key, number) == POISON:
            poison_numbers.add(record.dynamodb.sequence_number)
            raise ValueError("poison")
        if number == 5 and not is_holding.is_set():
            # This call dies with the worker, before it has done anything with the record.
            is_holding.set()
            release.wait(120)
            raise SystemExit
        handled[key].append(number)

    def handler(event, context):
        try:
            return process_partial_response(event, work, BatchProcessor(EventType.DynamoDBStreams), context)
        except SystemExit:
            return None

    def is_written(key, number):
        try:
            write(key, number)
        except ClientError:
            return False
        return True

    def write_all(*numbers):
        for number in numbers:
            for key in KEYS:
                wait_for(lambda key=key, number=number: is_written(key, number), 60)

    with function(handler) as server:
        settings = {"partial_failures": True, "bisect": True, "max_retries": 2, "failure_queue": "given-up"}
        add_trigger(cluster, "follower", table="Followed", url=server.url, timeout_s=120, **settings)
        try:
            write_all(0, 1)
            with fault(cluster, kind="crash", node=busiest_leader(cluster)["name"]):
                write_all(2, 3, 4)
                trigger_when(cluster, "follower", 90, state="current")
                write_all(5, 6)
                assert is_holding.wait(60)
                os.kill(cluster.pids()["worker"], signal.SIGKILL)
                release.set()
                write_all(7)
            trigger_when(cluster, "follower", 120, state="current", discarded=1)
        finally:
            release.set()
            cluster.rest("DELETE", "triggers/follower/")

    for key in KEYS:
        # A repeat may step back, but no change comes for the first time after a later one.
        assert list(dict.fromkeys(handled[key])) == [one for one in range(8) if (key, one) != POISON]
        assert handled[key].count(0) == 1, "The place was lost."
    batches = [json.loads(body)["DDBStreamBatchInfo"] for body in bodies_in(cluster, "given-up")]
    assert {(one["startSequenceNumber"], one["batchSize"]) for one in batches} == {(*poison_numbers, 1)}
