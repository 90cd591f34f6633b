"""Each bad request gets its error and message, and writes nothing."""

import pytest

from storeengine.errors import RequestError
from tests.support.dynamodb import key, puts, table_request

NEW = table_request("new", pk="S", sk="N")
HASH, RANGE = NEW["KeySchema"]
PUT = {"TableName": "simple", "Item": key("a")}
AT_KEY = {"TableName": "simple", "Key": key("a")}
SCAN = {"TableName": "sorted"}
VALUES = {":p": {"S": "a"}, ":n": {"N": "5"}}
INVALID = "One or more parameter values were invalid: "


def query(condition, **more):
    values = {name: value for name, value in VALUES.items() if name in condition}
    return SCAN | {"KeyConditionExpression": condition, "ExpressionAttributeValues": values} | more


def provisioned(read, write):
    units = {"ReadCapacityUnits": read, "WriteCapacityUnits": write}
    return NEW | {"BillingMode": None, "ProvisionedThroughput": units}


def many(count):
    return [key(str(number)) for number in range(count)]


VALIDATION = [
    ("PutItem", {}, "1 validation error detected: Value null at 'tableName' failed to satisfy constraint"),
    (
        "PutItem",
        {"TableName": "", "ReturnValues": "?"},
        "1 validation error detected: Value '' at 'tableName'",
    ),
    ("PutItem", {"TableName": "a!"}, "2 validation errors detected: Value 'a!' at 'tableName'"),
    ("PutItem", {"TableName": "simple\n"}, "pattern: [a-zA-Z0-9_.-]+"),
    ("PutItem", {"TableName": "simple", "ReturnValues": "?"}, "UPDATED_NEW]; Value null at 'item' failed"),
    ("PutItem", PUT | {"ReturnValues": "ALL_NEW"}, "ReturnValues can only be ALL_OLD or NONE"),
    ("PutItem", PUT | {"Item": {}}, INVALID + "Missing the key pk in the item"),
    ("PutItem", PUT | {"Item": {"pk": {"N": "1"}}}, "Type mismatch for key pk expected: S actual: N"),
    ("PutItem", PUT | {"Item": key("")}, "cannot contain an empty string value. Key: pk"),
    ("PutItem", PUT | {"Item": key("é" * 1025)}, "Size of hashkey has exceeded"),
    ("PutItem", PUT | {"ExpressionAttributeValues": VALUES}, "expressions: ConditionExpression is null"),
    ("GetItem", AT_KEY | {"ExpressionAttributeNames": {"#a": "a"}}, "Names can only be specified when using"),
    ("GetItem", AT_KEY | {"Key": key("a", 1)}, "The provided key element does not match the schema"),
    ("DeleteItem", AT_KEY | {"TableName": "sorted"}, "The provided key element does not match the schema"),
    ("UpdateItem", AT_KEY | {"UpdateExpression": "REMOVE pk"}, INVALID + "Cannot update attribute pk."),
    (
        "UpdateItem",
        AT_KEY | {"ExpressionAttributeValues": VALUES},
        "UpdateExpression and ConditionExpression are null",
    ),
    ("Query", SCAN, "Either the KeyConditions or KeyConditionExpression parameter must be specified"),
    ("Query", query("sk = :n"), "Query condition missed key schema element: pk"),
    ("Query", query("pk = :p AND v = :n"), "Query condition missed key schema element: sk"),
    ("Query", query("pk > :p"), "Query key condition not supported"),
    ("Query", query("pk = :p AND v = :n", TableName="simple"), "Query key condition not supported"),
    ("Query", query("pk = :p AND sk = :n AND v = :n"), "number of query conditions (3) exceeds"),
    ("Query", query("pk = :p AND sk > :p"), "Condition parameter type does not match schema type"),
    ("Query", query("pk = :p", FilterExpression="sk <> :p"), "Primary key attribute: sk"),
    ("Query", query("pk = :p", Limit=0), "Value at 'Limit' failed to satisfy constraint"),
    ("Query", query("pk = :p", ExclusiveStartKey=key("a")), "The provided starting key is invalid"),
    ("Query", query("pk = :p", ExclusiveStartKey=key("b", 1)), "outside query boundaries"),
    ("Query", query("pk = :p AND sk < :n", ExclusiveStartKey=key("a", 5)), "range key predicate"),
    ("Query", query("pk = :p AND sk > :n", ExclusiveStartKey=key("a", 5)), "range key predicate"),
    ("Scan", SCAN | {"Limit": 0}, "Value '0' at 'limit' failed to satisfy constraint"),
    ("Scan", SCAN | {"ExclusiveStartKey": {}}, "The provided starting key is invalid"),
    ("Scan", SCAN | {"Select": "SPECIFIC_ATTRIBUTES"}, "Must specify the AttributesToGet or Projection"),
    ("Scan", SCAN | {"Select": "COUNT", "ProjectionExpression": "v"}, "choosing to get only the Count"),
    ("Scan", SCAN | {"Select": "ALL_PROJECTED_ATTRIBUTES"}, "only when Querying using an IndexName"),
    ("BatchGetItem", {"RequestItems": {}}, "The requestItems parameter is required for BatchGetItem"),
    ("BatchGetItem", {"RequestItems": {"simple": {"Keys": many(101)}}}, "'RequestItems.simple.member.Keys'"),
    ("BatchGetItem", {"RequestItems": {"simple": {"Keys": many(1) * 2}}}, "contains duplicates"),
    (
        "BatchGetItem",
        {"RequestItems": {"simple": {"Keys": many(100)}, "sorted": {"Keys": [key("a", 1)]}}},
        "Too many items requested for the BatchGetItem call",
    ),
    ("BatchWriteItem", {"RequestItems": {"simple": puts(*many(26))}}, "]}' at 'requestItems' failed"),
    ("BatchWriteItem", {"RequestItems": {"simple": []}}, "Map value must satisfy constraint"),
    ("BatchWriteItem", {"RequestItems": {"simple": [{}]}}, "exactly one of PutRequest and DeleteRequest"),
    ("BatchWriteItem", {"RequestItems": {"simple": puts(key("a"), {})}}, "does not match the schema"),
    ("BatchWriteItem", {"RequestItems": {"sorted": puts(key("a", 1), key("a", "1.0"))}}, "duplicates"),
    (
        "BatchWriteItem",
        {"RequestItems": {"simple": puts(*many(25)), "sorted": puts(key("a", 1))}},
        "Too many items requested for the BatchWriteItem call",
    ),
    ("CreateTable", {}, "The parameter 'TableName' is required but was not present in the request"),
    ("CreateTable", NEW | {"KeySchema": None}, "Value null at 'keySchema' failed to satisfy constraint"),
    ("CreateTable", NEW | {"KeySchema": [HASH] * 3}, "'[KeySchemaElement(attributeName=pk, keyType=HASH), "),
    ("CreateTable", NEW | {"KeySchema": [HASH | {"KeyType": "?"}]}, "'?' at 'keySchema.1.member.keyType'"),
    ("CreateTable", NEW | {"KeySchema": [RANGE, HASH]}, "The first KeySchemaElement is not a HASH key type"),
    ("CreateTable", NEW | {"KeySchema": [HASH, RANGE | {"KeyType": "HASH"}]}, "is not a RANGE key type"),
    ("CreateTable", NEW | {"KeySchema": [HASH, HASH]}, "have the same name"),
    ("CreateTable", NEW | {"KeySchema": [HASH]}, "Number of attributes in KeySchema does not exactly match"),
    ("CreateTable", NEW | {"KeySchema": [HASH | {"AttributeName": "x"}]}, "Keys: [x], AttributeDefinitions"),
    ("CreateTable", NEW | {"BillingMode": None}, "must both be specified when BillingMode is PROVISIONED"),
    ("CreateTable", provisioned(1, 1) | {"BillingMode": "PAY_PER_REQUEST"}, "Neither ReadCapacityUnits nor"),
    ("CreateTable", provisioned(0, 1), "'0' at 'provisionedThroughput.readCapacityUnits'"),
    ("CreateTable", table_request("new", **{"é" * 128: "S"}), "longer than 255 bytes"),
    ("ListTables", {"Limit": 101}, "Member must have value less than or equal to 100"),
]
SERIALIZATION = [
    ("PutItem", PUT | {"TableName": 7}, "TableName must be a string, not a whole number"),
    ("PutItem", PUT | {"Item": []}, "Item must be an object, not a list"),
    ("Scan", SCAN | {"Limit": True}, "Limit must be a whole number, not a boolean"),
    ("Scan", SCAN | {"Limit": 2**63}, "Limit does not fit in 64 bits"),
    ("CreateTable", NEW | {"KeySchema": [None]}, "A member of KeySchema must be an object, not null"),
    ("CreateTable", table_request("new", **{"\ud800": "S"}), "AttributeName is not valid Unicode"),
    ("ListTables", [], "The request must be a JSON object"),
]
NOT_FOUND = [
    ("DescribeTable", {"TableName": "absent"}, "Requested resource not found: Table: absent not found"),
    ("BatchWriteItem", {"RequestItems": {"simple": puts(key("a")), "absent": puts(key("a"))}}, "not found"),
]
CASES = [
    *(("ValidationException", *case) for case in VALIDATION),
    *(("SerializationException", *case) for case in SERIALIZATION),
    *(("ResourceNotFoundException", *case) for case in NOT_FOUND),
    ("LimitExceededException", "CreateTable", provisioned(1, 40_001), "WriteCapacityUnits, 40001"),
]


@pytest.mark.parametrize(("code", "operation", "body", "words"), CASES)
async def test_refusal(backend, code, operation, body, words):
    with pytest.raises(RequestError) as caught:
        await backend.operations.call(operation, body)
    assert words in caught.value.message
    assert caught.value.code == code
    assert backend.writes == 0


async def test_message_stays_small(call):
    with pytest.raises(RequestError) as caught:
        await call("PutItem", TableName="!" * 1_000_000)
    assert len(caught.value.message) < 5000
