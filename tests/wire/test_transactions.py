import random
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError

from storeengine.items.schema import THROTTLING_TAG
from tests.support.dynamodb import index, key, throughput
from tests.support.refusals import refused
from tests.support.waiting import wait_for

CANCELLED = "TransactionCanceledException"


def put(table, item, **members):
    return {"Put": {"TableName": table, "Item": item, **members}}


def on(kind, table, item_key, **members):
    return {kind: {"TableName": table, "Key": item_key, **members}}


def adding(amount):
    return {"UpdateExpression": "ADD n :n", "ExpressionAttributeValues": {":n": {"N": str(amount)}}}


def stored(client, table, item_key):
    return client.get_item(TableName=table, Key=item_key, ConsistentRead=True).get("Item")


def codes(reply):
    return [reason["Code"] for reason in reply["CancellationReasons"]]


def test_every_kind_of_action_commits_across_tables(client, table, make_table, partition):
    other = make_table(pk="S")
    client.put_item(TableName=other, Item=key("old"))
    reply = client.transact_write_items(
        TransactItems=[
            put(table, key(partition, 1)),
            on("Update", table, key(partition, 2), **adding("0.1")),
            on("Delete", other, key("old")),
            on("ConditionCheck", other, key("absent"), ConditionExpression="attribute_not_exists(pk)"),
        ],
        ReturnConsumedCapacity="TOTAL",
    )
    units = [(one["TableName"], one["WriteCapacityUnits"]) for one in reply["ConsumedCapacity"]]
    assert units == [(table, 4), (other, 4)]

    reply = client.transact_get_items(
        TransactItems=[
            on("Get", other, key("old")),
            on("Get", table, key(partition, 2), ProjectionExpression="n"),
            on("Get", other, key("absent")),
            on("Get", table, key(partition, 1)),
        ],
        ReturnConsumedCapacity="TOTAL",
    )
    assert reply["Responses"] == [{}, {"Item": {"n": {"N": "0.1"}}}, {}, {"Item": key(partition, 1)}]
    assert [one["ReadCapacityUnits"] for one in reply["ConsumedCapacity"]] == [4, 4]


def test_cancellation_gives_each_items_reason_and_writes_nothing(client, table, partition):
    text = key(partition, 2) | {"n": {"S": "text"}}
    for item in (key(partition, 1), text):
        client.put_item(TableName=table, Item=item)
    is_new = {
        "ConditionExpression": "attribute_not_exists(pk)",
        "ReturnValuesOnConditionCheckFailure": "ALL_OLD",
    }
    actions = [
        put(table, key(f"{partition}!", 0)),
        on("ConditionCheck", table, key(partition, 1), **is_new),
        on("Update", table, key(partition, 2), **adding(1)),
    ]
    with refused(CANCELLED, "specific reasons [None, ConditionalCheckFailed, ValidationError]") as reply:
        client.transact_write_items(TransactItems=actions)
    assert reply["CancellationReasons"] == [
        {"Code": "None"},
        {
            "Code": "ConditionalCheckFailed",
            "Message": "The conditional request failed",
            "Item": key(partition, 1),
        },
        {
            "Code": "ValidationError",
            "Message": "An operand in the update expression has an incorrect data type",
        },
    ]
    assert stored(client, table, key(f"{partition}!", 0)) is None
    client.transact_write_items(TransactItems=actions[:1])


@pytest.mark.parametrize("faulty", [{"s": {"SS": []}}, {"pk": {"S": ""}}, {"big": {"S": "x" * 410_000}}])
def test_bad_item_is_refused_as_put_item_refuses_it(client, table, partition, faulty):
    item = key(partition, 2) | faulty
    with refused("ValidationException") as alone:
        client.put_item(TableName=table, Item=item)
    with refused("ValidationException", alone["Error"]["Message"]):
        client.transact_write_items(TransactItems=[put(table, key(partition, 1)), put(table, item)])
    assert stored(client, table, key(partition, 1)) is None


def test_two_small_puts_cost_four_units(client, table, partition):
    actions = [put(table, key(partition, number)) for number in (1, 2)]
    reply = client.transact_write_items(TransactItems=actions, ReturnConsumedCapacity="TOTAL")
    assert [consumed["CapacityUnits"] for consumed in reply["ConsumedCapacity"]] == [4]


def test_key_that_does_not_fit_cancels(client, table, partition):
    for call, kind in ((client.transact_write_items, "Delete"), (client.transact_get_items, "Get")):
        with refused(CANCELLED, "[None, ValidationError]"):
            call(TransactItems=[on(kind, table, key(partition, 1)), on(kind, table, key(partition))])


def test_malformed_transactions_are_refused(cluster, table, partition):
    write, one = cluster.client(parameter_validation=False).transact_write_items, key(partition, 1)
    large = [put(table, key(partition, number) | {"v": {"S": "x" * 400_000}}) for number in range(10)]
    value = {"UpdateExpression": "SET v = :v", "ExpressionAttributeValues": {":v": {"S": "x" * 400_000}}}
    for actions, words in (
        ([{}], "should contain Delete or Put or Update"),
        ([put(table, one) | on("Delete", table, one)], "can only contain one of"),
        ([put(table, one), on("Delete", table, key(partition, "1.0"))], "multiple operations on one item"),
        ([on("Update", table, one)], "'transactItems.1.member.update.updateExpression' failed"),
        ([on("ConditionCheck", table, one)], "'transactItems.1.member.conditionCheck.conditionExpression'"),
        ([put("a!b", one)], "'transactItems.1.member.put.tableName' failed"),
        ([put(table, key(partition, number)) for number in range(101)], "less than or equal to 100"),
        ([*large, on("Update", table, key(partition, 10), **value)], "cannot exceed 4MB"),
    ):
        with refused("ValidationException", words):
            write(TransactItems=actions)
    with refused("ValidationException", "'clientRequestToken' failed"):
        write(TransactItems=[put(table, one)], ClientRequestToken="x" * 37)


def test_token_makes_a_transaction_happen_once(client, table, partition):
    def add(amount):
        return client.transact_write_items(
            TransactItems=[on("Update", table, key(partition, 1), **adding(amount))],
            ClientRequestToken=partition,
            ReturnConsumedCapacity="TOTAL",
        )["ConsumedCapacity"][0]

    assert add(1) == {"TableName": table, "CapacityUnits": 2, "WriteCapacityUnits": 2}
    assert add(1) == {"TableName": table, "CapacityUnits": 2, "ReadCapacityUnits": 2}
    with refused("IdempotentParameterMismatchException"):
        add(2)
    assert stored(client, table, key(partition, 1))["n"] == {"N": "1"}


def test_cancelled_transaction_can_be_tried_again_with_its_token(client, table, partition):
    update = on("Update", table, key(partition, 1), ConditionExpression="attribute_exists(pk)", **adding(1))
    with refused(CANCELLED):
        client.transact_write_items(TransactItems=[update], ClientRequestToken=partition)
    client.put_item(TableName=table, Item=key(partition, 1))
    client.transact_write_items(TransactItems=[update], ClientRequestToken=partition)
    assert stored(client, table, key(partition, 1))["n"] == {"N": "1"}


def test_throttle_cancels_a_new_transaction_but_not_a_replay(client, make_table):
    strict = [{"Key": THROTTLING_TAG, "Value": "strict"}]
    table = make_table(pk="S", ProvisionedThroughput=throughput(1, 1), Tags=strict)
    actions = [put(table, key(name) | {"v": {"S": "x" * 100_000}}) for name in "ab"]
    request = {"TransactItems": actions, "ClientRequestToken": str(uuid.uuid4())}
    client.transact_write_items(**request)
    with refused(CANCELLED, "[ProvisionedThroughputExceeded]"):
        client.transact_write_items(TransactItems=[put(table, key("c"))])
    assert stored(client, table, key("c")) is None
    client.transact_write_items(**request)


def test_indexes_follow_and_collections_are_reported(client, make_table):
    table = make_table(
        pk="S",
        sk="N",
        LocalSecondaryIndexes=[index("local", pk="S", n="N")],
        GlobalSecondaryIndexes=[index("global", n="N")],
    )
    reply = client.transact_write_items(
        TransactItems=[on("Update", table, key("a", number), **adding(1)) for number in range(2)],
        ReturnItemCollectionMetrics="SIZE",
        ReturnConsumedCapacity="TOTAL",
    )
    collection = {"ItemCollectionKey": key("a"), "SizeEstimateRangeGB": [0, 1]}
    assert reply["ItemCollectionMetrics"] == {table: [collection]}
    assert reply["ConsumedCapacity"][0]["CapacityUnits"] == 2 * (2 + 1 + 1)
    assert client.scan(TableName=table, IndexName="local", ConsistentRead=True)["Count"] == 2
    wait_for(lambda: client.scan(TableName=table, IndexName="global")["Count"] == 2)


def test_contention_shows_as_conflicts_and_loses_nothing(client, table, partition):
    accounts = [key(f"{partition}{number}", 0) for number in range(3)]
    gets = [on("Get", table, account) for account in accounts]
    client.transact_write_items(TransactItems=[on("Update", table, one, **adding(0)) for one in accounts])
    done, conflicts = [], set()

    def transfer():
        source, target = random.sample(accounts, 2)
        client.transact_write_items(
            TransactItems=[
                on("Update", table, source, **adding(-1)),
                on("Update", table, target, **adding(1)),
            ]
        )

    def stamp():
        client.update_item(
            TableName=table, Key=accounts[0], **adding(1) | {"UpdateExpression": "ADD stamps :n"}
        )

    def audit():
        responses = client.transact_get_items(TransactItems=gets)["Responses"]
        assert sum(int(response["Item"]["n"]["N"]) for response in responses) == 0

    def attempt(step):
        try:
            step()
            done.append(step)
        except ClientError as error:
            reply = error.response
            conflicts.update(
                codes(reply) if reply["Error"]["Code"] == CANCELLED else [reply["Error"]["Code"]]
            )

    expected = {"TransactionConflict", "TransactionConflictException"}
    with ThreadPoolExecutor(6) as pool:

        def has_seen_everything():
            list(pool.map(attempt, [transfer, stamp, transfer, audit] * 6))
            return conflicts >= expected and len(set(done)) == 3

        wait_for(has_seen_everything, 60)
    assert conflicts - {"None"} == expected
    audit()
    assert stored(client, table, accounts[0])["stamps"] == {"N": str(done.count(stamp))}
