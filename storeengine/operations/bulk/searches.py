"""A Query or Scan as a bulk edit uses it: to find whole items, and to tell whether one still matches."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.items.indexes import index_key
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item
from storeengine.leader.coordinator import all_of
from storeengine.operations.metering.meter import Meter
from storeengine.operations.plans.reads import GetPlan, View
from storeengine.operations.queries.pages import QueryPlan, ScanPlan, parse_search
from storeengine.operations.queries.sources import Source
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.requests.pacing import paced
from storeengine.operations.storage.store import ItemStore

FETCHED_AT_ONCE = 50
_PAGE_ITEMS = 2000

_MEMBERS = frozenset(
    {
        *("TableName", "IndexName", "KeyConditionExpression", "FilterExpression", "Segment", "TotalSegments"),
        *("ExpressionAttributeNames", "ExpressionAttributeValues"),
        # These say only how the results are shown.
        *("ProjectionExpression", "Select", "ScanIndexForward", "ConsistentRead", "ReturnConsumedCapacity"),
    }
)


class Search:
    def __init__(self, operation: str, table_name: str, request: Document) -> None:
        """Unlike DynamoDB it refuses what it does not know: a misspelt filter would match everything."""
        if others := sorted(request.keys() - _MEMBERS):
            raise ValidationError(
                f"A bulk edit acts on all that its {operation} matches, and takes no {others[0][:64]!a}."
            )
        if request.get("TableName", table_name) != table_name:
            raise ValidationError(f"TableName differs from the table in the path, {table_name}.")
        self._spec = parse_search(operation, table_name, request)
        self._filter = self._spec.paging.filter

    def matcher(self, table: Table) -> Callable[[Item], bool]:
        """Whether the search would find an item. Raises ValidationError if it does not fit the table."""
        plan, keys = self._plan(table, None), table.definition.keys
        index = plan.reader.source.index
        held = plan.reader.source.held_names if index and index.is_global else None

        def matches(item: Item) -> bool:
            place = key_of_item(keys, item) if index is None else index_key(keys, index, item)
            seen = item if held is None else {name: value for name, value in item.items() if name in held}
            return place is not None and plan.covers(place) and self._passes(seen)

        return matches

    async def page(
        self, table: Table, after: Item | None, store: ItemStore, meter: Meter
    ) -> tuple[list[StoredItem], Item | None]:
        """Some of the matches as whole items, and the next `after`."""
        plan = self._plan(table, after)
        page = await plan.run(store, meter)
        found = [one async for one in paced(page.items) if self._filter is None or self._passes(one.decode())]
        if _lacks_attributes(plan.reader.source):
            fetched = await fetch(table, [one.decode() for one in found], store, meter)
            found = [one for one in fetched if one is not None]
        return found, page.last_key

    def _passes(self, item: Item) -> bool:
        return self._filter is None or self._filter.matches(item)

    def _plan(self, table: Table, after: Item | None) -> QueryPlan | ScanPlan:
        source = Source.of(table, self._spec.paging.index_name)
        is_global = source.index is not None and source.index.is_global
        paging = replace(
            self._spec.paging,
            view=View(not is_global, None),
            start=after,
            limit=FETCHED_AT_ONCE if _lacks_attributes(source) else _PAGE_ITEMS,
            whole_items=not is_global,
        )
        return replace(self._spec, paging=paging).plan(table)


async def fetch(
    table: Table, keys: Sequence[Item], store: ItemStore, meter: Meter
) -> list[StoredItem | None]:
    """They are admitted as one, like a page, so that a table with little capacity gets through them too."""
    plans = [GetPlan(table, key_of_item(table.definition.keys, key), True) for key in keys]
    meter.admit_read(table)
    found = await all_of(store.get(table, plan.key, consistent=True) for plan in plans)
    for plan, stored in zip(plans, found, strict=True):
        plan.charge(meter, stored)
    return found


def _lacks_attributes(source: Source) -> bool:
    return source.index is not None and source.index.is_global and source.held_names is not None
