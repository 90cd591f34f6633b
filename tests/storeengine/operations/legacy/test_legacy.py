import re

import pytest

from storeengine.errors import ConditionFailedError, ValidationError
from tests.support.dynamodb import key

ONE, TWO, TEXT = {"N": "1"}, {"N": "2"}, {"S": "abc"}
ITEM = key("a") | {"n": ONE, "a.b": TEXT, "set": {"NS": ["1", "2"]}, "list": {"L": [ONE]}}
PLACE = {"TableName": "simple", "Key": key("a")}


def condition(operator, *values):
    return {"ComparisonOperator": operator, "AttributeValueList": list(values)}


@pytest.fixture(autouse=True)
async def stored(call):
    await call("PutItem", TableName="simple", Item=ITEM)


@pytest.mark.parametrize(
    ("name", "test", "holds"),
    [
        ("n", condition("EQ", {"N": "1.0"}), True),
        ("n", condition("EQ", {"S": "1"}), False),
        ("missing", condition("NE", ONE), True),
        ("n", condition("LT", ONE), False),
        ("n", condition("LE", ONE), True),
        ("n", condition("GT", ONE), False),
        ("n", condition("GE", ONE), True),
        ("n", condition("BETWEEN", ONE, TWO), True),
        ("n", condition("IN", TWO, ONE), True),
        ("n", condition("NULL"), False),
        ("a.b", condition("NOT_NULL"), True),
        ("a.b", condition("BEGINS_WITH", {"S": "ab"}), True),
        ("list", condition("CONTAINS", ONE), True),
        ("list", condition("NOT_CONTAINS", TWO), True),
        ("set", condition("NOT_CONTAINS", TWO), False),
        ("missing", condition("NOT_CONTAINS", TWO), False),
    ],
)
async def test_operators(call, name, test, holds):
    assert (await call("Scan", TableName="simple", ScanFilter={name: test}))["Count"] == holds


async def test_expectations_are_joined_by_the_operator(call):
    expected = {"n": {"Value": TWO}, "missing": {"Exists": False}}
    with pytest.raises(ConditionFailedError) as failure:
        await call("DeleteItem", **PLACE, Expected=expected, ReturnValuesOnConditionCheckFailure="ALL_OLD")
    assert failure.value.fields == {"Item": ITEM}
    await call("DeleteItem", **PLACE, Expected=expected, ConditionalOperator="OR")
    assert await call("GetItem", **PLACE) == {}


async def test_updates(call):
    updates = {
        "n": {"Action": "DELETE"},
        "a.b": {"Value": TWO},
        "set": {"Action": "DELETE", "Value": {"NS": ["1"]}},
        "list": {"Action": "ADD", "Value": {"L": [ONE]}},
        "new": {"Action": "ADD", "Value": TWO},
    }
    reply = await call("UpdateItem", **PLACE, AttributeUpdates=updates, ReturnValues="UPDATED_NEW")
    assert reply["Attributes"] == {"a.b": TWO, "set": {"NS": ["2"]}, "list": {"L": [ONE, ONE]}, "new": TWO}


@pytest.mark.parametrize(("updates", "creates"), [({"n": {"Action": "DELETE"}}, False), ({}, True)])
async def test_deleting_attributes_creates_no_item(call, updates, creates):
    await call("UpdateItem", TableName="simple", Key=key("new"), AttributeUpdates=updates)
    assert ("Item" in await call("GetItem", TableName="simple", Key=key("new"))) == creates


async def test_key_conditions_may_go_with_expressions(call):
    keys = {"pk": condition("EQ", {"S": "a"})}
    reply = await call("Query", TableName="simple", KeyConditions=keys, ProjectionExpression="n")
    assert reply["Items"] == [{"n": ONE}]


async def test_unprocessed_keys_keep_their_attributes_to_get(backend, call):
    backend.failures[b"b"] = ValidationError("refused")
    gets = {"Keys": [key("a"), key("b")], "AttributesToGet": ["a.b"]}
    assert await call("BatchGetItem", RequestItems={"simple": gets}) == {
        "Responses": {"simple": [{"a.b": TEXT}]},
        "UnprocessedKeys": {"simple": gets | {"Keys": [key("b")]}},
    }


@pytest.mark.parametrize(
    ("operation", "members", "words"),
    [
        ("GetItem", {"AttributesToGet": []}, "length greater than or equal to 1"),
        ("GetItem", {"AttributesToGet": ["n", "n"]}, "Duplicate value in attribute name: n"),
        ("DeleteItem", {"Expected": {"n": {}}}, "Value must be provided when Exists is null"),
        ("DeleteItem", {"Expected": {"n": {"Exists": False, "Value": ONE}}}, "Value cannot be used"),
        ("DeleteItem", {"Expected": {"n": condition("NULL") | {"Exists": True}}}, "Exists and Comp"),
        ("DeleteItem", {"Expected": {"n": condition("EQ") | {"Value": ONE}}}, "Value and AttributeV"),
        ("DeleteItem", {"Expected": {"n": {"AttributeValueList": [ONE]}}}, "can only be used with"),
        ("DeleteItem", {"Expected": {"n": {"ComparisonOperator": "EQ"}}}, "must be used with"),
        ("DeleteItem", {"ConditionalOperator": "OR"}, "without Filter or Expected"),
        ("UpdateItem", {"AttributeUpdates": {"n": {}}}, "Only DELETE action is allowed"),
        ("UpdateItem", {"AttributeUpdates": {"n": {"Action": "ADD", "Value": TEXT}}}, "for the type S"),
        ("UpdateItem", {"AttributeUpdates": {"n": {"Action": "DELETE", "Value": ONE}}}, "for the type N"),
        ("UpdateItem", {"AttributeUpdates": {"set": {"Action": "ADD", "Value": ONE}}}, "Type mismatch"),
        ("UpdateItem", {"AttributeUpdates": {"pk": {"Value": TEXT}}}, "part of the key"),
        ("UpdateItem", {"Expected": {}, "UpdateExpression": "REMOVE n"}, "{Expected} Expression param"),
        ("Scan", {"ScanFilter": {"n": {}}}, "at 'scanFilter.n.member.comparisonOperator'"),
        ("Scan", {"ScanFilter": {"n": condition("IN")}}, "Invalid number of argument(s) for the IN"),
        ("Scan", {"ScanFilter": {"n": condition("IN", ONE, TEXT)}}, "must be of same type"),
        ("Scan", {"ScanFilter": {"n": condition("BETWEEN", TWO, ONE)}}, "lower bound is greater"),
        ("Scan", {"ScanFilter": {"n": condition("BEGINS_WITH", ONE)}}, "not valid for N AttributeValue"),
        ("Scan", {"AttributesToGet": ["n"], "Select": "COUNT"}, "Cannot specify the AttributesToGet"),
        ("Query", {"KeyConditions": {}}, "length 1 or 2 only"),
        ("Query", {"KeyConditions": {"pk": condition("NE", TEXT)}}, "not an indexable operation"),
        (
            "Query",
            {name: {"pk": condition("EQ", TEXT)} for name in ("KeyConditions", "QueryFilter")},
            "QueryFilter can only contain non-primary key attributes",
        ),
    ],
)
async def test_refusal(call, operation, members, words):
    with pytest.raises(ValidationError, match=re.escape(words)):
        await call(operation, **PLACE, **members)
    assert await call("GetItem", **PLACE) == {"Item": ITEM}
