"""The `short-page` and `empty-page` faults. A caller that follows the cursors still gets every item once."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

from storeengine.errors import RequestError
from storeengine.items.keys import key_bytes, key_value
from storeengine.items.schema import Table
from storeengine.items.types import Item, Value
from storeengine.operations.metering.meter import Meter
from storeengine.operations.partiql.cursors import Cursor
from storeengine.operations.partiql.selects import Selection, SelectPlan
from storeengine.operations.plans.reads import GetPlan
from storeengine.operations.queries.page_reader import Page
from storeengine.operations.queries.pages import QueryPlan, ScanPlan
from storeengine.operations.storage.store import ItemStore

Paged: TypeAlias = QueryPlan | ScanPlan | SelectPlan

_MAX_GUESSES = 2000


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
    room for such a key, the page ends after one item.
    """

    plan: Paged

    @property
    def table(self) -> Table:
        return self.plan.table

    async def run(self, store: ItemStore, meter: Meter) -> Page | Selection:
        first = await shortened(self.plan, 1).run(store, meter)
        if isinstance(first, Page):
            key = first.last_key and _key_before(_first_read(self.plan), first.last_key)
            return Page([], key) if key else first
        if not (isinstance(self.plan, SelectPlan) and (cursor := first.cursor) and cursor.after):
            return first
        key = _key_before(self.plan.reads[cursor.read_number], cursor.after)
        return Selection([], Cursor(cursor.read_number, key), key) if key else first


def _first_read(plan: Paged) -> GetPlan | QueryPlan | ScanPlan:
    return next(iter(plan.reads.values())) if isinstance(plan, SelectPlan) else plan


def _key_before(read: GetPlan | QueryPlan | ScanPlan, first: Item) -> Item | None:
    if isinstance(read, GetPlan):
        return None
    source = read.reader.source
    first_row, is_forward = source.row(source.position(first)), isinstance(read, ScanPlan) or read.forward
    near = ({**first, name: other} for name, value in first.items() for other in _neighbours(value))
    # Partitions are ordered by their hashes, as are an index's entries with equal keys.
    hashed = (
        source.keys.partition[0] if isinstance(read, ScanPlan) else read.table.definition.keys.partition
    ).name
    far = ({**first, hashed: other} for other in _strangers(first[hashed]))
    for guess in chain(near, far):
        with suppress(RequestError):
            key = source.position(guess)
            row = source.row(key)
            if read.covers(key) and (row < first_row if is_forward else row > first_row):
                return guess
    return None


def _neighbours(value: Value) -> Iterator[Value]:
    if "N" in value:
        # A caller may well read a whole number into an integer.
        if value["N"].removeprefix("-").isdigit():
            yield from ({"N": str(int(value["N"]) + step)} for step in (-1, 1))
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
