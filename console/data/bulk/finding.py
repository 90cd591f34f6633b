"""Finding the items of a bulk edit or an undo, a page at a time. Reads are metered, and wait for capacity."""

import json
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.data.bulk.models import BulkEdit
from console.data.bulk.writing import PASSING, require_open
from console.data.transfers.watch import Watch
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item
from storeengine.operations.bulk import searches
from storeengine.operations.bulk.edits import Rewrite, Target, Undo
from storeengine.operations.context import Context
from storeengine.operations.history.changes import Change, Changes, Selection
from storeengine.operations.history.reading import History
from storeengine.operations.requests.keys import exact_key, key_attributes

T = TypeVar("T")

_CHANGES_AT_ONCE = 500


class Found(NamedTuple):
    target: Target
    item: StoredItem | None
    is_overwritten: bool = False


class Finder:
    def __init__(self, edit: BulkEdit, watch: Watch) -> None:
        self.read_units = 0.0
        self._edit = edit
        self._watch = watch
        self._keys: list[Item] | None = json.loads(edit.keys_json)

    def pages(self) -> Iterator[list[Found]]:
        """An item that moves within an index meanwhile may come twice."""
        if self._edit.kind == BulkEdit.Kind.UNDO:
            return self._changed()
        search = Rewrite.parse(self._edit.table, self._edit.request).search
        return self._matching(search) if search else self._named(self._keys or [])

    def _matching(self, search: searches.Search) -> Iterator[list[Found]]:
        async def page(
            after: Item | None, table: Table, _: ClusterClient, context: Context
        ) -> tuple[list[StoredItem], Item | None]:
            return await search.page(table, after, context.store, context.meter)

        schema, after = self._watch.table().definition.keys, None
        while True:
            items, after = self._read(partial(page, after))
            yield [Found(Target(key_attributes(schema, one.decode())), one) for one in items]
            if after is None:
                return

    def _named(self, keys: list[Item]) -> Iterator[list[Found]]:
        async def fetch(
            some: list[Item], table: Table, _: ClusterClient, context: Context
        ) -> list[StoredItem | None]:
            return await searches.fetch(table, some, context.store, context.meter)

        for start in range(0, len(keys), searches.FETCHED_AT_ONCE):
            some = keys[start : start + searches.FETCHED_AT_ONCE]
            yield list(map(Found, map(Target, some), self._read(partial(fetch, some))))

    def _changed(self) -> Iterator[list[Found]]:
        request, schema = self._edit.request, self._watch.table().definition.keys
        keys = None if self._keys is None else frozenset(exact_key(schema, key) for key in self._keys)
        selection = Selection(request["after_us"], request["through_us"], request["by"], keys)

        async def page(
            cursor: str | None, table: Table, cluster: ClusterClient, _: Context
        ) -> tuple[list[Change], str | None]:
            Undo(request["serial"]).fitted(table)
            history = History(cluster.stores.intents, table)
            return await Changes(history, selection).page(cursor, _CHANGES_AT_ONCE)

        cursor = None
        while True:
            changes, cursor = self._read(partial(page, cursor))
            yield [
                Found(
                    Undo.target(one.key, one.before, one.after, one.last_us),
                    one.after,
                    one.overwritten_by is not None,
                )
                for one in changes
            ]
            if cursor is None:
                return

    def _read(self, read: Callable[[Table, ClusterClient, Context], Awaitable[T]]) -> T:
        async def metered(table: Table, cluster: ClusterClient) -> T:
            async def work(context: Context) -> T:
                found = await read(require_open(table), cluster, context)
                self.read_units += sum(units for *_, units in context.meter.charges.get(table.name, ()))
                return found

            return await cluster.operations.serve(work)

        while True:
            self._watch.look()
            try:
                found = runtime.run(partial(metered, self._watch.table()))
            except PASSING as error:
                self._watch.wait_out(error)
            else:
                self._watch.made_progress()
                return found
