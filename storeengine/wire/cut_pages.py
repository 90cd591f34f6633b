"""The `short-page` and `empty-page` faults. A caller that follows the cursors still gets every item once."""

from collections.abc import Iterator
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

from storeengine.errors import RequestError
from storeengine.items.keys import ItemKey, key_bytes, key_value
from storeengine.items.schema import Table
from storeengine.items.types import Item, Value
from storeengine.items.values import parse_item
from storeengine.operations.metering.meter import Meter
from storeengine.operations.partiql.cursors import Cursor
from storeengine.operations.partiql.selects import Selection, SelectPlan
from storeengine.operations.plans.reads import GetPlan
from storeengine.operations.queries.page_reader import Page
from storeengine.operations.queries.pages import QueryPlan, ScanPlan
from storeengine.operations.storage.store import ItemStore

Paged: TypeAlias = QueryPlan | ScanPlan | SelectPlan

_MAX_GUESSES = 1000


def can_shorten(plan: Paged, entries: int) -> bool:
    if isinstance(plan, SelectPlan) and len(plan.reads) == 1 and isinstance(_first_read(plan), GetPlan):
        return False
    return plan.reader.limit is None or entries < plan.reader.limit


def shortened(plan: Paged, entries: int) -> Paged:
    if isinstance(plan, SelectPlan):
        return replace(plan, paging=replace(plan.paging, limit=entries))
    return replace(plan, reader=replace(plan.reader, limit=entries))


def can_empty(spec: Any, plan: Paged) -> bool:
    """DynamoDB never begins a Query with an empty page, unless a filter has emptied it."""
    read = _first_read(plan)
    if isinstance(read, GetPlan):
        return False
    if isinstance(plan, SelectPlan):
        keys = {attribute.name for attribute in plan.reader.source.keys.attributes}
        is_filtered = plan.paging.filter is not None and not plan.paging.filter.attributes <= keys
        return isinstance(read, ScanPlan) or is_filtered or spec.cursor != Cursor()
    return isinstance(read, ScanPlan) or spec.paging.filter is not None or spec.paging.start is not None


@dataclass(frozen=True, slots=True)
class Emptied:
    """Ends the page at a key that no item has, just before the first that it would have read.

    Paginators refuse to be given the same cursor twice, so the one that was sent will not do. If there is no
    room for such a key, the page ends after one item. An empty page costs what a read of nothing does.
    """

    plan: Paged

    @property
    def table(self) -> Table:
        return self.plan.table

    async def run(self, store: ItemStore, meter: Meter) -> Page | Selection:
        plan, read = self.plan, _first_read(self.plan)
        if isinstance(read, GetPlan):
            return await plan.run(store, meter)
        source, numbers = read.reader.source, list(plan.reads) if isinstance(plan, SelectPlan) else []
        async with aclosing(replace(read, reader=replace(read.reader, limit=1)).entries(store)) as entries:
            first = await anext(entries, None)
        key = None if first is None else _key_before(read, source.cursor(first.decode()))
        if key is None and (first is not None or len(numbers) < 2):
            return await shortened(plan, 1).run(store, meter)
        partition = read.partition if isinstance(read, QueryPlan) else None
        meter.admit_read(read.table, source.index, partition)
        meter.read(read.table, 0, consistent=read.reader.consistent, index=source.index, partition=partition)
        if not numbers:
            return Page([], key)
        return Selection([], Cursor(numbers[0], key) if key else Cursor(numbers[1]), key)


def _first_read(plan: Paged) -> GetPlan | QueryPlan | ScanPlan:
    return next(iter(plan.reads.values())) if isinstance(plan, SelectPlan) else plan


def _key_before(read: QueryPlan | ScanPlan, first: Item) -> Item | None:
    source = read.reader.source
    first_key = source.position(first)
    first_row, is_forward = source.row(first_key), isinstance(read, ScanPlan) or read.forward
    near = ({**first, name: other} for name, value in first.items() for other in _neighbours(value))
    far = (
        {**first, name: other} for name in _hashed_names(read, first_key) for other in _strangers(first[name])
    )
    for guess in chain(near, far):
        with suppress(RequestError):
            # It is checked as it will be when it comes back.
            cursor = parse_item(guess)
            key = source.position(cursor)
            row = source.row(key)
            if (row < first_row if is_forward else row > first_row) and read.covers(key):
                return cursor
    return None


def _hashed_names(read: QueryPlan | ScanPlan, first: ItemKey) -> Iterator[str]:
    """Partitions are ordered by their hashes, as are a global index's entries with equal keys."""
    source = read.reader.source
    if isinstance(read, ScanPlan) and (read.after is None or read.after.partition != first.partition):
        yield source.keys.partition[0].name
    elif source.index is not None and source.index.is_global:
        yield read.table.definition.keys.partition.name


def _neighbours(value: Value) -> Iterator[Value]:
    if "N" in value:
        # A caller may well read a whole number into an integer, so no digit is added to one.
        whole, _, fraction = value["N"].partition(".")
        yield from ({"N": f"{int(whole + fraction) + step}E-{len(fraction)}"} for step in (-1, 1))
        return
    kind, content = next(iter(value)), key_bytes(value)
    lower = content[:-1] + bytes([max(content[-1] - 1, 0)]) + b"~"
    for other in (lower, content[:-1], content + b" "):
        with suppress(UnicodeDecodeError):
            yield key_value(kind, other)


def _strangers(value: Value) -> Iterator[Value]:
    kind = next(iter(value))
    for number in range(_MAX_GUESSES):
        yield {"N": str(number)} if kind == "N" else key_value(kind, b"%s-%d" % (key_bytes(value), number))
