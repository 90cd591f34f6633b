import pytest

from console.data.triggers.filters import matcher

CHANGE = {"eventName": "INSERT", "dynamodb": {"NewImage": {"city": {"S": "Oslo"}, "n": {"N": "5"}}}}
MESSAGE = {"body": '{"total": 5, "paid": true, "tags": ["a", "b"], "note": null, "lines": [{"sku": "x"}]}'}


def city(*rules):
    return {"dynamodb": {"NewImage": {"city": {"S": list(rules)}}}}


@pytest.mark.parametrize(
    ("record", "pattern", "matches"),
    [
        (CHANGE, {"eventName": ["MODIFY", "INSERT"]}, True),
        (CHANGE, {"eventName": ["REMOVE"], **city("Oslo")}, False),
        (CHANGE, {"$or": [{"eventName": ["REMOVE"]}, city("Oslo")]}, True),
        (CHANGE, city({"prefix": "Os"}), True),
        (CHANGE, city({"suffix": "Os"}), False),
        (CHANGE, city({"equals-ignore-case": "OSLO"}), True),
        (CHANGE, city({"anything-but": ["Rome", "Oslo"]}), False),
        (CHANGE, city({"anything-but": {"prefix": "R"}}), True),
        (CHANGE, {"missing": [{"anything-but": "a"}]}, False),
        (CHANGE, {"dynamodb": {"OldImage": {"city": {"S": [{"exists": False}]}}}}, True),
        (CHANGE, {"dynamodb": {"NewImage": [{"exists": True}]}}, False),
        (CHANGE, {"dynamodb": {"NewImage": {"n": {"N": [{"numeric": ["=", 5]}]}}}}, False),
        (MESSAGE, {"body": {"total": [{"numeric": [">", 0, "<=", 5]}]}}, True),
        (MESSAGE, {"body": {"total": ["5"]}}, False),
        (MESSAGE, {"body": {"paid": [1]}}, False),
        (MESSAGE, {"body": {"tags": ["b"], "note": [None], "lines": {"sku": ["x"]}}}, True),
        (MESSAGE, {"body": [{"prefix": "{"}]}, False),
        ({"body": "plain"}, {"body": ["plain"]}, True),
        ({"body": "plain"}, {"body": {"total": [5]}}, False),
    ],
)
def test_a_pattern_matches_as_in_lambda(record, pattern, matches):
    assert matcher([{"never": ["so"]}, pattern])(record) is matches


@pytest.mark.parametrize(
    "wanted",
    [
        "a",
        [],
        {},
        [["a"]],
        [{"cidr": "10.0.0.0/8"}],
        [{"numeric": [">", "1"]}],
        [{"exists": 1}],
        ["a" * 5000],
    ],
)
def test_a_pattern_that_is_not_understood_is_refused(wanted):
    with pytest.raises(ValueError, match=r"filter|rule|list|numeric"):
        matcher([{"field": wanted}])
