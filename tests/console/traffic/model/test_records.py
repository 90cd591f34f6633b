"""A record holds no value but keys, and knows what throttled its request."""

from copy import deepcopy
from random import Random

import msgspec
import orjson
import pytest

from console.traffic.model.records import record_of
from console.traffic.model.sorting import Sorter
from console.traffic.requests.why import why
from tests.support.endpoint import Endpoint

SECRET = "7305918264"
"""It passes for a number, a name and Base64."""
KEY = {"PK": {"S": "a"}, "SK": {"S": "b"}}
ARN = "arn:aws:dynamodb:us-east-1:000000000000:table/Shop"
SHOP = {"TableName": "Shop"}
# Each has the secret beyond the words at which some message's quotation ends.
DISGUISES = [
    "{}",
    "x{}",
    "{}00",
    "1e{}",
    "' at 'x' failed {}",
    "] {}",
    '", near: "{}',
    "\n{}",
    " at 1:1 {}",
    "'{}",
]
STATEMENTS = [
    "INSERT INTO Shop VALUE {'PK': 'p', 'SK': 'q', 'v': @}",
    "INSERT INTO Shop VALUE {'PK': 'p', 'SK': 'q', 'v': {@: 1, @: 2}}",
    "INSERT INTO Shop VALUE {'PK': 'p', 'SK': 'q', 'v': <<@, @>>}",
    "UPDATE Shop SET v = @ WHERE PK = 'a' AND SK = 'b' AND w = @",
    "UPDATE Shop SET v @ WHERE PK = 'a'",
    "SELECT * FROM Shop WHERE v BETWEEN @ AND '!' AND attribute_type(v, @)",
    "SELECT * FROM Shop WHERE PK = 'a' AND v IN [@] AND begins_with(w, @)",
    "SELECT * FROM Shop WHERE v[@] = 1",
    "DELETE FROM Shop WHERE PK = 'a' AND SK = 'b' AND v = @ @",
]
CONDITIONS = [
    *("v = :v", "v < :v", "v BETWEEN :v AND :least", "attribute_type(v, :v)", "begins_with(v, :v)"),
    *("contains(:v, :v)", "size(:v) = :v", "v IN (:v)", "v = '@'", "v = @", 'v = "@"', "v = :v @"),
]
UPDATES = [
    "SET v = :v",
    "SET v = v + :v",
    "ADD v :v",
    "DELETE v :v",
    "SET v = list_append(:v, :v)",
    "SET v = '@'",
]


def a_value(random, text, depth=0):
    """Valid or not."""
    kind = random.choice(["S", "S", "N", "B", "SS", "NS", "BS", "BOOL", "NULL", "L", "M", "bare"])
    if kind in ("L", "M") and depth < 2:
        inner = a_value(random, text, depth + 1)
        return {kind: [inner] if kind == "L" else {text: inner}}
    return text if kind == "bare" else {kind: [text] * random.choice([1, 2]) if len(kind) == 2 else text}


def a_request(random):
    text = random.choice(DISGUISES).format(SECRET)
    value = a_value(random, text)

    def expression(member, choices):
        words = random.choice(choices).replace("@", SECRET)
        values = {name: one for name, one in ((":v", value), (":least", {"S": "!"})) if name in words}
        return {member: words, **({"ExpressionAttributeValues": values} if values else {})}

    item = KEY | {"v": value}
    shown = {"ReturnValuesOnConditionCheckFailure": "ALL_OLD"}
    put = SHOP | {"Item": item} | shown | expression("ConditionExpression", CONDITIONS)
    update = SHOP | {"Key": KEY} | expression("UpdateExpression", UPDATES)
    legacy = {
        "v": {
            "ComparisonOperator": random.choice(["EQ", "BETWEEN"]),
            "AttributeValueList": [value, {"S": "!"}],
        }
    }
    literal = random.choice(["?", SECRET, "'" + text.replace("'", "''") + "'"])
    words = random.choice(STATEMENTS).replace("@", literal)
    statement = {"Statement": words, **({"Parameters": [value] * words.count("?")} if "?" in words else {})}
    many = random.choice([1, 1, 1, 2, 2, 2, 26, 101])
    tag = {"Key": random.choice(["k", "ringside:throttling"]), "Value": text * many}
    operation, request = random.choice(
        [
            ("PutItem", SHOP | {"Item": item}),
            ("PutItem", put),
            ("PutItem", SHOP | {"Item": KEY, "Expected": legacy}),
            ("UpdateItem", update),
            ("UpdateItem", SHOP | {"Key": KEY, "AttributeUpdates": {"v": {"Action": "ADD", "Value": value}}}),
            ("GetItem", SHOP | {"Key": random.choice([KEY, item])}),
            ("Scan", SHOP | expression("FilterExpression", CONDITIONS)),
            ("Scan", SHOP | {"ScanFilter": legacy}),
            ("Scan", SHOP | {"ExclusiveStartKey": item}),
            ("BatchWriteItem", {"RequestItems": {"Shop": [{"PutRequest": {"Item": item}}] * many}}),
            ("TransactWriteItems", {"TransactItems": [{"Put": put}, {"Update": update}] * max(many, 2)}),
            ("ExecuteStatement", statement),
            ("ExecuteStatement", statement),
            ("BatchExecuteStatement", {"Statements": [statement] * many}),
            ("TagResource", {"ResourceArn": ARN, "Tags": [tag]}),
        ]
    )
    if random.random() < 0.1:
        request = deepcopy(request) | {random.choice(["ReturnValues", "Limit", "Select", "NextToken"]): text}
    return operation, orjson.dumps(request)[: -1 if random.random() < 0.02 else None]


class Log:
    def __init__(self):
        self.sorter, self.records = Sorter(), []
        self.endpoint = Endpoint(note=self.note)

    def note(self, trace):
        self.records.append(
            record_of(trace, 0, self.sorter.sort(trace)[0], "", self.endpoint.backend.tables.get)
        )

    async def send(self, operation, **request):
        await self.endpoint.post(operation, orjson.dumps(request))
        return self.records[-1][0]

    async def create(self, **members):
        names = ["PK", "SK", *(["kind"] if "GlobalSecondaryIndexes" in members else [])]
        record = await self.send(
            "CreateTable",
            **SHOP,
            KeySchema=[
                {"AttributeName": "PK", "KeyType": "HASH"},
                {"AttributeName": "SK", "KeyType": "RANGE"},
            ],
            AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in names],
            **{"BillingMode": "PAY_PER_REQUEST"} | members,
        )
        assert record.cause is None


async def test_a_secret_in_any_value_is_in_no_record_and_no_pattern():
    log, random, quoting = Log(), Random(15), set()
    await log.create()
    for _ in range(1500):
        operation, body = a_request(random)
        reply = await log.endpoint.post(operation, body)
        record, found_by = log.records[-1]
        assert SECRET.encode() not in msgspec.json.encode([record, found_by]), body
        if SECRET in reply.json.get("message", ""):
            quoting.add(record.cause.message)
    assert SECRET.encode() not in msgspec.json.encode(log.sorter.unstored)
    assert len(quoting) > 15
    assert sum(record.status == 200 for record, _ in log.records) > 100


async def test_a_message_keeps_all_but_its_value():
    log = Log()
    await log.create()
    record = await log.send("PutItem", **SHOP, Item=KEY | {"tags": {"SS": ["x]", "x]"]}})
    assert record.cause.message.endswith("Input collection [{}] contains duplicates.")


INVALID = KEY | {"tags": {"SS": []}}
OTHER = KEY | {"SK": {"S": "c"}}


@pytest.mark.parametrize(
    ("operation", "members", "keys"),
    [
        ("PutItem", SHOP | {"Item": INVALID}, [KEY]),
        ("UpdateItem", SHOP | {"Key": KEY, "UpdateExpression": "REMOVE status"}, [KEY]),
        ("GetItem", SHOP | {"Key": {"PK": {"N": "1.0"}, "SK": 5}}, [{"PK": {"N": "1"}}]),
        ("BatchGetItem", {"RequestItems": {"Shop": {"Keys": [KEY, 5, INVALID]}}}, [KEY, KEY]),
        (
            "BatchWriteItem",
            {
                "RequestItems": {
                    "Shop": [{"DeleteRequest": {"Key": OTHER}}, {"PutRequest": {"Item": INVALID}}]
                }
            },
            [OTHER, KEY],
        ),
        ("TransactWriteItems", {"TransactItems": [{"Put": SHOP | {"Item": INVALID}}, []]}, [KEY]),
    ],
)
async def test_an_invalid_request_keeps_its_keys(operation, members, keys):
    log = Log()
    await log.create()
    record = await log.send(operation, **members)
    assert (record.status, record.tables) == (400, ["Shop"])
    assert record.keys == [("Shop", key) for key in keys]


async def test_the_missing_one_of_several_tables_is_named():
    log = Log()
    await log.create()
    names = ("Shop", "Typo")
    statements = [{"Statement": f"SELECT * FROM {name} WHERE PK = 'a' AND SK = 'b'"} for name in names]
    for operation, members in (
        ("BatchGetItem", {"RequestItems": {name: {"Keys": [KEY]} for name in names}}),
        (
            "TransactWriteItems",
            {"TransactItems": [{"Put": {"TableName": one, "Item": KEY}} for one in names]},
        ),
        ("BatchExecuteStatement", {"Statements": statements}),
    ):
        record = await log.send(operation, **members)
        assert why(record, (), ()).endswith("because there was no active table named Typo.")
        assert ("table", "Typo") in log.records[-1][1]


BY_KIND = {
    "IndexName": "ByKind",
    "KeySchema": [{"AttributeName": "kind", "KeyType": "HASH"}],
    "Projection": {"ProjectionType": "ALL"},
}
OVERDRAWN = "had used up the 1,000 write units a second that one key may take"
FIVE = {"ReadCapacityUnits": 5, "WriteCapacityUnits": 5}


@pytest.mark.parametrize(
    ("members", "partitions", "because"),
    [
        (
            {"BillingMode": "PROVISIONED", "ProvisionedThroughput": FIVE},
            "aaaaa",
            "table Shop had used up its provisioned 5 write units a second",
        ),
        (
            {},
            "aaaaa",
            f"the hot key PK = a of table Shop {OVERDRAWN}",
        ),
        (
            {"GlobalSecondaryIndexes": [BY_KIND]},
            "abcde",
            f"the hot key kind = big of index ByKind of table Shop {OVERDRAWN}",
        ),
    ],
)
async def test_a_throttle_names_its_real_limit(members, partitions, because):
    log = Log()
    log.endpoint.backend.operations.throttler.clock = lambda: 0.0
    await log.create(Tags=[{"Key": "ringside:throttling", "Value": "strict"}], **members)
    for partition in partitions:
        item = KEY | {"PK": {"S": partition}, "kind": {"S": "big"}, "v": {"S": "x" * 300_000}}
        record = await log.send("PutItem", **SHOP, Item=item)
    assert why(record, (), ()) == f"It was throttled because {because}."
