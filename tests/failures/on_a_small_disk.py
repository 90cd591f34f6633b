"""The tests that test_full_disk.py runs inside its mount namespace. They share a cluster, in this order."""

import errno
import os
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import shake_128
from itertools import count
from pathlib import Path

import pytest
from botocore.exceptions import ClientError

from console.common.space import DEFAULT_MIN_FREE_BYTES, ROOM_AGAIN
from tests.support.cluster import Cluster, ringside
from tests.support.counters import Counters
from tests.support.dynamodb import table_request
from tests.support.faults import fault
from tests.support.waiting import wait_for

DISK = Path(os.environ["SMALL_DISK"])
BALLAST = DISK / "ballast"
LEADERLESS = {"Mode": "leaderless", "N": 3, "R": 2, "W": 2, "Merge": "siblings"}
TABLES = ("led", "leaderless")
SERVERS = ("control", "n1", "n2", "n3")
RETRIES = {"total_max_attempts": 8}
FULL = "The data folder's disk is full"


def item_of(number):
    return {"pk": {"N": str(number)}, "body": {"B": shake_128(b"%d" % number).digest(20_000)}}


class Filler:
    """Puts items that cannot be compressed, and remembers what it was told of each."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.acknowledged = {table: set() for table in TABLES}
        self.refused = {table: set() for table in TABLES}
        self._numbers = count()

    def put(self, client, table):
        """Returns the error's message, if there is one."""
        number = next(self._numbers)
        try:
            client.put_item(TableName=table, Item=item_of(number))
        except ClientError as error:
            if error.response["Error"]["Code"] != "InternalServerError":
                self.refused[table].add(number)
            return error.response["Error"]["Message"]
        self.acknowledged[table].add(number)
        return None

    def until_errors(self, counts):
        """From several clients, until each has met five errors that count. Returns their messages."""

        def fill(table):
            client, messages = self.cluster.client(), []
            while len(messages) < 5:
                if (message := self.put(client, table)) and counts(message):
                    messages.append(message)
            return messages

        with ThreadPoolExecutor(4) as threads:
            return {message for messages in threads.map(fill, TABLES * 2) for message in messages}

    def wait_until_taken(self):
        client = self.cluster.client()
        wait_for(lambda: not any(self.put(client, table) for table in TABLES), 120)

    def check(self):
        scan = self.cluster.client(retries=RETRIES).get_paginator("scan").paginate
        for table in TABLES:
            pages = scan(TableName=table, ConsistentRead=table == "led")
            stored = {int(item["pk"]["N"]): item for page in pages for item in page["Items"]}
            assert self.acknowledged[table] - stored.keys() == set()
            assert self.refused[table] & stored.keys() == set()
            assert [number for number, item in stored.items() if item != item_of(number)] == []


@contextmanager
def leaving_free(size_bytes):
    """Take the rest of the disk, as another program might."""
    try:
        with BALLAST.open("ab", buffering=0) as ballast:
            while (excess := shutil.disk_usage(DISK).free - size_bytes) > 0:
                ballast.write(bytes(min(excess, 1 << 20)))
    except OSError as error:
        assert error.errno == errno.ENOSPC  # noqa: PT017
    try:
        yield
    finally:
        BALLAST.unlink(missing_ok=True)


@pytest.fixture(scope="module")
def cluster():
    assert DISK.is_mount(), "Only a disk of its own may be filled."
    cluster = Cluster(DISK.parent, "--nodes", 3, "--no-demo")
    try:
        yield cluster.start()
    finally:
        cluster.stop()
        shutil.copytree(DISK / "logs", DISK.parent / "logs")


@pytest.fixture(scope="module")
def filler(cluster):
    for request in (
        table_request("led", pk="N"),
        table_request("leaderless", pk="N") | {"Replication": LEADERLESS},
    ):
        assert cluster.rest("POST", "tables/", request)[0] == 201
    return Filler(cluster)


def test_at_the_reserve_only_new_data_is_refused(cluster, filler):
    with leaving_free(DEFAULT_MIN_FREE_BYTES + (40 << 20)):
        filler.until_errors(lambda message: message.startswith(FULL))
        assert all(filler.acknowledged.values())
        # PostgreSQL may give a little back, as it recycles its logs.
        with leaving_free(DEFAULT_MIN_FREE_BYTES // 2):
            assert FULL in cluster.rest("GET", "cluster/")[1]["full_disk"]
            assert FULL in ringside("status", "--data", DISK).stdout
            wait_for(lambda: FULL in cluster.output)
            client = cluster.client(retries=RETRIES)
            with fault(cluster, kind="crash", node="n1"):
                wait_for(lambda: cluster.rest("GET", "nodes/n1/")[1]["leads"] == 0, 60)
                for table in TABLES:
                    number = filler.acknowledged[table].pop()
                    client.delete_item(TableName=table, Key={"pk": {"N": str(number)}})
                    filler.refused[table].add(number)
            only_full = "The disk is full, so writes are refused. Every range serves requests."
            wait_for(lambda: cluster.rest("GET", "cluster/")[1]["reason"] == only_full, 90, interval_s=0.2)
            assert cluster.stop() == 0
            cluster.start()
            filler.check()
            wait_for(lambda: FULL in cluster.output)
    filler.wait_until_taken()
    wait_for(lambda: ROOM_AGAIN in cluster.output)
    assert cluster.rest("GET", "cluster/")[1]["full_disk"] is None


def test_with_no_byte_left_nothing_acknowledged_is_lost(cluster, filler):
    cluster.stop()
    cluster.variables = {"RINGSIDE_MIN_FREE_BYTES": "0"}
    cluster.start()
    with Counters(cluster, "counters", count=16, clients=2) as counters:
        counters.wait_until_all_advance()
        with leaving_free(20 << 20):
            # A server that cannot make the next 4 MiB file of its log gives back what it had of it.
            messages = filler.until_errors(lambda _: shutil.disk_usage(DISK).free < 4 << 20)
            assert any(re.search("disk (of n. )?is full", message) for message in messages)
            # The worst moment for a crash, as recovery needs room too.
            for name in SERVERS:
                if pid := cluster.pids()[name]:
                    os.kill(pid, signal.SIGKILL)
            with leaving_free(0):
                wait_for(lambda: all(f"Restarting {name}" in cluster.output for name in SERVERS), 120)
        cluster.wait_healthy(180)
        filler.wait_until_taken()
        counters.wait_until_all_advance()
    counters.check()
    filler.check()


def test_a_start_with_no_byte_left_says_so_and_harms_nothing(cluster, filler):
    cluster.stop()
    with leaving_free(0):
        cluster.launch()
        assert cluster.process.wait(120) == 1
        assert "No space left on device" in cluster.output
        assert len(cluster.output.splitlines()) == 1
    cluster.start()
    filler.check()
