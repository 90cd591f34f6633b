"""The values that one item has held within its table's window."""

from typing import NamedTuple

from storeengine.items.keys import ItemKey
from storeengine.items.stored import StoredItem
from storeengine.nodes.series import END_OF_TIME
from storeengine.operations.history.reading import History, Version


class Timeline(NamedTuple):
    since_us: int
    """When the window begins."""
    versions: list[Version]
    """Newest first."""
    held: StoredItem | None
    """On the last page, what the item held when the window began."""
    has_more: bool


async def timeline_of(
    history: History, key: ItemKey, since_us: int, limit: int, before_us: int = END_OF_TIME
) -> Timeline:
    """Rows wait a while to be trimmed, and nothing of those before the window may show."""
    found, held, has_more = await history.versions(key, limit, max(before_us, since_us + 1))
    versions = [one for one in found if one.at_us > since_us]
    if len(versions) < len(found):
        held, has_more = found[len(versions)].new, False
    if has_more or (held and len(versions) == limit):
        return Timeline(since_us, versions, None, has_more=True)
    return Timeline(since_us, versions, held, has_more=False)
