"""Each fault here names a table of its own test, so the shared cluster comes to no harm."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_ringside.cluster import Cluster
from tests.support.dynamodb import key, puts
from tests.support.refusals import refusal
from tests.support.streams import Consumer, stream_of
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def ringside_cluster(cluster):
    return Cluster.in_folder(cluster.data)


@pytest.fixture(scope="module")
def table(make_table):
    return make_table(pk="S", sk="N", **stream_of())


def code_of(call, **request):
    return (error := refusal(call, **request)) and error["Error"]["Code"]


def flat(pages):
    return [item for page in pages for item in page]


def stored(client, table, partition):
    condition = {"pk": {"ComparisonOperator": "EQ", "AttributeValueList": [{"S": partition}]}}
    return client.query(TableName=table, KeyConditions=condition, ConsistentRead=True)["Items"]


def test_only_the_writes_of_one_table_fail(ringside, client, table, partition):
    other, item = ringside.create_table(pk="S", sk="N"), key(partition, 1)
    insert = {"Statement": f"INSERT INTO \"{table}\" VALUE {{'pk': '{partition}', 'sk': 1}}"}
    writes = [
        (client.put_item, {"TableName": table, "Item": item}),
        (client.update_item, {"TableName": table, "Key": item}),
        (client.delete_item, {"TableName": table, "Key": item}),
        (client.batch_write_item, {"RequestItems": {table: puts(item)}}),
        (client.transact_write_items, {"TransactItems": [{"Put": {"TableName": table, "Item": item}}]}),
        (client.execute_statement, insert),
        (client.batch_execute_statement, {"Statements": [insert]}),
        (client.execute_transaction, {"TransactStatements": [insert]}),
    ]
    with ringside.fault("error", table=table, operations="writes"):
        assert [code_of(call, **request) for call, request in writes] == ["InternalServerError"] * len(writes)
        assert stored(client, table, partition) == []
        assert "Item" not in client.get_item(TableName=table, Key=item)
        client.put_item(TableName=other, Item=item)
    client.put_item(TableName=table, Item=item)


def test_four_of_a_batch_of_ten_are_unprocessed_every_time(ringside, client, table, partition):
    items = [key(partition, number) for number in range(10)]
    with ringside.fault("unprocessed", table=table, entries=4):
        for _ in range(3):
            reply = client.batch_write_item(RequestItems={table: puts(*items)})
            assert reply["UnprocessedItems"] == {table: puts(*items[6:])}
            assert stored(client, table, partition) == items[:6]
            reply = client.batch_get_item(RequestItems={table: {"Keys": items, "ConsistentRead": True}})
            assert reply["Responses"] == {table: items[:6]}
            assert reply["UnprocessedKeys"] == {table: {"Keys": items[6:], "ConsistentRead": True}}
    assert client.batch_write_item(RequestItems={table: puts(*items)})["UnprocessedItems"] == {}


@pytest.mark.parametrize(
    ("kind", "code"), [("conflict", "TransactionConflict"), ("throttle", "ThrottlingError")]
)
def test_a_transaction_is_cancelled_for_the_item_that_is_hit(ringside, client, table, partition, kind, code):
    items = [key(partition, number) for number in range(3)]
    writes = [{"Put": {"TableName": table, "Item": item}} for item in items]
    reads = [{"Get": {"TableName": table, "Key": item}} for item in items]
    deletes = [
        {"Statement": f'DELETE FROM "{table}" WHERE pk = ? AND sk = ?', "Parameters": list(item.values())}
        for item in items
    ]
    with ringside.fault(kind, table=table, key={"pk": partition, "sk": 1}):
        errors = [
            refusal(client.transact_write_items, TransactItems=writes),
            refusal(client.transact_get_items, TransactItems=reads),
            refusal(client.execute_transaction, TransactStatements=deletes),
        ]
    for error in errors:
        assert error["Error"]["Code"] == "TransactionCanceledException"
        assert [reason["Code"] for reason in error["CancellationReasons"]] == ["None", code, "None"]
    assert stored(client, table, partition) == []


def test_a_committed_transaction_is_not_cancelled_when_it_is_repeated(ringside, client, table, partition):
    put = {"Put": {"TableName": table, "Item": key(partition, 1)}}
    client.transact_write_items(TransactItems=[put], ClientRequestToken=partition)
    with ringside.fault("conflict", table=table):
        assert not code_of(client.transact_write_items, TransactItems=[put], ClientRequestToken=partition)
        assert code_of(client.transact_write_items, TransactItems=[put]) == "TransactionCanceledException"


def test_a_stream_is_hit_only_by_name(ringside, cluster, table):
    consumer = Consumer(cluster, table)
    read = {"ShardIterator": next(iter(consumer.iterators.values()))}
    with ringside.fault("throttle", table=table):
        assert not code_of(consumer.client.get_records, **read)
    with ringside.fault("throttle", table=table, operations=["GetRecords", "DescribeStream"]):
        assert code_of(consumer.client.get_records, **read) == "LimitExceededException"
        assert code_of(consumer.describe) == "ThrottlingException"


def test_a_count_is_exact_under_load(ringside, client, table, partition):
    def put(number):
        return code_of(client.put_item, TableName=table, Item=key(partition, number))

    with ringside.fault("throttle", table=table, count=7) as fault, ThreadPoolExecutor(8) as pool:
        assert fault.remaining == 7
        assert list(pool.map(put, range(30))).count("ThrottlingException") == 7
        assert fault.remaining == 0
    assert len(stored(client, table, partition)) == 23


def test_a_fault_ends_at_its_time(ringside, client, table, partition):
    with ringside.fault("error", table=table, seconds=0.5):
        wait_for(lambda: not code_of(client.put_item, TableName=table, Item=key(partition, 1)))


@pytest.mark.parametrize("mode", ["leader", "leaderless"])
def test_a_paginator_gets_every_item_once_from_pages_that_are_cut_or_stale(ringside, client, mode):
    table = ringside.create_table(pk="S", sk="N", Tags=[{"Key": "ringside:mode", "Value": mode}])
    client.batch_write_item(RequestItems={table: puts(*(key(pk, sk) for pk in "abc" for sk in (10, 11, 20)))})
    query = {"KeyConditionExpression": "pk = :a", "ExpressionAttributeValues": {":a": {"S": "a"}}}
    segments = [("scan", {"TotalSegments": 2, "Segment": number}) for number in range(2)]
    reads = [("query", query), ("query", query | {"ScanIndexForward": False}), *segments]

    def pages(operation, members, consistent=True):
        paginator = client.get_paginator(operation)
        return [
            page["Items"]
            for page in paginator.paginate(TableName=table, ConsistentRead=consistent, **members)
        ]

    whole = [flat(pages(*read)) for read in reads]
    with (
        ringside.fault("short-page", table=table),
        ringside.fault("empty-page", table=table),
    ):
        cut = [pages(*read) for read in reads]
    assert [flat(each) for each in cut] == whole
    assert {len(page) for each in cut for page in each[:-1]} == {0, 1}
    with ringside.fault("stale-read", table=table):
        for read in reads[:2]:
            client.delete_item(TableName=table, Key=key("a", 11))
            assert key("a", 11) in flat(pages(*read, consistent=False))
            client.put_item(TableName=table, Item=key("a", 11))


def test_a_transaction_is_hidden_whole_from_an_eventual_read_but_not_from_a_transaction(
    ringside, cluster, client, table, partition
):
    items = [key(partition, 1), key(partition, 2)]
    with ringside.fault("stale-read", table=table):
        client.transact_write_items(
            TransactItems=[{"Put": {"TableName": table, "Item": one}} for one in items]
        )
        gets = [{"Get": {"TableName": table, "Key": one}} for one in items]
        assert client.transact_get_items(TransactItems=gets)["Responses"] == [{"Item": one} for one in items]
        select = {"Statement": f"SELECT * FROM \"{table}\" WHERE pk = '{partition}' AND sk = 1"}
        assert client.execute_transaction(TransactStatements=[select])["Responses"] == [{"Item": items[0]}]
        stale = client.batch_get_item(RequestItems={table: {"Keys": items}})
    assert not stale["Responses"].get(table)
    path = f"requests/{stale['ResponseMetadata']['RequestId']}/"
    why = wait_for(lambda: cluster.rest("GET", path)[1].get("why"))
    assert why.startswith("It was answered as before a write, because the stale-read fault")


def test_one_call_of_a_recorded_pattern_fails_with_all_its_retries(ringside, cluster, table, partition):
    retrying = cluster.client(retries={"total_max_attempts": 3})
    put = {"TableName": table, "Item": key(partition, 1)}
    guarded = put | {"ConditionExpression": "attribute_not_exists(absent)"}
    path = f"requests/{retrying.put_item(**guarded)['ResponseMetadata']['RequestId']}/"
    pattern = wait_for(lambda: cluster.rest("GET", path)[1].get("pattern"))
    with ringside.fault("error", table=table, pattern=pattern, skip=1, calls=1):
        errors = [refusal(retrying.put_item, **request) for request in (put, guarded, put, guarded, guarded)]
    assert [one and one["ResponseMetadata"]["RetryAttempts"] for one in errors] == [None, None, None, 2, None]
