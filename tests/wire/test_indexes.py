import itertools
import operator
import random

import pytest

from tests.support.dynamodb import attribute_definitions, index, key, puts
from tests.support.refusals import refused
from tests.support.waiting import wait_for

ORDERINGS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@pytest.fixture(scope="module")
def table(make_table):
    return make_table(
        pk="S",
        sk="N",
        LocalSecondaryIndexes=[index("by_tag", ["note"], pk="S", tag="B")],
        GlobalSecondaryIndexes=[index("by_team", "KEYS_ONLY", team="S", score="N")],
    )


@pytest.fixture
def query(client, table, partition):
    """Queries the test's own partition of an index."""

    def run(index_name, condition="", values=None, **request):
        return client.query(
            TableName=table,
            IndexName=index_name,
            KeyConditionExpression=f"{'pk' if index_name == 'by_tag' else 'team'} = :p {condition}",
            ExpressionAttributeValues={":p": {"S": partition}, **(values or {})},
            **request,
        )

    return run


def pages(read, **request):
    found = [read(**request)]
    while "LastEvaluatedKey" in found[-1]:
        found.append(read(**request, ExclusiveStartKey=found[-1]["LastEvaluatedKey"]))
    return found


def items_of(read, **request):
    return [item for page in pages(read, **request) for item in page["Items"]]


@pytest.mark.parametrize("forward", [True, False])
def test_paging_keeps_items_with_equal_index_keys(client, table, query, partition, forward):
    entry = {"team": {"S": partition}, "score": {"N": "1"}}
    entries = [key(partition, 1) | entry, key(partition, 2) | entry, key(f"{partition}+", 1) | entry]
    client.batch_write_item(RequestItems={table: puts(*(each | {"x": {"N": "1"}} for each in entries))})
    wait_for(lambda: query("by_team")["Count"] == 3)
    found = pages(query, index_name="by_team", Limit=1, ScanIndexForward=forward)
    assert [page["Count"] for page in found] == [1, 1, 1, 0]
    assert all(page["Items"] == [page["LastEvaluatedKey"]] for page in found[:3])
    assert all(any(page["Items"] == [each] for page in found) for each in entries)


def test_key_conditions_agree_with_the_order_of_bytes(client, table, query, partition):
    # Around the eight-byte groups in which index keys are packed, and around the highest byte.
    stems = (b"\0", b"a", b"\xff", b"a" * 7, b"a" * 8, b"\xff" * 8)
    tags = sorted(stem + tail for stem in stems for tail in (b"", b"\0", b"\xff"))
    items = [key(partition, -number) | {"tag": {"B": tag}} for number, tag in enumerate(tags)]
    client.batch_write_item(RequestItems={table: puts(*items, key(partition, 1))})

    def found(condition, **bounds):
        values = {f":{name}": {"B": bound} for name, bound in bounds.items()}
        reply = query("by_tag", f"AND {condition}", values, ConsistentRead=True)
        return [item["tag"]["B"] for item in reply["Items"]]

    for bound in stems:
        for sign, holds in ORDERINGS.items():
            assert found(f"tag {sign} :a", a=bound) == [tag for tag in tags if holds(tag, bound)]
        assert found("begins_with(tag, :a)", a=bound) == [tag for tag in tags if tag.startswith(bound)]
    assert found("tag BETWEEN :a AND :b", a=tags[2], b=tags[9]) == tags[2:10]


def test_keys_of_several_attributes(client, make_table):
    types = {"a": "S", "b": "S", "x": "N", "y": "S"}
    definition, _ = index("wide")
    roles = zip(types, ("HASH", "HASH", "RANGE", "RANGE"), strict=True)
    definition["KeySchema"] = [{"AttributeName": name, "KeyType": role} for name, role in roles]
    table = make_table(pk="S", GlobalSecondaryIndexes=[(definition, types)])
    rows = [("p", "qr", x, y) for x in ("-1", "9", "10") for y in ("m", "mm", "n")] + [("pq", "r", "9", "m")]
    items = [
        key(str(row)) | {name: {types[name]: part} for name, part in zip(types, row, strict=True)}
        for row in rows
    ]
    incomplete = key("incomplete") | {name: items[0][name] for name in "abx"}
    client.batch_write_item(RequestItems={table: puts(incomplete, *items)})
    wait_for(lambda: client.scan(TableName=table, IndexName="wide")["Count"] == len(items))
    values = {":a": {"S": "p"}, ":b": {"S": "qr"}, ":x": {"N": "9"}, ":y": {"S": "m"}}

    def found(condition):
        used = {name: value for name, value in values.items() if name in condition}
        request = {"KeyConditionExpression": condition, "ExpressionAttributeValues": used}
        return items_of(client.query, TableName=table, IndexName="wide", Limit=2, **request)

    assert found("b = :b AND a = :a") == items[:9]
    assert found("a = :a AND b = :b AND x > :x") == items[6:9]
    assert found("a = :a AND b = :b AND x = :x AND y > :y") == items[4:6]
    assert found("a = :a AND b = :b AND x = :x AND y <= :y") == items[3:4]
    assert found("a = :a AND b = :b AND x = :x AND begins_with(y, :y)") == items[3:5]
    for condition, words in (
        ("a = :a", "missed key schema element: b"),
        ("a = :a AND b > :b", "not supported"),
        ("a = :a AND b = :b AND y = :y", "RANGE key attributes x must have equality conditions"),
        ("a = :a AND b = :b AND x > :x AND y = :y", "RANGE key attributes x must have equality"),
    ):
        with refused("ValidationException", words):
            found(condition)


def test_local_index_fetches_what_it_lacks_and_charges_for_it(client, table, query, partition):
    entries = [key(partition, number) | {"tag": {"B": b"t"}, "note": {"S": "n"}} for number in range(3)]
    items = [entry | {"body": {"S": str(number) * 5000}} for number, entry in enumerate(entries)]
    client.batch_write_item(RequestItems={table: puts(*items)})

    def read(**request):
        reply = query("by_tag", ConsistentRead=True, ReturnConsumedCapacity="TOTAL", **request)
        return reply["Items"], reply["ConsumedCapacity"]["CapacityUnits"]

    assert read() == read(Select="ALL_PROJECTED_ATTRIBUTES") == (entries, 1)
    assert read(Select="ALL_ATTRIBUTES") == (items, 7)
    assert read(Select="ALL_ATTRIBUTES", Limit=2) == (items[:2], 5)
    assert read(ProjectionExpression="body") == ([{"body": item["body"]} for item in items], 7)
    assert read(FilterExpression="body > :b", values={":b": {"S": "2"}}) == (entries[2:], 7)


def test_fetches_count_towards_the_page(client, table, query, partition):
    items = [key(partition, n) | {"tag": {"B": b"t"}, "body": {"S": "x" * 350_000}} for n in range(4)]
    client.batch_write_item(RequestItems={table: puts(*items)})
    found = pages(query, index_name="by_tag", ConsistentRead=True, Select="ALL_ATTRIBUTES")
    assert [page["Count"] for page in found] == [3, 1]


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"ConsistentRead": True}, "Consistent reads are not supported"),
        ({"Select": "ALL_ATTRIBUTES"}, "projection type is not ALL"),
        ({"ProjectionExpression": "pk, note"}, "by_team does not project [note]"),
        ({"FilterExpression": "note = :p"}, "filter attributes: [note]"),
        ({"FilterExpression": "score = :p"}, "Primary key attribute: score"),
        ({"ExclusiveStartKey": key("a", 1)}, "starting key is invalid"),
        ({"ExclusiveStartKey": key("a", 1) | {"team": {"S": ""}, "score": {"N": "1"}}}, "empty string"),
        ({"ExclusiveStartKey": key("a", 1) | {"team": {"S": "t"}, "score": {"S": "1"}}}, "the schema"),
        ({"ExclusiveStartKey": key("a", 1) | {"team": {"S": "t"}, "score": {"N": "1"}}}, "boundaries"),
    ],
)
def test_refused_queries_of_a_global_index(query, members, words):
    with refused("ValidationException", words):
        query("by_team", **members)


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"score": {"S": "1"}}, "Type mismatch for Index Key score Expected: N Actual: S IndexName: by_team"),
        ({"team": {"NULL": True}}, "Actual: NULL"),
        ({"team": {"S": ""}}, "cannot contain an empty string value"),
        ({"tag": {"B": b""}}, "cannot contain an empty binary value"),
        ({"team": {"S": "x" * 2049}}, "Size limit exceeded for Index Key team"),
        ({"tag": {"B": b"x" * 1025}}, "Max Size: 1024 bytes"),
    ],
)
def test_every_write_checks_index_keys(client, table, partition, attributes, words):
    [(name, value)] = attributes.items()
    place, stored = key(partition, 1), key(partition, 1) | {"spare": value}
    client.put_item(TableName=table, Item=stored)
    update = {"TableName": table, "Key": place, "ExpressionAttributeNames": {"#k": name}}
    for write in (
        lambda: client.put_item(TableName=table, Item=place | attributes),
        lambda: client.batch_write_item(RequestItems={table: puts(place | attributes)}),
        lambda: client.update_item(**update, UpdateExpression="SET #k = spare"),
        lambda: client.update_item(
            **update,
            UpdateExpression="SET #k = :v",
            ConditionExpression="attribute_not_exists(pk)",
            ExpressionAttributeValues={":v": value},
        ),
    ):
        with refused("ValidationException", words):
            write()
    assert client.get_item(TableName=table, Key=place, ConsistentRead=True)["Item"] == stored


def test_item_that_does_not_fit_a_later_index_stays_writable(client, make_table):
    table = make_table(pk="S")
    client.put_item(TableName=table, Item=key("old") | {"team": {"N": "1"}})
    definition, types = index("later", team="S")
    client.update_table(
        TableName=table,
        AttributeDefinitions=attribute_definitions(types),
        GlobalSecondaryIndexUpdates=[{"Create": definition}],
    )
    description = {"TableName": table}
    wait_for(
        lambda: (
            client.describe_table(**description)["Table"]["GlobalSecondaryIndexes"][0]["IndexStatus"]
            == "ACTIVE"
        )
    )
    update = {"TableName": table, "Key": key("old"), "ExpressionAttributeValues": {":v": {"S": "v"}}}
    client.update_item(**update, UpdateExpression="SET note = :v")
    assert client.scan(TableName=table, IndexName="later")["Items"] == []
    client.update_item(**update, UpdateExpression="SET team = :v")
    wait_for(lambda: client.scan(TableName=table, IndexName="later")["Count"] == 1)


def test_item_shares_its_size_limit_with_local_entries(client, table, partition):
    item = key(partition, 1) | {"note": {"S": "x" * 205_000}}
    client.put_item(TableName=table, Item=item)
    with refused("ValidationException", "Item size has exceeded"):
        client.put_item(TableName=table, Item=item | {"tag": {"B": b"t"}})
    with refused("ValidationException", "Item size to update has exceeded"):
        client.update_item(
            TableName=table, Key=key(partition, 1), AttributeUpdates={"tag": {"Value": {"B": b"t"}}}
        )


def test_collection_metrics_name_each_partition_once(client, table, make_table, partition):
    plain = make_table(pk="S")
    asked = {"ReturnItemCollectionMetrics": "SIZE"}
    metrics = {"ItemCollectionKey": key(partition), "SizeEstimateRangeGB": [0, 1]}
    assert (
        client.delete_item(TableName=table, Key=key(partition, 1), **asked)["ItemCollectionMetrics"]
        == metrics
    )
    writes = {table: puts(key(partition, 1), key(partition, 2)), plain: puts(key("a"))}
    assert client.batch_write_item(RequestItems=writes, **asked)["ItemCollectionMetrics"] == {
        table: [metrics]
    }
    assert "ItemCollectionMetrics" not in client.put_item(TableName=plain, Item=key("a"), **asked)
    assert "ItemCollectionMetrics" not in client.put_item(TableName=table, Item=key(partition, 1))


def test_segments_divide_a_table_and_its_indexes(client, make_table):
    table = make_table(
        pk="S",
        sk="N",
        LocalSecondaryIndexes=[index("local", pk="S", score="N")],
        GlobalSecondaryIndexes=[index("global", score="N")],
    )
    chance = random.Random(1)
    items = [key(str(n // 2), n) | {"score": {"N": str(chance.randrange(20))}} for n in range(50)]
    for batch in (items[:25], items[25:]):
        client.batch_write_item(RequestItems={table: puts(*batch)})
    wait_for(lambda: client.scan(TableName=table, IndexName="global")["Count"] == 50)
    sources = [
        {"ConsistentRead": True},
        {"IndexName": "local", "ConsistentRead": True},
        {"IndexName": "global"},
    ]
    for source, total in itertools.product(sources, (3, 7)):
        request = {"TableName": table, "TotalSegments": total, "Limit": 4, **source}
        segments = [items_of(client.scan, Segment=number, **request) for number in range(total)]
        assert sorted(itertools.chain(*segments), key=lambda item: int(item["sk"]["N"])) == items
        assert max(map(len, segments)) < 50
    cursor = client.scan(TableName=table, Segment=0, TotalSegments=2, Limit=1)["LastEvaluatedKey"]
    with refused("ValidationException", "with correct Segment"):
        client.scan(TableName=table, Segment=1, TotalSegments=2, ExclusiveStartKey=cursor)
