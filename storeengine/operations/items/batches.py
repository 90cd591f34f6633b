"""BatchGetItem and BatchWriteItem: every part is planned before any runs, then all run at once.

A 4xx or 503 reply means that nothing was written. So once any part has succeeded, a part that failed
comes back as unprocessed, and its error is seen when the caller sends it again.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeVar

import orjson

from storeengine import traces
from storeengine.errors import OutcomeUnknownError, RequestError, ValidationError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document
from storeengine.items.values import parse_item
from storeengine.nodes.weight_calls import Weight
from storeengine.operations.context import Context, Plan, Spec
from storeengine.operations.legacy.parameters import check_unmixed
from storeengine.operations.metering.meter import Meter
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.plans.collection_metrics import collection_metrics
from storeengine.operations.plans.reads import ANY_PROJECTION, ANY_VIEW_MEMBERS, GetPlan, GetSpec, View
from storeengine.operations.plans.writes import DeleteSpec, PutSpec, WritePlan
from storeengine.operations.requests.keys import check_key_shape
from storeengine.operations.requests.pacing import paced
from storeengine.operations.requests.parameters import (
    RETURN_CONSUMED_CAPACITY,
    RETURN_ITEM_COLLECTION_METRICS,
    names_table,
    table_name,
)
from storeengine.operations.requests.shapes import (
    Attributes,
    ListOf,
    Shape,
    Structure,
    Violation,
    quote,
    refuse,
)
from storeengine.operations.storage.store import ItemStore

MAX_GET_KEYS = 100
MAX_WRITES = 25
MAX_REPLY_BYTES = 16_000_000
"""Decimal, as DynamoDB's own example has 52 items of 300 KB fill a reply."""


class _ByTable(Attributes):
    """An object whose members are named after tables."""

    def _violations(self, name: str, value: Document) -> Sequence[Violation]:
        if len(value) > MAX_GET_KEYS or all(map(names_table, value)):
            return ()
        constraint = (
            "Map keys must satisfy constraint: [Member must have length less than or equal to 255, "
            "Member must have length greater than or equal to 3, "
            "Member must satisfy regular expression pattern: [a-zA-Z0-9_.-]+]"
        )
        try:
            return [Violation(quote(orjson.dumps(value).decode()), constraint)]
        except orjson.JSONEncodeError:
            return [Violation("", constraint)]


_GET = Structure({"RequestItems": _ByTable(), "ReturnConsumedCapacity": RETURN_CONSUMED_CAPACITY})
_WRITE = Structure(
    {
        "RequestItems": Attributes(),
        "ReturnConsumedCapacity": RETURN_CONSUMED_CAPACITY,
        "ReturnItemCollectionMetrics": RETURN_ITEM_COLLECTION_METRICS,
    }
)
_GETS_OF_TABLE = Structure(
    {"Keys": ListOf(Attributes(), 1, MAX_GET_KEYS, required=True, terse=True), **ANY_VIEW_MEMBERS}
)
_WRITES_OF_TABLE = ListOf(
    Structure(
        {
            "PutRequest": Structure({"Item": Attributes(required=True)}),
            "DeleteRequest": Structure({"Key": Attributes(required=True)}),
        }
    )
)

_Result = TypeVar("_Result")
_Keyed = TypeVar("_Keyed", bound=GetPlan | WritePlan)


class _ReplyFullError(RequestError):
    """Never reaches the caller: the first item always fits."""


@dataclass(slots=True)
class _Room:
    left_bytes: int = MAX_REPLY_BYTES
    left_out: set[tuple[int, ItemKey]] = field(default_factory=set)
    """The items whose weights show that they will not fit. They are not read."""

    def choose(self, plans: Sequence[GetPlan], weights: Sequence[Weight | None]) -> None:
        sizes = accumulate(weight.item_bytes if weight else 0 for weight in weights)
        self.left_out = {
            (plan.table.id, plan.key)
            for plan, size in zip(plans, sizes, strict=True)
            if size > MAX_REPLY_BYTES
        }


class _BatchedGetPlan(GetPlan, frozen=True):
    room: _Room

    async def run(self, store: ItemStore, meter: Meter) -> StoredItem | None:
        """An item that does not fit in the reply is unprocessed, and so is not charged."""
        if self.room.left_out and (self.table.id, self.key) in self.room.left_out:
            raise _ReplyFullError("The reply is full")
        stored = await self.fetch(store, meter)
        if stored is not None:
            if stored.size > self.room.left_bytes:
                raise _ReplyFullError("The reply is full")
            self.room.left_bytes -= stored.size
        self.charge(meter, stored)
        return stored


class _BatchedGet(GetSpec, frozen=True):
    room: _Room

    def plan(self, table: Table) -> _BatchedGetPlan:
        return _BatchedGetPlan(table, GetSpec.plan(self, table).key, self.view.consistent, self.room)


class _BatchedPut(PutSpec, frozen=True):
    def plan(self, table: Table) -> WritePlan:
        """Unlike PutItem, a batch does not say which key attribute is at fault."""
        attributes = table.definition.keys.attributes
        check_key_shape(attributes, {each.name: self.item.get(each.name, {}) for each in attributes})
        return PutSpec.plan(self, table)


async def _batch_get_item(context: Context, request: Document) -> Document:
    tables = _request_items("BatchGetItem", request, MAX_GET_KEYS)
    _validate_tables(tables, _GETS_OF_TABLE, "RequestItems")
    _check_count("BatchGetItem", sum(len(gets["Keys"]) for gets in tables.values()), MAX_GET_KEYS)
    given = {
        member for gets in tables.values() for member in ANY_VIEW_MEMBERS if gets.get(member) is not None
    }
    check_unmixed([*given & {"AttributesToGet"}], [*given & {"ProjectionExpression"}])
    parts: list[tuple[str, _BatchedGet]] = []
    room = _Room()
    async for reference, gets in paced(tables.items()):
        name, view = table_name(reference, "requestItems"), View.parse(gets, ANY_PROJECTION)
        parts += ((reference, _BatchedGet(name, parse_item(key), view, room)) for key in gets["Keys"])

    specs = [spec for _, spec in parts]
    plans = await _plan_all(context, specs)
    room.choose(plans, await context.admit_batch(plans))
    outcomes = await _run_all(context, specs, plans)
    responses: Document = {reference: [] for reference in tables}
    unprocessed: Document = {}
    async for (reference, spec), outcome in paced(zip(parts, outcomes, strict=True)):
        if isinstance(outcome, RequestError):
            gets = tables[reference]
            view_members = {
                member: gets[member] for member in ANY_VIEW_MEMBERS if gets.get(member) is not None
            }
            unprocessed.setdefault(reference, {"Keys": [], **view_members})["Keys"].append(spec.key)
        elif outcome is not None:
            responses[reference].append(context.packed(spec.view.show(outcome.decode())))
    reply = {"Responses": responses, "UnprocessedKeys": unprocessed}
    return context.meter.report(request, reply, as_list=True)


async def _batch_write_item(context: Context, request: Document) -> Document:
    tables = _request_items("BatchWriteItem", request, MAX_WRITES)
    if any(isinstance(writes, list) and not 1 <= len(writes) <= MAX_WRITES for writes in tables.values()):
        constraint = (
            "Map value must satisfy constraint: "
            f"[Member must have length less than or equal to {MAX_WRITES}, "
            "Member must have length greater than or equal to 1]"
        )
        refuse([Violation(quote(tables), constraint, ("requestItems",))])
    _validate_tables(tables, _WRITES_OF_TABLE, "requestItems")
    _check_count("BatchWriteItem", sum(map(len, tables.values())), MAX_WRITES)
    parts: list[tuple[str, PutSpec | DeleteSpec]] = []
    async for reference, writes in paced(tables.items()):
        name = table_name(reference, "requestItems")
        parts += [(reference, _parse_write(name, write)) async for write in paced(writes)]

    specs = [spec for _, spec in parts]
    plans = await _plan_all(context, specs)
    await context.admit_batch(plans)
    outcomes = await _run_all(context, specs, plans)
    unprocessed: Document = {}
    done = []
    for (reference, spec), plan, outcome in zip(parts, plans, outcomes, strict=True):
        if isinstance(outcome, RequestError):
            unprocessed.setdefault(reference, []).append(_write_request(spec))
        else:
            done.append(plan)
    reply = {"UnprocessedItems": unprocessed} | await collection_metrics(context.store, request, done)
    return context.meter.report(request, reply, as_list=True)


def _request_items(operation: str, request: Document, limit: int) -> Document:
    tables: Document | None = request.get("RequestItems")
    if not tables:
        raise ValidationError(f"The requestItems parameter is required for {operation}")
    _check_count(operation, len(tables), limit)
    return tables


def _validate_tables(tables: Document, shape: Shape, path: str) -> None:
    violations: list[Violation] = []
    for reference, value in tables.items():
        table_name(reference, "requestItems")
        found = shape.check("A value of RequestItems", value)
        violations += (violation.under(path, reference, "member") for violation in found)
    if violations:
        refuse(violations)


def _check_count(operation: str, count: int, limit: int) -> None:
    if count > limit:
        raise ValidationError(f"Too many items requested for the {operation} call")


def _parse_write(name: str, write: Document) -> PutSpec | DeleteSpec:
    put, delete = write.get("PutRequest"), write.get("DeleteRequest")
    if put is not None and delete is None:
        return _BatchedPut.of(name, parse_item(put["Item"]))
    if delete is not None and put is None:
        return DeleteSpec(name, parse_item(delete["Key"]))
    raise ValidationError("A WriteRequest must contain exactly one of PutRequest and DeleteRequest")


def _write_request(spec: PutSpec | DeleteSpec) -> Document:
    if isinstance(spec, PutSpec):
        return {"PutRequest": {"Item": spec.item}}
    return {"DeleteRequest": {"Key": spec.key}}


async def _plan_all(context: Context, specs: Sequence[Spec[_Keyed]]) -> list[_Keyed]:
    plans = [await context.plan(spec) async for spec in paced(specs)]
    if len({(plan.table.id, plan.key) for plan in plans}) != len(plans):
        raise ValidationError("Provided list of item keys contains duplicates")
    return plans


async def _run_all(
    context: Context, specs: Sequence[Spec[Plan[_Result]]], plans: Sequence[Plan[_Result]]
) -> list[_Result | RequestError]:
    """Each part's result, or the error that left it undone."""
    outcomes: list[_Result | RequestError] = []
    for outcome in await asyncio.gather(*map(context.run, specs, plans), return_exceptions=True):
        if isinstance(outcome, BaseException) and not isinstance(outcome, RequestError):
            raise outcome
        if isinstance(outcome, OutcomeUnknownError):
            raise outcome
        outcomes.append(outcome)
    errors = [outcome for outcome in outcomes if isinstance(outcome, RequestError)]
    if errors:
        traces.note_batch(specs, outcomes)
    if len(errors) == len(outcomes):
        raise errors[0]
    return outcomes


OPERATIONS: dict[str, Operation] = {
    "BatchGetItem": PlainOperation(_GET, _batch_get_item),
    "BatchWriteItem": PlainOperation(_WRITE, _batch_write_item),
}
