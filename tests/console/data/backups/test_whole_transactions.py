"""Archives, backups and exports that are taken while transactions go on."""

import json
from contextlib import contextmanager

import pytest

from console.archive.parts import Changes, Items, TableHead, read_parts
from storeengine.items.stored import StoredItem
from tests.support.backups import set_recovery
from tests.support.cluster import ringside
from tests.support.crowd import crowd
from tests.support.dynamodb import key
from tests.support.tables import RestTable, fresh_name, rest_table
from tests.support.waiting import wait_for

COUNTERS = 12
ADD_ONE = {"UpdateExpression": "ADD n :one", "ExpressionAttributeValues": {":one": {"N": "1"}}}


@pytest.fixture
def table(cluster):
    with rest_table(cluster, pk="S") as table:
        yield table


@contextmanager
def counting(cluster, *tables):
    """Each transaction adds one to every counter. Gives the check of a copy that begins in the block."""
    updates = [
        {"Update": {"TableName": table.name, "Key": key(f"c{number}"), **ADD_ONE}}
        for table in tables
        for number in range(COUNTERS)
    ]

    def count(client, _):
        client.transact_write_items(TransactItems=updates)

    with crowd(cluster, count) as people:
        acknowledged = people.done[count]

        def check(items):
            counts = [int(item["n"]["N"]) for item in items]
            assert counts == [max(counts)] * len(updates)
            assert counts[0] >= acknowledged

        yield check


def exported(cluster, table):
    done = ringside("export", "--table", table.name, **cluster.env)
    return done, [json.loads(line)["Item"] for line in done.stdout.splitlines()]


def test_an_archive_holds_them_whole_across_tables_and_histories(cluster, table, tmp_path):
    set_recovery(cluster.client(), table.name)
    with rest_table(cluster, pk="S") as other, counting(cluster, table, other) as check:
        done = ringside("backup", tmp_path / "archive", **cluster.settings)
    set_recovery(cluster.client(), table.name, False)
    assert done.returncode == 0, done.stderr
    with (tmp_path / "archive").open("rb") as source:
        parts = list(read_parts(source))
    ids = [p.id for p in parts if isinstance(p, TableHead) and p.definition.name in (table.name, other.name)]
    pieces = [one.items for one in parts if isinstance(one, Items) and one.holder in ids]
    items = [StoredItem(item).decode() for piece in pieces for item in piece]
    check(items)
    changes = sum(len(one.rows) for one in parts if isinstance(one, Changes) and one.holder in ids)
    assert changes == COUNTERS * int(items[0]["n"]["N"])


def test_a_backup_holds_them_whole(cluster, table):
    client, copy = cluster.client(), RestTable(cluster, fresh_name())
    with counting(cluster, table) as check:
        backup = cluster.rest("POST", "backups/", {"table": table.name, "name": "busy"})[1]
        path = f"backups/{backup['id']}/"
        wait_for(lambda: cluster.rest("GET", path)[1]["status"] == "AVAILABLE", 120)
    client.restore_table_from_backup(BackupArn=backup["arn"], TargetTableName=copy.name)
    wait_for(lambda: copy.describe()["TableStatus"] == "ACTIVE", 120)
    items = copy.items()
    copy.rest("DELETE")
    cluster.rest("DELETE", path)
    check(items)


def test_an_export_holds_them_whole(cluster, table):
    # So that it takes as long as several transactions.
    table.put(*(key(f"ballast{number}") | {"text": {"S": "x" * 300_000}} for number in range(30)))
    with counting(cluster, table) as check:
        done, items = exported(cluster, table)
    assert done.returncode == 0, done.stderr
    check([item for item in items if "n" in item])


def test_an_export_names_the_items_with_siblings_and_works_once_they_are_resolved(cluster):
    phone, laptop = (key("shared") | {"from": {"S": device}} for device in ("phone", "laptop"))
    with rest_table(cluster, pk="S", Replication={"Mode": "leaderless", "Merge": "siblings"}) as carts:
        carts.put(phone, laptop, key("alike"), key("alike"))
        done, items = exported(cluster, carts)
        assert (done.returncode, items) == (1, [])
        assert done.stderr.endswith('The keys: {"pk":{"S":"shared"}}.\n')

        carts.call("put", Item=phone, context=carts.call("get", Key=key("shared"))["context"])
        assert sorted(exported(cluster, carts)[1], key=len) == [key("alike"), phone]
