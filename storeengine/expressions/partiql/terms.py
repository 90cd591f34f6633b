"""Reads paths, conditions and assignments, and has `expressions.binding` check and build them.

    condition = test {(AND | OR) test}
    test      = {NOT} sum [comparator sum | IS [NOT] (MISSING | type) | [NOT] range]
    range     = BETWEEN sum AND sum | IN ("[" sums "]" | "(" sums ")")
    sum       = primary {("+" | "-") primary}
    primary   = literal | path | name "(" sums ")" | "(" condition ")"
    path      = name {"." name | "[" (number | string) "]"}

A parenthesis may open a condition or an operand, so both are read alike and told apart afterwards.
"""

from collections.abc import Collection

from storeengine.errors import ValidationError
from storeengine.expressions import tree
from storeengine.expressions.binding import Binder
from storeengine.expressions.grammar import ARITIES, Call, Node
from storeengine.expressions.partiql.literals import LITERAL_STARTS, Literals
from storeengine.expressions.partiql.tokens import (
    KEYWORDS,
    NAME,
    NUMBER,
    QUOTED_NAME,
    STRING,
    Tokens,
    malformed,
)
from storeengine.expressions.placeholders import Placeholders
from storeengine.expressions.tokens import COMPARATORS
from storeengine.items.types import Value
from storeengine.items.values import MAX_LEVELS, SET_TYPES, type_of

_MAX_OPERATORS = 300
_MAX_IN_OPERANDS = 100
_MAX_LIST_INDEX = 2**31 - 1

_CONNECTIVES = frozenset({"AND", "OR", "NOT"})
_CONDITION_OPERANDS = frozenset({"size"})
_UPDATE_OPERANDS = frozenset({"+", "-", "list_append", "if_not_exists"})
_SET_ACTIONS = {"set_add": "ADD", "set_delete": "DELETE"}
_TESTS = COMPARATORS | {"BETWEEN", "IN"} | (ARITIES.keys() - _CONDITION_OPERANDS - _UPDATE_OPERANDS)
_INFIXES = COMPARATORS | {"AND", "OR", "BETWEEN", "IN", "IS", "LIKE"}
_TYPES = {
    "NULL": "NULL",
    "BLOB": "B",
    "LIST": "L",
    **dict.fromkeys(("BOOL", "BOOLEAN"), "BOOL"),
    **dict.fromkeys(("STRING", "VARCHAR", "CHAR", "CHARACTER"), "S"),
    **dict.fromkeys(("DECIMAL", "NUMERIC", "FLOAT", "REAL", "DOUBLE"), "N"),
    **dict.fromkeys(("INT", "INTEGER", "SMALLINT", "BIGINT", "INT2", "INT4", "INT8"), "N"),
    **dict.fromkeys(("STRUCT", "TUPLE"), "M"),
}
_SECOND_WORDS = {"DOUBLE": "PRECISION", "CHARACTER": "VARYING"}


class Terms:
    def __init__(self, tokens: Tokens, literals: Literals) -> None:
        self._tokens = tokens
        self._literals = literals
        self._placeholders = Placeholders(None, None)
        self._operators = 0

    def condition(self) -> tree.Predicate:
        self._operators = 0
        node = self._condition()
        _check_condition(node)
        return Binder(self._placeholders).predicate(node)

    def assignment(self) -> tree.Action:
        path = self.path()
        self._tokens.take("=")
        if self._tokens.is_at_call and self._tokens.next.text.lower() in _SET_ACTIONS:
            action = self._set_action(path)
        else:
            node = self._sum()
            _check_operand(node, _UPDATE_OPERANDS, "a SET clause")
            action = Call("SET", (path, node))
        return Binder(self._placeholders).action(action)

    def path(self) -> tree.Path:
        if self._tokens.is_at_call:
            raise self._tokens.error_at(self._tokens.next, "Unexpected path component")
        return self._path_from(self.name())

    def name(self, *other_kinds: str) -> str:
        name = self._tokens.take(NAME, QUOTED_NAME, *other_kinds, expected="identifier for simple path").text
        if not name:
            raise ValidationError("Path component cannot be an empty string")
        return name

    def _path_from(self, attribute: str) -> tree.Path:
        steps: list[str | int] = []
        while self._tokens.kind in (".", "["):
            steps.append(self._member() if self._tokens.skip(".") else self._subscript())
        if len(steps) >= MAX_LEVELS:
            raise ValidationError(
                f"The document path has too many nesting levels; nesting levels: {len(steps) + 1}"
            )
        return tree.Path(attribute, tuple(steps))

    def _member(self) -> str:
        if self._tokens.kind not in (NAME, QUOTED_NAME):
            raise malformed("Invalid path dot component")
        return self.name()

    def _subscript(self) -> str | int:
        self._tokens.take("[")
        step = self.name(STRING) if self._tokens.kind == STRING else self._list_index()
        self._tokens.take("]")
        return step

    def _list_index(self) -> int:
        digits = self._tokens.take(NUMBER, expected="a list index").text
        if not digits.isdigit() or len(digits) > len(str(_MAX_LIST_INDEX)) or int(digits) > _MAX_LIST_INDEX:
            raise ValidationError(f"List index is not within the allowable range; index: [{digits[:40]}]")
        return int(digits)

    def _condition(self) -> Node:
        alternatives = [[self._test()]]
        while self._tokens.kind in ("AND", "OR"):
            if self._tokens.take("AND", "OR").kind == "OR":
                alternatives.append([])
            if self._tokens.is_at_end:
                raise malformed("Missing right-hand side expression of infix operator")
            alternatives[-1].append(self._test())
        return self._joined("OR", [self._joined("AND", tests) for tests in alternatives])

    def _test(self) -> Node:
        negations = 0
        while self._tokens.skip("NOT"):
            negations += 1
        node = self._sum()
        if self._tokens.kind in COMPARATORS:
            node = self._comparison(self._tokens.take(*COMPARATORS).kind, node, self._sum())
        elif self._tokens.skip("IS"):
            negations += self._tokens.skip("NOT")
            node = self._type_test(node)
        elif self._tokens.kind in ("NOT", "BETWEEN", "IN", "LIKE"):
            negations += self._tokens.skip("NOT")
            node = self._range(node)
        for _ in range(negations):
            node = self._call("NOT", node)
        return node

    def _comparison(self, comparator: str, left: Node, right: Node) -> Node:
        """A condition that is compared with TRUE or FALSE is itself, or its negation."""
        for condition, other in ((left, right), (right, left)):
            if comparator in ("=", "<>") and _is_condition(condition) and isinstance(other, str):
                truth = self._placeholders.values[other].get("BOOL")
                if truth is not None:
                    return condition if truth == (comparator == "=") else self._call("NOT", condition)
        return self._call(comparator, left, right)

    def _type_test(self, operand: Node) -> Node:
        if self._tokens.skip("MISSING"):
            return self._call("attribute_not_exists", operand)
        if self._tokens.kind not in (NAME, "NULL") or self._tokens.next.text.upper() not in _TYPES:
            raise malformed("Expected type name")
        name = self._tokens.take(NAME, "NULL").text.upper()
        if self._tokens.next.text.upper() == _SECOND_WORDS.get(name):
            self._tokens.take(NAME)
        return self._call("attribute_type", operand, self._constant({"S": _TYPES[name]}))

    def _range(self, operand: Node) -> Node:
        if self._tokens.kind == "LIKE":
            raise ValidationError("Unsupported operator: LIKE. Use begins_with or contains.")
        if self._tokens.take("BETWEEN", "IN").kind == "BETWEEN":
            lower = self._sum()
            self._tokens.take("AND")
            return self._call("BETWEEN", operand, lower, self._sum())
        choices = self._sums("]" if self._tokens.take("[", "(").kind == "[" else ")")
        if len(choices) > _MAX_IN_OPERANDS:
            raise ValidationError(
                f"The IN operator is provided with too many operands; number of operands: {len(choices)}"
            )
        return self._call("IN", operand, *choices)

    def _sums(self, closing: str) -> list[Node]:
        sums = [self._sum()]
        while self._tokens.skip(","):
            sums.append(self._sum())
        self._tokens.take(closing)
        return sums

    def _sum(self) -> Node:
        node = self._primary()
        while self._tokens.kind in ("+", "-"):
            node = self._call(self._tokens.take("+", "-").kind, node, self._primary())
        return node

    def _primary(self) -> Node:
        kind = self._tokens.kind
        if kind in LITERAL_STARTS:
            return self._constant(self._literals.value())
        if self._tokens.skip("("):
            node = self._condition()
            self._tokens.take(")")
            return node
        if self._tokens.is_at_call:
            return self._function()
        if kind in (NAME, QUOTED_NAME):
            return self.path()
        fault = "operator" if kind in _INFIXES else "keyword" if kind in KEYWORDS else "term"
        raise malformed(f"Unexpected {fault}")

    def _function(self) -> Node:
        token = self._tokens.take(NAME, "EXISTS")
        name = token.text.lower()
        if name not in ARITIES:
            raise self._tokens.error_at(token, f"Unrecognized function: {name}")
        self._tokens.take("(")
        return self._call(name, *self._arguments())

    def _arguments(self) -> list[Node]:
        return [] if self._tokens.skip(")") else self._sums(")")

    def _constant(self, value: Value) -> Node:
        placeholder = f":{len(self._placeholders.values)}"
        self._placeholders.values[placeholder] = value
        return placeholder

    def _joined(self, connective: str, nodes: list[Node]) -> Node:
        return nodes[0] if len(nodes) == 1 else self._call(connective, *nodes)

    def _call(self, name: str, *arguments: Node) -> Call:
        self._operators += len(arguments) - 1 if name in ("AND", "OR") else 1
        if self._operators > _MAX_OPERATORS:
            raise ValidationError(
                f"The expression contains too many operators; operator count: {self._operators}"
            )
        return Call(name, arguments)

    def _set_action(self, path: tree.Path) -> Call:
        tokens = self._tokens
        call = tokens.take(NAME)
        tokens.take("(")
        function, first, arguments = call.text.upper(), tokens.next, self._arguments()
        if len(arguments) != 2:
            raise tokens.error_at(call, f"{function} must have exactly two arguments")
        target, members = arguments
        if target != path:
            raise tokens.error_at(call, f"The first argument to {function} must equal the assignment value")
        if not isinstance(members, str) or type_of(self._placeholders.values[members]) not in SET_TYPES:
            # DynamoDB points at the first argument, though it means the second.
            raise tokens.error_at(first, f"The second argument to {function} must be a value with type SET")
        return Call(_SET_ACTIONS[function.lower()], (path, members))


def _is_condition(node: Node) -> bool:
    return isinstance(node, Call) and (node.name in _CONNECTIVES or node.name in _TESTS)


def _check_condition(node: Node) -> None:
    if not isinstance(node, Call) or not _is_condition(node):
        raise malformed("Expected a condition, found a value")
    for argument in node.arguments:
        if node.name in _CONNECTIVES:
            _check_condition(argument)
        else:
            _check_operand(argument, _CONDITION_OPERANDS, "an operand of a condition")


def _check_operand(node: Node, allowed: Collection[str], place: str) -> None:
    if isinstance(node, Call):
        if node.name not in allowed:
            raise ValidationError(f"Unsupported operator or function in {place}: {node.name}")
        for argument in node.arguments:
            _check_operand(argument, allowed, place)
