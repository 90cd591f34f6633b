"""Throttles as an SDK meets them. One large item leaves a bucket of 1 unit in debt for minutes."""

import pytest

from tests.support.capacity import sized
from tests.support.dynamodb import index, key, puts, throughput
from tests.support.refusals import refusal
from tests.support.waiting import wait_for

STRICT = [{"Key": "ringside:throttling", "Value": "strict"}]
LARGE_BYTES = 400 * 1024


def arn_of(client, name):
    return client.describe_table(TableName=name)["Table"]["TableArn"]


@pytest.fixture
def strict(make_table):
    return make_table(pk="S", ProvisionedThroughput=throughput(1, 1), Tags=STRICT)


def test_a_spent_table_refuses_writes_until_it_is_given_more(client, make_table):
    name = make_table(pk="S", ProvisionedThroughput=throughput(1, 1))
    for partition in "ab":
        client.put_item(TableName=name, Item=sized(key(partition), LARGE_BYTES * 2 // 3))
    error = refusal(client.put_item, TableName=name, Item=key("c"))
    assert error["Error"]["Code"] == "ProvisionedThroughputExceededException"
    assert error["ThrottlingReasons"] == [
        {"reason": "TableWriteProvisionedThroughputExceeded", "resource": arn_of(client, name)}
    ]
    assert "Item" not in client.get_item(TableName=name, Key=key("c"), ConsistentRead=True)
    client.update_table(TableName=name, ProvisionedThroughput=throughput(1, 1000))
    wait_for(lambda: not refusal(client.put_item, TableName=name, Item=key("c")))


def test_a_capped_table_refuses_reads_until_throttling_is_switched_off(client, make_table):
    name = make_table(pk="S", OnDemandThroughput={"MaxReadRequestUnits": 1}, Tags=STRICT)
    client.put_item(TableName=name, Item=sized(key("a"), LARGE_BYTES))
    client.scan(TableName=name, ConsistentRead=True)
    error = refusal(client.get_item, TableName=name, Key=key("a"))
    assert error["Error"]["Code"] == "ThrottlingException"
    assert error["throttlingReasons"][0]["reason"] == "TableReadMaxOnDemandThroughputExceeded"
    client.tag_resource(ResourceArn=arn_of(client, name), Tags=[STRICT[0] | {"Value": "off"}])
    assert client.scan(TableName=name)["Count"] == 1


def test_a_batch_is_served_in_part_and_then_not_at_all(client, strict):
    writes = puts(*(sized(key(partition), LARGE_BYTES) for partition in "abc"))
    unprocessed = client.batch_write_item(RequestItems={strict: writes})["UnprocessedItems"]
    assert unprocessed == {strict: writes[1:]}
    error = refusal(client.batch_write_item, RequestItems=unprocessed)
    assert error["Error"]["Code"] == "ProvisionedThroughputExceededException"
    assert client.scan(TableName=strict, ConsistentRead=True)["Count"] == 1


def test_a_transaction_is_admitted_or_cancelled_as_a_whole(client, strict):
    writes = [{"Put": {"TableName": strict, "Item": sized(key(one), LARGE_BYTES // 4)}} for one in "abc"]
    client.transact_write_items(TransactItems=writes)
    error = refusal(client.transact_write_items, TransactItems=writes)
    assert {reason["Code"] for reason in error["CancellationReasons"]} == {"ProvisionedThroughputExceeded"}


def test_a_failed_condition_is_charged(cluster, client, table, partition):
    client.put_item(TableName=table, Item=sized(key(partition, 1), 7 * 1024))
    condition = {"ConditionExpression": "attribute_not_exists(pk)"}
    assert refusal(client.put_item, TableName=table, Item=key(partition, 1), **condition)
    expected = {"index": None, "key": key(partition), "read_units": 0, "write_units": 14, "throttles": 0}
    wait_for(lambda: expected in cluster.rest("GET", f"tables/{table}/metrics/")[1]["hot_keys"])


def test_a_starved_index_throttles_its_table(client, make_table):
    starved = index("starved", units=(1, 1), g="S")
    name = make_table(pk="S", ProvisionedThroughput=throughput(1000, 1000), GlobalSecondaryIndexes=[starved])
    client.put_item(TableName=name, Item=sized(key("a") | {"g": {"S": "x"}}, LARGE_BYTES))
    assert refusal(client.put_item, TableName=name, Item=key("b"))["ThrottlingReasons"] == [
        {
            "reason": "IndexWriteProvisionedThroughputExceeded",
            "resource": f"{arn_of(client, name)}/index/starved",
        }
    ]


def test_the_console_and_the_endpoint_spend_one_burst(cluster, client, make_table):
    name = make_table(pk="S", ProvisionedThroughput=throughput(1, 1))
    assert cluster.rest("POST", f"tables/{name}/put/", {"Item": sized(key("a"), LARGE_BYTES)})[0] == 200
    attempts = iter(range(200))
    # A burst of its own would serve the endpoint 300 of these.
    wait_for(lambda: refusal(client.put_item, TableName=name, Item=key(str(next(attempts)))), interval_s=0.2)
