"""What all clean runs agree on, and how another run differs from that.

Each place is looked at in several ways. Where clean runs hold other values each time, they may still hold as
many, or the same sum. Whatever they disagree on is never compared.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from msgspec import Struct

from console.lab.shakes.model.leavings import Leavings
from console.lab.shakes.model.naming import key_in_words, value_in_words
from console.lab.shakes.model.places import (
    ANY,
    ASPECTS,
    DELETED,
    MEMBER,
    PRESENT,
    Aspect,
    Holding,
    Names,
    Place,
)
from console.traffic.recordings.files.names import steady_name
from console.traffic.recordings.files.wording import printable

MAX_DIFFERENCES = 200
NO_ITEM = "no item"

_NOTHING = Holding().aspects()
_LEAST_UNSTEADY_ITEMS = 3


class Difference(Struct):
    """In words."""

    spot: str
    """Two runs went wrong in the same way if they share one. Threads may have another item hit each time."""
    table: str
    is_queue: bool
    item: str
    """Its key, or the templates of the keys of a kind of item."""
    attribute: str
    """Empty if whole items or messages are missing, or left over."""
    clean: str
    shaken: str


class Baseline:
    def __init__(self, clean: Sequence[Leavings]) -> None:
        self._names = Names(clean)
        self._example, *others = map(self._names.holdings, clean)
        self._agreed = {place: holding.aspects() for place, holding in self._example.items()}
        for run in others:
            for place in self._agreed.keys() | run.keys():
                found = run[place].aspects() if place in run else _NOTHING
                agreed = self._agreed.get(place, _NOTHING)
                self._agreed[place] = {name: value for name, value in agreed.items() if found[name] == value}
        self._spread_doubt()

    @property
    def varying(self) -> list[tuple[str, str]]:
        """Each table or queue, with an attribute whose values are not compared."""
        unsteady = (
            place for place, agreed in self._agreed.items() if "values" not in agreed and not place.key
        )
        return sorted({(self._table(place, Holding()), _attribute(place)) for place in unsteady})

    def differences(self, leavings: Leavings, *, counts_additions: bool = True) -> list[Difference]:
        """Additions tell when amounts are random, but a program may add up the same in more steps."""
        holdings = self._names.holdings(leavings)
        found: dict[Place, Aspect] = {}
        for place in sorted(self._agreed.keys() | holdings.keys()):
            agreed = self._agreed.get(place, _NOTHING)
            shaken = holdings[place].aspects() if place in holdings else _NOTHING
            for aspect in ASPECTS:
                if aspect == "additions" and (not counts_additions or {"values", "sum"} & agreed.keys()):
                    continue
                if aspect in agreed and agreed[aspect] != shaken[aspect]:
                    found[place] = aspect
                    break
        # No sender can keep a message from being there twice.
        fuller = {
            place[:3]
            for place in found
            if place.is_queue and place.path == PRESENT and place in holdings
            if 0 < len(self._example.get(place, Holding()).things) < len(holdings[place].things)
        }
        excused = fuller | self._names.held_kinds(leavings)
        telling = _most_telling([place for place in found if place[:3] not in excused])
        return [
            self._in_words(place, found[place], holdings.get(place, Holding()))
            for place in telling[:MAX_DIFFERENCES]
        ]

    def _spread_doubt(self) -> None:
        """If many items of a kind hold something else each time, the others agree only by chance."""
        siblings: defaultdict[Place, list[dict[Aspect, Hashable]]] = defaultdict(list)
        for place, agreed in self._agreed.items():
            if place.key:
                siblings[place._replace(key="")].append(agreed)
        for group in siblings.values():
            for aspect in ASPECTS:
                unsteady = sum(aspect not in agreed for agreed in group)
                if unsteady >= max(_LEAST_UNSTEADY_ITEMS, len(group) / 3):
                    for agreed in group:
                        agreed.pop(aspect, None)

    def _table(self, place: Place, shaken: Holding) -> str:
        things = self._example.get(place, shaken).things
        return printable(steady_name(things[0].table) if place.table == ANY and things else place.table)

    def _in_words(self, place: Place, aspect: Aspect, shaken: Holding) -> Difference:
        clean = self._example.get(place, Holding())
        things = [*clean.things, *shaken.things]
        item = key_in_words(things[0].key) if place.key else printable(things[0].kind if things else "")
        if place.path in (PRESENT, DELETED):
            sides = [_items_in_words(place, one, other) for one, other in ((clean, shaken), (shaken, clean))]
        else:
            are_known = "values" in self._agreed.get(place, _NOTHING)
            sides = [
                _values_in_words(place, aspect, one, other if are_known else None)
                for one, other in ((clean, shaken), (shaken, clean))
            ]
        attribute = _attribute(place)
        spot = f"{place.is_queue} {place.table} {attribute}"
        return Difference(spot, self._table(place, shaken), place.is_queue, item, attribute, *sides)


def _most_telling(places: Sequence[Place]) -> list[Place]:
    """An item that is missing stands for its attributes, and single items for their kind."""
    wholes = {place[:4] for place in places if place.path in (PRESENT, DELETED)}
    singled_out = {place._replace(key="") for place in places if place.key}
    return [
        place
        for place in places
        if place not in singled_out and (place.path in (PRESENT, DELETED) or place[:4] not in wholes)
    ]


def _attribute(place: Place) -> str:
    path = () if place.path in (PRESENT, DELETED) else place.path
    return printable(".".join(path).replace(f".{MEMBER}", MEMBER))


def _items_in_words(place: Place, own: Holding, other: Holding) -> str:
    if not place.key:
        noun = "message" if place.is_queue else "item"
        words = f"{len(own.things)} {noun}{'s' * (len(own.things) != 1)}"
        return words + " deleted" * (place.path == DELETED)
    content = own.things[0].content if own.things else other.things[0].before
    return NO_ITEM if content is None else value_in_words(content)


def _values_in_words(place: Place, aspect: Aspect, own: Holding, other: Holding | None) -> str:
    """Without `other`, the values themselves differ from run to run."""
    values = own.values
    if aspect == "additions":
        return f"added to {own.additions} time{'s' * (own.additions != 1)}"
    if aspect == "sum":
        return f"{value_in_words(_sum(values))} in all"
    if not values:
        return "nothing"
    if other is None and aspect == "count":
        return f"{len(values)} value{'s' * (len(values) != 1)}"
    if aspect == "order":
        lists = [one for one in own.lists if other is None or one not in other.lists]
        return value_in_words((lists or own.lists)[0])
    if not place.key and other is not None:
        shared = Counter(map(repr, other.values))
        values = [one for one in values if shared.subtract([repr(one)]) or shared[repr(one)] < 0] or values
    return value_in_words(values if len(values) > 1 or MEMBER in place.path else values[0])


def _sum(values: Iterable[Any]) -> Decimal:
    return sum((value for value in values if isinstance(value, Decimal)), Decimal(0))
