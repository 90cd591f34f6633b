"""What deployment tools set on a table and read back."""

from urllib.parse import urlsplit

import pytest

from tests.support.dynamodb import attribute_definitions, index, key, throughput
from tests.support.refusals import refused
from tests.support.waiting import wait_for

ABSENT_ARN = "arn:aws:dynamodb:us-east-1:000000000000:table/absent"


@pytest.fixture
def describe(client):
    return lambda name: client.describe_table(TableName=name)["Table"]


@pytest.fixture
def update(client, describe):
    """Updates a table, waits until it and its indexes are active, and describes it."""

    def settled(name):
        table = describe(name)
        statuses = {each["IndexStatus"] for each in table.get("GlobalSecondaryIndexes", ())}
        return {table["TableStatus"], *statuses} == {"ACTIVE"} and table

    def update(name, **members):
        client.update_table(TableName=name, **members)
        return wait_for(lambda: settled(name))

    return update


def test_indexes_are_described_with_their_own_totals(client, make_table, describe):
    by_a, by_b = index("by-a", ["x"], (3, 4), a="S"), index("by-b", "KEYS_ONLY", pk="S", b="S")
    name = make_table(
        pk="S",
        sk="N",
        ProvisionedThroughput=throughput(5, 5),
        GlobalSecondaryIndexes=[by_a],
        LocalSecondaryIndexes=[by_b],
    )
    for number, indexed in enumerate(("a", "a", "b")):
        client.put_item(TableName=name, Item=key("p", number) | {indexed: {"S": "v"}})

    def parts():
        table = describe(name)
        return table, *table["GlobalSecondaryIndexes"], *table["LocalSecondaryIndexes"]

    wait_for(lambda: [part["ItemCount"] for part in parts()] == [3, 2, 1])
    table, global_index, local_index = parts()
    assert global_index["ProvisionedThroughput"].pop("NumberOfDecreasesToday") == 0
    for (asked, _), described in ((by_a, global_index), (by_b, local_index)):
        assert {member: described[member] for member in asked} == asked
        assert described["IndexArn"] == f"{table['TableArn']}/index/{asked['IndexName']}"
    assert global_index["IndexSizeBytes"] > local_index["IndexSizeBytes"] > 0
    assert "BillingModeSummary" not in table


def test_index_is_added_removed_and_added_with_another_type(client, make_table, update):
    name = make_table(pk="S")
    for partition, value in (("text", {"S": "1"}), ("number", {"N": "1"})):
        client.put_item(TableName=name, Item=key(partition) | {"a": value})
    for kind, partition in (("S", "text"), ("N", "number")):
        definition, types = index("by-a", a=kind)
        update(
            name,
            AttributeDefinitions=attribute_definitions(types),
            GlobalSecondaryIndexUpdates=[{"Create": definition}],
        )
        items = wait_for(lambda: client.scan(TableName=name, IndexName="by-a")["Items"])
        assert [item["pk"]["S"] for item in items] == [partition]
        table = update(name, GlobalSecondaryIndexUpdates=[{"Delete": {"IndexName": "by-a"}}])
        assert "GlobalSecondaryIndexes" not in table
        assert table["AttributeDefinitions"] == attribute_definitions({"pk": "S"})


def test_indexes_follow_the_billing_mode(make_table, update):
    name = make_table(pk="S", GlobalSecondaryIndexes=[index("by-a", a="S")])

    def billing(table):
        units = [part["ProvisionedThroughput"] for part in (table, *table["GlobalSecondaryIndexes"])]
        return table["BillingModeSummary"]["BillingMode"], [each["WriteCapacityUnits"] for each in units]

    table = update(
        name,
        BillingMode="PROVISIONED",
        ProvisionedThroughput=throughput(1, 2),
        GlobalSecondaryIndexUpdates=[
            {"Update": {"IndexName": "by-a", "ProvisionedThroughput": throughput(3, 4)}}
        ],
    )
    assert billing(table) == ("PROVISIONED", [2, 4])
    assert billing(update(name, BillingMode="PAY_PER_REQUEST")) == ("PAY_PER_REQUEST", [0, 0])


def test_stream_enabled_again_is_another_stream(make_table, describe, update):
    specification = {"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"}
    name = make_table(pk="S", StreamSpecification=specification)
    first = describe(name)
    assert first["StreamSpecification"] == specification
    assert first["LatestStreamArn"] == f"{first['TableArn']}/stream/{first['LatestStreamLabel']}"
    disabled = update(name, StreamSpecification={"StreamEnabled": False})
    assert "StreamSpecification" not in disabled
    assert disabled["LatestStreamArn"] == first["LatestStreamArn"]
    assert update(name, StreamSpecification=specification)["LatestStreamArn"] > first["LatestStreamArn"]


def test_protected_table_is_not_deleted(client, make_table, update):
    name = make_table(pk="S", DeletionProtectionEnabled=True)
    with refused("ValidationException", "protected against deletion"):
        client.delete_table(TableName=name)
    assert update(name, DeletionProtectionEnabled=False)["DeletionProtectionEnabled"] is False


def test_settings_are_read_back(client, make_table, describe, update):
    kms_key = "arn:aws:kms:us-east-1:111122223333:key/1234"
    name = make_table(
        pk="S",
        SSESpecification={"Enabled": True, "SSEType": "KMS", "KMSMasterKeyId": kms_key},
        TableClass="STANDARD_INFREQUENT_ACCESS",
        OnDemandThroughput={"MaxReadRequestUnits": 9},
        WarmThroughput={"WriteUnitsPerSecond": 5000},
    )
    table = describe(name)
    assert table["SSEDescription"] == {"Status": "ENABLED", "SSEType": "KMS", "KMSMasterKeyArn": kms_key}
    assert table["TableClassSummary"] == {"TableClass": "STANDARD_INFREQUENT_ACCESS"}
    assert table["OnDemandThroughput"] == {"MaxReadRequestUnits": 9}
    assert table["WarmThroughput"] == {
        "ReadUnitsPerSecond": 12_000,
        "WriteUnitsPerSecond": 5000,
        "Status": "ACTIVE",
    }

    no_cap = {"MaxReadRequestUnits": -1}
    reply = client.update_table(TableName=name, OnDemandThroughput=no_cap)
    assert reply["TableDescription"]["OnDemandThroughput"] == no_cap
    update(name, SSESpecification={"Enabled": False})
    table = update(name, TableClass="STANDARD")
    assert table.keys().isdisjoint({"SSEDescription", "OnDemandThroughput"})
    assert table["TableClassSummary"]["TableClass"] == "STANDARD"


def test_refused_update_changes_nothing(client, table, describe):
    before = describe(table)
    with refused("ResourceNotFoundException", "absent"):
        client.update_table(
            TableName=table,
            BillingMode="PROVISIONED",
            ProvisionedThroughput=throughput(1, 1),
            GlobalSecondaryIndexUpdates=[{"Delete": {"IndexName": "absent"}}],
        )
    assert describe(table) == before


def test_tags(client, make_table, describe):
    name = make_table(pk="S", Tags=[{"Key": "env", "Value": "test"}, {"Key": "team", "Value": "a"}])
    resource = {"ResourceArn": describe(name)["TableArn"]}
    client.tag_resource(**resource, Tags=[{"Key": "env", "Value": "live"}, {"Key": "empty", "Value": ""}])
    client.untag_resource(**resource, TagKeys=["team", "never-set"])
    with refused("ValidationException", "ringside:throttling"):
        client.tag_resource(
            **resource, Tags=[{"Key": "a", "Value": ""}, {"Key": "ringside:throttling", "Value": ""}]
        )
    tags = client.list_tags_of_resource(**resource)["Tags"]
    assert {tag["Key"]: tag["Value"] for tag in tags} == {"env": "live", "empty": ""}


def test_tags_need_the_arn_of_a_table(client, table):
    for arn in (table, f"{ABSENT_ARN}/index/by-a", f"{ABSENT_ARN}\0"):
        with refused("ValidationException"):
            client.list_tags_of_resource(ResourceArn=arn)
    with refused("AccessDeniedException", ABSENT_ARN):
        client.list_tags_of_resource(ResourceArn=ABSENT_ARN)
    with refused("ResourceNotFoundException"):
        client.untag_resource(ResourceArn=ABSENT_ARN, TagKeys=["a"])


def test_time_to_live_is_switched_on_and_off(client, make_table):
    name = make_table(pk="S")

    def switch(attribute, enabled):
        specification = {"Enabled": enabled, "AttributeName": attribute}
        client.update_time_to_live(TableName=name, TimeToLiveSpecification=specification)
        return client.describe_time_to_live(TableName=name)["TimeToLiveDescription"]

    with refused("ValidationException", "already disabled"):
        switch("until", False)
    assert switch("un\0til", True) == {"TimeToLiveStatus": "ENABLED", "AttributeName": "un\0til"}
    with refused("ValidationException", "already enabled"):
        switch("un\0til", True)
    with refused("ValidationException", "different AttributeName"):
        switch("other", False)
    assert switch("un\0til", False) == {"TimeToLiveStatus": "DISABLED"}


def test_described_limit_is_the_one_enforced(client, make_table):
    most = client.describe_limits()["TableMaxReadCapacityUnits"]
    name = make_table(pk="S", ProvisionedThroughput=throughput(most, 1))
    with refused("LimitExceededException"):
        client.update_table(TableName=name, ProvisionedThroughput=throughput(most + 1, 1))


def test_described_endpoint_is_the_one_that_serves(cluster, client):
    [endpoint] = client.describe_endpoints()["Endpoints"]
    assert endpoint["Address"] == urlsplit(cluster.api_url).netloc
