"""What a deleted table gives back."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.support.dynamodb import index, key, table_request
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

UNTHROTTLED = {"Key": "ringside:throttling", "Value": "off"}
LEADERLESS = {"Key": "ringside:mode", "Value": "leaderless"}


def disk_mb(cluster):
    size_bytes = 0
    for path in (cluster.data / "nodes").rglob("*"):
        with suppress(FileNotFoundError):
            size_bytes += path.stat().st_size
    return size_bytes >> 20


def test_disk_and_memory_return_after_large_tables_are_deleted(start_cluster):
    cluster = start_cluster("--no-demo", "--nodes", 3)
    client, api = cluster.client(retries={"total_max_attempts": 5}), psutil.Process(cluster.pids()["api"])
    client.create_table(**table_request("kept", pk="S", GlobalSecondaryIndexes=[index("by-g", g="S")]))
    client.create_table(**table_request("large", pk="S", Tags=[UNTHROTTLED]))
    client.create_table(**table_request("leaderless", pk="S", Tags=[UNTHROTTLED, LEADERLESS]))
    client.get_waiter("table_exists").wait(TableName="kept", WaiterConfig={"Delay": 0.1, "MaxAttempts": 600})
    first_disk_mb, first_memory_bytes = disk_mb(cluster), api.memory_info().rss

    def put(number):
        item = key(str(number)) | {"v": {"S": "x" * 399_000}}
        client.put_item(TableName="large" if number % 4 else "leaderless", Item=item)

    with ThreadPoolExecutor(10) as threads:
        list(threads.map(put, range(160)))
    client.batch_get_item(RequestItems={"large": {"Keys": [key(str(number)) for number in range(100)]}})
    kept = [key(str(number)) | {"v": {"S": "k" * 1000 * number}} for number in range(16)]
    for item in kept:
        client.put_item(TableName="kept", Item=item)
    assert disk_mb(cluster) > first_disk_mb + 300

    for name in ("large", "leaderless"):
        client.delete_table(TableName=name)
    wait_for(lambda: disk_mb(cluster) < first_disk_mb + 3 * 35, 200, interval_s=1)
    wait_for(lambda: api.memory_info().rss < first_memory_bytes + (25 << 20), 60, interval_s=1)
    for item in kept:
        assert client.get_item(TableName="kept", Key={"pk": item["pk"]}, ConsistentRead=True)["Item"] == item
    scrub = cluster.rest("POST", "scrubs/", {})[1]
    wait_for(lambda: cluster.rest("GET", f"scrubs/{scrub['id']}/")[1]["verdict"] == "clean", 60)
