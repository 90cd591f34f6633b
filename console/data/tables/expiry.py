"""Paces the expiry of items: the tables with a TTL take turns, within a fixed share of the worker's time.

Where each table's pass has got to is only kept in memory. A worker begins at a random place, or one that
never lasted a whole pass would never come to the last items.
"""

import logging
import os
import time
from collections import deque
from dataclasses import dataclass, field

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from storeengine import regions
from storeengine.errors import RequestError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.operations.storage.expiry import delete_expired, find_expired

RUN_S = 0.5

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _Pass:
    after: ItemKey | None = field(default_factory=lambda: ItemKey(os.urandom(8)))
    turn_at: float = 0.0


_passes: dict[int, _Pass] = {}


def expire_items() -> None:
    runtime.run(_take_turns)


async def _take_turns(cluster: ClusterClient) -> None:
    tables = [
        table for table in cluster.catalog.tables if table.takes_requests and table.definition.ttl_attribute
    ]
    for gone in _passes.keys() - {table.id for table in tables}:
        del _passes[gone]
    waiting = deque(sorted(tables, key=lambda table: _passes.setdefault(table.id, _Pass()).turn_at))
    deadline = time.monotonic() + RUN_S
    while waiting and time.monotonic() < deadline:
        table = waiting.popleft()
        try:
            if await _take_turn(cluster, table, _passes[table.id]):
                waiting.append(table)
        except RequestError as error:
            logger.info("Expiry in table %s will be tried again: %s", table.name, error)


async def _take_turn(cluster: ClusterClient, table: Table, progress: _Pass) -> bool:
    """Returns whether more expired items are likely to follow at once."""
    progress.turn_at = time.monotonic()
    step = await find_expired(cluster.stores.acting_from(None), table, progress.after)
    progress.after = step.last
    if not step.expired:
        return False
    # Switching TTL off changes no schema, so no node would refuse a delete on the word of an old cache.
    with regions.place_of(table):
        current = await cluster.catalog.table(table.name, fresh=True)
    if current is None or current.id != table.id:
        return False
    await delete_expired(cluster.stores, current, step.expired)
    return step.last is not None
