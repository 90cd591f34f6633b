"""GetItem, PutItem, UpdateItem and DeleteItem."""

from collections.abc import Awaitable

from storeengine.errors import ValidationError
from storeengine.expressions import Update
from storeengine.items.types import Document, Item
from storeengine.items.values import parse_item
from storeengine.operations.context import Context, Spec
from storeengine.operations.operation import Operation, TableOperation
from storeengine.operations.plans import writes
from storeengine.operations.plans.collection_metrics import collection_metrics
from storeengine.operations.plans.reads import ANY_PROJECTION, ANY_VIEW_MEMBERS, GetSpec, View
from storeengine.operations.requests.parameters import (
    RETURN_CONSUMED_CAPACITY,
    RETURN_ITEM_COLLECTION_METRICS,
)
from storeengine.operations.requests.shapes import Attributes, Choice, Shape, Structure
from storeengine.operations.storage.store import Written

_GET = Structure(
    {"ReturnConsumedCapacity": RETURN_CONSUMED_CAPACITY, "Key": Attributes(required=True), **ANY_VIEW_MEMBERS}
)
_RETURNS: dict[str, Shape] = {
    "ReturnConsumedCapacity": RETURN_CONSUMED_CAPACITY,
    "ReturnItemCollectionMetrics": RETURN_ITEM_COLLECTION_METRICS,
    "ReturnValues": Choice(("ALL_NEW", "UPDATED_OLD", "ALL_OLD", "NONE", "UPDATED_NEW")),
}


async def _get_item(context: Context, name: str, request: Document) -> Document:
    spec = GetSpec(name, parse_item(request["Key"]), View.parse(request, ANY_PROJECTION))
    stored = await context.perform(spec)
    return context.meter.report(request, {} if stored is None else {"Item": spec.view.show(stored.decode())})


def _put_item(context: Context, name: str, request: Document) -> Awaitable[Document]:
    _check_returns_old_or_nothing(request)
    return _write(context, request, writes.PutSpec.parse(name, request, writes.ANY_CONDITION))


def _delete_item(context: Context, name: str, request: Document) -> Awaitable[Document]:
    _check_returns_old_or_nothing(request)
    return _write(context, request, writes.DeleteSpec.parse(name, request, writes.ANY_CONDITION))


def _update_item(context: Context, name: str, request: Document) -> Awaitable[Document]:
    spec = writes.UpdateSpec.parse(name, request, writes.ANY_UPDATE)
    if spec.update is not None and request.get("UpdateExpression"):
        spec.update.check_given_size()
    return _write(context, request, spec, spec.update)


def _check_returns_old_or_nothing(request: Document) -> None:
    if request.get("ReturnValues") not in (None, "NONE", "ALL_OLD"):
        raise ValidationError("ReturnValues can only be ALL_OLD or NONE")


async def _write(
    context: Context, request: Document, spec: Spec[writes.WritePlan], update: Update | None = None
) -> Document:
    plan = await context.plan(spec)
    attributes = returned(request.get("ReturnValues"), await context.run(spec, plan), update)
    reply: Document = {"Attributes": attributes} if attributes else {}
    if plan.table.definition.local_indexes:
        reply |= await collection_metrics(context.store, request, [plan], by_table=False)
    return context.meter.report(request, reply)


def returned(wanted: str | None, written: Written, update: Update | None) -> Item | None:
    if wanted is None or wanted == "NONE":
        return None
    stored = written.old if wanted.endswith("_OLD") else written.new
    if stored is None:
        return None
    if wanted.startswith("ALL_"):
        return stored.decode()
    return None if update is None else update.updated(stored.decode())


OPERATIONS: dict[str, Operation] = {
    "GetItem": TableOperation(_GET, _get_item),
    "PutItem": TableOperation(
        Structure(_RETURNS | writes.PUT_MEMBERS | writes.ANY_CONDITION.shapes), _put_item
    ),
    "UpdateItem": TableOperation(
        Structure(_RETURNS | writes.UPDATE_MEMBERS | writes.ANY_UPDATE.shapes), _update_item
    ),
    "DeleteItem": TableOperation(
        Structure(_RETURNS | writes.DELETE_MEMBERS | writes.ANY_CONDITION.shapes), _delete_item
    ),
}
