"""The `stale-read` fault: an eventually consistent read is answered as before the last write that it shows.

The fault remembers the writes that its process serves, and lays their old images over what is read.
"""

from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from contextlib import aclosing
from typing import Any, TypeAlias

from storeengine.items.indexes import index_changes
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item
from storeengine.operations.metering.meter import Effect
from storeengine.operations.partiql.selects import SelectPlan
from storeengine.operations.plans.reads import GetPlan, GetSpec
from storeengine.operations.queries.pages import QueryPlan, QuerySpec, ScanPlan, ScanSpec
from storeengine.operations.queries.sources import Source
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage.store import ItemStore, SortInterval

MAX_REQUESTS = 1000
MAX_BYTES = 16 << 20

Read: TypeAlias = GetPlan | QueryPlan | ScanPlan
_Entries: TypeAlias = AsyncGenerator[StoredItem, None]


class RecentWrites:
    def __init__(self) -> None:
        self._requests: deque[Sequence[Effect]] = deque()
        self._size_bytes = 0

    def note(self, effects: Sequence[Effect]) -> None:
        self._requests.append(effects)
        self._size_bytes += _size_of(effects)
        while len(self._requests) > MAX_REQUESTS or self._size_bytes > MAX_BYTES:
            self._size_bytes -= _size_of(self._requests.popleft())

    def last_shown_by(self, reads: Iterable[tuple[Any, Any, Read]]) -> Sequence[Effect]:
        """What the last request did that these reads would notice. Each comes with its spec and plan."""
        eventual = [each for each in reads if not _is_consistent(each[2])]
        for effects in reversed(self._requests):
            if any(_notices(*each, effect) for each in eventual for effect in effects):
                return effects
        return ()

    def forget_until(self, hidden: Sequence[Effect]) -> None:
        """A write is hidden once, and its table's earlier ones never. So a reader that asks again gets on."""
        tables = {effect.table.id for effect in hidden}
        places = [place for place, effects in enumerate(self._requests) if effects is hidden]
        self._requests = deque(
            effects
            for place, effects in enumerate(self._requests)
            if not (places and place <= places[0] and any(one.table.id in tables for one in effects))
        )
        self._size_bytes = sum(map(_size_of, self._requests))


class StoreBefore:
    """The reading half of an ItemStore, without some writes. Consistent reads see them."""

    def __init__(self, store: ItemStore, hidden: Sequence[Effect]) -> None:
        self._store = store
        self._old = {(effect.table.id, effect.key): effect.written.old for effect in hidden}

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


def _is_consistent(read: Read) -> bool:
    return read.consistent if isinstance(read, GetPlan) else read.reader.consistent


def _notices(spec: Any, plan: Any, read: Read, effect: Effect) -> bool:
    if read.table.id != effect.table.id or (isinstance(read, GetPlan) and read.key != effect.key):
        return False
    return _shown(spec, plan, read, effect.written.old) != _shown(spec, plan, read, effect.written.new)


def _shown(spec: Any, plan: Any, read: Read, stored: StoredItem | None) -> Item | None:
    """What the read would show of an item, if its page were long enough."""
    if not isinstance(read, GetPlan):
        entry = _entry(read.table, read.reader.source.index, stored)
        if entry is None or not read.covers(entry[0]):
            return None
        stored = stored if read.reader.fetches else entry[1]
    if stored is None:
        return None
    item = stored.decode()
    if isinstance(spec, GetSpec):
        return spec.view.show(item)
    if not isinstance(spec, QuerySpec | ScanSpec) and not isinstance(plan, SelectPlan):
        return item
    paging = plan.paging if isinstance(plan, SelectPlan) else spec.paging
    if paging.filter is not None and not paging.filter.matches(item):
        return None
    return {} if paging.count_only else paging.view.show(item)


def _entry(table: Table, index: Index | None, item: StoredItem | None) -> tuple[ItemKey, StoredItem] | None:
    keys = table.definition.keys
    if index is None:
        return None if item is None else (key_of_item(keys, item.decode()), item)
    entry = index_changes(keys, [index], None, item)[0].new
    return None if entry is None else (entry.key, entry.item)


def _size_of(effects: Sequence[Effect]) -> int:
    return sum(len(one.encoded) for each in effects for one in (each.written.old, each.written.new) if one)
