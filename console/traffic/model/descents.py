"""Which write each write to a global table was built on, and from that, which were thrown away.

It looks at no journal and at no list of lost writes, so it can be held against those.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

import orjson
from msgspec import Struct

from console.traffic.model.parts import key_of
from storeengine.items.types import Item
from storeengine.operations.plans.writes import WritePlan
from storeengine.traces import Trace

Rank: TypeAlias = tuple[int, str]
"""A write's time in microseconds, and its Region as the engine knows it. The highest wins."""
WriteId: TypeAlias = tuple[str, bytes, Rank]
Fate: TypeAlias = Literal["kept", "revived", "discarded", "unknown"]
"""A kept write is the last of its item, or one that the last was built on. So is a revived one, but that may
have lost in its own Region before a third built on it."""


class Descent(Struct, gc=False):
    """A write that landed in a global table with eventual consistency."""

    table: str
    group: str
    key: Item
    rank: Rank
    base: Rank | None
    """That of the write which it replaced in its own Region."""

    @property
    def id(self) -> WriteId:
        return write_id(self.group, self.key, self.rank)


def write_id(group: str, key: Item, rank: Rank) -> WriteId:
    return group, orjson.dumps(key, option=orjson.OPT_SORT_KEYS), rank


def descents_of(trace: Trace) -> Iterator[Descent]:
    has_landed = trace.failure is None or any(kind == "error-after-write" for _, kind in trace.faults)
    if not (trace.stamped and has_landed):
        return
    undone = {id(spec) for _, spec, _ in trace.undone}
    for spec, plan in trace.planned.values():
        if isinstance(plan, WritePlan) and id(spec) not in undone:
            member, found = plan.table.definition.membership, trace.stamped.get((plan.table.id, plan.key))
            if found and member and not member.is_strong:
                old, new = found
                yield Descent(plan.table.name, member.group, key_of(spec, plan), new.rank, old and old.rank)


def fates_of(descents: Iterable[Descent]) -> dict[WriteId, Fate]:
    """As they will be once every Region has all of these writes."""
    items: defaultdict[tuple[str, bytes], dict[Rank, Rank | None]] = defaultdict(dict)
    for one in descents:
        items[one.id[:2]][one.rank] = one.base
    return {(*item, rank): fate for item, bases in items.items() for rank, fate in _fates(bases).items()}


def _fates(bases: dict[Rank, Rank | None]) -> dict[Rank, Fate]:
    line: set[Rank] = set()
    rank: Rank | None = max(bases)
    while rank is not None and rank in bases:
        line.add(rank)
        rank = bases[rank]
    last_rival = max(bases.keys() - line, default=None)
    fates: dict[Rank, Fate] = {one: "revived" if last_rival and one < last_rival else "kept" for one in line}
    # The line may lead to a write that nobody saw, such as the console's. That may be built on any older one.
    return fates | {one: "unknown" if rank and one < rank else "discarded" for one in bases.keys() - line}
