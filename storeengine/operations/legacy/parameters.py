"""Requests that take either expressions or the parameters that those replaced."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.expressions import Condition, Projection, tree
from storeengine.items.types import Document
from storeengine.items.values import parse_name
from storeengine.operations.legacy.conditions import parse_expected, parse_filter, parse_key_conditions
from storeengine.operations.legacy.members import SHAPES
from storeengine.operations.legacy.updates import AttributeUpdates
from storeengine.operations.requests.parameters import ExpressionParameters, Expressions, invalid

_REPLACED = {
    "ProjectionExpression": ("AttributesToGet",),
    "UpdateExpression": ("AttributeUpdates",),
    "ConditionExpression": ("Expected", "ConditionalOperator"),
    "KeyConditionExpression": ("KeyConditions",),
}


class EitherParameters(ExpressionParameters):
    """Takes each expression's legacy form too. That of a filter has a name for each operation."""

    def __init__(self, *parameters: str, legacy_filter: str = "") -> None:
        super().__init__(*parameters)
        replaced = {**_REPLACED, "FilterExpression": (legacy_filter, "ConditionalOperator")}
        self._legacy = [name for parameter in parameters for name in replaced[parameter]]
        self.shapes |= {name: SHAPES[name] for name in self._legacy}

    def parse(self, request: Document) -> Expressions:
        if request.keys().isdisjoint(self._legacy):
            return super().parse(request)
        given = {name: request[name] for name in self._legacy if request.get(name) is not None}
        check_unmixed(list(given), [name for name in self._parameters if request.get(name) is not None])
        expressions = super().parse(request)
        if "AttributesToGet" in given:
            expressions = replace(expressions, projection=_projection(given["AttributesToGet"]))
        if "AttributeUpdates" in given:
            expressions = replace(expressions, update=AttributeUpdates(given["AttributeUpdates"]))
        if condition := _condition(given):
            expressions = replace(expressions, condition=condition)
        if "KeyConditions" in given:
            expressions = replace(expressions, key_terms=parse_key_conditions(given["KeyConditions"]))
        return expressions


def check_unmixed(legacy: Sequence[str], expressions: Sequence[str]) -> None:
    if "KeyConditionExpression" not in expressions:
        # For a time there were filter and projection expressions, but none for the key.
        legacy = [name for name in legacy if name != "KeyConditions"]
    if legacy and expressions:
        raise ValidationError(
            "Can not use both expression and non-expression parameters in the same request: "
            f"Non-expression parameters: {{{', '.join(legacy)}}} "
            f"Expression parameters: {{{', '.join(expressions)}}}"
        )


def _projection(names: Sequence[str]) -> Projection:
    for name, count in Counter(map(parse_name, names)).items():
        if count > 1:
            raise invalid(f"Duplicate value in attribute name: {name}")
    return Projection(map(tree.Path, names))


def _condition(given: Document) -> Condition | None:
    if "Expected" in given:
        predicates = parse_expected(given["Expected"])
    else:
        predicates = parse_filter(given.get("QueryFilter") or given.get("ScanFilter") or {})
    operator = given.get("ConditionalOperator")
    if operator is not None and len(predicates) == 1:
        raise ValidationError(
            "ConditionalOperator can only be used when Filter or Expected has two or more elements"
        )
    if predicates:
        return Condition(tree.Or(tuple(predicates)) if operator == "OR" else tree.And(tuple(predicates)))
    if operator is not None:
        raise ValidationError("ConditionalOperator cannot be used without Filter or Expected")
    return None
