"""Expected, QueryFilter, ScanFilter and KeyConditions. A name in these is never a path: `a.b` is one name."""

from collections.abc import Sequence
from typing import Any

from storeengine.errors import ValidationError
from storeengine.expressions import KeyTerm, key_terms, tree
from storeengine.expressions.condition import ORDERED_TYPES, compare
from storeengine.items.types import Document, Value
from storeengine.items.values import parse_name, parse_value, type_of
from storeengine.operations.requests.parameters import invalid

_COMPARATORS = {"EQ": "=", "NE": "<>", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
_KEY_OPERATORS = frozenset({"EQ", "LT", "LE", "GT", "GE", "BETWEEN", "BEGINS_WITH"})
_VALUE_COUNTS = {"NULL": 0, "NOT_NULL": 0, "BETWEEN": 2}
_VALUE_TYPES = {
    **dict.fromkeys(("LT", "LE", "GT", "GE", "BETWEEN"), ORDERED_TYPES),
    **dict.fromkeys(("CONTAINS", "NOT_CONTAINS", "IN"), ORDERED_TYPES | {"BOOL", "NULL"}),
    "BEGINS_WITH": frozenset({"S", "B"}),
}


def parse_expected(expected: Document) -> list[tree.Predicate]:
    return [_expectation(name, entry) for name, entry in expected.items() if entry is not None]


def parse_filter(conditions: Document) -> list[tree.Predicate]:
    return [
        _predicate(name, condition["ComparisonOperator"], condition.get("AttributeValueList") or ())
        for name, condition in conditions.items()
        if condition is not None
    ]


def parse_key_conditions(conditions: Document) -> tuple[KeyTerm, ...]:
    predicates = parse_filter(conditions)
    if not predicates:
        raise ValidationError("Conditions can be of length 1 or 2 only")
    if any(each and each["ComparisonOperator"] not in _KEY_OPERATORS for each in conditions.values()):
        raise ValidationError("Attempted conditional constraint is not an indexable operation")
    return key_terms(tree.And(tuple(predicates)))


def _expectation(name: str, entry: Document) -> tree.Predicate:
    value, values = entry.get("Value"), entry.get("AttributeValueList")
    operator, exists = entry.get("ComparisonOperator"), entry.get("Exists")
    if fault := _fault(operator, exists, has_value=value is not None, has_list=values is not None):
        raise invalid(f"{fault} for Attribute: {parse_name(name)}")
    if operator is None:
        operator = "NULL" if exists is False else "EQ"
    return _predicate(name, operator, (values or ()) if value is None else [value])


def _fault(operator: str | None, exists: bool | None, *, has_value: bool, has_list: bool) -> str | None:
    """An expectation has either an operator with its values, or the still older Exists and Value."""
    if has_value and has_list:
        return "Value and AttributeValueList cannot be used together"
    if operator is not None:
        if exists is not None:
            return "Exists and ComparisonOperator cannot be used together"
        if not (has_value or has_list or operator in ("NULL", "NOT_NULL")):
            return f"Value or AttributeValueList must be used with ComparisonOperator: {operator}"
        return None
    if has_list:
        return "AttributeValueList can only be used with a ComparisonOperator"
    if exists is False:
        return "Value cannot be used when Exists is false" if has_value else None
    return None if has_value else f"Value must be provided when Exists is {'true' if exists else 'null'}"


def _predicate(name: str, operator: str, raw_values: Sequence[Any]) -> tree.Predicate:
    path = tree.Path(parse_name(name))
    values = list(map(parse_value, raw_values))
    _check_values(operator, values)
    operands = tuple(map(tree.Constant, values))
    match operator:
        case "NULL":
            return tree.NotExists(path)
        case "NOT_NULL":
            return tree.Exists(path)
        case "IN":
            return tree.In(path, operands)
        case "BETWEEN":
            return tree.Between(path, *operands)
        case "BEGINS_WITH":
            return tree.BeginsWith(path, *operands)
        case "CONTAINS":
            return tree.Contains(path, *operands)
        case "NOT_CONTAINS":
            # Unlike `NOT contains(...)`, this fails for a missing attribute.
            return tree.And((tree.Exists(path), tree.Not(tree.Contains(path, *operands))))
        case _:
            return tree.Comparison(_COMPARATORS[operator], path, *operands)


def _check_values(operator: str, values: Sequence[Value]) -> None:
    if not (values if operator == "IN" else len(values) == _VALUE_COUNTS.get(operator, 1)):
        raise invalid(f"Invalid number of argument(s) for the {operator} ComparisonOperator")
    kinds = list(dict.fromkeys(map(type_of, values)))
    for kind in kinds:
        if kind not in _VALUE_TYPES.get(operator, kinds):
            raise invalid(f"ComparisonOperator {operator} is not valid for {kind} AttributeValue type")
    if len(kinds) > 1:
        raise invalid("AttributeValues inside AttributeValueList must be of same type")
    if operator == "BETWEEN" and compare(">", *values):
        raise ValidationError(
            "The BETWEEN condition was provided a range where the lower bound is greater than the upper bound"
        )
