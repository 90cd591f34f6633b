"""What a Query or Scan reads from: a table, or one of its indexes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from storeengine.errors import ValidationError
from storeengine.items.indexes import index_key, projected_names
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, IndexKeys, Table
from storeengine.items.types import Item
from storeengine.operations.plans.index_checks import check_index_keys
from storeengine.operations.requests.keys import check_key_shape, exact_key, key_attributes
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.storage.rows import is_in_segment, row_id
from storeengine.operations.storage.store import Segment


@dataclass(frozen=True, slots=True)
class Source:
    table: Table
    index: Index | None = None

    @classmethod
    def of(cls, table: Table, index_name: str | None) -> Self:
        if index_name is None:
            return cls(table)
        index = next((each for each in table.definition.live_indexes if each.name == index_name), None)
        if index is None:
            raise ValidationError(f"The table does not have the specified index: {index_name}")
        if index.state == "building":
            raise ValidationError(f"Cannot read from backfilling global secondary index: {index_name}")
        return cls(table, index)

    @property
    def keys(self) -> IndexKeys:
        """The attributes that it is ordered by."""
        if self.index is not None:
            return self.index.keys
        attributes = self.table.definition.keys.attributes
        return IndexKeys(attributes[:1], attributes[1:])

    @property
    def held_names(self) -> frozenset[str] | None:
        """The attributes that it holds, or None if it holds all."""
        return None if self.index is None else projected_names(self.table.definition.keys, self.index)

    @property
    def cursor_names(self) -> list[str]:
        """Index keys need not be unique, so a cursor holds the table's key as well."""
        attributes = self.keys.attributes + self.table.definition.keys.attributes
        return list(dict.fromkeys(attribute.name for attribute in attributes))

    def cursor(self, item: Item) -> Item:
        return {name: item[name] for name in self.cursor_names}

    def position(self, cursor: Item) -> ItemKey:
        """Where a cursor from a request points."""
        definition = self.table.definition
        if self.index is None:
            return exact_key(definition.keys, cursor)
        check_key_shape({*self.index.keys.attributes, *definition.keys.attributes}, cursor)
        exact_key(definition.keys, key_attributes(definition.keys, cursor))
        key = index_key(definition.keys, self.index, cursor)
        if key is None:
            check_index_keys(definition, cursor)
            raise RuntimeError(f"A cursor passed its checks, but has no place in {self.index.name}")
        return key

    def is_ahead(self, key: ItemKey, after: ItemKey | None, segment: Segment) -> bool:
        """Whether a Scan of the segment that resumes past `after` has yet to come to the key."""
        is_later = after is None or self.row(key) > self.row(after)
        return is_later and is_in_segment(self.table, self.index, key, segment)

    def row(self, key: ItemKey) -> bytes:
        """Its entries are read in the order of these."""
        return row_id(self.table, self.index, key).key

    def lacks(self, names: Collection[str]) -> list[str]:
        held = self.held_names
        return [] if held is None else [name for name in dict.fromkeys(names) if name not in held]

    def must_fetch(self, *, whole: bool, shown: Collection[str], filtered: Collection[str]) -> bool:
        """Whether a read that wants these attributes, or `whole` items, has to get them from the table.

        Only a local index can do that. A global one refuses to show them, and filters without them.
        """
        if self.index is None or self.index.projection == "ALL":
            return False
        if not self.index.is_global:
            return whole or bool(self.lacks([*shown, *filtered]))
        name = self.index.name
        if whole:
            raise invalid(
                f"Select type ALL_ATTRIBUTES is not supported for global secondary index {name} "
                "because its projection type is not ALL"
            )
        if lacking := self.lacks(shown):
            raise invalid(f"Global secondary index {name} does not project [{', '.join(lacking)}]")
        return False
