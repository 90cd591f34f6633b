"""Evaluates Terraform's expressions. The names of the nodes are those of python-hcl2's grammar."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from console.designer.formats.members import Fraction
from console.designer.formats.stand_ins import Effort, StandIn, gap, joined
from console.designer.formats.terraform.functions import MISUSE, ON_SHAPE, ON_TEXT, ON_WHOLE, not_evaluated
from console.designer.formats.terraform.syntax import (
    Json,
    Node,
    bare_name,
    has_token,
    heredoc_text,
    parse_template,
    parts,
    word,
)
from console.designer.formats.terraform.values import (
    Attributes,
    ExpressionError,
    are_equal,
    derived,
    pairs_of,
    to_flag,
    to_list,
    to_number,
    to_text,
    to_whole,
    unknowns_in,
)

_LITERALS = {"true": True, "false": False, "null": None}
_ESCAPE = re.compile(r'\\(?:([nrt"\\])|u((?![dD][89a-fA-F])[0-9a-fA-F]{4})|U(000[1-9a-fA-F][0-9a-fA-F]{4}))')
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_ON_NUMBERS: dict[str, Callable[[Any, Any], Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_PARSING_STEPS = 20


@dataclass(frozen=True, slots=True)
class Namespace:
    """Such as `var`. Its members are worked out only when they are asked for."""

    member: Callable[[str], Any]


@dataclass(frozen=True, slots=True)
class Scope:
    """`root` gives what a name stands for, unless a loop around has bound it."""

    root: Callable[[str], Any]
    effort: Effort
    bound: dict[str, Any] = field(default_factory=dict)

    def binding(self, names: dict[str, Any]) -> "Scope":
        return replace(self, bound=self.bound | names)

    def value(self, node: Node | Json) -> Any:
        if isinstance(found := self._value(node), Namespace):
            raise ExpressionError("a reference is not complete")
        return found

    def _value(self, node: Node | Json) -> Any:
        if isinstance(node, Json):
            return self.of_json(node.value)
        if node.data == "expr_term":
            return self._value(parts(node)[0])
        with self.effort:
            return self._term(node, parts(node))

    def of_json(self, value: Any, *, is_literal: bool = False) -> Any:
        if isinstance(value, list):
            return [self.of_json(each, is_literal=is_literal) for each in value]
        if isinstance(value, dict):
            names = [name if is_literal else self._template(name) for name in value]
            return self._map(names, self.of_json(list(value.values()), is_literal=is_literal))
        if isinstance(value, Fraction) or type(value) is int:
            return to_number(str(value))
        return self._template(value) if isinstance(value, str) and not is_literal else value

    def _term(self, node: Node, inner: list[Node]) -> Any:
        match node.data:
            case "int_lit" | "float_lit":
                return to_number(word(node))
            case "literal_value":
                return _LITERALS[word(node)]
            case "identifier":
                return self.bound[name] if (name := word(node)) in self.bound else self.root(name)
            case "string":
                return self._string(inner)
            case "heredoc_template" | "heredoc_template_trim":
                return self._template(heredoc_text(word(node)))
            case "tuple":
                return list(map(self.value, inner))
            case "object":
                pairs = list(map(parts, inner))
                names = [bare_name(name) or self.value(parts(name)[0]) for name, _ in pairs]
                return self._map(names, [self.value(each) for _, each in pairs])
            case "get_attr_expr_term" | "index_expr_term":
                return self._step(self._value(inner[0]), inner[1])
            case "full_splat_expr_term" | "attr_splat_expr_term":
                return self._splat(self.value(inner[0]), inner[1])
            case "conditional":
                test = self.value(inner[0])
                return (
                    derived([test])
                    if isinstance(test, StandIn)
                    else self.value(inner[1 if to_flag(test) else 2])
                )
            case "unary_op":
                if isinstance(operand := self.value(inner[0]), StandIn):
                    return derived([operand])
                return not to_flag(operand) if has_token(node, "NOT") else -to_number(operand)
            case "binary_op":
                sign, right = parts(inner[1])
                # The library puts the line break and the comments before an operator into its token.
                return self._binary(re.split(r"\s|\*/", word(sign))[-1], inner[0], right)
            case "for_tuple_expr" | "for_object_expr":
                return self._loop(node, inner)
            case "function_call":
                return self._call(inner)
        return not_evaluated(f"a {node.data.replace('_', ' ')}")

    def _template(self, text: str) -> Any:
        if "${" not in text and "%{" not in text:
            return text
        for _ in range(_PARSING_STEPS):
            self.effort.spend(text)
        return self.value(parse_template(text))

    def _string(self, pieces: list[Node]) -> Any:
        values = []
        for piece in pieces:
            if not (inner := parts(piece)):
                text = word(piece) if has_token(piece, "STRING_CHARS") else word(piece)[1:]
                values.append(_ESCAPE.sub(lambda m: _ESCAPED.get(m[1]) or chr(int(m[2] or m[3], 16)), text))
            elif inner[0].data != "interpolation" or has_token(inner[0], "STRIP_MARKER"):
                return not_evaluated("a template's directive")
            else:
                values.append(self.value(parts(inner[0])[0]))
        found = values[0] if len(values) == 1 else joined(map(to_text, values))
        self.effort.spend(found)
        return found

    def _map(self, names: list[Any], values: list[Any]) -> Any:
        if unknown := [name for name in names if isinstance(name, StandIn)]:
            return derived(unknown)
        return dict(zip(map(to_text, names), values, strict=True))

    def _step(self, holder: Any, step: Node) -> Any:
        key = self.value(parts(step)[0]) if step.data == "braces_index" else word(step).removeprefix(".")
        if isinstance(holder, dict) and isinstance(only := next(iter(holder), None), StandIn):
            # The one instance that stands for all those of a resource whose for_each is not known.
            return holder[only]
        if isinstance(key, StandIn):
            return derived([key])
        if isinstance(holder, StandIn):
            made = gap(f"{holder:.60} {to_text(key)}", "")
            return StandIn(made, holder.causes, made.template)
        if isinstance(holder, Namespace):
            return holder.member(to_text(key))
        if isinstance(holder, Attributes) or (isinstance(holder, dict) and to_text(key) in holder):
            return holder[to_text(key)]
        if isinstance(holder, list) and step.data != "get_attr" and 0 <= to_whole(key) < len(holder):
            return holder[to_whole(key)]
        raise ExpressionError(f"there is no member {to_text(key):.60}")

    def _splat(self, holder: Any, splat: Node) -> Any:
        if isinstance(holder, StandIn):
            return derived([holder])
        values = holder if isinstance(holder, list) else [] if holder is None else [holder]
        steps = parts(splat)
        # After the older `.*`, an index is of the whole list.
        indexes = [place for place, step in enumerate(steps) if step.data != "get_attr"]
        end = indexes[0] if indexes and splat.data == "attr_splat" else len(steps)
        for step in steps[:end]:
            values = [self._step(each, step) for each in values]
        self._spend(values)
        for step in steps[end:]:
            values = self._step(values, step)
        return values

    def _binary(self, sign: str, *operands: Node) -> Any:
        left = self.value(operands[0])
        is_logical, decisive = sign in ("&&", "||"), sign == "||"
        if is_logical and left is decisive:
            return decisive
        right = self.value(operands[1])
        if is_logical and right is decisive:
            return decisive
        if unknown := list(unknowns_in([left, right], self.effort)):
            return derived(unknown)
        if is_logical:
            return (any if decisive else all)(map(to_flag, (left, right)))
        if sign in ("==", "!="):
            return are_equal(left, right) == (sign == "==")
        try:
            return _ON_NUMBERS[sign](to_number(left), to_number(right))
        except ArithmeticError:
            raise ExpressionError("a number is divided by zero") from None

    def _loop(self, node: Node, inner: list[Node]) -> Any:
        intro, *results = inner
        *variables, source = parts(intro)
        condition = parts(results.pop())[0] if results[-1].data == "for_cond" else None
        if isinstance(collection := self.value(source), StandIn):
            return derived([collection])
        rows = []
        for key, each in pairs_of(collection):
            scope = self.binding(dict(zip(map(word, reversed(variables)), (each, key), strict=False)))
            if isinstance(test := scope.value(condition) if condition else True, StandIn):
                return derived([test])
            if to_flag(test):
                rows.append(list(map(scope.value, results)))
        if node.data == "for_tuple_expr":
            return [each for [each] in rows]
        groups = self._map([name for name, _ in rows], [[] for _ in rows])
        if isinstance(groups, StandIn):
            return groups
        for name, each in rows:
            groups[to_text(name)].append(each)
        if has_token(node, "ELLIPSIS"):
            return groups
        if len(groups) < len(rows):
            raise ExpressionError("a loop gives one key twice")
        return {name: each for name, [each] in groups.items()}

    def _call(self, inner: list[Node]) -> Any:
        name = "::".join(word(each) for each in inner if each.data == "identifier")
        nodes = parts(inner[-1]) if inner[-1].data == "arguments" else []
        if name in ("try", "can"):
            return self._attempt(nodes, is_test=name == "can")
        if not (function := ON_TEXT.get(name) or ON_SHAPE.get(name) or ON_WHOLE.get(name)):
            return not_evaluated(f"the function {name}")
        arguments = list(map(self.value, nodes))
        if has_token(inner[-1], "ELLIPSIS"):
            if isinstance(arguments[-1], StandIn):
                return derived(arguments[-1:])
            arguments += to_list(arguments.pop())
        unknown = list(unknowns_in(arguments, self.effort))
        if name in ON_SHAPE:
            needed = arguments[:2] if name == "lookup" else arguments
            unknown = [each for each in needed if isinstance(each, StandIn)]
        if unknown and name not in ON_TEXT:
            return derived(unknown)
        try:
            return self._spend(function(*arguments))
        except MISUSE:
            raise ExpressionError(f"the function {name} cannot take these arguments") from None

    def _attempt(self, nodes: list[Node], *, is_test: bool) -> Any:
        for node in nodes:
            try:
                found = self.value(node)
            except ExpressionError:
                continue
            return found if not is_test else derived([found]) if isinstance(found, StandIn) else True
        if is_test:
            return False
        raise ExpressionError("no argument of try has a value")

    def _spend(self, value: Any) -> Any:
        for each in value if isinstance(value, list) else [value]:
            self.effort.spend(each)
        return value
