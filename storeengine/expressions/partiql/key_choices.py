"""What a WHERE clause says about keys, which decides what has to be read."""

from collections.abc import Collection, Sequence
from typing import TypeAlias

from storeengine.errors import ValidationError
from storeengine.expressions import tree
from storeengine.expressions.key_condition import KeyTerm, key_terms
from storeengine.items.types import Item

MAX_CHOICES = 100
TOO_MANY_READS = "Too many decomposed read operations for a given query."

Choice: TypeAlias = tuple[KeyTerm, ...]
"""Terms that hold together. An attribute may have several, or none."""


def split_key(where: tree.Predicate | None, names: Collection[str]) -> tuple[Item, list[tree.Predicate]]:
    """The values that the clause demands of these attributes, and whatever else it demands."""
    key: Item = {}
    others = []
    for node in [] if where is None else _conjuncts(where):
        term = _term(node)
        if term and term.operator == "=" and term.attribute in names and term.attribute not in key:
            key[term.attribute] = term.values[0]
        else:
            others.append(node)
    return key, others


def key_choices(
    where: tree.Predicate | None, partition: Sequence[str], sort: Sequence[str]
) -> list[Choice] | None:
    """Choices of which every matching item meets one, or None if such an item could be in any partition.

    Each choice has an equality for every partition attribute. Items that meet one need not match.
    """
    if where is None or not all(_fixes(where, name) for name in partition):
        return None
    return _choices(where, partition, sort)


def negates(node: tree.Predicate, names: Collection[str]) -> bool:
    """Whether the clause has a NOT or a `<>` on one of these attributes."""
    if isinstance(node, tree.And | tree.Or):
        return any(negates(part, names) for part in node.predicates)
    is_negative = isinstance(node, tree.Not) or (isinstance(node, tree.Comparison) and node.operator == "<>")
    return is_negative and any(path.attribute in names for path in tree.paths_in(node))


def _conjuncts(node: tree.Predicate) -> list[tree.Predicate]:
    if isinstance(node, tree.And):
        return [conjunct for part in node.predicates for conjunct in _conjuncts(part)]
    return [node]


def _fixes(node: tree.Predicate, name: str) -> bool:
    if isinstance(node, tree.In):
        return _fixes(_as_equalities(node), name)
    if isinstance(node, tree.And | tree.Or):
        fixed = [_fixes(part, name) for part in node.predicates]
        return any(fixed) if isinstance(node, tree.And) else all(fixed)
    term = _term(node)
    return term is not None and (term.attribute, term.operator) == (name, "=")


def _choices(node: tree.Predicate, partition: Sequence[str], sort: Sequence[str]) -> list[Choice]:
    if isinstance(node, tree.In):
        node = _as_equalities(node)
    if isinstance(node, tree.Or):
        either = [choice for part in node.predicates for choice in _choices(part, partition, sort)]
        return [()] if () in either else _limited(either)
    if isinstance(node, tree.And):
        both: list[Choice] = [()]
        for part in node.predicates:
            both = _limited([left + right for right in _choices(part, partition, sort) for left in both])
        return both
    term = _term(node)
    if term and (term.attribute in sort or (term.attribute in partition and term.operator == "=")):
        return [(term,)]
    return [()]


def _limited(choices: list[Choice]) -> list[Choice]:
    if len(choices) > MAX_CHOICES:
        raise ValidationError(TOO_MANY_READS)
    return choices


def _as_equalities(node: tree.In) -> tree.Or:
    return tree.Or(tuple(tree.Comparison("=", node.operand, choice) for choice in node.choices))


def _term(node: tree.Predicate) -> KeyTerm | None:
    """The node as a Query would take it, if one would."""
    try:
        return key_terms(node)[0]
    except ValidationError:
        return None
