import json
import random

import orjson
import pytest

from storeengine.errors import ValidationError
from storeengine.items.sizes import MAX_ITEM_BYTES, item_size
from storeengine.items.values import parse_item
from storeengine.operations.transactions.parts import MAX_BYTES
from storeengine.wire.errors import RequestTooLargeError
from storeengine.wire.screening import screen
from storeengine.wire.weights import skim, weigh

ELEMENTS = [
    *({"S": text} for text in ("", "é", ',{["', "{N:1,x", "L:[", "{N:{")),
    *({"N": text} for text in ("0", "-0.00", "1000000", "0.015", "-12.5", "1e100", "+0010", "0e5", "0E-5")),
    *({"B": text} for text in ("", "AA==", "AAA=", "AAAA")),
    {"NULL": True},
    {"BOOL": False},
    {"SS": ["", ","]},
    {"NS": ["0", "100"]},
    {"BS": ["", "AA==", "AAAA"]},
    {"L": []},
    {"M": {"N": {"S": ""}, "L": {"SS": [""]}, "x": {"N": "0"}}},
    {"M": {"S": {"M": {}}, "Item": {"L": [{"S": ""}]}}},
]


def numbers(count):
    return {"L": [{"N": "1"}] * count}


@pytest.mark.parametrize("seed", range(8))
async def test_only_an_item_past_the_limit_is_refused(seed):
    chance = random.Random(seed)
    item = {"v": {"L": chance.choices(chance.sample(ELEMENTS, 4), k=6000)}, "pad": {"S": ""}}
    room = MAX_ITEM_BYTES - item_size(parse_item(item))
    item["pad"] = {"S": chance.choice("x,{[") * room}
    await screen(json.dumps({"Item": item}, indent=chance.choice([None, 1])).encode())
    item["pad"] = {"S": "x" * MAX_ITEM_BYTES}
    with pytest.raises(ValidationError, match="Item size has exceeded"):
        await screen(orjson.dumps({"Item": item}))


@pytest.mark.parametrize("count", [140_000, 420_000])
@pytest.mark.parametrize(
    ("request_with", "words"),
    [
        (lambda v: {"RequestItems": {"t": [{"PutRequest": {"Item": {"v": v}}}]}}, "Item size has"),
        (lambda v: {"TransactItems": [{"Put": {"Item": {"v": v}}}]}, "Item size has"),
        (lambda v: {"UpdateExpression": "x", "ExpressionAttributeValues": {":v": v}}, "to update"),
        (lambda v: {"AttributeUpdates": {"v": {"Value": v}}}, "Item size has"),
        (lambda v: {"Statements": [{"Parameters": [v]}]}, "Item size has"),
        (lambda v: {"RequestItems": {"t": {"Keys": [{"pk": v}]}}}, "does not match the schema"),
        (lambda v: {"Key": {"pk": v}}, "does not match the schema"),
    ],
)
async def test_crowded_value_is_found_wherever_it_is(request_with, words, count):
    with pytest.raises(ValidationError, match=words):
        await screen(orjson.dumps(request_with(numbers(count))))


async def test_each_value_of_an_expression_may_be_as_large_as_an_item():
    values = dict.fromkeys((":old", ":new"), numbers(130_000))
    await screen(orjson.dumps({"ExpressionAttributeValues": values}))


async def test_nesting_behind_many_values_is_found():
    value = {"S": "leaf"}
    for _ in range(31):
        value = {"L": [value]}
    await screen(orjson.dumps({"Item": {"many": numbers(10_000), "deep": value}}))
    with pytest.raises(ValidationError, match="Nesting Levels"):
        await screen(orjson.dumps({"Item": {"many": numbers(10_000), "deep": {"L": [value]}}}))


@pytest.mark.parametrize("member", ["TransactItems", "Tags", "Unknown"])
async def test_other_members_are_bounded_too(member):
    with pytest.raises(RequestTooLargeError):
        await screen(orjson.dumps({member: [{}] * 60_000}))


@pytest.mark.parametrize("element", [None, 1, "text", [0], [5], {"S": 1}, {"L": 1}, {"M": []}, {"NS": [1]}])
async def test_malformed_values_are_left_to_validation(element):
    await screen(orjson.dumps({"Item": {"v": {"L": [element] * 40_000}}}))


async def test_tables_of_a_batch_are_bounded():
    with pytest.raises(RequestTooLargeError):
        await screen(orjson.dumps({"RequestItems": {f"table{number}": [] for number in range(20_000)}}))


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("indent", [None, 0])
def test_no_value_is_thought_larger_than_it_is(element, indent):
    names = [chr(code) for code in range(128)]
    for item in ({"v": {"L": [element] * 2000}}, dict.fromkeys(names, element)):
        size_bytes = item_size(parse_item(item))
        assert skim(json.dumps(item, indent=indent).encode(), 10**9).size_bytes <= size_bytes
        assert weigh(item.values(), 10**9) <= size_bytes


@pytest.mark.parametrize(
    "value",
    [numbers(140_000), {"M": {f"m{n}": {"N": "1"} for n in range(110_000)}}, {"L": [{"L": []}] * 140_000}],
    ids=["numbers", "members", "lists"],
)
def test_tiny_values_are_too_many_by_their_bytes_alone(value):
    assert skim(orjson.dumps(value), 10**9).size_bytes > MAX_ITEM_BYTES


@pytest.mark.parametrize(
    "value", [numbers(14_500), {"L": [{"S": "x" * 42}] * 1000}], ids=["skimmed", "weighed"]
)
@pytest.mark.parametrize(
    ("member", "part_with"),
    [
        ("TransactItems", lambda v: {"Put": {"Item": {"v": v}}}),
        ("TransactItems", lambda v: {"Update": {"ExpressionAttributeValues": {":v": v}}}),
        ("TransactStatements", lambda v: {"Parameters": [v]}),
    ],
)
async def test_parts_of_a_transaction_are_added_up(member, part_with, value):
    fitting = MAX_BYTES // item_size({":v": value})
    await screen(orjson.dumps({member: [part_with(value)] * fitting}))
    with pytest.raises(ValidationError, match="cannot exceed 4MB"):
        await screen(orjson.dumps({member: [part_with(value)] * (fitting + 1)}))


async def test_commas_of_statements_and_expressions_are_not_members():
    await screen(orjson.dumps({"TransactStatements": [{"Statement": "1," * 4096}] * 100}))
    names = {f"#{number}": "name" for number in range(800)}
    get = {"ProjectionExpression": ",".join(names), "ExpressionAttributeNames": names}
    await screen(orjson.dumps({"TransactItems": [{"Get": get}] * 100}))
