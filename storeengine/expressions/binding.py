"""Puts a request's names and values into an expression, and checks the operands that are now known."""

from collections.abc import Collection, Sequence
from typing import cast

from storeengine.errors import ValidationError
from storeengine.expressions import tree
from storeengine.expressions.condition import ORDERED_TYPES, compare
from storeengine.expressions.grammar import ARITIES, Call, Node
from storeengine.expressions.operands import SIZED_TYPES
from storeengine.expressions.placeholders import Placeholders
from storeengine.expressions.update import ADDABLE_TYPES
from storeengine.items.types import Value
from storeengine.items.values import SET_TYPES, TYPES, type_of

_OPERAND_TYPES: dict[str, Collection[str]] = {
    **dict.fromkeys(("<", "<=", ">", ">=", "BETWEEN"), ORDERED_TYPES),
    "+": {"N"},
    "-": {"N"},
    "begins_with": {"S", "B"},
    "list_append": {"L"},
    "size": SIZED_TYPES,
}
_RESULT_TYPES: dict[type, str] = {tree.Size: "N", tree.ListAppend: "L"}
_LONG_TYPE_NAMES = {"S": "STRING", "N": "NUMBER", "B": "BINARY", "BOOL": "BOOLEAN", "L": "LIST", "M": "MAP"}


class Binder:
    """Binds nodes that the grammar has passed, from left to right."""

    def __init__(self, placeholders: Placeholders) -> None:
        self._placeholders = placeholders
        self._names = placeholders.names
        self._values = placeholders.values

    def path(self, node: Node) -> tree.Path:
        path = cast(tree.Path, node)
        names = self._names
        if not names:
            return path
        steps = [names.get(step, step) if isinstance(step, str) else step for step in path.steps]
        return tree.Path(names.get(path.attribute, path.attribute), tuple(steps))

    def predicate(self, node: Node) -> tree.Predicate:
        call = cast(Call, node)
        if call.name == "NOT":
            return tree.Not(self.predicate(call.arguments[0]))
        if call.name in ("AND", "OR"):
            predicates = tuple(map(self.predicate, call.arguments))
            return tree.And(predicates) if call.name == "AND" else tree.Or(predicates)
        operands = tuple(map(self._operand, call.arguments))
        _check_operands(call.name, operands)
        return _predicate(call.name, operands[0], operands[1:])

    def action(self, node: Node) -> tree.Action:
        call = cast(Call, node)
        path = self.path(call.arguments[0])
        if call.name == "REMOVE":
            return tree.Remove(path)
        if call.name == "SET":
            return tree.Set(path, self._operand(call.arguments[1]))
        value = self._values[cast(str, call.arguments[1])]
        kind = type_of(value)
        if kind not in (ADDABLE_TYPES if call.name == "ADD" else SET_TYPES):
            raise ValidationError(
                f"Incorrect operand type for operator or function; operator: {call.name}, "
                f"operand type: {_LONG_TYPE_NAMES.get(kind, kind)}, typeSet: ALLOWED_FOR_{call.name}_OPERAND"
            )
        return tree.Add(path, value) if call.name == "ADD" else tree.Delete(path, value)

    def _operand(self, node: Node) -> tree.Operand:
        if isinstance(node, str):
            if node not in self._values:
                self._placeholders.use([node])
            return tree.Constant(self._values[node])
        if isinstance(node, tree.Path):
            return self.path(node)
        operands = tuple(map(self._operand, node.arguments))
        _check_operands(node.name, operands)
        if node.name == "size":
            return tree.Size(*operands)
        if node.name == "list_append":
            return tree.ListAppend(*operands)
        if node.name == "if_not_exists":
            return tree.IfNotExists(_as_path(node.name, operands[0]), operands[1])
        return tree.Arithmetic(node.name, *operands)


def _predicate(name: str, first: tree.Operand, others: tuple[tree.Operand, ...]) -> tree.Predicate:
    if isinstance(first, tree.Path) and first in others:
        raise ValidationError(
            "The first operand must be distinct from the remaining operands for this operator or function; "
            f"operator: {name}, first operand: {first}"
        )
    match name:
        case "attribute_exists":
            return tree.Exists(_as_path(name, first))
        case "attribute_not_exists":
            return tree.NotExists(_as_path(name, first))
        case "attribute_type":
            _check_type_name(*others)
            return tree.HasType(first, *others)
        case "begins_with":
            return tree.BeginsWith(first, *others)
        case "contains":
            return tree.Contains(first, *others)
        case "IN":
            return tree.In(first, others)
        case "BETWEEN":
            _check_bounds(*others)
            return tree.Between(first, *others)
        case _:
            return tree.Comparison(name, first, *others)


def _check_operands(name: str, operands: Sequence[tree.Operand]) -> None:
    if name in ARITIES and len(operands) != ARITIES[name]:
        raise ValidationError(
            "Incorrect number of operands for operator or function; "
            f"operator or function: {name}, number of operands: {len(operands)}"
        )
    if name in _OPERAND_TYPES:
        for operand in operands:
            _check_type(name, operand, _OPERAND_TYPES[name])


def _check_type(name: str, operand: tree.Operand, allowed: Collection[str]) -> None:
    kind = type_of(operand.value) if isinstance(operand, tree.Constant) else _RESULT_TYPES.get(type(operand))
    if kind is not None and kind not in allowed:
        raise ValidationError(
            "Incorrect operand type for operator or function; "
            f"operator or function: {name}, operand type: {kind}"
        )


def _as_path(name: str, operand: tree.Operand) -> tree.Path:
    if not isinstance(operand, tree.Path):
        raise ValidationError(f"Operator or function requires a document path; operator or function: {name}")
    return operand


def _check_type_name(operand: tree.Operand) -> None:
    _check_type("attribute_type", operand, {"S"})
    if isinstance(operand, tree.Constant) and operand.value["S"] not in TYPES:
        raise ValidationError(
            f"Invalid attribute type name found; type: {operand.value['S']}, "
            "valid types: {B,NULL,SS,BOOL,L,BS,N,NS,S,M}"
        )


def _check_bounds(lower: tree.Operand, upper: tree.Operand) -> None:
    if not (isinstance(lower, tree.Constant) and isinstance(upper, tree.Constant)):
        return
    if type_of(lower.value) != type_of(upper.value):
        requirement = "same data type for lower and upper bounds"
    elif compare(">", lower.value, upper.value):
        requirement = "upper bound to be greater than or equal to lower bound"
    else:
        return
    raise ValidationError(
        f"The BETWEEN operator requires {requirement}; "
        f"lower bound operand: {_shown(lower.value)}, upper bound operand: {_shown(upper.value)}"
    )


def _shown(value: Value) -> str:
    [(kind, content)] = value.items()
    return f"AttributeValue: {{{kind}:{content}}}"
