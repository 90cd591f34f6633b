"""Expressions as a pattern shows them: names in place, values blank, and terms in one order."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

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
# An item's own attributes seldom are, so there `sha256` and `@type` are names too.
_ATTRIBUTE = re.compile(r"(?=.{1,64}$)@?[^\d@]+(?:\d{1,3}(?!\d)[^\d@]*){0,2}")

MAX_CHARACTERS = 2000
"""Short placeholders can stand for long names, so an expression's own limit is no bound."""
_MORE = "…"


def path_in_words(path: tree.Path) -> str:
    words = path.attribute if _ATTRIBUTE.fullmatch(path.attribute) else BLANK
    for step in path.steps:
        words += f"[{BLANK}]" if isinstance(step, int) else f".{_name(step)}"
    return _shortened(words)


def paths_in_words(paths: Iterable[tree.Path]) -> tuple[str, ...]:
    names = sorted(set(map(path_in_words, paths)))
    kept = bisect_right(list(accumulate(map(len, names))), MAX_CHARACTERS)
    return tuple(names) if kept == len(names) else (*names[:kept], _MORE)


def update_in_words(actions: Iterable[tree.Action]) -> str:
    sections: dict[str, set[str]] = {name: set() for name in _SECTIONS.values()}
    for action in actions:
        words = path_in_words(action.path)
        if isinstance(action, tree.Set):
            words += f" = {in_words(action.operand)}"
        elif not isinstance(action, tree.Remove):
            words += f" {BLANK}"
        sections[_SECTIONS[type(action)]].add(words)
    clauses = (f"{name} {', '.join(sorted(words))}" for name, words in sections.items() if words)
    return _shortened(" ".join(clauses))


def in_words(node: tree.Predicate | tree.Operand) -> str:
    return _shortened(_words(node))


def _words(node: tree.Predicate | tree.Operand) -> str:
    match node:
        case tree.Path():
            return path_in_words(node)
        case tree.Constant():
            return BLANK
        case tree.Comparison(operator, tree.Constant(), right):
            return f"{_words(right)} {_MIRRORED.get(operator, operator)} {BLANK}"
        case tree.Comparison(operator, left, right) | tree.Arithmetic(operator, left, right):
            return f"{_words(left)} {operator} {_words(right)}"
        case tree.Between(operand, lower, upper):
            return f"{_words(operand)} BETWEEN {_words(lower)} AND {_words(upper)}"
        case tree.In(operand, choices):
            return f"{_words(operand)} IN ({', '.join(sorted(set(map(_words, choices))))})"
        case tree.Not(predicate):
            return f"NOT {_nested(predicate)}"
        case tree.And() | tree.Or():
            return _joined(node)[0]
    arguments = (_words(getattr(node, name)) for name in node.__match_args__)
    return f"{_FUNCTIONS[type(node)]}({', '.join(arguments)})"


def _joined(node: tree.And | tree.Or) -> tuple[str, bool]:
    """Its words, and whether they need brackets inside another term."""
    terms = {
        _joined(term) if isinstance(term, tree.And | tree.Or) else (_words(term), False)
        for term in _terms(node)
    }
    if len(terms) == 1:
        return terms.pop()
    joint = " AND " if isinstance(node, tree.And) else " OR "
    return joint.join(sorted(f"({words})" if is_joined else words for words, is_joined in terms)), True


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
    return f"({_words(node)})" if isinstance(node, tree.And | tree.Or) else _words(node)


def _name(name: str) -> str:
    return name if _NAME.fullmatch(name) else BLANK


def _shortened(words: str) -> str:
    return words if len(words) <= MAX_CHARACTERS else words[: MAX_CHARACTERS - 1] + _MORE
