"""The resource policies of tables and streams. They are recorded, and decide nothing."""

import time
from dataclasses import replace

from storeengine.errors import PolicyNotFoundError, ResourceNotFoundError
from storeengine.items.schema import ResourcePolicy, Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.requests.arns import stream_label, table_and_stream
from storeengine.operations.requests.shapes import Boolean, Shape, Structure, Text
from storeengine.operations.tables.lookup import change_table, current_table
from storeengine.operations.tables.policy_documents import normalized

_RESOURCE: dict[str, Shape] = {"ResourceArn": Text(1, 1283, required=True)}
_REVISED = _RESOURCE | {"ExpectedRevisionId": Text(1, 255)}
_PUT = Structure(_REVISED | {"Policy": Text(required=True), "ConfirmRemoveSelfResourceAccess": Boolean()})


def with_policy(table: TableDefinition, serial: int, document: str | None, now: float) -> TableDefinition:
    """`document` is normalized. None removes the policy."""
    old = _policy_of(table, serial)
    if document == (old and old.document):
        return table
    others = {0, *(stream.serial for stream in table.streams)} - {serial}
    policies = [policy for policy in table.policies if policy.serial in others]
    if document is not None:
        revision = max(round(now * 1000), old.revision + 1 if old else 0)
        policies.append(ResourcePolicy(serial, document, revision))
    return replace(table, policies=tuple(policies))


def _policy_of(table: TableDefinition, serial: int) -> ResourcePolicy | None:
    return next((policy for policy in table.policies if policy.serial == serial), None)


def _serial(table: Table, label: str | None) -> int:
    if label is None:
        return 0
    for stream in table.definition.streams:
        if stream_label(stream) == label and not stream.deleting:
            return stream.serial
    raise ResourceNotFoundError(
        f"Requested resource not found: Stream: {label} not found for Table: {table.name}"
    )


async def _get(context: Context, request: Document) -> Document:
    name, label = table_and_stream(request["ResourceArn"])
    table = await current_table(context, name)
    if (policy := _policy_of(table.definition, _serial(table, label))) is None:
        raise PolicyNotFoundError(
            f"Resource-based policy not found for the provided ResourceArn: {request['ResourceArn']}"
        )
    return {"Policy": policy.document, "RevisionId": str(policy.revision)}


async def _change(context: Context, request: Document, document: str | None) -> Document:
    name, label = table_and_stream(request["ResourceArn"])
    reply: Document = {}

    def change(table: Table) -> TableDefinition:
        serial = _serial(table, label)
        old = _policy_of(table.definition, serial)
        if (expected := request.get("ExpectedRevisionId")) not in (None, old and str(old.revision)):
            reason = (
                f"the policy associated to target table {name} has revision id {old.revision}"
                if old
                else f"table {name} has no associated policy"
            )
            raise PolicyNotFoundError(
                "Resource-based policy not found for the provided ResourceArn: Requested update for policy "
                f"with revision id {expected}, but {reason}"
            )
        definition = with_policy(table.definition, serial, document, time.time())
        if policy := _policy_of(definition, serial) or old:
            reply["RevisionId"] = str(policy.revision)
        return definition

    await change_table(context, name, change)
    return reply


async def _put(context: Context, request: Document) -> Document:
    return await _change(context, request, normalized(request["Policy"]))


async def _delete(context: Context, request: Document) -> Document:
    return await _change(context, request, None)


OPERATIONS: dict[str, Operation] = {
    "GetResourcePolicy": PlainOperation(Structure(_RESOURCE), _get),
    "PutResourcePolicy": PlainOperation(_PUT, _put),
    "DeleteResourcePolicy": PlainOperation(Structure(_REVISED), _delete),
}
