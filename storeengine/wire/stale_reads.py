"""The `stale-read` fault: an eventually consistent read is answered as before the last write that it shows.

The fault remembers the writes that its process serves, and lays their old images over what is read.
"""

from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TypeAlias, cast

from storeengine.faults.injector import Injector
from storeengine.items.indexes import index_changes
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, Table
from storeengine.items.stored import StoredItem
from storeengine.operations.context import Plan
from storeengine.operations.metering.meter import Effect, Meter
from storeengine.operations.partiql.items import ItemRead
from storeengine.operations.partiql.selects import SelectPlan
from storeengine.operations.plans.reads import GetPlan, GetSpec
from storeengine.operations.queries.page_reader import Page
from storeengine.operations.queries.pages import QueryPlan, QuerySpec, ScanPlan, ScanSpec
from storeengine.operations.queries.sources import Source
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage.store import ItemStore, SortInterval

MAX_WRITES = 1000
MAX_BYTES = 16 << 20

_Entries: TypeAlias = AsyncGenerator[StoredItem, None]


class Write(NamedTuple):
    request: int
    """Counts up. The writes of one batch or transaction share it, and are hidden together."""
    effect: Effect


@dataclass(frozen=True, slots=True)
class Reading:
    """One read of a request, with the spec and the plan that it is a part of."""

    spec: object
    plan: object
    read: GetPlan | QueryPlan | ScanPlan

    def may_miss(self, effect: Effect) -> bool:
        read = self.read
        if read.table.id != effect.table.id:
            return False
        if isinstance(read, GetPlan):
            return not read.consistent and read.key == effect.key
        return not read.reader.consistent

    def notices(self, effect: Effect) -> bool:
        return self.may_miss(effect) and self._shown(effect.written.old) != self._shown(effect.written.new)

    def _shown(self, stored: StoredItem | None) -> object:
        """What it would show of an item and where, if its page were long enough."""
        read, spec, place = self.read, self.spec, None
        if not isinstance(read, GetPlan):
            entry = _entry(read.table, read.reader.source.index, stored)
            if entry is None or not read.covers(entry[0]):
                return None
            place, stored = entry[0], stored if read.reader.fetches else entry[1]
        if stored is None:
            return None
        if isinstance(spec, ItemRead):
            return spec.result(stored)
        if isinstance(spec, GetSpec):
            return spec.view.show(stored.decode())
        paged = spec if isinstance(spec, QuerySpec | ScanSpec) else cast("SelectPlan", self.plan)
        shown_names = None if isinstance(read, GetPlan) else read.reader.shown_names
        reply = paged.paging.reply(Page([stored], None, shown_names))
        if not reply["Count"]:
            return None
        return "counted" if paged.paging.count_only else (place, reply["Items"])


class RecentWrites:
    def __init__(self) -> None:
        self._writes: deque[Write] = deque()
        self._size_bytes = 0
        self._requests = count()

    def note(self, effects: Sequence[Effect]) -> None:
        request = next(self._requests)
        self._writes.extend(Write(request, effect) for effect in effects)
        self._size_bytes += sum(map(_size_of, effects))
        while len(self._writes) > MAX_WRITES or self._size_bytes > MAX_BYTES:
            # Half of a transaction must never be hidden.
            oldest = self._writes[0].request
            while self._writes and self._writes[0].request == oldest:
                self._size_bytes -= _size_of(self._writes.popleft().effect)

    def since_last_shown(self, readings: Sequence[Reading]) -> list[Write]:
        """The writes to hide, oldest first: those of the last request that would show, and all later ones.

        The later ones show nothing, but can move the end of a page.
        """
        for request, effect in reversed(self._writes):
            if any(reading.notices(effect) for reading in readings):
                since = (write for write in self._writes if write.request >= request)
                return [write for write in since if any(one.may_miss(write.effect) for one in readings)]
        return []

    def forget_until(self, hidden: Write, readings: Sequence[Reading]) -> None:
        """A write is hidden once, and its table's earlier ones never. So a reader that asks again gets on."""
        tables = {reading.read.table.id for reading in readings}
        self._writes = deque(
            write
            for write in self._writes
            if write.request > hidden.request or write.effect.table.id not in tables
        )
        self._size_bytes = sum(_size_of(write.effect) for write in self._writes)


def remember(injector: Injector, effects: Sequence[Effect]) -> None:
    """Call with what each request has changed."""
    for rule in injector.rules:
        if rule.kind == "stale-read":
            table = dict(rule.traits).get("table")
            if own := [effect for effect in effects if table in (None, effect.table.name)]:
                injector.memory(rule, RecentWrites).note(own)


@dataclass(frozen=True, slots=True)
class PlanBefore:
    """Runs a read as if some writes had yet to be made."""

    plan: Plan[Any]
    hidden: Sequence[Write]

    @property
    def table(self) -> Table:
        return self.plan.table

    async def run(self, store: ItemStore, meter: Meter) -> Any:
        return await self.plan.run(cast("ItemStore", _StoreBefore(store, self.hidden)), meter)


class _StoreBefore:
    """The reading half of an ItemStore, without some writes. Consistent reads see them."""

    def __init__(self, store: ItemStore, hidden: Sequence[Write]) -> None:
        self._store = store
        self._old = {(effect.table.id, effect.key): effect.written.old for _, effect in reversed(hidden)}

    async def get(self, table: Table, key: ItemKey, *, consistent: bool) -> StoredItem | None:
        found = await self._store.get(table, key, consistent=consistent)
        return found if consistent else self._old.get((table.id, key), found)

    def query(self, table: Table, partition: bytes, interval: SortInterval, **how: Any) -> _Entries:
        entries, source = self._store.query(table, partition, interval, **how), Source(table, how["index"])
        return self._merged(
            source, entries, lambda key: key.partition == partition and key.sort in interval, how["forward"]
        )

    def scan(self, table: Table, after: ItemKey | None, **how: Any) -> _Entries:
        entries, source = self._store.scan(table, after, **how), Source(table, how["index"])
        return self._merged(source, entries, lambda key: source.is_ahead(key, after, how["segment"]), True)

    async def _merged(
        self, source: Source, entries: _Entries, covers: Callable[[ItemKey], bool], forward: bool
    ) -> _Entries:
        table, index = source.table, source.index
        olds = (_entry(table, index, old) for (owner, _), old in self._old.items() if owner == table.id)
        rows = {source.row(old[0]): old[1] for old in olds if old and covers(old[0])}
        waiting = deque(sorted(rows, reverse=not forward))
        async with aclosing(entries):
            async for entry in entries:
                item = entry.decode()
                row = source.row(source.position(source.cursor(item)))
                while waiting and (waiting[0] <= row if forward else waiting[0] >= row):
                    yield rows[waiting.popleft()]
                if (table.id, key_of_item(table.definition.keys, item)) not in self._old:
                    yield entry
        for row in waiting:
            yield rows[row]


def _entry(table: Table, index: Index | None, item: StoredItem | None) -> tuple[ItemKey, StoredItem] | None:
    keys = table.definition.keys
    if index is None:
        return None if item is None else (key_of_item(keys, item.decode()), item)
    entry = index_changes(keys, [index], None, item)[0].new
    return None if entry is None else (entry.key, entry.item)


def _size_of(effect: Effect) -> int:
    return sum(len(one.encoded) for one in (effect.written.old, effect.written.new) if one)
