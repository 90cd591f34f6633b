import json
from collections import Counter
from contextlib import contextmanager, suppress
from random import Random

import pytest

from console.designer.analysis import analyze
from console.designer.model.documents import from_document
from console.designer.pricing.estimates import estimate
from console.lab.demo import items, shop
from console.lab.demo.shoppers import Shoppers
from console.lab.demo.staff import Staff
from console.lab.workloads.base import keyed_by
from console.traffic.designs.drafting.draft import draft
from console.traffic.recordings.files.format import read
from console.traffic.recordings.files.steady import patterns_of as patterns_in_file
from storeengine.capacity.bill import MONTH_S
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for


@contextmanager
def recorded(inside):
    """Gives the request for a design of what is sent meanwhile, at one run a second."""
    recording = inside.rest("POST", "recordings/", {})[1]["id"]
    yield {"recording": recording, "runs_a_month": MONTH_S}
    calls = inside.rest("POST", f"recordings/{recording}/stop/")[1]["calls"]
    wait_for(lambda: sum(each["calls"] for each in patterns_of(inside)) >= calls)


def patterns_of(inside):
    return inside.rest("GET", "patterns/")[1]["results"]


def units_by_key(inside, table):
    """The meter stores its usage apart from the patterns."""
    return sum(each["write_units"] for each in inside.rest("GET", f"tables/{table}/metrics/")[1]["hot_keys"])


def design_of(inside, **source):
    status, made = inside.rest("POST", "designs/from-traffic/", source)
    assert status == 201, made
    design = from_document(inside.rest("GET", f"designs/{made['id']}/")[1]["design"])
    analysis = analyze(design)
    assert analysis["problems"] == []
    return design, analysis, made["warnings"]


def assert_priced_as_metered(design, inside):
    priced, metered = Counter(), Counter()
    for direction in ("read", "write"):
        priced[direction] = sum(each[f"{direction}_units"] for each in estimate(design)["sources"])
        for each in patterns_of(inside):
            metered[direction] += each[f"{direction}_units"] + each[f"failed_{direction}_units"]
    assert priced == pytest.approx(metered, rel=0.005)


def test_the_demo_becomes_a_design_that_costs_what_was_metered(cluster):
    with sandbox(cluster) as inside:
        client, random = inside.client(), Random(1)
        with recorded(inside) as recording:
            shop._create_table(client)
            assert shop._fill(client, "shop")
            shoppers, staff = Shoppers(client, "shop", random), Staff(client, random)
            for visitor in [shoppers] * 200 + [staff] * 15:
                with suppress(client.exceptions.ConditionalCheckFailedException):
                    visitor.visit()

        design, analysis, _ = design_of(inside, table="Shop")
        usd = sum(each["monthly_usd"] for each in analysis["estimate"]["patterns"])
        assert usd == pytest.approx(sum(each["usd_a_month"] for each in patterns_of(inside)), rel=0.02)
        entities = {each.name: each for each in design.tables[0].entities}
        assert entities.keys() == {"Product", "Review", "Customer", "Cart", "Order"}
        assert entities["Product"].count == items.PRODUCTS
        assert entities["Order"].keys == {"PK": "CUSTOMER#{customerId}", "SK": "ORDER#{orderDate}#{orderId}"}
        patterns = {each.name: each for each in design.patterns}
        assert {"Get product", "Get product, only Shipping and Tags"} <= patterns.keys()
        orders = patterns["List orders by customer"]
        assert orders.key_condition == 'PK = "CUSTOMER#{customerId}" AND begins_with(SK, "ORDER#")'
        assert patterns["Scan for orders, filtered on Status"].filter == "Status = {Status}"
        assert all(each["result"]["count"] for each in analysis["patterns"])
        assert_priced_as_metered(design_of(inside, **recording)[0], inside)

        client.delete_table(TableName="Shop")
        design, analysis, warnings = design_of(inside, **recording)
        assert_priced_as_metered(design, inside)
        assert all(each["result"]["scanned"] for each in analysis["patterns"])
        assert any("Shop is gone" in each and each in design.description for each in warnings)


def make_tables(client):
    def keys(*names):
        return [
            {"AttributeName": one, "KeyType": role}
            for one, role in zip(names, ("HASH", "RANGE"), strict=False)
        ]

    def index(name, projection, *names):
        return {"IndexName": name, "KeySchema": keys(*names), "Projection": {"ProjectionType": projection}}

    kinds = {"pk": "S", "sk": "S", "state": "S", "rank": "N"}
    client.create_table(
        TableName="docs",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=keys("pk", "sk"),
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": kind} for name, kind in kinds.items()],
        GlobalSecondaryIndexes=[
            index("by-state", "ALL", "state"),
            index("inverted", "KEYS_ONLY", "sk", "pk"),
        ],
        LocalSecondaryIndexes=[index("by-rank", "KEYS_ONLY", "pk", "rank")],
    )
    client.create_table(
        TableName="totals",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=keys("id"),
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "N"}],
    )


def uneven_calls(client, random):
    """Sizes on both sides of a unit, misses, overwrites, failed conditions, pages and uneven batches."""

    def key(number=None):
        number = random.randrange(60) if number is None else number
        return {"pk": {"S": f"TEAM#{max(0, number % 8 - 4)}"}, "sk": {"S": f"DOC#{number}"}}

    def doc(number=None):
        body = "x" * random.choice((900, 990, 1100, 3900, 4300))
        state = {"state": {"S": random.choice("ab")}} if random.random() < 0.7 else {}
        return key(number) | state | {"body": {"S": body}, "rank": {"N": str(random.randrange(2))}}

    def numbers():
        return random.sample(range(60), random.randint(1, 6))

    def pages(operation, **request):
        list(client.get_paginator(operation).paginate(TableName="docs", **request))

    def team():
        return {"KeyConditionExpression": "pk = :p", "ExpressionAttributeValues": {":p": key()["pk"]}}

    table = {"TableName": "docs"}
    count = {"UpdateExpression": "ADD seen :one", "ExpressionAttributeValues": {":one": {"N": "1"}}}
    return (
        lambda: client.put_item(**table, Item=doc()),
        lambda: client.put_item(**table, Item=doc(), ConditionExpression="attribute_not_exists(pk)"),
        lambda: client.batch_write_item(
            RequestItems={"docs": [{"PutRequest": {"Item": doc(n)}} for n in numbers()]}
        ),
        lambda: client.update_item(**table, Key=key(), **count),
        lambda: client.update_item(
            **table, Key=key(), UpdateExpression="REMOVE #s", ExpressionAttributeNames={"#s": "state"}
        ),
        lambda: client.delete_item(**table, Key=key()),
        lambda: client.get_item(**table, Key=key(), ConsistentRead=True),
        lambda: client.batch_get_item(RequestItems={"docs": {"Keys": list(map(key, numbers()))}}),
        lambda: pages("query", **team(), Limit=7),
        lambda: client.query(**table, **team(), IndexName="by-rank", Select="ALL_ATTRIBUTES", Limit=5),
        lambda: pages("scan", Limit=20),
        lambda: client.scan(
            **table,
            IndexName="by-state",
            FilterExpression="size(body) BETWEEN :n AND :n OR attribute_type(seen, :t) OR a[0].x IN (:t, :n)",
            ExpressionAttributeValues={":n": {"N": "900"}, ":t": {"S": "N"}},
        ),
        lambda: client.transact_write_items(
            TransactItems=[
                {"Put": {**table, "Item": doc(), "ConditionExpression": "attribute_exists(pk)"}},
                {"Update": {"TableName": "totals", "Key": {"id": {"N": "1"}}, **count}},
            ]
        ),
    )


def test_uneven_traffic_is_priced_as_it_was_metered(cluster):
    with sandbox(cluster) as inside:
        client, random = inside.client(), Random(2)
        with recorded(inside) as recording:
            make_tables(client)
            inside.client(service="sqs").create_queue(QueueName="jobs")
            errors = client.exceptions
            for call in uneven_calls(client, random) * 18:
                with suppress(errors.ConditionalCheckFailedException, errors.TransactionCanceledException):
                    call()

        for name, least_units in (("docs", 300), ("totals", 1)):
            wait_for(lambda name=name, least=least_units: units_by_key(inside, name) >= least)
        design, analysis, warnings = design_of(inside, **recording)
        assert_priced_as_metered(design, inside)
        assert [each.name for each in design.tables] == ["docs", "totals"]
        [unmodelled] = warnings
        assert "CreateQueue on jobs (1)" in unmodelled
        assert max(each.hottest_percent for each in design.patterns if each.operation == "PutItem") > 40
        assert any(each["kind"] == "lopsided_key" and each["fix"] for each in analysis["advice"])

        for name in ("docs", "totals"):
            client.delete_table(TableName=name)
        assert_priced_as_metered(design_of(inside, **recording)[0], inside)

        file = json.dumps(inside.rest("GET", f"recordings/{recording['recording']}/file/")[1])
        design = draft(
            "File", "", patterns_in_file(read(file.encode())), 1, dict.fromkeys(("docs", "totals"))
        ).design
        assert analyze(design)["problems"] == []
        assert_priced_as_metered(design, inside)
        [batch] = (each for each in design.patterns if each.operation == "BatchGetItem")
        assert batch.items[0].mean > 2


def test_a_table_that_is_being_throttled_still_gets_a_design(cluster):
    with sandbox(cluster) as inside:
        client, units = inside.client(), {"ReadCapacityUnits": 1, "WriteCapacityUnits": 1000}
        client.create_table(TableName="large", ProvisionedThroughput=units, **keyed_by("pk"))
        key = {"pk": {"S": "FILE#1"}}
        client.put_item(TableName="large", Item=key | {"body": {"S": "x" * 400_000}})
        with pytest.raises(client.exceptions.ProvisionedThroughputExceededException):
            [client.get_item(TableName="large", Key=key, ConsistentRead=True) for _ in range(50)]
        assert design_of(inside, table="large")[0].tables[0].capacity.read_units == 1


def test_a_design_needs_a_source_with_traffic(cluster):
    with sandbox(cluster) as inside:
        for body, status in (
            ({}, 400),
            ({"table": "absent"}, 404),
            ({"recording": 10**9}, 404),
            ({"recording": 1, "table": "absent"}, 400),
            ({"runs_a_month": 5}, 400),
        ):
            assert inside.rest("POST", "designs/from-traffic/", body)[0] == status, body


def test_a_small_table_is_read_whole_though_one_partition_holds_most_of_it(cluster):
    with sandbox(cluster) as inside:
        client = inside.client()
        client.create_table(TableName="uneven", BillingMode="PAY_PER_REQUEST", **keyed_by("pk", "sk"))
        for start in range(0, 250, 25):
            keys = (f"{'LINE' if n < 240 else 'NOTE'}#{n}" for n in range(start, start + 25))
            puts = [{"PutRequest": {"Item": {"pk": {"S": "ORDER#1"}, "sk": {"S": key}}}} for key in keys]
            assert not client.batch_write_item(RequestItems={"uneven": puts})["UnprocessedItems"]
        entities = design_of(inside, table="uneven")[0].tables[0].entities
        assert sorted(each.count for each in entities) == [10, 240]
