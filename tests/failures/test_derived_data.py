"""Transactions, indexes and streams while nodes and Ringside's own processes are killed."""

import json
import os
import signal
import time
import uuid

import psycopg
import pytest

from tests.support.crowd import crowd
from tests.support.dynamodb import attribute_definitions, index, puts, table_request
from tests.support.faults import busiest_leader
from tests.support.waiting import wait_for

ROUNDS = [3]

pytestmark = pytest.mark.long


def kill(cluster, name):
    name = busiest_leader(cluster)["name"] if name == "leader" else name
    pid = wait_for(lambda: cluster.pids()[name])
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: cluster.pids()[name] not in (None, pid), 60)


def create(client, **members):
    name = f"derived-{uuid.uuid4()}"
    client.create_table(**table_request(name, pk="S", **members))
    wait_for(lambda: client.describe_table(TableName=name)["Table"]["TableStatus"] == "ACTIVE")
    return name


def scan(client, **request):
    return [item for page in client.get_paginator("scan").paginate(**request) for item in page["Items"]]


@pytest.mark.parametrize("rounds", ROUNDS)
def test_transfers_keep_their_total(cluster, rounds):
    client = cluster.client(retries={"total_max_attempts": 10})
    table = create(client)
    keys = [{"pk": {"S": f"account {number}"}} for number in range(12)]
    client.batch_write_item(RequestItems={table: puts(*(key | {"balance": {"N": "100"}} for key in keys))})

    def change(key, amount):
        values = {":amount": {"N": str(amount)}}
        update = {"UpdateExpression": "ADD balance :amount", "ExpressionAttributeValues": values}
        return {"TableName": table, "Key": key, **update}

    def transfer(client, chance):
        amount, (source, target) = chance.randrange(1, 50), chance.sample(keys, 2)
        changes = [change(source, -amount), change(target, amount)]
        client.transact_write_items(TransactItems=[{"Update": one} for one in changes])
        # Leave gaps, or no read of every account would ever be free of conflicts.
        time.sleep(chance.uniform(0, 0.3))

    def audit(client, _):
        reply = client.transact_get_items(
            TransactItems=[{"Get": {"TableName": table, "Key": k}} for k in keys]
        )
        assert sum(int(found["Item"]["balance"]["N"]) for found in reply["Responses"]) == 1200

    with crowd(cluster, transfer, transfer, transfer, audit) as people:
        for victim in ["api", "leader", "api"] * rounds:
            kill(cluster, victim)
            people.wait_for_progress(5)
    cluster.wait_healthy()

    def is_unlocked(key):
        try:
            return client.update_item(**change(key, 0))
        except client.exceptions.TransactionConflictException:
            return False

    for key in keys:
        wait_for(lambda key=key: is_unlocked(key), 60)
    audit(client, None)


@pytest.mark.parametrize("rounds", ROUNDS)
def test_indexes_and_the_stream_follow_their_table(cluster, rounds):
    client = cluster.client(retries={"total_max_attempts": 10})
    stream = {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"}
    table = create(client, GlobalSecondaryIndexes=[index("steady", colour="S")], StreamSpecification=stream)
    names = [f"item {number}" for number in range(300 * rounds)]
    acknowledged = set()

    def item(name, colour):
        return {"pk": {"S": name}, "write": {"S": str(uuid.uuid4())}} | (
            {"colour": {"S": colour}} if colour else {}
        )

    def write(client, chance):
        # Half of the items are never touched, so only the backfill can index them.
        name = chance.choice(names[::2])
        if chance.random() < 0.1:
            client.delete_item(TableName=table, Key={"pk": {"S": name}})
        else:
            written = item(name, chance.choice(["red", "green", "blue", None]))
            client.put_item(TableName=table, Item=written)
            acknowledged.add(written["write"]["S"])

    def ranges_filled():
        with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control:
            return control.execute("SELECT coalesce(max(range_id), 0) FROM tables_backfill").fetchone()[0]

    def statuses():
        described = client.describe_table(TableName=table)["Table"]
        return {one["IndexStatus"] for one in described["GlobalSecondaryIndexes"]}

    for start in range(0, len(names), 25):
        client.batch_write_item(
            RequestItems={table: puts(*(item(n, "grey") for n in names[start : start + 25]))}
        )
    late, types = index("late", "KEYS_ONLY", colour="S", write="S")
    with crowd(cluster, write, write) as people:
        client.update_table(
            TableName=table,
            AttributeDefinitions=attribute_definitions(types),
            GlobalSecondaryIndexUpdates=[{"Create": late}],
        )
        wait_for(lambda: ranges_filled() or statuses() == {"ACTIVE"}, 60, interval_s=0.01)
        for victim in ["worker", "leader", "engine", "api"] * rounds:
            kill(cluster, victim)
            people.wait_for_progress()
        wait_for(lambda: statuses() == {"ACTIVE"}, 120)
    cluster.wait_healthy()

    def in_order(items):
        return sorted(items, key=lambda one: one["pk"]["S"])

    def indexes_match():
        implied = in_order(
            one for one in scan(client, TableName=table, ConsistentRead=True) if "colour" in one
        )
        assert len(implied) > len(names) / 2
        return all(
            in_order(scan(client, TableName=table, IndexName=n)) == implied for n in ("steady", "late")
        )

    wait_for(indexes_match, 60, interval_s=0.5)
    items, writes = {}, []
    for record in read_stream(cluster, client.describe_table(TableName=table)["Table"]["LatestStreamArn"]):
        name = record["Keys"]["pk"]["S"]
        assert items.pop(name, None) == record.get("OldImage"), json.dumps(record, default=str)
        if "NewImage" in record:
            items[name] = record["NewImage"]
            writes.append(items[name]["write"]["S"])
    assert in_order(items.values()) == in_order(scan(client, TableName=table, ConsistentRead=True))
    assert len(set(writes)) == len(writes)
    assert acknowledged <= set(writes)


def read_stream(cluster, arn):
    streams = cluster.client(service="dynamodbstreams", retries={"total_max_attempts": 10})
    for shard in streams.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"]:
        start = {"StreamArn": arn, "ShardId": shard["ShardId"], "ShardIteratorType": "TRIM_HORIZON"}
        page = streams.get_records(ShardIterator=streams.get_shard_iterator(**start)["ShardIterator"])
        while page["Records"]:
            yield from (record["dynamodb"] for record in page["Records"])
            page = streams.get_records(ShardIterator=page["NextShardIterator"])
