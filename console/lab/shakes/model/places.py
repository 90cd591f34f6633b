"""Sorts the values that a run leaves into places, which can be compared between runs.

A place is an attribute's path in one item, or in all the items of one kind. Only a name that every clean run
has is part of a place. Any other, such as a made-up id in a key or a map, is `*`.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Context, Decimal
from typing import Any, Literal, NamedTuple, TypeAlias

from console.lab.shakes.model.leavings import Leavings
from console.lab.shakes.model.naming import plain
from console.traffic.model.templates import BLANK, template_of
from storeengine.items.types import Item

ANY = "*"
MEMBER = "[]"
PRESENT, DELETED = ("",), ("", "deleted")
"""The paths of an item itself. No attribute has an empty name."""

Path: TypeAlias = tuple[str, ...]
Aspect: TypeAlias = Literal["count", "values", "sum", "order", "additions"]
ASPECTS: tuple[Aspect, ...] = ("count", "values", "sum", "order", "additions")

# The order in which floats are added up changes their last digits.
_ROUNDING = Context(prec=12)
_EXACT = Context(prec=100)
_MAX_DEPTH = 40


class Place(NamedTuple):
    is_queue: bool
    table: str
    kind: str
    key: str
    """Empty for all the items of the kind."""
    path: Path


class Thing(NamedTuple):
    """An item or a message."""

    is_queue: bool
    table: str
    key: Item
    before: Any
    content: Any
    additions: dict[str, int]

    @property
    def kind(self) -> str:
        templates = (template_of(name, one["S"]) if "S" in one else BLANK for name, one in self.key.items())
        return ", ".join(f"{name} = {text}" for name, text in zip(self.key, templates, strict=True))


@dataclass(slots=True)
class Holding:
    """What one run has in a place."""

    things: list[Thing] = field(default_factory=list)
    lists: list[list[Any]] = field(default_factory=list)
    """The values of each of those."""
    additions: int = 0

    @property
    def values(self) -> list[Any]:
        return [value for values in self.lists for value in values]

    def aspects(self) -> dict[Aspect, Hashable]:
        values, total = self.values, Decimal(0)
        for value in values:
            if isinstance(value, Decimal):
                total = _EXACT.add(total, value)
        return {
            "count": len(values),
            "values": frozenset(Counter(map(repr, values)).items()),
            "sum": _rounded(total),
            "order": frozenset(Counter(repr(one) for one in self.lists if len(one) > 1).items()),
            "additions": self.additions,
        }


class Names:
    """The names of tables, kinds, keys and attributes that all of these runs have."""

    def __init__(self, runs: Sequence[Leavings]) -> None:
        self._steady: set[Hashable] = set()
        things = [things_in(run) for run in runs]
        self._learn([{(one.is_queue, one.table) for one in run} for run in things])
        self._learn([{(self._table(one), one.kind) for one in run} for run in things])
        self._learn([{(self._group(one), repr(one.key)) for one in run} for run in things], are_drawn=True)
        leaves = [
            {(self._group(one), path) for one in run for path, _ in _leaves(one.content)} for run in things
        ]
        for depth in range(max((len(path) for run in leaves for _, path in run), default=0)):
            names = [
                {
                    ((group, self._path(group, path[:depth])), path[depth])
                    for group, path in run
                    if path[depth:]
                }
                for run in leaves
            ]
            self._learn(names, are_drawn=depth > 0)

    def holdings(self, leavings: Leavings) -> dict[Place, Holding]:
        holdings: defaultdict[Place, Holding] = defaultdict(Holding)
        for thing in things_in(leavings):
            group = self._group(thing)
            lists: defaultdict[Path, list[Any]] = defaultdict(list)
            lists[DELETED if thing.content is None else PRESENT].append(True)
            for path, value in () if thing.content is None else _leaves(thing.content):
                lists[self._path(group, path)].append(value)
            is_known = thing.key and (group, repr(thing.key)) in self._steady
            for key in ("", repr(thing.key)) if is_known else ("",):
                for path, values in lists.items():
                    holding = holdings[Place(*group, key, path)]
                    holding.things.append(thing)
                    holding.lists.append(sorted(values, key=repr) if ANY in path else values)
                    holding.additions += thing.additions.get(path[0], 0)
        return holdings

    def held_kinds(self, leavings: Leavings) -> set[tuple[bool, str, str]]:
        """The first three fields of the places of its leases."""
        return {self._group(Thing(False, one.table, one.key, None, None, {})) for one in leavings.held}

    def _learn(self, runs: Sequence[Set[tuple[Hashable, str]]], *, are_drawn: bool = False) -> None:
        """Each name comes with its scope.

        Where some names turn up in several runs but not in all, they may be drawn from a few, as the shards
        of a counter are. Then the others are in every run only by chance.
        """
        counts = Counter(name for run in runs for name in run)
        drawn = {scope for (scope, _), count in counts.items() if are_drawn and 1 < count < len(runs)}
        self._steady |= {
            name for name, count in counts.items() if count == len(runs) and name[0] not in drawn
        }

    def _table(self, thing: Thing) -> tuple[bool, str]:
        return thing.is_queue, thing.table if (thing.is_queue, thing.table) in self._steady else ANY

    def _group(self, thing: Thing) -> tuple[bool, str, str]:
        table, kind = self._table(thing), thing.kind
        return *table, kind if (table, kind) in self._steady else ANY

    def _path(self, group: Hashable, path: Path) -> Path:
        known: Path = ()
        for name in path:
            known += (name if name == MEMBER or ((group, known), name) in self._steady else ANY,)
        return known


def things_in(leavings: Leavings) -> list[Thing]:
    items = (
        Thing(False, one.table, one.key, _plain(one.before), _plain(one.after), one.additions)
        for one in leavings.items
    )
    return [*items, *(Thing(True, queue, {}, None, {"body": body}, {}) for queue, body in leavings.messages)]


def _plain(item: Item | None) -> Any:
    return None if item is None else plain({"M": item})


def _leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Text that holds JSON counts as that, so that one made-up part does not hide the rest."""
    if isinstance(value, str) and value[:1] in ("{", "["):
        with suppress(ValueError, ArithmeticError, RecursionError):
            value = json.loads(value, parse_int=_number, parse_float=_number, parse_constant=str)
    if len(path) > _MAX_DEPTH:
        return
    if isinstance(value, dict) and value:
        for name, member in value.items():
            yield from _leaves(member, (*path, name))
    elif isinstance(value, list | frozenset) and value:
        for member in sorted(value) if isinstance(value, frozenset) else value:
            yield from _leaves(member, (*path, MEMBER))
    else:
        yield path, _rounded(value) if isinstance(value, Decimal) else value


def _number(text: str) -> Decimal | str:
    return number if abs((number := Decimal(text)).adjusted()) < 200 else text


def _rounded(number: Decimal) -> Decimal:
    return number.normalize(_EXACT if number == number.to_integral_value() else _ROUNDING)
