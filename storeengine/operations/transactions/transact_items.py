"""TransactWriteItems and TransactGetItems."""

from collections.abc import Callable
from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.items.sizes import item_size
from storeengine.items.types import Document
from storeengine.items.values import parse_item
from storeengine.operations.context import Context, Spec
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.plans import writes
from storeengine.operations.plans.collection_metrics import collection_metrics
from storeengine.operations.plans.reads import VIEW_MEMBERS, GetSpec, View
from storeengine.operations.requests.pacing import paced
from storeengine.operations.requests.parameters import (
    RETURN_CONSUMED_CAPACITY,
    RETURN_ITEM_COLLECTION_METRICS,
    table_name,
)
from storeengine.operations.requests.shapes import Attributes, ListOf, Shape, Structure, Text
from storeengine.operations.transactions.parts import (
    CLIENT_TOKEN,
    MAX_ITEMS,
    CheckSpec,
    check_size,
    read_together,
    write_together,
)


def _action(members: dict[str, Shape], *required: str) -> Structure:
    needed = {name: replace(members[name], required=True) for name in required}
    return Structure({**members, **needed, "TableName": Text(required=True)})


_GET_MEMBERS = {name: VIEW_MEMBERS[name] for name in ("ProjectionExpression", "ExpressionAttributeNames")}
_SHAPES = {
    "Get": replace(_action({"Key": Attributes(required=True), **_GET_MEMBERS}), required=True),
    "ConditionCheck": _action(writes.DELETE_MEMBERS, "ConditionExpression"),
    "Put": _action(writes.PUT_MEMBERS),
    "Delete": _action(writes.DELETE_MEMBERS),
    "Update": _action(writes.UPDATE_MEMBERS, "UpdateExpression"),
}
_WRITE_PARSERS: dict[str, Callable[[str, Document], Spec[writes.WritePlan]]] = {
    "ConditionCheck": CheckSpec.parse,
    "Put": writes.PutSpec.parse,
    "Delete": writes.DeleteSpec.parse,
    "Update": writes.UpdateSpec.parse,
}


def _request(java_name: str, *kinds: str, **members: Shape) -> Structure:
    entry = Structure({kind: _SHAPES[kind] for kind in kinds}, java_name)
    entries = ListOf(entry, 1, MAX_ITEMS, required=True)
    return Structure({"TransactItems": entries, **members})


_GET = _request("TransactGetItem", "Get", ReturnConsumedCapacity=RETURN_CONSUMED_CAPACITY)
_WRITE = _request(
    "TransactWriteItem",
    *_WRITE_PARSERS,
    ClientRequestToken=CLIENT_TOKEN,
    ReturnConsumedCapacity=RETURN_CONSUMED_CAPACITY,
    ReturnItemCollectionMetrics=RETURN_ITEM_COLLECTION_METRICS,
)


async def _transact_write_items(context: Context, request: Document) -> Document:
    specs: list[Spec[writes.WritePlan]] = []
    values_bytes = items_bytes = 0
    async for number, entry in paced(enumerate(request["TransactItems"], 1)):
        kind = _write_kind(entry)
        name, action = _open(entry, kind, number)
        spec = _WRITE_PARSERS[kind](name, action)
        specs.append(spec)
        values_bytes += item_size(parse_item(action.get("ExpressionAttributeValues") or {}))
        items_bytes += spec.stored.size if isinstance(spec, writes.PutSpec) else 0
        check_size(values_bytes + items_bytes)
    plans = await write_together(context, specs, request, values_bytes)
    reply = await collection_metrics(context.store, request, plans)
    return context.meter.report(request, reply, as_list=True)


async def _transact_get_items(context: Context, request: Document) -> Document:
    specs: list[GetSpec] = []
    async for number, entry in paced(enumerate(request["TransactItems"], 1)):
        name, action = _open(entry, "Get", number)
        specs.append(GetSpec(name, parse_item(action["Key"]), View.parse(action)))
    responses = []
    async for spec, stored in paced(zip(specs, await read_together(context, specs), strict=True)):
        # Unlike GetItem, this leaves out an item of which the projection shows nothing.
        item = stored and spec.view.show(stored.decode())
        responses.append({"Item": context.packed(item)} if item else {})
    return context.meter.report(request, {"Responses": responses}, as_list=True)


def _write_kind(entry: Document) -> str:
    kinds = [kind for kind in _WRITE_PARSERS if entry.get(kind) is not None]
    if not kinds:
        raise ValidationError(
            "Invalid Request: TransactWriteRequest should contain Delete or Put or Update request"
        )
    if len(kinds) > 1:
        raise ValidationError("TransactItems can only contain one of Check, Put, Update or Delete")
    return kinds[0]


def _open(entry: Document, kind: str, number: int) -> tuple[str, Document]:
    """An action's table and its known members. The parsers also know legacy ones, which do not exist here."""
    action = {member: entry[kind].get(member) for member in _SHAPES[kind].members}
    path = f"transactItems.{number}.member.{kind[0].lower()}{kind[1:]}.tableName"
    return table_name(action["TableName"], path), action


OPERATIONS: dict[str, Operation] = {
    "TransactGetItems": PlainOperation(_GET, _transact_get_items),
    "TransactWriteItems": PlainOperation(_WRITE, _transact_write_items),
}
