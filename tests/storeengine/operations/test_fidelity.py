"""What DynamoDB has been seen to do, where its documentation says nothing or something else."""

import pytest

from storeengine.errors import RequestError
from storeengine.operations.requests.arns import table_arn
from tests.fuzz.backend import WholeBackend
from tests.support.dynamodb import attribute_definitions, index, key, puts, table_request, throughput
from tests.support.values import item_of, values_of

TABLE = {"TableName": "birds"}
WREN = key("wren", 1)
ARN = table_arn("us-east-1", "birds")
STREAM = {"StreamSpecification": {"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"}}
UNITS = {"ProvisionedThroughput": throughput(3, 3)}
DROP = {"GlobalSecondaryIndexUpdates": [{"Delete": {"IndexName": "by-nest"}}]}
THIS = "pk = 'wren' AND sk = 1"
EXISTS = {"ComparisonOperator": "NOT_NULL"}


@pytest.fixture
async def backend():
    backend = WholeBackend()
    request = table_request(
        "birds",
        pk="S",
        sk="N",
        LocalSecondaryIndexes=[index("by-ring", "KEYS_ONLY", pk="S", ring="S")],
        GlobalSecondaryIndexes=[
            index("by-nest", ["song", "eggs"], nest="S"),
            index("by-many", nest="S", ring="S"),
        ],
    )
    request["GlobalSecondaryIndexes"][1]["KeySchema"].append({"AttributeName": "sk", "KeyType": "RANGE"})
    await backend.operations.call("CreateTable", request)
    for number in (1, 2, 3):
        item = key("wren", number) | item_of(song="trill" if number == 1 else number)
        await backend.operations.call("PutItem", TABLE | {"Item": item})
    return backend


def statement(text, **more):
    return "ExecuteStatement", {"Statement": text, **more}


def transaction(*texts):
    return "ExecuteTransaction", {"TransactStatements": [{"Statement": text} for text in texts]}


def change(**members):
    return "UpdateTable", TABLE | members


def tagging(*tags, arn=ARN):
    return "TagResource", {"ResourceArn": arn, "Tags": list(tags)}


REFUSALS = [
    (("PutItem", TABLE | {"Item": WREN | {"n": {"N": "0e126"}}}), "overflow"),
    (
        ("DeleteItem", TABLE | {"Key": WREN, "Expected": {"song": EXISTS}, "ConditionalOperator": "OR"}),
        "two or more elements",
    ),
    (("BatchWriteItem", {"RequestItems": {"birds": puts(key("wren"))}}), "does not match the schema"),
    (
        (
            "BatchGetItem",
            {
                "RequestItems": {
                    "birds": {"Keys": [WREN], "AttributesToGet": ["song"]},
                    "bees": {"Keys": [WREN], "ProjectionExpression": "song"},
                }
            },
        ),
        "both expression and non-expression",
    ),
    (("TransactWriteItems", {"TransactItems": [{}]}), "should contain Delete or Put or Update"),
    (statement("SELECT * FROM birds b"), "Aliasing is not supported"),
    (statement("SELECT * FROM birds WHERE song.inner = 1"), "Invalid path dot component"),
    (statement("SELECT * FROM birds WHERE song IS LOUD"), "Expected type name"),
    (statement("SELECT * FROM birds WHERE song = 1 AND"), "Missing right-hand side"),
    (statement("SELECT * FROM birds WHERE song = AND"), "Unexpected operator"),
    (statement("SELECT * FROM birds WHERE sing(song)"), "Unrecognized function: sing at 1:27:4"),
    (statement("SELECT * FROM birds WHERE song = [1, 1e200]"), "under root[1]"),
    (statement("INSERT INTO birds.other VALUE {'pk': 'a'}"), "only contain a single table name"),
    (statement(f"UPDATE birds SET a = set_add(a, 1) WHERE {THIS}"), "must be a value with type SET"),
    (statement('SELECT * FROM birds."by-many"'), "multi-attribute HASH keys"),
    (
        statement("SELECT * FROM birds.\"by-ring\" WHERE pk = 'wren' AND song = 2"),
        "does not project one or more filter attributes: [song]",
    ),
    (transaction(f"SELECT * FROM birds WHERE {THIS} AND attribute_exists(song)"), "[0]: Select statements"),
    (transaction(f"DELETE FROM birds WHERE {THIS}", "DELETE FROM birds WHERE pk = 'a'"), "[1]: Where clause"),
    (change(AttributeDefinitions=attribute_definitions({"sk": "S"}), **DROP), "cannot be redefined"),
    (change(TableClass="STANDARD", DeletionProtectionEnabled=True), "TableClass modification must be the"),
    (change(DeletionProtectionEnabled=True, **STREAM), "DeletionProtection modification must be the only"),
    (change(**STREAM, **UNITS), "stream status while updating table IOPS"),
    (change(**STREAM, **DROP), "index while changing stream status"),
    (change(**UNITS, **DROP), "index while updating table IOPS"),
    (change(GlobalSecondaryIndexUpdates=[{"Delete": {"IndexName": "by-ring"}}]), "not a GlobalSecondary"),
    (tagging({"Key": "", "Value": "a"}), "The Tag Key provided is invalid"),
    (tagging({"Key": "a"}), "The Tag Value provided is invalid, Value: null"),
    (tagging(*[{"Key": "a", "Value": ""}] * 2), "Duplicate Tag Key found a"),
    (tagging({"Key": "a", "Value": ""}, arn="birds"), "ARNs must start with 'arn:'"),
    (tagging({"Key": "a", "Value": ""}, arn=f"{ARN}/index/by-nest"), "only table or stream is accepted"),
    (("UntagResource", {"ResourceArn": ARN, "TagKeys": [*map(str, range(51))]}), "Number of Tags exceed"),
]


@pytest.mark.parametrize(("call_of", "words"), REFUSALS, ids=[words for _, words in REFUSALS])
async def test_refusal(backend, call_of, words):
    with pytest.raises(RequestError) as refusal:
        await backend.operations.call(*call_of)
    assert (refusal.value.code, words in refusal.value.message) == ("ValidationException", True), refusal


@pytest.mark.parametrize(
    "update",
    [
        {"UpdateExpression": "REMOVE song"},
        {"UpdateExpression": "REMOVE song DELETE tags :t", "ExpressionAttributeValues": values_of(t={"a"})},
        {"AttributeUpdates": {"song": {"Action": "DELETE"}}},
    ],
)
async def test_an_update_that_only_takes_away_creates_no_item(call, update):
    absent = TABLE | {"Key": key("dodo", 1)}
    assert await call("UpdateItem", **absent, **update, ReturnValues="ALL_NEW") == {}
    assert await call("GetItem", **absent) == {}


async def test_sets_come_back_sorted(call):
    await call("PutItem", **TABLE, Item=WREN | {"n": {"NS": ["10", "9"]}, "s": {"SS": ["b", "a"]}})
    more = {"UpdateExpression": "ADD n :n", "ExpressionAttributeValues": {":n": {"NS": ["-1"]}}}
    item = (await call("UpdateItem", **TABLE, Key=WREN, **more, ReturnValues="ALL_NEW"))["Attributes"]
    assert (item["n"], item["s"]) == ({"NS": ["-1", "9", "10"]}, {"SS": ["a", "b"]})


@pytest.mark.parametrize("long", [{"pk": {"S": "w" * 2049}}, {"nest": {"S": "w" * 2049}}])
async def test_an_oversized_key_cancels_a_transaction(call, long):
    actions = [{"Put": TABLE | {"Item": item}} for item in (key("tit", 1), WREN | long)]
    with pytest.raises(RequestError, match=r"\[None, ValidationError\]") as refusal:
        await call("TransactWriteItems", TransactItems=actions)
    assert (refusal.value.code, refusal.value.message_member) == ("TransactionCanceledException", "Message")


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ("song IS STRING", "1"),
        ("song IS NOT STRING", "23"),
        ("song IS INT8", "23"),
        ("song IS double precision AND sk > 2", "3"),
        ("song IS CHARACTER VARYING", "1"),
        ("begins_with(song, 't') = TRUE", "1"),
        ("begins_with(song, 't') = FALSE", "23"),
        ("(NOT sk = 2 OR sk > 2)", "13"),
    ],
)
async def test_conditions_of_statements(call, where, found):
    reply = await call("ExecuteStatement", Statement=f"SELECT sk FROM birds WHERE pk = 'wren' AND {where}")
    assert "".join(item["sk"]["N"] for item in reply["Items"]) == found


@pytest.mark.parametrize(
    ("where", "is_found"), [("song = 'trill'", True), ("song = 'hoot'", False), ("song IS NOT MISSING", True)]
)
async def test_a_select_of_one_item_can_filter_it(call, where, is_found):
    statements = [{"Statement": f"SELECT song FROM birds WHERE {THIS} AND {where}"}]
    found = {"Item": item_of(song="trill")} if is_found else {}
    assert (await call("BatchExecuteStatement", Statements=statements))["Responses"] == [TABLE | found]
    assert (await call("ExecuteTransaction", TransactStatements=statements))["Responses"] == [found]


@pytest.mark.parametrize("condition", ["attribute_exists(song)", "attribute_not_exists(song)"])
async def test_what_an_update_would_set_must_fit_in_an_item(call, condition):
    def update(size, **more):
        values = values_of(v="v" * (size // 2 - len("song")))
        text = "SET song = if_not_exists(song, :v), tune = if_not_exists(song, :v)"
        return call(
            "UpdateItem", **TABLE, Key=WREN, UpdateExpression=text, ExpressionAttributeValues=values, **more
        )

    assert await update(409_600) == {}
    with pytest.raises(RequestError, match="Item size to update has exceeded"):
        await update(409_602, ConditionExpression=condition)


async def test_an_update_can_start_with_from(call):
    text = f"FROM birds WHERE {THIS} SET eggs = 4 RETURNING MODIFIED NEW *"
    assert (await call("ExecuteStatement", Statement=text))["Items"] == [item_of(eggs=4)]


@pytest.mark.parametrize(("bound", "has_token"), [("<= 2", False), ("< 3", True)])
async def test_a_page_that_ends_on_its_bound_has_no_token(call, bound, has_token):
    text = f"SELECT * FROM birds WHERE pk = 'wren' AND sk {bound}"
    reply = await call("ExecuteStatement", Statement=text, Limit=2.5)
    assert (len(reply["Items"]), "NextToken" in reply) == (2, has_token)


async def test_replies_about_a_table_leave_members_out(call):
    made = (await call("CreateTable", **table_request("bees", pk="S")))["TableDescription"]
    assert "WarmThroughput" not in made
    indexes = (await call("DescribeTable", **TABLE))["Table"]["GlobalSecondaryIndexes"]
    assert ["eggs", "song"] in [each["Projection"].get("NonKeyAttributes") for each in indexes]
    gone = (await call("DeleteTable", **TABLE))["TableDescription"]
    assert gone["TableStatus"] == "DELETING"
    assert not gone.keys() & {"KeySchema", "AttributeDefinitions", "GlobalSecondaryIndexes"}


async def test_tags_of_a_missing_table_and_a_made_up_token(call):
    assert await call("ListTagsOfResource", ResourceArn=ARN, NextToken="made up") == {"Tags": []}
    with pytest.raises(RequestError, match=r"not found: ResourceArn: .*birdsong not found"):
        await call("UntagResource", ResourceArn=f"{ARN}ong", TagKeys=["a"])
