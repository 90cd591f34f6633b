from collections import Counter
from contextlib import suppress
from random import Random

import pytest
from botocore.exceptions import ClientError

from console.lab.workloads.base import key_schema, keyed_by
from tests.support.cluster import another_api
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

TABLES = ("one", "two")


def random_call(chance):
    """An operation and its request."""
    table = chance.choice(TABLES)

    def key(number=None):
        number = chance.randrange(6) if number is None else number
        return {"pk": {"S": f"USER#{number % 2}"}, "sk": {"S": f"{'AB'[number % 3 % 2]}#{number}"}}

    def item(number=None):
        return key(number) | {"tag": {"S": chance.choice("xy")}, "pad": {"S": "p" * chance.randrange(9000)}}

    some = chance.sample(range(6), 3)
    named, consistent = {"TableName": table}, {"ConsistentRead": chance.random() < 0.5}
    tagged = {"ExpressionAttributeValues": {":t": {"S": chance.choice("xy")}}}
    select = f"SELECT * FROM {table} WHERE pk = ? AND sk = ?"
    return chance.choice(
        [
            ("put_item", {**named, "Item": item()}),
            ("put_item", {**named, "Item": item(), "ConditionExpression": "attribute_not_exists(pk)"}),
            ("get_item", {**named, **consistent, "Key": key()}),
            ("update_item", {**named, **tagged, "Key": key(), "UpdateExpression": "SET tag = :t"}),
            ("delete_item", {**named, "Key": key()}),
            ("query", {**named, **tagged, "IndexName": "by-tag", "KeyConditionExpression": "tag = :t"}),
            ("scan", {**named, **consistent, **tagged, "FilterExpression": "tag = :t"}),
            ("batch_get_item", {"RequestItems": {t: {"Keys": [key(n) for n in some]} for t in TABLES}}),
            ("batch_write_item", {"RequestItems": {t: [{"PutRequest": {"Item": item()}}] for t in TABLES}}),
            ("transact_write_items", {"TransactItems": [{"Put": {**named, "Item": item(n)}} for n in some]}),
            ("transact_get_items", {"TransactItems": [{"Get": {**named, "Key": key(n)}} for n in some]}),
            ("execute_statement", {"Statement": select, "Parameters": list(key().values())}),
        ]
    )


@pytest.mark.long
def test_the_patterns_units_are_those_that_two_processes_reported(cluster):
    with sandbox(cluster) as inside, another_api(inside) as twin:
        clients, chance, reported = (inside.client(), twin.client()), Random(15), Counter()
        index = {
            "IndexName": "by-tag",
            "KeySchema": key_schema("tag"),
            "Projection": {"ProjectionType": "ALL"},
        }
        for table in TABLES:
            clients[0].create_table(
                TableName=table,
                BillingMode="PAY_PER_REQUEST",
                GlobalSecondaryIndexes=[index],
                **keyed_by("pk", "sk", tag="S"),
            )
        for _ in range(300):
            operation, request = random_call(chance)
            with suppress(ClientError):
                reply = getattr(chance.choice(clients), operation)(**request, ReturnConsumedCapacity="TOTAL")
                consumed = reply["ConsumedCapacity"]
                for one in consumed if isinstance(consumed, list) else [consumed]:
                    reported[one["TableName"]] += one["CapacityUnits"]

        def counted(table):
            patterns = inside.rest("GET", f"patterns/?table={table}")[1]["results"]
            return sum(pattern["read_units"] + pattern["write_units"] for pattern in patterns)

        assert min(reported[table] for table in TABLES) > 300
        wait_for(lambda: all(counted(table) == reported[table] for table in TABLES), interval_s=0.2)
