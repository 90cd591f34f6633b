"""The item editor's write: it happens only if the whole item is still as the editor saw it."""

from dataclasses import dataclass
from typing import Any

from storeengine.errors import ValidationError
from storeengine.items.schema import Table
from storeengine.items.types import Item
from storeengine.items.values import equal, parse_item
from storeengine.operations.plans.writes import DeleteSpec, Guard, PutSpec, WritePlan
from storeengine.operations.requests.keys import exact_key


@dataclass(frozen=True, slots=True)
class _Unchanged:
    expected: Item

    def matches(self, item: Item) -> bool:
        return equal({"M": item}, {"M": self.expected})


class EditSpec:
    """Puts `item` at `key`, or deletes what is there if `item` is None. An `expected` of None is absence."""

    def __init__(self, table_name: str, key: Any, expected: Any, item: Any) -> None:
        self.table_name = table_name
        self._key = parse_item(key)
        guard = Guard(_Unchanged({} if expected is None else parse_item(expected)), shows_item=True)
        self._write = (
            DeleteSpec(table_name, self._key, guard)
            if item is None
            else PutSpec.of(table_name, parse_item(item), guard)
        )

    def plan(self, table: Table) -> WritePlan:
        plan = self._write.plan(table)
        if plan.key != exact_key(table.definition.keys, self._key):
            raise ValidationError("An item's key cannot be changed. Add a new item and delete this one.")
        return plan
