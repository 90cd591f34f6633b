"""The shapes of the legacy parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from storeengine.operations.requests.shapes import (
    Attributes,
    Boolean,
    Choice,
    ListOf,
    Shape,
    Structure,
    Text,
    Violation,
)

_MAX_STEP_CHARACTERS = 255
_OPERATORS = (
    *("IN", "NULL", "BETWEEN", "LT", "NOT_CONTAINS", "EQ", "GT"),
    *("NOT_NULL", "NE", "LE", "BEGINS_WITH", "GE", "CONTAINS"),
)


@dataclass(frozen=True)
class _ByAttribute(Shape):
    """An object with one `member` for each attribute that it names."""

    json_type = dict
    member: Shape

    def _violations(self, name: str, value: dict[str, Any]) -> Sequence[Violation]:
        return [
            violation.under(attribute[:_MAX_STEP_CHARACTERS], "member")
            for attribute, member in value.items()
            if member is not None
            for violation in self.member.check(f"A value of {name}", member)
        ]


_VALUES = ListOf(Attributes())
_CONDITIONS = _ByAttribute(
    Structure({"AttributeValueList": _VALUES, "ComparisonOperator": Choice(_OPERATORS, required=True)})
)
_EXPECTATION = Structure(
    {
        "Value": Attributes(),
        "Exists": Boolean(),
        "ComparisonOperator": Choice(_OPERATORS),
        "AttributeValueList": _VALUES,
    }
)
_UPDATE = Structure({"Value": Attributes(), "Action": Choice(("ADD", "PUT", "DELETE"))})

SHAPES: dict[str, Shape] = {
    "AttributesToGet": ListOf(Text(), min_length=1),
    "AttributeUpdates": _ByAttribute(_UPDATE),
    "ConditionalOperator": Choice(("OR", "AND")),
    "Expected": _ByAttribute(_EXPECTATION),
    "KeyConditions": _CONDITIONS,
    "QueryFilter": _CONDITIONS,
    "ScanFilter": _CONDITIONS,
}
