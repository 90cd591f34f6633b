"""Statements about one item. Which part of a WHERE clause is the key shows only once the table is known."""

from dataclasses import dataclass
from typing import Self

from storeengine.errors import DuplicateItemError, KeyMismatchError, ValidationError
from storeengine.expressions import Condition, tree
from storeengine.expressions.partiql import Check, Delete, Insert, Modify, Select
from storeengine.expressions.partiql.key_choices import split_key
from storeengine.items.schema import Index, KeyAttribute, Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item, Value
from storeengine.operations.items.single_items import returned
from storeengine.operations.plans.reads import GetPlan, GetSpec, View
from storeengine.operations.plans.writes import DeleteSpec, Guard, PutSpec, UpdateSpec, WritePlan
from storeengine.operations.requests.parameters import table_name
from storeengine.operations.storage.store import Written
from storeengine.operations.transactions.parts import CheckSpec

_NO_KEY = "Where clause does not contain a mandatory equality on all key attributes"
_NO_CHECK = "EXISTS() must contain a single item read with additional condition"


@dataclass(frozen=True, slots=True)
class ItemRead:
    """A SELECT in a batch or a transaction, which `operation` names. `prefix` starts its refusals."""

    table_name: str
    statement: Select
    consistent: bool
    operation: str
    prefix: str = ""

    @classmethod
    def of(cls, statement: Select, request: Document, operation: str, prefix: str = "") -> Self:
        consistent = bool(request.get("ConsistentRead"))
        return cls(table_name(statement.table), statement, consistent, operation, prefix)

    def plan(self, table: Table) -> GetPlan:
        refusal = (
            f"{self.prefix}Select statements within {self.operation} must specify the primary key in the "
            "where clause."
        )
        for index in table.definition.live_indexes:
            if index.name == self.statement.index:
                check_index_kind(index)
        if self.statement.index is not None:
            raise ValidationError(refusal)
        key, others = _key_and_others(table, self.statement.where, refusal)
        if any(isinstance(other, tree.Exists) for other in others):
            raise ValidationError(refusal)
        return GetSpec(self.table_name, key, View(self.consistent, None)).plan(table)

    def result(self, stored: StoredItem | None) -> Item | None:
        if stored is None:
            return None
        item, where = stored.decode(), self.statement.where
        return self.statement.show(item) if where is None or Condition(where).matches(item) else None


@dataclass(frozen=True, slots=True)
class ItemWrite:
    """`shows_item` asks for the current item in the error of a failed condition."""

    table_name: str
    statement: Insert | Modify | Delete | Check
    shows_item: bool
    prefix: str = ""

    @classmethod
    def of(cls, statement: Insert | Modify | Delete | Check, request: Document, prefix: str = "") -> Self:
        shows_item = request.get("ReturnValuesOnConditionCheckFailure") == "ALL_OLD"
        return cls(table_name(statement.table), statement, shows_item, prefix)

    @property
    def returning(self) -> str | None:
        return self.statement.returning if isinstance(self.statement, Modify | Delete) else None

    def plan(self, table: Table) -> WritePlan:
        name, statement = self.table_name, self.statement
        if isinstance(statement, Insert):
            return PutSpec.of(name, statement.item, Guard(_Vacancy(), is_implied=True)).plan(table)
        refusal = self.prefix + (_NO_CHECK if isinstance(statement, Check) else _NO_KEY)
        key, others = _key_and_others(table, statement.where, refusal)
        partition = tree.Path(table.definition.keys.partition.name)
        matches = tree.And((tree.Exists(partition), *others))
        if isinstance(statement, Modify):
            exists = self._guard(matches, is_implied=not others)
            return UpdateSpec(name, key, statement.update, exists).plan(table)
        if isinstance(statement, Delete):
            # Deleting an item that is not there succeeds, whatever else the clause asks of it.
            guard = self._guard(tree.Or((tree.NotExists(partition), matches))) if others else None
            return DeleteSpec(name, key, guard).plan(table)
        if not others:
            raise ValidationError(refusal)
        return CheckSpec(name, key, self._guard(matches)).plan(table)

    def result(self, written: Written) -> Item | None:
        update = self.statement.update if isinstance(self.statement, Modify) else None
        return returned(self.returning, written, update) or None

    def _guard(self, predicate: tree.Predicate, *, is_implied: bool = False) -> Guard:
        return Guard(Condition(predicate), self.shows_item, is_implied)


class _Vacancy:
    """An INSERT's condition, which has an error of its own."""

    def matches(self, item: Item, /) -> bool:
        if item:
            raise DuplicateItemError("Duplicate primary key exists in table")
        return True


def check_index_kind(index: Index) -> None:
    """DynamoDB's message speaks of the table, but only such an index is closed to statements."""
    if len(index.keys.partition) > 1 or len(index.keys.sort) > 1:
        raise ValidationError(
            "PartiQL statements cannot be executed on tables with multi-attribute HASH keys or "
            "multi-attribute RANGE keys."
        )


def check_key_type(attribute: KeyAttribute, value: Value) -> None:
    if attribute.type not in value:
        raise KeyMismatchError(
            f"Key attribute's data type should match its data type in table's schema: Key {attribute.name}"
        )


def _key_and_others(
    table: Table, where: tree.Predicate | None, refusal: str
) -> tuple[Item, list[tree.Predicate]]:
    attributes = table.definition.keys.attributes
    key, others = split_key(where, [attribute.name for attribute in attributes])
    if len(key) < len(attributes):
        raise ValidationError(refusal)
    for attribute in attributes:
        check_key_type(attribute, key[attribute.name])
    return key, others
