"""Network and lag faults, as a client of a real cluster meets them."""

import uuid
from contextlib import ExitStack

import pytest
from botocore.exceptions import ClientError

from tests.support.dynamodb import index, key, table_request
from tests.support.faults import fault, nodes
from tests.support.request_records import records_of
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

KEYS = [key(f"k{number}") for number in range(12)]


@pytest.fixture
def table(cluster):
    name = f"links-{uuid.uuid4().hex}"
    request = table_request(name, pk="S", GlobalSecondaryIndexes=[index("by-colour", colour="S")])
    assert cluster.rest("POST", "tables/", request)[0] == 201
    return name


def found(client, table, **options):
    return sum("Item" in client.get_item(TableName=table, Key=one, **options) for one in KEYS)


def leaders(cluster):
    return [(one["id"], one["epoch"], one["leader"]) for one in cluster.rest("GET", "ranges/")[1]["results"]]


def test_replica_lag_gives_stale_reads_in_its_zone_and_no_failover(cluster, table):
    client, local = cluster.client(), cluster.client(nodes(cluster)["n1"]["zone"])
    neighbours = [node for node in nodes(cluster).values() if node["zone"] == nodes(cluster)["n1"]["zone"]]
    before = leaders(cluster)
    with ExitStack() as stack:
        for node in neighbours:
            stack.enter_context(fault(cluster, kind="replica-lag", node=node["name"], delay_ms=60_000))
        for one in KEYS:
            client.put_item(TableName=table, Item=one)
        assert found(local, table) == 0
        assert found(local, table, ConsistentRead=True) == len(KEYS)
        assert found(cluster.client("b"), table) == len(KEYS)
        (old,) = records_of(cluster, lambda: local.get_item(TableName=table, Key=KEYS[0]))
        (replica,) = old["replicas"]
        assert old["why"].startswith(
            f"It may have read old data, because {replica['role']} {replica['node']}"
        )
        assert f"the replica-lag of {replica['node']}" in old["why"]
    wait_for(lambda: found(local, table) == len(KEYS))
    assert leaders(cluster) == before


def test_index_lag_holds_the_index_back_until_it_ends(cluster, table):
    client = cluster.client()
    with fault(cluster, kind="index-lag", table=table, index="by-colour", delay_ms=60_000):
        for one in KEYS:
            client.put_item(TableName=table, Item={**one, "colour": {"S": "red"}})
        assert found(client, table) == len(KEYS)
        assert client.scan(TableName=table, IndexName="by-colour")["Count"] == 0
    wait_for(lambda: client.scan(TableName=table, IndexName="by-colour")["Count"] == len(KEYS))


def test_a_write_whose_reply_is_lost_lands_but_answers_500(cluster, table):
    client = cluster.client()
    with fault(cluster, kind="lose-replies"), pytest.raises(ClientError) as raised:
        client.put_item(TableName=table, Item=KEYS[0])
    assert raised.value.response["ResponseMetadata"]["HTTPStatusCode"] == 500
    assert found(client, table, ConsistentRead=True) == 1
