"""A file has one item for each key, so an export is refused rather than drop a leaderless sibling."""

from collections.abc import Iterable

import orjson

from console.common.files.errors import FileError
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leaderless.merging import Reading
from storeengine.leaderless.replicas import settings_of
from storeengine.operations.backups.storage import unpack_versions
from storeengine.operations.requests.keys import key_attributes

_NAMED_CHARACTERS = 500
"""A transfer's error is cut off at a length, and must still say what to do."""


class Siblings:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._count = 0
        self._named: list[str] = []

    def items_of(self, packed_rows: Iterable[bytes]) -> list[StoredItem]:
        """Each row's item under the table's merge rule. Those with several are noted instead."""
        rule, found = settings_of(self._table).merge, []
        for packed in packed_rows:
            items = Reading.of(rule, unpack_versions(b"", packed)).items
            if any(other.decode() != items[0].decode() for other in items[1:]):
                self._note(items[0])
            else:
                found += items[:1]
        return found

    def refuse_any(self) -> None:
        if not self._count:
            return
        unnamed = self._count - len(self._named)
        raise FileError(
            f"Nothing was exported: a file holds one version of an item, and {self._count:,} of the items of "
            f"{self._table.name} {'has' if self._count == 1 else 'have'} concurrent versions. Resolve them, "
            f"or take a backup, which keeps them all. The keys: {', '.join(self._named)}"
            + (f", and {unnamed:,} more." if unnamed else ".")
        )

    def _note(self, item: StoredItem) -> None:
        key = orjson.dumps(key_attributes(self._table.definition.keys, item.decode())).decode()
        if not self._named or len(", ".join([*self._named, key])) <= _NAMED_CHARACTERS:
            self._named.append(key)
        self._count += 1
