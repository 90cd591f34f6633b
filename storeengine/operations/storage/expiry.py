"""Deleting the items whose time to live has run out. It goes past the meter, so it is free."""

import time
from contextlib import aclosing, suppress
from dataclasses import dataclass
from decimal import Decimal

from storeengine.errors import TransactionConflictError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item
from storeengine.leader.coordinator import all_of
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage.store import ItemStore, Stores

OLDEST_EXPIRY_S = (5 * 365 + 1) * 24 * 3600
"""A time further back than five years is taken for a mistake, and its item is kept."""

STEP_ITEMS = 2000
STEP_BYTES = 4 << 20
STEP_DELETES = 64


@dataclass(frozen=True, slots=True)
class Step:
    """What one look at a table found. `last` is where to go on from, or None at the table's end."""

    expired: list[ItemKey]
    last: ItemKey | None


def is_expired(table: Table, item: Item, now: float) -> bool:
    attribute = table.definition.ttl_attribute
    number = None if attribute is None else item.get(attribute, {}).get("N")
    return number is not None and now - OLDEST_EXPIRY_S < Decimal(number) < now


async def find_expired(store: ItemStore, table: Table, after: ItemKey | None) -> Step:
    """Read a bounded piece of the table. The read may be stale, since the deletes check again."""
    now, expired = time.time(), []
    items_left, bytes_left = STEP_ITEMS, STEP_BYTES
    async with aclosing(store.scan(table, after, consistent=False, wanted=STEP_ITEMS)) as found:
        async for stored in found:
            item = stored.decode()
            if is_expired(table, item, now):
                expired.append(key_of_item(table.definition.keys, item))
            items_left, bytes_left = items_left - 1, bytes_left - stored.size
            if items_left == 0 or bytes_left <= 0 or len(expired) == STEP_DELETES:
                return Step(expired, key_of_item(table.definition.keys, item))
    return Step(expired, None)


async def delete_expired(stores: Stores, table: Table, keys: list[ItemKey]) -> None:
    """Delete those of the items that are still expired, and that no transaction holds."""

    def decide(stored: StoredItem | None) -> StoredItem | None:
        return None if stored is None or is_expired(table, stored.decode(), time.time()) else stored

    async def delete(key: ItemKey) -> None:
        with suppress(TransactionConflictError):
            await stores.acting_from(None).change(table, key, decide, by_expiry=True)

    await all_of(map(delete, keys))
