"""Writes to one item. Every write, whichever operation carries it, is validated and run from here."""

from typing import Protocol, Self

from msgspec import Struct

from storeengine.errors import ConditionFailedError, OutcomeUnknownError, ValidationError
from storeengine.expressions import Update
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.sizes import ITEM_TOO_LARGE, MAX_ITEM_BYTES, UPDATE_TOO_LARGE, item_size
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item
from storeengine.items.values import parse_item
from storeengine.operations.legacy.parameters import EitherParameters
from storeengine.operations.metering.meter import Effect, Meter
from storeengine.operations.plans.index_checks import check_index_keys, local_entries_size
from storeengine.operations.plans.leader_only import LeaderOnly, check_update
from storeengine.operations.requests.keys import exact_key, key_of_item
from storeengine.operations.requests.parameters import ExpressionParameters, Expressions, invalid
from storeengine.operations.requests.shapes import Attributes, Choice, Shape
from storeengine.operations.storage.store import ItemStore, Written

_CONDITION = ExpressionParameters("ConditionExpression")
_UPDATE = ExpressionParameters("UpdateExpression", "ConditionExpression")
# Only requests that write one item take the legacy parameters.
ANY_CONDITION = EitherParameters("ConditionExpression")
ANY_UPDATE = EitherParameters("UpdateExpression", "ConditionExpression")
_ON_FAILURE = {"ReturnValuesOnConditionCheckFailure": Choice(("ALL_OLD", "NONE"))}

# The members that each kind of write is parsed from, for the shapes of the requests that carry one.
PUT_MEMBERS: dict[str, Shape] = {"Item": Attributes(required=True), **_CONDITION.shapes, **_ON_FAILURE}
DELETE_MEMBERS: dict[str, Shape] = {"Key": Attributes(required=True), **_CONDITION.shapes, **_ON_FAILURE}
UPDATE_MEMBERS: dict[str, Shape] = {"Key": Attributes(required=True), **_UPDATE.shapes, **_ON_FAILURE}


class Predicate(Protocol):
    def matches(self, item: Item, /) -> bool:
        """An absent item is `{}`."""


class Guard(Struct, frozen=True):
    """What must hold of the current item for a write to happen.

    PartiQL's INSERT and UPDATE imply one. A leaderless table takes only those, as far as it can see.
    """

    predicate: Predicate
    shows_item: bool = False
    is_implied: bool = False

    def check(self, current: Item) -> None:
        if not self.predicate.matches(current):
            fields = {"Item": current} if self.shows_item and current else {}
            raise ConditionFailedError("The conditional request failed", **fields)


class Revision(Struct, frozen=True):
    """Makes an item from the current one, or from the bare key if there is none."""

    key: Item
    update: Update | None

    def apply(self, definition: TableDefinition, current: Item) -> StoredItem | None:
        item = current or self.key
        if self.update is not None:
            item = self.update.apply(item)
            if not (current or self.update.creates_item):
                return None
        stored = _stored(item, UPDATE_TOO_LARGE)
        if definition.indexes:
            check_index_keys(definition, item, self.update.attributes if self.update else ())
            _check_shared_size(definition, item, stored, UPDATE_TOO_LARGE)
        return stored


class WritePlan(Struct, frozen=True):
    """`outcome` is the item to store, None to delete, or how to make it from the current one.

    `named` is the key or the item as the request gave it.
    """

    table: Table
    key: ItemKey
    guard: Guard | None
    outcome: StoredItem | Revision | None
    named: Item

    def __post_init__(self) -> None:
        definition = self.table.definition
        if definition.replication is None:
            return
        if self.guard is not None and not self.guard.is_implied:
            LeaderOnly.CONDITIONS.refuse_on(definition)
        if isinstance(self.outcome, Revision) and self.outcome.update is not None:
            check_update(definition, self.outcome.update)

    def decide(self, stored: StoredItem | None) -> StoredItem | None:
        current = {} if stored is None else stored.decode()
        if self.guard is not None:
            self.guard.check(current)
        if isinstance(self.outcome, Revision):
            return self.outcome.apply(self.table.definition, current)
        return self.outcome

    async def run(self, store: ItemStore, meter: Meter) -> Written:
        meter.admit_write(self.table, self.key, None if isinstance(self.outcome, Revision) else self.outcome)
        if self.guard is None and not isinstance(self.outcome, Revision):
            written = await store.replace(self.table, self.key, self.outcome)
        else:
            written = await self._change(store, meter)
        meter.write(self.table, self.key, written)
        return written

    async def _change(self, store: ItemStore, meter: Meter) -> Written:
        seen: StoredItem | None = None
        decided: tuple[StoredItem | None, StoredItem | None] | None = None

        def decide(stored: StoredItem | None) -> StoredItem | None:
            nonlocal seen, decided
            seen = stored
            decided = stored, self.decide(stored)
            return decided[1]

        try:
            return await store.change(self.table, self.key, decide)
        except ConditionFailedError:
            meter.write(self.table, self.key, Written(seen, seen))
            raise
        except OutcomeUnknownError:
            if decided:
                meter.unconfirmed += (Effect(self.table, self.key, Written(*decided)),)
            raise


class PutSpec(Struct, frozen=True):
    table_name: str
    item: Item
    stored: StoredItem
    guard: Guard | None = None

    @classmethod
    def of(cls, table_name: str, item: Item, guard: Guard | None = None) -> Self:
        return cls(table_name, item, _stored(item, ITEM_TOO_LARGE), guard)

    @classmethod
    def parse(cls, table_name: str, request: Document, parameters: ExpressionParameters = _CONDITION) -> Self:
        return cls.of(table_name, parse_item(request["Item"]), _guard(request, parameters.parse(request)))

    def plan(self, table: Table) -> WritePlan:
        definition = table.definition
        key = key_of_item(definition.keys, self.item)
        if definition.indexes:
            check_index_keys(definition, self.item)
            _check_shared_size(definition, self.item, self.stored, ITEM_TOO_LARGE)
        return WritePlan(table, key, self.guard, self.stored, self.item)


class DeleteSpec(Struct, frozen=True):
    table_name: str
    key: Item
    guard: Guard | None = None

    @classmethod
    def parse(cls, table_name: str, request: Document, parameters: ExpressionParameters = _CONDITION) -> Self:
        guard = _guard(request, parameters.parse(request))
        return cls(table_name, parse_item(request["Key"]), guard)

    def plan(self, table: Table) -> WritePlan:
        return WritePlan(table, exact_key(table.definition.keys, self.key), self.guard, None, self.key)


class UpdateSpec(Struct, frozen=True):
    table_name: str
    key: Item
    update: Update | None
    guard: Guard | None = None

    @classmethod
    def parse(cls, table_name: str, request: Document, parameters: ExpressionParameters = _UPDATE) -> Self:
        key = parse_item(request["Key"])
        expressions = parameters.parse(request)
        return cls(table_name, key, expressions.update, _guard(request, expressions))

    def plan(self, table: Table) -> WritePlan:
        key = exact_key(table.definition.keys, self.key)
        if self.update is not None:
            check_updated_keys(table.definition, self.update)
        return WritePlan(table, key, self.guard, Revision(self.key, self.update), self.key)


def check_updated_keys(definition: TableDefinition, update: Update) -> None:
    """What can be refused whichever item it is for."""
    for attribute in definition.keys.attributes:
        if attribute.name in update.attributes:
            raise invalid(f"Cannot update attribute {attribute.name}. This attribute is part of the key")
    if definition.indexes:
        assigned = update.assigned
        check_index_keys(definition, assigned, assigned)


def _guard(request: Document, expressions: Expressions) -> Guard | None:
    if expressions.condition is None:
        return None
    return Guard(expressions.condition, request.get("ReturnValuesOnConditionCheckFailure") == "ALL_OLD")


def _check_shared_size(definition: TableDefinition, item: Item, stored: StoredItem, too_large: str) -> None:
    """An item shares its limit with its entries in the local indexes."""
    could_pass = stored.size * (1 + len(definition.local_indexes)) > MAX_ITEM_BYTES
    if could_pass and stored.size + local_entries_size(definition, item, stored.size) > MAX_ITEM_BYTES:
        raise ValidationError(too_large)


def _stored(item: Item, too_large: str) -> StoredItem:
    size = item_size(item)
    if size > MAX_ITEM_BYTES:
        raise ValidationError(too_large)
    return StoredItem.of(item, size)
