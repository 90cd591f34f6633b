"""Point-in-time recovery through boto3 and REST."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.backups import (
    active,
    between_writes,
    described,
    recovery_of,
    restored,
    rewound,
    scanned,
    set_recovery,
)
from tests.support.cluster import clean_environment
from tests.support.dynamodb import index, key, puts, table_request, throughput
from tests.support.refusals import refused
from tests.support.regions import EUROPE, client_in, plain_table, with_regions
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

LATEST = {"UseLatestRestorableTime": True}
TRIM_THROUGH = """
import sys, django
django.setup()
from console.cluster.catalog.tables import entries
from console.data.backups import retention
from storeengine import sandboxes
from storeengine.operations.history.window import unreadable_through
sandboxes.enter(int(sys.argv[1]))
(table,) = entries.load("orders")
later = 2e9 - unreadable_through(table.definition.recovery, 2e9)
retention.trim_table(table.id, float(sys.argv[2]) + later, lambda: False)
"""


@pytest.fixture
def inside(cluster):
    with sandbox(with_regions(cluster)) as inside:
        yield inside


@pytest.fixture
def client(inside):
    """Its table `orders` has the item `old` from before its recovery."""
    client = inside.client()
    plain_table(client, "orders")
    client.put_item(TableName="orders", Item=key("old"))
    set_recovery(client, "orders")
    return client


def change_at_random(client, model, draw):
    """`model` has the table's items, by key."""
    keys = draw.sample([(partition, sort) for partition in "abcd" for sort in range(4)], 3)
    items = [key(*one) | {"g": {"S": draw.choice("xy")}, "n": {"N": str(draw.randrange(99))}} for one in keys]
    table, kind = {"TableName": "random"}, draw.choice(["put", "add", "delete", "batch", "transaction"])
    if kind == "put":
        client.put_item(Item=items[0], **table)
        model[keys[0]] = items[0]
    elif kind == "add":
        one = {"UpdateExpression": "ADD n :one", "ExpressionAttributeValues": {":one": {"N": "1"}}}
        client.update_item(Key=key(*keys[0]), **one, **table)
        old = model.get(keys[0], key(*keys[0]) | {"n": {"N": "0"}})
        model[keys[0]] = old | {"n": {"N": str(int(old["n"]["N"]) + 1)}}
    elif kind == "delete":
        client.delete_item(Key=key(*keys[0]), **table)
        model.pop(keys[0], None)
    elif kind == "batch":
        assert not client.batch_write_item(RequestItems={"random": puts(*items)})["UnprocessedItems"]
        model.update(zip(keys, items, strict=True))
    else:
        parts = [{"Put": {"Item": item, **table}} for item in items[1:]]
        client.transact_write_items(TransactItems=[{"Delete": {"Key": key(*keys[0]), **table}}, *parts])
        model.pop(keys[0], None)
        model.update(zip(keys[1:], items[1:], strict=True))


@pytest.mark.parametrize(
    ("seed", "steps", "restores"),
    [(1, 40, 4), *(pytest.param(seed, 300, 12, marks=pytest.mark.exhaustive) for seed in range(2, 6))],
)
def test_a_restore_to_any_moment_of_a_random_history_equals_a_model(inside, seed, steps, restores):
    client, draw, model, states = inside.client(), random.Random(seed), {}, {}
    client.create_table(
        **table_request("random", pk="S", sk="N", GlobalSecondaryIndexes=[index("by-g", g="S")])
    )
    active(client, "random")
    for _ in range(5):
        change_at_random(client, model, draw)
    set_recovery(client, "random")
    states[recovery_of(client, "random")["EarliestRestorableDateTime"].timestamp()] = list(model.values())
    between_writes()
    chosen = draw.sample(range(steps), restores - 1)
    for step in range(steps):
        change_at_random(client, model, draw)
        if step in chosen:
            states[between_writes()] = list(model.values())

    def order(item):
        return item["pk"]["S"], item["sk"]["N"]

    with ThreadPoolExecutor(restores) as threads:
        names = list(threads.map(lambda at: rewound(client, "random", at), states))
    for name, items in zip(names, states.values(), strict=True):
        assert sorted(scanned(client, name), key=order) == sorted(items, key=order)
        indexed = sorted((item for item in items if "g" in item), key=order)
        assert sorted(scanned(client, name, IndexName="by-g"), key=order) == indexed


def test_a_restore_takes_overrides_and_leaves_the_recovery_behind(client):
    latest = recovery_of(client, "orders")["LatestRestorableDateTime"]
    begun = client.restore_table_to_point_in_time(
        SourceTableName="orders",
        TargetTableName="again",
        RestoreDateTime=latest,
        BillingModeOverride="PROVISIONED",
        ProvisionedThroughputOverride=throughput(5, 6),
    )["TableDescription"]
    source = client.describe_table(TableName="orders")["Table"]["TableArn"]
    assert begun["TableStatus"] == "CREATING"
    assert begun["RestoreSummary"] == {
        "SourceTableArn": source,
        "RestoreDateTime": latest,
        "RestoreInProgress": True,
    }
    table = client.describe_table(TableName=active(client, "again"))["Table"]
    assert table["ProvisionedThroughput"]["WriteCapacityUnits"] == 6
    assert "RestoreSummary" not in table
    assert scanned(client, "again") == [key("old")]
    assert recovery_of(client, "again") == {"PointInTimeRecoveryStatus": "DISABLED"}


def test_refusals_come_in_the_order_of_dynamodb(client):
    plain_table(client, "plain")
    for code, source, members in [
        ("ValidationException", "plain", {}),
        ("ValidationException", "plain", {"RestoreDateTime": 1, **LATEST}),
        ("ValidationException", "plain", {"SourceTableArn": "orders", **LATEST}),
        ("ValidationException", "plain", {"BillingModeOverride": "PROVISIONED", **LATEST}),
        ("TableNotFoundException", "absent", LATEST),
        ("PointInTimeRecoveryUnavailableException", "plain", {"RestoreDateTime": 1}),
        ("InvalidRestoreTimeException", "orders", {"RestoreDateTime": 1}),
        ("InvalidRestoreTimeException", "orders", {"RestoreDateTime": time.time() + 3600}),
        ("TableAlreadyExistsException", "orders", LATEST),
    ]:
        with refused(code):
            client.restore_table_to_point_in_time(SourceTableName=source, TargetTableName="plain", **members)
    with refused("ValidationException"):
        set_recovery(client, "orders", False, RecoveryPeriodInDays=3)
    with refused("TableNotFoundException"):
        recovery_of(client, "absent")


def test_another_region_restores_from_the_arn(inside, client):
    arn, europe = client.describe_table(TableName="orders")["Table"]["TableArn"], client_in(inside, EUROPE)
    request = {"SourceTableArn": arn, "TargetTableName": "orders", **LATEST}
    with refused("ValidationException", "sseSpecificationOverride"):
        europe.restore_table_to_point_in_time(**request)
    begun = europe.restore_table_to_point_in_time(**request, SSESpecificationOverride={"Enabled": False})
    assert begun["TableDescription"]["RestoreSummary"]["SourceTableArn"] == arn
    assert scanned(europe, active(europe, "orders")) == [key("old")]


def test_rest_restores_several_tables_to_one_moment_or_none(inside, client):
    plain_table(client, "stock")
    assert inside.rest("PUT", "tables/stock/recovery/", {"PointInTimeRecoveryEnabled": True})[0] == 200
    client.put_item(TableName=active(client, "stock"), Item=key("tea"))
    wanted = {"tables": ["orders", "stock"], "at": between_writes()}
    client.delete_item(TableName="stock", Key=key("tea"))
    wait_for(lambda: inside.rest("GET", "tables/stock/recovery/")[1]["ChangeCount"] == 2)

    refusal = inside.rest("POST", "restores/", wanted | {"to": ["orders2", "stock"]})[1]
    assert refusal["code"] == "TableAlreadyExistsException"
    status, started = inside.rest("POST", "restores/", wanted | {"to": ["orders2", "stock2"]})
    assert (status, started["at"]) == (201, wanted["at"])
    assert [scanned(client, active(client, name)) for name in ("orders2", "stock2")] == [
        [key("old")],
        [key("tea")],
    ]


def test_a_deleted_table_leaves_a_system_backup_that_a_reset_removes(inside, client):
    def listed(kind):
        return client.list_backups(BackupType=kind)["BackupSummaries"]

    client.transact_write_items(TransactItems=[{"Put": {"TableName": "orders", "Item": key("last")}}])
    client.delete_table(TableName="orders")
    (left,) = wait_for(lambda: listed("SYSTEM"), 60)
    assert (left["BackupName"], left["BackupStatus"]) == ("orders$DeletedTableBackup", "AVAILABLE")
    assert (
        round((left["BackupExpiryDateTime"] - left["BackupCreationDateTime"]).total_seconds() / 86400) == 35
    )
    assert (listed("ALL"), listed("USER"), client.list_backups()["BackupSummaries"]) == ([left], [], [])
    assert described(client, left["BackupArn"])["SourceTableDetails"]["ItemCount"] == 2
    with refused("ValidationException", "system backup"):
        client.delete_backup(BackupArn=left["BackupArn"])
    with refused("ResourceNotFoundException"):
        client.put_item(TableName="orders", Item=key("late"))
    with restored(client, left["BackupArn"], "orders"):
        assert scanned(client, "orders") == [key("last"), key("old")]
    assert inside.rest("POST", f"sandboxes/{inside.id}/reset/")[0] < 300
    assert listed("ALL") == []


def test_a_reset_starts_the_history_again(inside, client):
    assert inside.rest("POST", f"sandboxes/{inside.id}/save/")[0] < 300
    client.put_item(TableName="orders", Item=key("undone"))
    before = between_writes()
    assert inside.rest("POST", f"sandboxes/{inside.id}/reset/")[0] < 300
    earliest = recovery_of(client, "orders")["EarliestRestorableDateTime"].timestamp()
    assert earliest >= before
    client.delete_item(TableName="orders", Key=key("old"))
    assert scanned(client, rewound(client, "orders", earliest)) == [key("old")]
    assert client.list_backups(BackupType="ALL")["BackupSummaries"] == []


@pytest.mark.long
def test_a_trim_removes_old_changes_and_a_restore_that_needed_them_makes_no_table(inside, client):
    first = between_writes()
    client.put_item(TableName="orders", Item=key("second"))
    second = between_writes()
    client.delete_item(TableName="orders", Key=key("old"))
    variables = clean_environment() | inside.settings | {"DJANGO_SETTINGS_MODULE": "console.settings"}
    subprocess.run(
        [sys.executable, "-c", TRIM_THROUGH, str(inside.id), str(second - 1e-4)], env=variables, check=True
    )
    wait_for(lambda: inside.rest("GET", "tables/orders/recovery/")[1]["ChangeCount"] == 1)
    assert scanned(client, rewound(client, "orders", second)) == [key("old"), key("second")]
    inside.rest("POST", "restores/", {"tables": ["orders"], "to": ["wrong"], "at": first})
    wait_for(lambda: "wrong" not in client.list_tables()["TableNames"], 120)


def test_a_tables_cost_includes_its_recovery(inside, client):
    wait_for(lambda: "Point-in-time recovery" in str(inside.rest("GET", "tables/orders/cost/")[1]))
