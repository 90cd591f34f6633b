"""Runs requests on a table's samples, through the engine's own operations and meter. Nothing is kept."""

import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, cast

from console.designer.model.calls import Call
from console.designer.model.samples import MAX_SHOWN, Samples
from storeengine.capacity.throttler import Throttler
from storeengine.items.keys import ItemKey
from storeengine.items.schema import THROTTLING_TAG, Index, Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item
from storeengine.operations.catalogs.tables import Catalog
from storeengine.operations.context import Context
from storeengine.operations.dispatch import OPERATIONS
from storeengine.operations.metering.meter import Meter
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage.store import Decide, ItemStore, SortInterval, TransactionPart, Written

_REGION = "local"


@dataclass(slots=True)
class _Stage:
    """As much of a catalog and a store as requests on items use."""

    only_table: Table
    samples: Samples
    absent: set[ItemKey]
    """What the request puts is taken to be new, as it is in the estimate."""
    written: list[Item] = field(default_factory=list)

    async def table(self, name: str, *, fresh: bool = False) -> Table:
        return self.only_table

    async def get(self, table: Table, key: ItemKey, **_: Any) -> StoredItem | None:
        found = None if key in self.absent else self.samples.items.get(key)
        return found[0].stored if found else None

    async def get_together(self, keys: Sequence[tuple[Table, ItemKey]]) -> list[StoredItem | None]:
        return [await self.get(table, key) for table, key in keys]

    async def change(self, table: Table, key: ItemKey, decide: Decide) -> Written:
        old = await self.get(table, key)
        new = decide(old)
        if shown := new or old:
            self.written.append(shown.decode())
        return Written(old, new)

    async def replace(self, table: Table, key: ItemKey, item: StoredItem | None) -> Written:
        return await self.change(table, key, lambda _: item)

    async def transact(self, parts: Sequence[TransactionPart], token: object) -> list[Written]:
        return [await self.change(part.table, part.key, part.decide) for part in parts]

    async def query(
        self,
        table: Table,
        partition: bytes,
        interval: SortInterval,
        *,
        forward: bool,
        index: Index | None,
        **_: Any,
    ) -> AsyncGenerator[StoredItem, None]:
        rows = self.samples.rows[index.name if index else None]
        for row in rows if forward else reversed(rows):
            is_inside = interval.low <= row.key.sort and (
                interval.high is None or row.key.sort < interval.high
            )
            if row.key.partition == partition and is_inside:
                yield row.stored

    async def scan(
        self, table: Table, after: None, *, index: Index | None, **_: Any
    ) -> AsyncGenerator[StoredItem, None]:
        for row in self.samples.rows[index.name if index else None]:
            yield row.stored


async def rehearse(table: Table, samples: Samples, call: Call) -> Document:
    """The first page that a read finds, or what a write leaves or deletes. Raises what the endpoint would."""
    unthrottled = replace(table, definition=replace(table.definition, tags={THROTTLING_TAG: "off"}))
    is_read = call.operation.endswith(("GetItem", "GetItems"))
    puts = (target.item for target in call.targets if target.action == "put" and not is_read)
    stage = _Stage(unthrottled, samples, {key_of_item(table.definition.keys, item) for item in puts})
    with closing(Meter(Throttler(time.monotonic), _REGION)) as meter:
        context = Context(cast("Catalog", stage), cast("ItemStore", stage), meter, _REGION, "")
        reply = await OPERATIONS[call.operation](context, {**call.request, "ReturnConsumedCapacity": "TOTAL"})
    items = stage.written or _found(reply)
    consumed = reply["ConsumedCapacity"]
    return {
        "items": items[:MAX_SHOWN],
        "count": len(items),
        "scanned": reply.get("ScannedCount", len(items)),
        "units": (consumed[0] if isinstance(consumed, list) else consumed)["CapacityUnits"],
    }


def _found(reply: Document) -> list[Item]:
    responses = reply.get("Responses", [reply])
    if isinstance(responses, dict):
        return [item for items in responses.values() for item in items]
    return reply.get("Items") or [
        response["Item"] for response in responses if response and "Item" in response
    ]
