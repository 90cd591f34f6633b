"""Expressions as a pattern shows them: names in place, values blank, and terms in one order."""

import re
from collections.abc import Iterable

from console.traffic.model.templates import BLANK
from storeengine.expressions import tree

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_FUNCTIONS: dict[type, str] = {
    tree.Size: "size",
    tree.IfNotExists: "if_not_exists",
    tree.ListAppend: "list_append",
    tree.Exists: "attribute_exists",
    tree.NotExists: "attribute_not_exists",
    tree.HasType: "attribute_type",
    tree.BeginsWith: "begins_with",
    tree.Contains: "contains",
}
_SECTIONS: dict[type, str] = {tree.Set: "SET", tree.Remove: "REMOVE", tree.Add: "ADD", tree.Delete: "DELETE"}
# Maps are often keyed by ids or dates. `GSI1PK` and `line2` are still names.
_NAME = re.compile(r"[^\d@]{1,64}(?:\d{1,2}[^\d@]{0,32})?")


def path_in_words(path: tree.Path) -> str:
    steps = (f"[{BLANK}]" if isinstance(step, int) else f".{_name(step)}" for step in path.steps)
    return _name(path.attribute) + "".join(steps)


def paths_in_words(paths: Iterable[tree.Path]) -> tuple[str, ...]:
    return tuple(sorted(set(map(path_in_words, paths))))


def update_in_words(actions: Iterable[tree.Action]) -> str:
    sections: dict[str, set[str]] = {name: set() for name in _SECTIONS.values()}
    for action in actions:
        words = path_in_words(action.path)
        if isinstance(action, tree.Set):
            words += f" = {in_words(action.operand)}"
        elif not isinstance(action, tree.Remove):
            words += f" {BLANK}"
        sections[_SECTIONS[type(action)]].add(words)
    return " ".join(f"{name} {', '.join(sorted(words))}" for name, words in sections.items() if words)


def in_words(node: tree.Predicate | tree.Operand) -> str:
    match node:
        case tree.Path():
            return path_in_words(node)
        case tree.Constant():
            return BLANK
        case tree.Comparison(operator, tree.Constant(), right):
            return f"{in_words(right)} {_MIRRORED.get(operator, operator)} {BLANK}"
        case tree.Comparison(operator, left, right) | tree.Arithmetic(operator, left, right):
            return f"{in_words(left)} {operator} {in_words(right)}"
        case tree.Between(operand, lower, upper):
            return f"{in_words(operand)} BETWEEN {in_words(lower)} AND {in_words(upper)}"
        case tree.In(operand, choices):
            return f"{in_words(operand)} IN ({', '.join(sorted(set(map(in_words, choices))))})"
        case tree.Not(predicate):
            return f"NOT {_nested(predicate)}"
        case tree.And() | tree.Or():
            joint = " AND " if isinstance(node, tree.And) else " OR "
            return joint.join(sorted(set(map(_nested, _terms(node)))))
    arguments = (in_words(getattr(node, name)) for name in node.__match_args__)
    return f"{_FUNCTIONS[type(node)]}({', '.join(arguments)})"


def _terms(node: tree.And | tree.Or) -> list[tree.Predicate]:
    """SDKs' builders put brackets around every pair."""
    terms, pending = [], list(node.predicates)
    while pending:
        term = pending.pop()
        if isinstance(term, tree.And | tree.Or) and type(term) is type(node):
            pending += term.predicates
        else:
            terms.append(term)
    return terms


def _nested(node: tree.Predicate) -> str:
    return f"({in_words(node)})" if isinstance(node, tree.And | tree.Or) else in_words(node)


def _name(name: str) -> str:
    return name if _NAME.fullmatch(name) else BLANK
