"""Changing an item.

The actions of one update take effect together: every operand is read from the old item, and every list
index names an element of the old list, whatever else is removed or appended.
"""

from collections.abc import Iterable
from typing import Any

from storeengine.errors import ValidationError
from storeengine.expressions import tree
from storeengine.expressions.operands import check_written_size, content_of, evaluate, require
from storeengine.expressions.paths import Branches, child_of, merge_paths, value_at
from storeengine.expressions.projection import project
from storeengine.items import numbers
from storeengine.items.sizes import value_size
from storeengine.items.types import Item, Value
from storeengine.items.values import SET_TYPES, check_nesting, in_set_order, type_of

ADDABLE_TYPES = SET_TYPES | {"N"}


class Update:
    def __init__(self, actions: Iterable[tree.Action]) -> None:
        self.actions = tuple(actions)
        self._branches = merge_paths([action.path for action in self.actions])
        self.attributes = frozenset(action.path.attribute for action in self.actions)

    @property
    def creates_item(self) -> bool:
        """Whether it makes an item of a key that has none. One that only takes away does not."""
        return not self.actions or any(isinstance(action, tree.Set | tree.Add) for action in self.actions)

    @property
    def assigned(self) -> Item:
        """The top-level attributes that it gives, or adds to, a value that is known without the item."""
        values = {}
        for action in self.actions:
            if action.path.steps:
                continue
            if isinstance(action, tree.Add):
                values[action.path.attribute] = action.value
            elif isinstance(action, tree.Set) and isinstance(action.operand, tree.Constant):
                values[action.path.attribute] = action.operand.value
        return values

    def check_given_size(self) -> None:
        """The names and values that SET is given must fit in an item, even those that it will not use."""
        size = 0
        for action in self.actions:
            if isinstance(action, tree.Set):
                size += len(action.path.attribute.encode()) + _given_size(action.operand)
        check_written_size(size)

    def apply(self, item: Item) -> Item:
        """A new item, which shares its unchanged parts with `item`. The caller checks its size."""
        if not self.actions:
            return dict(item)
        outcomes = []
        written_bytes = 0
        for action in self.actions:
            outcome = _outcome(action, item)
            if outcome is not None:
                # Many copies of one large value are refused before anything has to walk them all.
                written_bytes += value_size(outcome)
                check_written_size(written_bytes)
                if action.path.steps:
                    check_nesting(outcome, 1 + len(action.path.steps))
            outcomes.append(outcome)
        new_item: Item = _rewrite({"M": item}, self._branches, outcomes)["M"]
        return new_item

    def updated(self, item: Item) -> Item:
        """The parts of the old or the new item that the actions name."""
        return project(item, self._branches)


def _given_size(operand: tree.Operand) -> int:
    if isinstance(operand, tree.Constant):
        return value_size(operand.value)
    if isinstance(operand, tree.IfNotExists):
        return _given_size(operand.fallback)
    if isinstance(operand, tree.ListAppend):
        return _given_size(operand.left) + _given_size(operand.right)
    return 0


def _outcome(action: tree.Action, item: Item) -> Value | None:
    """What the action leaves at its path."""
    if isinstance(action, tree.Set):
        return require(evaluate(action.operand, item))
    if isinstance(action, tree.Remove):
        return None
    old = value_at(item, action.path)
    if old is None:
        return action.value if isinstance(action, tree.Add) else None
    kind = type_of(action.value)
    held, given = content_of(old, kind), action.value[kind]
    if isinstance(action, tree.Delete):
        unwanted = set(given)
        kept = [member for member in held if member not in unwanted]
        return {kind: kept} if kept else None
    if kind == "N":
        return {"N": numbers.add(held, given)}
    # Only the older AttributeUpdates parameter may add to a list.
    return {kind: held + given if kind == "L" else in_set_order(kind, {*held, *given})}


def _rewrite(container: Value | None, branches: Branches, outcomes: list[Value | None]) -> Value:
    kind = "L" if isinstance(next(iter(branches)), int) else "M"
    if container is None or kind not in container:
        raise ValidationError("The document path provided in the update expression is invalid for update")
    parts: dict[Any, Value] = dict(enumerate(container["L"]) if kind == "L" else container["M"])
    for step, below in branches.items():
        if not isinstance(below, int):
            parts[step] = _rewrite(child_of(container, step), below, outcomes)
        elif (outcome := outcomes[below]) is not None:
            parts[step] = outcome
        else:
            parts.pop(step, None)
    # Sorting closes the gaps, so what is set past the end is appended in the order of its indexes.
    return {"L": [parts[index] for index in sorted(parts)]} if kind == "L" else {"M": parts}
