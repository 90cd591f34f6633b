"""On-demand backups as boto3 meets them."""

import pytest

from tests.support.backups import active, backup, described, restored, scanned, start_backup
from tests.support.carts import Carts, carts_table
from tests.support.dynamodb import index, key, puts
from tests.support.refusals import refused
from tests.support.tables import EVERY_TYPE, RestTable, fresh_name, rest_table
from tests.support.waiting import wait_for

STREAM = {"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"}
ITEMS = [
    key("every type", 0) | EVERY_TYPE,
    *(key(f"p{n % 7}", n) | {"colour": {"S": f"c{n % 3}"}, "rank": {"N": str(-n)}} for n in range(20)),
]


@pytest.fixture(scope="module")
def source(client, make_table):
    name = make_table(
        pk="S",
        sk="N",
        GlobalSecondaryIndexes=[index("by-colour", colour="S")],
        LocalSecondaryIndexes=[index("by-rank", "KEYS_ONLY", pk="S", rank="N")],
        StreamSpecification=STREAM,
        Tags=[{"Key": "team", "Value": "shop"}],
    )
    client.batch_write_item(RequestItems={name: puts(*ITEMS)})
    return name


@pytest.fixture(scope="module")
def arn(client, source):
    with backup(client, source) as arn:
        yield arn


def test_a_backup_describes_itself_and_its_table(client, source, arn):
    table = client.describe_table(TableName=source)["Table"]
    description = described(client, arn)
    assert arn.startswith(f"{table['TableArn']}/backup/")
    details, origin = description["BackupDetails"], description["SourceTableDetails"]
    assert (details["BackupName"], details["BackupType"]) == ("nightly", "USER")
    for member in ("TableName", "TableId", "TableArn", "KeySchema"):
        assert origin[member] == table[member]
    assert origin["ItemCount"] == len(ITEMS)
    wait_for(
        lambda: (
            client.describe_table(TableName=source)["Table"]["TableSizeBytes"] == details["BackupSizeBytes"]
        )
    )
    features = description["SourceTableFeatureDetails"]
    assert features["StreamDescription"] == STREAM
    assert [one["IndexName"] for one in features["GlobalSecondaryIndexes"]] == ["by-colour"]
    assert [one["IndexName"] for one in features["LocalSecondaryIndexes"]] == ["by-rank"]


def test_a_restored_table_has_the_items_and_working_indexes(client, source, arn):
    with restored(client, arn) as name:
        assert scanned(client, name, ConsistentRead=True) == scanned(client, source, ConsistentRead=True)
        assert client.get_item(TableName=name, Key=key("p3", 10), ConsistentRead=True)["Item"] == ITEMS[11]
        for one in ("by-colour", "by-rank"):
            wait_for(lambda one=one: len(scanned(client, source, IndexName=one)) == 20)
            wait_for(
                lambda one=one: scanned(client, name, IndexName=one) == scanned(client, source, IndexName=one)
            )

        client.put_item(TableName=name, Item=(moved := key("p3", 10) | {"colour": {"S": "new"}}))
        wait_for(lambda: moved in scanned(client, name, IndexName="by-colour"))
        wait_for(lambda: len(scanned(client, name, IndexName="by-colour")) == 20)

        table = client.describe_table(TableName=name)["Table"]
        assert "RestoreSummary" not in table
        assert "StreamSpecification" not in table
        assert client.list_tags_of_resource(ResourceArn=table["TableArn"])["Tags"] == []


def test_a_backup_outlives_its_table_and_can_take_its_name(cluster, client):
    with rest_table(cluster, pk="S") as table:
        table.put(key("kept"))
        with backup(client, table.name) as arn:
            table.put(key("later"))
            client.delete_table(TableName=table.name)
            wait_for(lambda: table.rest("GET")[0] == 404)
            client.restore_table_from_backup(BackupArn=arn, TargetTableName=table.name)
            active(client, table.name)
            deleted = client.delete_backup(BackupArn=arn)["BackupDescription"]
        assert deleted["BackupDetails"]["BackupStatus"] == "DELETED"
        assert table.items() == [key("kept")]
        assert client.list_backups(TableName=table.name)["BackupSummaries"] == []
        for call in (client.describe_backup, client.delete_backup):
            with refused("BackupNotFoundException"):
                call(BackupArn=arn)


def test_a_leaderless_table_keeps_its_settings_and_siblings(cluster, client):
    with carts_table(cluster, W=3) as carts:
        carts.diverge("ada", "A", "AB", "AC")
        carts.table.call("delete", Key={"id": {"S": "bob"}}, context=carts.put("bob", "B"))
        with backup(client, carts.name) as arn, restored(client, arn) as name:
            assert described(client, arn)["SourceTableDetails"]["ItemCount"] == 1
            copy = Carts(RestTable(cluster, name))
            assert copy.table.describe()["Replication"] == carts.table.describe()["Replication"]
            assert copy.get("bob")[0] == []
            versions, context = copy.get("ada")
            assert versions == ["AB", "AC"]
            copy.put("ada", "ABC", context)
            assert (copy.get("ada")[0], carts.get("ada")[0]) == (["ABC"], ["AB", "AC"])


def test_backups_are_listed_oldest_first_a_page_at_a_time(client, source, arn):
    def pages(**filters):
        found = client.get_paginator("list_backups").paginate(TableName=source, **filters)
        return [[one["BackupArn"] for one in page["BackupSummaries"]] for page in found]

    second = start_backup(client, source)
    assert pages(Limit=1) == [[arn], [second]]
    assert pages(BackupType="ALL") == [[arn, second]]
    assert pages(BackupType="SYSTEM") == pages(TimeRangeUpperBound=1) == [[]]
    client.delete_backup(BackupArn=second)
    assert pages(TimeRangeLowerBound=1) == [[arn]]


def test_refusals_name_their_cause(client, source, arn):
    with refused("TableNotFoundException", "nowhere"):
        client.create_backup(TableName="nowhere", BackupName="nightly")
    with refused("ValidationException", "backupName"):
        client.create_backup(TableName=source, BackupName="no spaces")
    with refused("ValidationException", "Invalid Backup ARN"):
        client.describe_backup(BackupArn=arn.replace("/backup/", "/stream/"))
    with refused("BackupNotFoundException"):
        client.restore_table_from_backup(BackupArn=arn.replace(source, "other"), TargetTableName=fresh_name())
    with refused("TableAlreadyExistsException", source):
        client.restore_table_from_backup(BackupArn=arn, TargetTableName=source)


def test_the_rest_api_shows_the_same_backups(cluster, source, arn):
    (listed,) = cluster.rest("GET", f"backups/?table={source}")[1]["results"]
    assert (listed["arn"], listed["item_count"], listed["status"]) == (arn, len(ITEMS), "AVAILABLE")
    path = f"backups/{listed['id']}/"
    assert cluster.rest("GET", path) == (200, listed)
    assert cluster.rest("POST", f"{path}restore/", {"table": source})[0] == 409
    assert cluster.rest("POST", f"{path}restore/", {"table": "copy", "BackupArn": arn})[0] == 400
    assert cluster.rest("POST", f"{path}restore/", {"table": "copy", "BillingModeOverride": 1})[0] == 400
    assert cluster.rest("POST", "backups/", {"table": "nowhere", "name": "nightly"})[0] == 404
    assert cluster.rest("POST", "backups/", {"table": source, "name": "x"})[0] == 400
    assert cluster.rest("DELETE", f"backups/{'0' * 14}-{'0' * 8}/")[0] == 404
