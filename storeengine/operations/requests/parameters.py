"""Parameters that many operations share: table names and ARNs, and expressions with their placeholders."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from storeengine import regions, sandboxes
from storeengine.errors import ValidationError
from storeengine.expressions import (
    Condition,
    KeyTerm,
    Placeholders,
    Projection,
    Update,
    parse_condition,
    parse_key_condition,
    parse_projection,
    parse_update,
)
from storeengine.items.types import Document
from storeengine.operations.requests.shapes import Attributes, Choice, Shape, Text, refuse

NAME = Text(3, 255, re.compile(r"[a-zA-Z0-9_.-]+"))
RETURN_CONSUMED_CAPACITY = Choice(("INDEXES", "TOTAL", "NONE"))
RETURN_ITEM_COLLECTION_METRICS = Choice(("SIZE", "NONE"))

INVALID = "One or more parameter values were invalid: "
NOT_VALID = "One or more parameter values are not valid. "

_TABLE_ARN = re.compile(r"arn:aws[a-z-]{0,20}:dynamodb:[a-z0-9-]{1,64}:[0-9]{12}:table/(.+)")
_NOT_EMPTY = Text(min_length=1)


def invalid(detail: str) -> ValidationError:
    return ValidationError(INVALID + detail)


def table_arn(region: str, name: str) -> str:
    return f"arn:aws:dynamodb:{region}:{sandboxes.account()}:table/{name}"


def names_table(reference: str) -> bool:
    return not NAME.check("TableName", reference) or _TABLE_ARN.fullmatch(reference) is not None


def table_name(reference: str, path: str = "tableName") -> str:
    """The name in a table's name or ARN. DynamoDB checks it first, and reports its faults alone."""
    violations = NAME.check("TableName", reference)
    if not violations:
        return reference
    if arn := _TABLE_ARN.fullmatch(reference):
        regions.check_arn(reference)
        reference = arn[1]
        violations = NAME.check("TableName", reference)
    if violations:
        refuse([each.under(path) for each in _NOT_EMPTY.check("TableName", reference) or violations])
    return reference


def table_in_any_region(reference: str) -> tuple[str, str]:
    """The Region and the name. As in a signature, an unknown Region means the home Region."""
    region = regions.current()
    if _TABLE_ARN.fullmatch(reference):
        named = reference.split(":")[3]
        region = named if named == region or named in regions.others else regions.HOME
    with regions.entered(region):
        return region, table_name(reference)


@dataclass(frozen=True, slots=True)
class Expressions:
    """A request's parsed expressions. A filter is a condition too: no operation takes both."""

    condition: Condition | None = None
    update: Update | None = None
    projection: Projection | None = None
    key_terms: tuple[KeyTerm, ...] | None = None


_NO_EXPRESSIONS = Expressions()


class ExpressionParameters:
    """The expressions that one kind of request takes, in the order of DynamoDB's messages."""

    def __init__(self, *parameters: str) -> None:
        self._parameters = parameters
        self._taking_values = [name for name in parameters if name != "ProjectionExpression"]
        self.shapes: dict[str, Shape] = dict.fromkeys(parameters, Text())
        self.shapes["ExpressionAttributeNames"] = Attributes()
        if self._taking_values:
            self.shapes["ExpressionAttributeValues"] = Attributes()

    def parse(self, request: Document) -> Expressions:
        if request.keys().isdisjoint(self.shapes):
            return _NO_EXPRESSIONS
        texts = {name: text for name in self._parameters if (text := request.get(name)) is not None}
        names = request.get("ExpressionAttributeNames")
        values = request.get("ExpressionAttributeValues") if self._taking_values else None
        if names is not None and not texts:
            raise ValidationError("ExpressionAttributeNames can only be specified when using expressions")
        if values is not None and texts.keys().isdisjoint(self._taking_values):
            raise ValidationError(
                "ExpressionAttributeValues can only be specified when using expressions: "
                + _are_null(self._taking_values)
            )
        return _parse(texts, Placeholders(names, values)) if texts else _NO_EXPRESSIONS


def _are_null(parameters: Sequence[str]) -> str:
    return f"{' and '.join(parameters)} {'is' if len(parameters) == 1 else 'are'} null"


def _parse(texts: dict[str, str], placeholders: Placeholders) -> Expressions:
    key_terms = update = condition = projection = None
    if "KeyConditionExpression" in texts:
        key_terms = parse_key_condition(texts["KeyConditionExpression"], placeholders)
    if "UpdateExpression" in texts:
        update = parse_update(texts["UpdateExpression"], placeholders)
    for parameter in ("ConditionExpression", "FilterExpression"):
        if parameter in texts:
            condition = parse_condition(texts[parameter], placeholders, parameter=parameter)
    if "ProjectionExpression" in texts:
        projection = parse_projection(texts["ProjectionExpression"], placeholders)
    placeholders.check_all_used()
    return Expressions(condition, update, projection, key_terms)
