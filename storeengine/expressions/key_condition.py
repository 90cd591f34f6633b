"""A condition as a Query needs it: one term per attribute. The caller checks them against a schema."""

from dataclasses import dataclass

from storeengine.errors import ValidationError
from storeengine.expressions import tree
from storeengine.items.types import Value

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_REFUSED_OPERATORS: dict[type, str] = {
    tree.Or: "OR",
    tree.Not: "NOT",
    tree.In: "IN",
    tree.Comparison: "<>",
    tree.Exists: "attribute_exists",
    tree.NotExists: "attribute_not_exists",
    tree.HasType: "attribute_type",
    tree.Contains: "contains",
}
_INVALID = "Invalid condition in KeyConditionExpression: "


@dataclass(frozen=True, slots=True)
class KeyTerm:
    attribute: str
    operator: str
    """One of `= < <= > >= BETWEEN begins_with`."""
    values: tuple[Value, ...]


def key_terms(predicate: tree.Predicate) -> tuple[KeyTerm, ...]:
    """The terms in the order written, each turned so that its attribute is on the left."""
    terms = []
    pending = [predicate]
    while pending:
        node = pending.pop()
        if isinstance(node, tree.And):
            pending.extend(reversed(node.predicates))
        else:
            terms.append(_term(node))
    if len({term.attribute for term in terms}) < len(terms):
        raise ValidationError(
            "Invalid KeyConditionExpression: KeyConditionExpressions must only contain one condition per key"
        )
    return tuple(terms)


def _term(node: tree.Predicate) -> KeyTerm:
    if isinstance(node, tree.Comparison) and node.operator in _MIRRORED:
        if isinstance(node.left, tree.Constant):
            return _term_of(_MIRRORED[node.operator], node.right, node.left)
        return _term_of(node.operator, node.left, node.right)
    if isinstance(node, tree.Between):
        return _term_of("BETWEEN", node.operand, node.lower, node.upper)
    if isinstance(node, tree.BeginsWith):
        return _term_of("begins_with", node.operand, node.prefix)
    raise ValidationError(
        f"Invalid operator used in KeyConditionExpression: {_REFUSED_OPERATORS[type(node)]}"
    )


def _term_of(operator: str, *operands: tree.Operand) -> KeyTerm:
    paths = [operand for operand in operands if isinstance(operand, tree.Path)]
    values = [operand.value for operand in operands if isinstance(operand, tree.Constant)]
    if len(paths) + len(values) < len(operands):
        raise ValidationError("KeyConditionExpressions cannot contain nested operations")
    if operator not in _MIRRORED and not isinstance(operands[0], tree.Path):
        raise ValidationError(
            f"{_INVALID}{operator} operator must have the key attribute as its first operand"
        )
    if not paths:
        raise ValidationError(f"{_INVALID}No key attribute specified")
    if len(paths) > 1:
        raise ValidationError(f"{_INVALID}Multiple attribute names used in one condition")
    if paths[0].steps:
        raise ValidationError("KeyConditionExpressions cannot have conditions on nested attributes")
    return KeyTerm(paths[0].attribute, operator, tuple(values))
