"""A restored counter is behind the numbers that were given out after its copy, so it arrives paused."""

from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.items.schema import Table
from storeengine.items.sizes import item_size
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item
from storeengine.sequences.records import TABLE, Counter


def as_restored(table: Table, stored: StoredItem) -> StoredItem:
    """What a restore stores in place of any table's item."""
    if table.name != TABLE:
        return stored
    item = as_imported(table, stored.decode())
    return StoredItem.of(item, item_size(item))


def as_imported(table: Table, item: Item) -> Item:
    """An exported file is an older copy too."""
    if table.name != TABLE or not Counter.is_key_of(item):
        return item
    try:
        return item | replace(Counter.of(item), is_paused=True).item()
    except ValidationError:
        # A damaged counter gives no numbers either.
        return item
