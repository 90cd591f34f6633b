"""An item as a row holds it: its size in four bytes, then its JSON.

Bytes, because `jsonb` rejects U+0000. The size travels along so that a read is metered without parsing.
"""

from typing import Self

import orjson
from msgspec import Struct

from storeengine.items.types import Item
from storeengine.items.values import equal

_SIZE_BYTES = 4


class StoredItem(Struct, frozen=True):
    encoded: bytes

    @classmethod
    def of(cls, item: Item, size: int) -> Self:
        return cls(size.to_bytes(_SIZE_BYTES) + orjson.dumps(item))

    @property
    def size(self) -> int:
        """The item's size in bytes, as DynamoDB counts it."""
        return int.from_bytes(self.encoded[:_SIZE_BYTES])

    def decode(self) -> Item:
        item: Item = orjson.loads(self.encoded[_SIZE_BYTES:])
        return item

    def same_as(self, other: Self) -> bool:
        """Whether the two hold the same item, in whatever order of attributes and set members."""
        if self.encoded == other.encoded:
            return True
        return self.size == other.size and equal({"M": self.decode()}, {"M": other.decode()})
