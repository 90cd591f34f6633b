"""All that the rules may look at."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import NamedTuple, TypeAlias

from console.traffic.model.costs import peer_classes, usd_of
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import Action, Part
from console.traffic.model.records import Record
from console.traffic.model.seen import Seen
from storeengine.capacity.limits import Direction
from storeengine.capacity.prices import Prices
from storeengine.capacity.usage import Usage
from storeengine.items.schema import Table
from storeengine.items.types import Item

SETTLE_S = 10
"""How long a client has to send the next request, and that has to reach the log."""

ItemId: TypeAlias = tuple[str, frozenset[tuple[str, str]]]


class Lane(NamedTuple):
    table: str
    index_name: str
    direction: Direction


class Gap(NamedTuple):
    """A time in which some of a stored pattern's requests have no record."""

    digest: str
    start: float
    end: float


@dataclass(frozen=True)
class Observed:
    patterns: Sequence[Seen]
    tables: Mapping[str, Table]
    prices: Prices = field(default_factory=Prices)
    now: float = inf
    """Infinite for a run that is over, as nothing more will be sent."""
    records: Sequence[Record] = ()
    """Of those patterns, oldest first. They may be only the latest, and only some of each second."""
    gaps: Sequence[Gap] = ()
    busy_seconds: Mapping[Lane, Sequence[Usage]] = field(default_factory=dict)
    """From the capacity meter."""
    idle_indexes: frozenset[tuple[str, str]] = frozenset()
    """The indexes, each with its table, that are known to have had time to be read, and no reader."""
    everyone: "Observed | None" = None
    """If this is one application's traffic, that of all."""

    @cached_property
    def by_digest(self) -> dict[str, Seen]:
        return {digest: seen for seen in self.patterns for digest in seen.members}

    @cached_property
    def by_connection(self) -> dict[str, list[Record]]:
        """A connection carries one request at a time, so it shows what a client did next."""
        return _grouped((record.connection, record) for record in self.records if record.connection)

    @cached_property
    def _by_pattern(self) -> dict[str, list[Record]]:
        return _grouped((self.by_digest[record.pattern].id, record) for record in self.records)

    def records_of(self, seen: Seen) -> list[Record]:
        return self._by_pattern.get(seen.id, [])

    def has_settled(self, at: float) -> bool:
        return at + SETTLE_S <= self.now

    def doing(self, *actions: Action) -> Iterator[tuple[Seen, Part]]:
        """The patterns that are one such part, and whose details are known."""
        for seen in self.patterns:
            part, *others = seen.pattern.parts
            if part.action in actions and not others and not part.is_other:
                yield seen, part

    def usd(self, lane: Lane, units: float) -> float:
        table = self.tables.get(lane.table)
        classes = {lane.table: (table and table.definition.table_class) or "STANDARD"}
        peers = peer_classes([table] if table else [])
        return usd_of("", Counts(units={"/".join(lane): units}), self.prices, classes, peers=peers)

    def read_usd(self, part: Part, units: float) -> float:
        return self.usd(Lane(part.table, part.index, Direction.READ), units)


def item_id(table: str, key: Item) -> ItemId:
    return table, frozenset((name, text) for name, value in key.items() for text in value.values())


def pause_s(first: Record, second: Record) -> float:
    """From the first's reply until the second arrived."""
    return second.at - second.seconds - first.at


def _grouped(pairs: Iterable[tuple[str, Record]]) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for name, record in pairs:
        groups.setdefault(name, []).append(record)
    return groups
