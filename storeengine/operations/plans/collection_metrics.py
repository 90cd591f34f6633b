"""ItemCollectionMetrics: the sizes of the partitions written to, in tables with local indexes."""

import asyncio
from collections.abc import Iterable

from storeengine.errors import UnavailableError
from storeengine.items.types import Document
from storeengine.operations.plans.writes import WritePlan
from storeengine.operations.storage.store import ItemStore


async def collection_metrics(
    store: ItemStore, request: Document, plans: Iterable[WritePlan], *, by_table: bool = True
) -> Document:
    """The members to add to the reply, if any. A write of one item does not report `by_table`."""
    if request.get("ReturnItemCollectionMetrics") != "SIZE":
        return {}
    collections = {
        (plan.table.id, plan.key.partition): plan for plan in plans if plan.table.definition.local_indexes
    }.values()
    measured = await asyncio.gather(*(_measure(store, plan) for plan in collections))
    tables: dict[str, list[Document]] = {}
    for plan, metrics in zip(collections, measured, strict=True):
        if metrics is not None:
            if not by_table:
                return {"ItemCollectionMetrics": metrics}
            tables.setdefault(plan.table.name, []).append(metrics)
    return {"ItemCollectionMetrics": tables} if tables else {}


async def _measure(store: ItemStore, plan: WritePlan) -> Document | None:
    try:
        gigabytes = await store.collection_gb(plan.table, plan.key.partition)
    except UnavailableError:
        # The write has happened, and this error would tell the caller that it has not.
        return None
    name = plan.table.definition.keys.partition.name
    return {
        "ItemCollectionKey": {name: plan.named[name]},
        "SizeEstimateRangeGB": [float(gigabytes), gigabytes + 1.0],
    }
