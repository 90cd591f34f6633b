import subprocess
import sys
import time
from dataclasses import replace

import pytest
from botocore.exceptions import ClientError

from storeengine.operations.streams.stream_names import ITERATOR_LIFE_S, ShardIterator
from tests.support.cluster import clean_environment
from tests.support.dynamodb import key, table_request
from tests.support.refusals import refused
from tests.support.streams import Consumer, stream_of
from tests.support.waiting import wait_for

TRIM_LATER = """
import sys, time, django
django.setup()
from console.cluster.catalog.tables import deleted, entries
from console.data.tables import retention
for table in entries.load(sys.argv[1]) + deleted.load(sys.argv[1]):
    retention.trim_table(table, time.time() + float(sys.argv[2]) * 3600, lambda: False)
"""


@pytest.fixture(scope="module")
def streams(cluster):
    return cluster.client(service="dynamodbstreams")


@pytest.fixture(scope="module")
def five(cluster, client, make_table):
    """A consumer that has read a stream of five records, all in one shard."""
    table = make_table(pk="S", sk="N", **stream_of())
    for number in range(5):
        client.put_item(TableName=table, Item=key("a", number))
    consumer = Consumer(cluster, table)
    consumer.wait_for(5)
    return consumer


def sort_keys(records):
    return [int(record["dynamodb"]["Keys"]["sk"]["N"]) for record in records]


def read_from(consumer, kind, **position):
    iterator = consumer.iterator(consumer.last_shard, kind, **position)
    return sort_keys(consumer.client.get_records(ShardIterator=iterator)["Records"])


def disable(client, table):
    client.update_table(TableName=table, StreamSpecification={"StreamEnabled": False})


def is_told(call):
    try:
        call()
    except ClientError as error:
        return error.response["Error"]["Code"] == "TrimmedDataAccessException"


def wait_for_trim(is_done):
    """A trim that is still under way may overtake a new reader."""

    def look():
        try:
            return is_done()
        except ClientError as error:
            if error.response["Error"]["Code"] != "TrimmedDataAccessException":
                raise

    wait_for(look)


def trim_after(cluster, table, hours, **settings):
    variables = clean_environment() | cluster.settings | {"DJANGO_SETTINGS_MODULE": "console.settings"}
    variables |= settings
    subprocess.run(
        [sys.executable, "-c", TRIM_LATER, table, str(hours)], env=variables, check=True, timeout=120
    )


@pytest.mark.parametrize("view", ["KEYS_ONLY", "NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES"])
def test_records_show_each_change_as_the_view_asks(cluster, client, make_table, view):
    table = make_table(pk="S", **stream_of(view))
    first, second = (key("a\0") | {"v": {"B": value}} for value in (b"\0", b"\xff\xff"))
    for item in (first, first, second):
        client.put_item(TableName=table, Item=item)
    for _ in range(2):
        client.delete_item(TableName=table, Key=key("a\0"))

    records = Consumer(cluster, table).wait_for(3)
    assert [record["eventName"] for record in records] == ["INSERT", "MODIFY", "REMOVE"]
    changes = [record["dynamodb"] for record in records]
    assert [one.get("NewImage") for one in changes] == (
        [first, second, None] if "NEW" in view else [None] * 3
    )
    assert [one.get("OldImage") for one in changes] == (
        [None, first, second] if "OLD" in view else [None] * 3
    )
    assert changes[1]["SizeBytes"] == 4 + 6 * ("OLD" in view) + 7 * ("NEW" in view)
    assert all((one["Keys"], one["StreamViewType"]) == (key("a\0"), view) for one in changes)
    assert len({record["eventID"] for record in records}) == 3
    assert not any("userIdentity" in record for record in records)
    numbers = [int(one["SequenceNumber"]) for one in changes]
    assert 10**20 <= numbers[0] < numbers[1] < numbers[2]


def test_iterators_start_where_they_are_told(five):
    third = five.records[2]["dynamodb"]["SequenceNumber"]
    [shard] = [shard for shard in five.describe()["Shards"] if shard["ShardId"] == five.last_shard]
    start = shard["SequenceNumberRange"]["StartingSequenceNumber"]
    assert read_from(five, "AT_SEQUENCE_NUMBER", SequenceNumber=third) == [2, 3, 4]
    assert read_from(five, "AFTER_SEQUENCE_NUMBER", SequenceNumber=third) == [3, 4]
    assert read_from(five, "AT_SEQUENCE_NUMBER", SequenceNumber=start) == [0, 1, 2, 3, 4]
    assert read_from(five, "LATEST") == []
    assert read_from(five, "AT_TIMESTAMP", Timestamp=time.time() - 3600) == [0, 1, 2, 3, 4]


def test_latest_and_a_timestamp_see_only_what_follows(cluster, client, make_table):
    table = make_table(pk="S", sk="N", **stream_of())
    client.put_item(TableName=table, Item=key("a", 1))
    next_second = int(time.time()) + 1
    consumer = Consumer(cluster, table, "LATEST")
    wait_for(lambda: time.time() > next_second)
    client.put_item(TableName=table, Item=key("a", 2))
    assert sort_keys(consumer.wait_for(1)) == [2]
    assert read_from(consumer, "AT_TIMESTAMP", Timestamp=next_second) == [2]


def test_limit_pages_through_a_shard(five, streams):
    iterator, pages = five.iterator(five.last_shard, "TRIM_HORIZON"), []
    for _ in range(4):
        reply = streams.get_records(ShardIterator=iterator, Limit=2)
        pages.append(sort_keys(reply["Records"]))
        iterator = reply["NextShardIterator"]
    assert pages == [[0, 1], [2, 3], [4], []]


def test_shards_are_described_in_pages_and_have_no_children(five):
    whole = five.describe()
    assert (whole["StreamStatus"], len(whole["KeySchema"])) == ("ENABLED", 2)
    first = five.describe(Limit=20)
    rest = five.describe(ExclusiveStartShardId=first["LastEvaluatedShardId"])
    assert first["Shards"] + rest["Shards"] == whole["Shards"]
    assert "LastEvaluatedShardId" not in rest
    assert five.describe(ShardFilter={"Type": "CHILD_SHARDS", "ShardId": five.last_shard})["Shards"] == []


def test_bad_names_and_positions_are_refused(five, streams):
    number = five.records[0]["dynamodb"]["SequenceNumber"]
    other = next(shard for shard in five.iterators if shard != five.last_shard)
    with refused("ValidationException", "Invalid SequenceNumber"):
        five.iterator(other, "AT_SEQUENCE_NUMBER", SequenceNumber=number)
    with refused("ValidationException", "Invalid SequenceNumber"):
        five.iterator(five.last_shard, "AT_SEQUENCE_NUMBER", SequenceNumber=f"15{number[2:]}")
    with refused("ValidationException", "Must specify a SequenceNumber"):
        five.iterator(other, "AT_SEQUENCE_NUMBER")
    with refused("ValidationException", "future"):
        five.iterator(other, "AT_TIMESTAMP", Timestamp=time.time() + 3600)
    with refused("ResourceNotFoundException", "Shard does not exist"):
        five.iterator(f"{other}0", "LATEST")
    with refused("ResourceNotFoundException", "Stream: arn:"):
        streams.describe_stream(StreamArn=f"{five.arn}0")
    with refused("ValidationException", "Invalid StreamArn"):
        streams.describe_stream(StreamArn="x" * 40)
    with refused("ResourceNotFoundException"):
        streams.list_streams(TableName="no-such-table")


def test_bad_iterators_are_refused(five, streams):
    text = five.iterators[five.last_shard]
    for damaged in ("nonsense", "é|é", text[:-4], f"{text}A", text.replace("wire", "fire")):
        with refused("ValidationException", "Invalid ShardIterator"):
            streams.get_records(ShardIterator=damaged)
    with refused("ValidationException", "less than or equal to 1000"):
        streams.get_records(ShardIterator=text, Limit=1001)
    iterator = ShardIterator.decode(text)
    with refused("ExpiredIteratorException"):
        old = replace(iterator, issued_at=iterator.issued_at - ITERATOR_LIFE_S - 1)
        streams.get_records(ShardIterator=old.encode())
    with refused("ResourceNotFoundException", "Invalid ShardId"):
        streams.get_records(ShardIterator=replace(iterator, shard=5000).encode())


def test_transaction_makes_records_only_for_what_it_commits(cluster, client, make_table):
    table = make_table(pk="S", sk="N", **stream_of())
    check = {"TableName": table, "Key": key("a", 9)}
    puts = [{"Put": {"TableName": table, "Item": key("a", number)}} for number in range(4)]
    with refused("TransactionCanceledException"):
        fails = {"ConditionCheck": check | {"ConditionExpression": "attribute_exists(pk)"}}
        client.transact_write_items(TransactItems=[puts[0], fails])
    holds = {"ConditionCheck": check | {"ConditionExpression": "attribute_not_exists(pk)"}}
    client.transact_write_items(TransactItems=[holds, *puts[1:]])
    assert sort_keys(Consumer(cluster, table).wait_for(3)) == [1, 2, 3]


def test_disabled_stream_is_read_to_its_end_beside_its_successor(cluster, client, streams, make_table):
    table = make_table(pk="S", sk="N", **stream_of())
    client.put_item(TableName=table, Item=key("a", 1))
    old = Consumer(cluster, table)
    disable(client, table)
    wait_for(lambda: old.describe()["StreamStatus"] == "DISABLED")
    client.put_item(TableName=table, Item=key("a", 2))
    client.update_table(TableName=table, **stream_of("KEYS_ONLY"))
    wait_for(lambda: client.describe_table(TableName=table)["Table"]["TableStatus"] == "ACTIVE")
    client.put_item(TableName=table, Item=key("a", 3))

    wait_for(lambda: old.poll() and not old.iterators)
    assert sort_keys(old.records) == [1]
    assert all("EndingSequenceNumber" in shard["SequenceNumberRange"] for shard in old.describe()["Shards"])
    new = Consumer(cluster, table)
    assert sort_keys(new.wait_for(1)) == [3]
    first = streams.list_streams(TableName=table, Limit=1)
    rest = streams.list_streams(TableName=table, ExclusiveStartStreamArn=first["LastEvaluatedStreamArn"])
    assert [one["StreamArn"] for one in first["Streams"] + rest["Streams"]] == [old.arn, new.arn]
    assert "LastEvaluatedStreamArn" not in rest


def test_records_and_disabled_streams_are_removed_after_a_day(cluster, client, streams, make_table):
    table = make_table(pk="S", sk="N", **stream_of())
    old = Consumer(cluster, table)
    disable(client, table)
    wait_for(lambda: old.describe()["StreamStatus"] == "DISABLED")
    client.update_table(TableName=table, **stream_of())
    wait_for(lambda: client.describe_table(TableName=table)["Table"]["TableStatus"] == "ACTIVE")
    saw_nothing = Consumer(cluster, table)
    assert saw_nothing.poll() == []
    client.put_item(TableName=table, Item=key("a", 1))
    new = Consumer(cluster, table)
    (record,) = new.wait_for(1)

    trim_after(cluster, table, hours=23.9)
    assert (len(streams.list_streams(TableName=table)["Streams"]), read_from(new, "TRIM_HORIZON")) == (2, [1])
    trim_after(cluster, table, hours=24.3)
    wait_for_trim(lambda: read_from(new, "TRIM_HORIZON") == [])
    assert [one["StreamArn"] for one in streams.list_streams(TableName=table)["Streams"]] == [new.arn]
    with refused("ResourceNotFoundException"):
        old.poll()
    assert is_told(saw_nothing.poll)
    assert new.poll() == [record]
    assert read_from(new, "AFTER_SEQUENCE_NUMBER", SequenceNumber=record["dynamodb"]["SequenceNumber"]) == []


def test_a_stream_outlives_its_table_by_a_day(cluster, client, streams, make_table):
    table = make_table(pk="S", sk="N", **stream_of())
    for number in range(6):
        client.put_item(TableName=table, Item=key("ab"[number % 2], number))
    early = Consumer(cluster, table)
    client.delete_table(TableName=table)
    wait_for(lambda: early.describe()["StreamStatus"] == "DISABLED")
    wait_for(lambda: early.poll() and not early.iterators)
    assert sorted(sort_keys(early.records)) == list(range(6))
    assert [one["StreamArn"] for one in streams.list_streams(TableName=table)["Streams"]] == [early.arn]
    assert early.describe()["KeySchema"][1]["AttributeName"] == "sk"

    client.create_table(**table_request(table, pk="S", **stream_of()))
    successor = Consumer(cluster, table)
    assert successor.poll() == []
    listed = streams.list_streams(ExclusiveStartStreamArn=f"{early.arn[:-23]}0", Limit=2)["Streams"]
    assert [one["StreamArn"] for one in listed] == [early.arn, successor.arn]
    assert read_from(early, "TRIM_HORIZON") in ([0, 2, 4], [1, 3, 5], list(range(6)))
    assert read_from(early, "LATEST") == []

    trim_after(cluster, table, hours=24.1)
    assert [one["StreamArn"] for one in streams.list_streams(TableName=table)["Streams"]] == [successor.arn]
    with refused("ResourceNotFoundException"):
        read_from(early, "TRIM_HORIZON")


def test_streams_have_no_size_limit_unless_one_is_set(settings):
    assert settings.RINGSIDE_STREAM_BYTES is None


def test_a_stream_over_its_size_loses_its_oldest_records_and_tells_who_missed_them(
    cluster, client, streams, make_table
):
    table = make_table(pk="S", sk="N", **stream_of("KEYS_ONLY"))
    behind = Consumer(cluster, table, "LATEST")
    for number in range(10, 30):
        client.put_item(TableName=table, Item=key("abc"[number % 3], number))
    abreast = Consumer(cluster, table)
    changes = [record["dynamodb"] for record in abreast.wait_for(20)]
    newest_five = sum(one["SizeBytes"] for one in changes if int(one["Keys"]["sk"]["N"]) >= 25)

    trim_after(cluster, table, 0, RINGSIDE_STREAM_BYTES=str(newest_five))

    wait_for_trim(lambda: sorted(sort_keys(Consumer(cluster, table).poll())) == list(range(25, 30)))
    client.put_item(TableName=table, Item=key("a", 30))
    assert sorted(sort_keys(abreast.wait_for(21))) == list(range(10, 31))
    wait_for(lambda: is_told(lambda: streams.get_records(ShardIterator=behind.iterators[abreast.last_shard])))
    first = next(one["SequenceNumber"] for one in changes if one["Keys"]["pk"]["S"] == "a")
    wait_for(lambda: is_told(lambda: read_from(abreast, "AT_SEQUENCE_NUMBER", SequenceNumber=first)))
