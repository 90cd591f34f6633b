"""On-demand backups on a real cluster, under load and with things dying."""

import os
import signal
from contextlib import contextmanager
from itertools import chain, combinations, count

import psycopg
import pytest

from tests.support.backups import PATIENCE_S, active, available, described, restored, scanned, start_backup
from tests.support.crowd import crowd
from tests.support.dynamodb import index, key, puts
from tests.support.faults import busiest_leader, fault
from tests.support.refusals import refused
from tests.support.tables import fresh_name, rest_table
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

UNTHROTTLED = [{"Key": "ringside:throttling", "Value": "off"}]
RETRIES = {"total_max_attempts": 8}
KINDS = {
    "leader": {"GlobalSecondaryIndexes": [index("by-sk", "KEYS_ONLY", sk="N")]},
    "leaderless": {"Replication": {"Mode": "leaderless"}},
}
STOCK = [key(f"stock{n}", n) | {"text": {"S": "x" * 500}} for n in range(500)]


def fill(client, table, items):
    for start in range(0, len(items), 25):
        left = {table.name: puts(*items[start : start + 25])}
        while left:
            left = client.batch_write_item(RequestItems=left)["UnprocessedItems"]


def shown(cluster, table):
    (backup,) = cluster.rest("GET", f"backups/?table={table.name}")[1]["results"]
    return backup


@contextmanager
def held_up(cluster):
    """Take the majority of as late a range as can be, so that a test can act in the middle of a copy."""
    ranges = cluster.rest("GET", "ranges/")[1]["results"]
    pairs = (combinations(sorted(replica["node"] for replica in one["replicas"]), 2) for one in ranges)
    *_, (first, second) = dict.fromkeys(chain.from_iterable(pairs))
    with fault(cluster, kind="crash", node=first), fault(cluster, kind="crash", node=second):
        yield


def rows_of(node_url, backup_id):
    with psycopg.connect(node_url) as node:
        query = "SELECT count(*) FROM ringside.stored_row WHERE table_id = %s"
        return node.execute(query, [backup_id]).fetchone()[0]


def kill_worker(cluster):
    os.kill(wait_for(lambda: cluster.pids()["worker"]), signal.SIGKILL)


@pytest.mark.parametrize("kind", KINDS)
def test_a_backup_under_load_has_every_earlier_write_though_its_workers_die(cluster, kind):
    client, numbers, acknowledged = cluster.client(retries=RETRIES), count(), []

    def put(client, chance):
        item = key(f"p{chance.randrange(200)}", next(numbers))
        client.put_item(TableName=table.name, Item=item)
        acknowledged.append(item)

    with rest_table(cluster, pk="S", sk="N", Tags=UNTHROTTLED, **KINDS[kind]) as table:
        fill(client, table, STOCK)
        with crowd(cluster, put, put) as people:
            people.wait_for_progress(30)
            owed = STOCK + acknowledged
            with held_up(cluster):
                arn = start_backup(client, table.name)
                wait_for(lambda: shown(cluster, table)["obstacle"], PATIENCE_S)
                kill_worker(cluster)
                with refused("ResourceInUseException", "being backed up"):
                    client.delete_table(TableName=table.name)
                with refused("BackupInUseException", "being created"):
                    client.restore_table_from_backup(BackupArn=arn, TargetTableName="early")
            available(client, arn)
            too_late = next(numbers)
            people.wait_for_progress()
        assert shown(cluster, table)["obstacle"] == ""

        name = fresh_name()
        with held_up(cluster):
            client.restore_table_from_backup(BackupArn=arn, TargetTableName=name)
            wait_for(lambda: shown(cluster, table)["restores"][0]["obstacle"], PATIENCE_S)
            kill_worker(cluster)
            with refused("BackupInUseException", name):
                client.delete_backup(BackupArn=arn)
            with refused("TableInUseException", name):
                client.restore_table_from_backup(BackupArn=arn, TargetTableName=name)
            with refused("TableInUseException", name):
                client.create_backup(TableName=name, BackupName="early")
            with refused("ResourceNotFoundException"):
                client.put_item(TableName=name, Item=key("early", 0))
        active(client, name)
    cluster.wait_healthy()

    items = scanned(client, name, ConsistentRead=True)
    by_key = {(item["pk"]["S"], int(item["sk"]["N"])): item for item in items}
    assert [item for item in owed if by_key.get((item["pk"]["S"], int(item["sk"]["N"]))) != item] == []
    assert all(number < too_late for partition, number in by_key if partition.startswith("p"))
    assert described(client, arn)["SourceTableDetails"]["ItemCount"] == len(items)
    if kind == "leader":
        assert len(scanned(client, name, IndexName="by-sk")) == len(items)


def test_a_backup_survives_a_lost_disk_and_a_crash_and_frees_its_rows(cluster):
    client = cluster.client(retries=RETRIES)
    with rest_table(cluster, pk="S", sk="N") as table:
        fill(client, table, STOCK[:100])
        items = scanned(client, table.name, ConsistentRead=True)
        arn = available(client, start_backup(client, table.name))
    node = busiest_leader(cluster)["name"]
    with fault(cluster, kind="wipe", node=node):
        assert not (cluster.data / "nodes" / node).exists()
    cluster.wait_healthy(300)
    other = next(name for name in ("n1", "n2") if name != node)
    with fault(cluster, kind="crash", node=other), restored(client, arn) as name:
        assert scanned(client, name, ConsistentRead=True) == items

    with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control:
        query = "SELECT id FROM backups_backupentry WHERE label = %s"
        (backup_id,) = control.execute(query, [arn.rpartition("/")[2]]).fetchone()
        urls = [url for (url,) in control.execute("SELECT url FROM cluster_node")]
    cluster.wait_healthy()
    assert sum(rows_of(url, backup_id) for url in urls) >= 3 * len(items)
    client.delete_backup(BackupArn=arn)
    wait_for(lambda: not any(rows_of(url, backup_id) for url in urls), PATIENCE_S, interval_s=0.5)
