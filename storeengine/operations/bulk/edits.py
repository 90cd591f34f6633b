"""What a bulk edit or an undo makes of one item. Its preview and its writes both ask here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Protocol, Self, TypeAlias

from msgspec import Struct

from storeengine.errors import ConditionFailedError, ValidationError
from storeengine.expressions import Update
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item
from storeengine.leader.coordinator import Coordinator
from storeengine.nodes import series
from storeengine.operations.bulk.searches import Search
from storeengine.operations.history.window import require_history
from storeengine.operations.plans.leader_only import LeaderOnly
from storeengine.operations.plans.writes import PutSpec, Revision, check_updated_keys
from storeengine.operations.requests.keys import exact_key
from storeengine.operations.requests.parameters import ExpressionParameters
from storeengine.operations.requests.shapes import Structure
from storeengine.operations.storage.history_rows import history_id, name_of
from storeengine.operations.storage.rows import row_id, schema_of

ABSENT = "It does not exist."
NO_MATCH = "It no longer matches."
UNCHANGED = "It is as wanted already."
WRITTEN_SINCE = "It was written again since."

_UPDATE = ExpressionParameters("UpdateExpression")


class Target(Struct, array_like=True, omit_defaults=True):
    """An item that a preview has counted. The control database keeps these while the job lasts."""

    key: Item
    size_bytes: int = 0
    """The larger of its sizes before and after."""
    changed_us: int = 0
    """An undo's: the time of the last change that it reverts."""
    digest: bytes = b""
    """An undo's: of what that change left."""
    restored: bytes | None = None
    """An undo's: what it puts back."""


Outcome: TypeAlias = Callable[[Target, StoredItem | None], StoredItem | None]
"""Gives an item's next state. It raises ConditionFailedError to skip it, or another error if it fails."""


class Edit(Protocol):
    def fitted(self, table: Table) -> Outcome:
        """Raises a RequestError if it cannot be done on the table as that now is."""

    async def checked(
        self, table: Table, coordinator: Coordinator, range_id: int, targets: Sequence[Target]
    ) -> Outcome:
        """The same, just before these items are written."""


@dataclass(frozen=True, slots=True)
class Rewrite:
    """Without a `search`, any item that exists matches. Without an `update`, it is deleted."""

    search: Search | None
    update: Update | None

    @classmethod
    def parse(cls, table_name: str, request: Document) -> Self:
        operation = next((name for name in ("Query", "Scan") if name in request), None)
        search = Search(operation, table_name, request[operation]) if operation else None
        if (update := request.get("Update")) is None:
            return cls(search, None)
        if update.get("UpdateExpression") is None or update.keys() - _UPDATE.shapes.keys():
            raise ValidationError("Update takes an UpdateExpression, with only its names and values.")
        Structure(_UPDATE.shapes).validate(update)
        return cls(search, _UPDATE.parse(update).update)

    def fitted(self, table: Table) -> Outcome:
        LeaderOnly.BULK_EDITS.refuse_on(table.definition)
        matches = self.search and self.search.matcher(table)
        if self.update is not None:
            check_updated_keys(table.definition, self.update)

        def outcome(target: Target, old: StoredItem | None) -> StoredItem | None:
            if old is None:
                raise ConditionFailedError(ABSENT)
            item = old.decode()
            if matches and not matches(item):
                raise ConditionFailedError(NO_MATCH)
            new = Revision(target.key, self.update).apply(table.definition, item) if self.update else None
            return _if_different(old, new)

        return outcome

    async def checked(self, table: Table, *_: object) -> Outcome:
        return self.fitted(table)


@dataclass(frozen=True, slots=True)
class Undo:
    serial: int
    """Of the history that its targets come from."""

    @staticmethod
    def target(key: Item, before: StoredItem | None, after: StoredItem | None, changed_us: int) -> Target:
        return Target(key, 0, changed_us, _digest(after), before.encoded if before else None)

    def fitted(self, table: Table) -> Outcome:
        require_history(table, self.serial)

        def outcome(target: Target, old: StoredItem | None) -> StoredItem | None:
            if _digest(old) != target.digest:
                raise ConditionFailedError(WRITTEN_SINCE)
            if target.restored is None:
                return _if_different(old, None)
            new = StoredItem(target.restored)
            # An index that was added since may refuse it.
            PutSpec(table.name, new.decode(), new).plan(table)
            return _if_different(old, new)

        return outcome

    async def checked(
        self, table: Table, coordinator: Coordinator, range_id: int, targets: Sequence[Target]
    ) -> Outcome:
        """Only the history shows an item that has been changed and then changed back."""
        outcome = self.fitted(table)
        rows = [row_id(table, None, exact_key(table.definition.keys, one.key)) for one in targets]
        spans = [
            series.first_after(history_id(table), name_of(row.key), one.changed_us)
            for row, one in zip(rows, targets, strict=True)
        ]
        found = await coordinator.read(
            coordinator.caller(), range_id, schema_of(table), spans, consistent=True
        )
        written = [one.key for one, later in zip(targets, found, strict=True) if later]

        def unless_written(target: Target, old: StoredItem | None) -> StoredItem | None:
            if target.key in written:
                raise ConditionFailedError(WRITTEN_SINCE)
            return outcome(target, old)

        return unless_written


def _if_different(old: StoredItem | None, new: StoredItem | None) -> StoredItem | None:
    if old is new or (old and new and old.same_as(new)):
        raise ConditionFailedError(UNCHANGED)
    return new


def _digest(item: StoredItem | None) -> bytes:
    return blake2b(item.encoded, digest_size=16).digest() if item else b""
