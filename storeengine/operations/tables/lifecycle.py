"""CreateTable, DescribeTable, UpdateTable, ListTables and DeleteTable."""

import time
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from storeengine.errors import ValidationError
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation, TableOperation
from storeengine.operations.plans.leader_only import check_definition
from storeengine.operations.requests.parameters import NAME
from storeengine.operations.requests.shapes import Integer, Structure
from storeengine.operations.tables import replicas
from storeengine.operations.tables.definitions import CREATE_TABLE, parse_definition
from storeengine.operations.tables.descriptions import count_totals, describe, empty_totals
from storeengine.operations.tables.lookup import change_table, current_table, found, refuse_while
from storeengine.operations.tables.replication import check_fits
from storeengine.operations.tables.settings import check_encryption_changes
from storeengine.operations.tables.throughput import removed_caps
from storeengine.operations.tables.updates import (
    UPDATE_TABLE,
    check_combination,
    check_replica_update,
    check_update,
    updated_definition,
)

MAX_LISTED_NAMES = 100

_LIST = Structure({"Limit": Integer(1, MAX_LISTED_NAMES), "ExclusiveStartTableName": NAME})
# What DeleteTable leaves out of its reply.
_SCHEMA = (
    "AttributeDefinitions",
    "CreationDateTime",
    "GlobalSecondaryIndexes",
    "KeySchema",
    "LocalSecondaryIndexes",
)


async def _create_table(context: Context, name: str, request: Document) -> Document:
    now = time.time()
    definition = parse_definition(name, request, now)
    check_definition(definition)
    check_fits(definition.replication, context.store.node_count)
    table = await context.catalog.create(definition)
    # DynamoDB's reply always shows the table as it began, though here it is usually active by now.
    begun = replace(table, committed_version=0)
    description = describe(begun, context.region, empty_totals(table), now)
    description.get("BillingModeSummary", {}).pop("LastUpdateToPayPerRequestDateTime", None)
    for index in description.get("GlobalSecondaryIndexes", ()):
        del index["WarmThroughput"]
    if definition.warm_throughput is None:
        del description["WarmThroughput"]
    return {"TableDescription": description}


async def _describe_table(context: Context, name: str, request: Document) -> Document:
    return {"Table": await _described(context, await current_table(context, name))}


async def _update_table(context: Context, name: str, request: Document) -> Document:
    if any(request.get(member) for member in replicas.MEMBERS):
        return await _update_replicas(context, name, request)
    check_update(request)
    check_combination(request)

    def change(table: Table) -> TableDefinition:
        check_encryption_changes(table.definition, request, context.region)
        return updated_definition(table, request, time.time())

    table = await change_table(context, name, change)
    description = await _described(context, table)
    # This reply, unlike later descriptions, shows a cap that was removed.
    if removed := removed_caps(request):
        description["OnDemandThroughput"] = description.get("OnDemandThroughput", {}) | removed
    return {"TableDescription": description}


async def _update_replicas(context: Context, name: str, request: Document) -> Document:
    check_replica_update(request, context.region)
    has_items = request.get("MultiRegionConsistency") == "STRONG" and await _has_items(context, name)
    change = partial(replicas.member_change, request=request, now=time.time(), has_items=has_items)
    table = found(name, await context.catalog.change_members(name, change))
    description = await _described(context, table)
    # DynamoDB lists a new replica only some seconds after this reply.
    description["Replicas"] = [one for one in description["Replicas"] if one["ReplicaStatus"] != "CREATING"]
    return {"TableDescription": description}


async def _has_items(context: Context, name: str) -> bool:
    """An item that is written just after this does no harm: new replicas are filled in any case."""
    table = await current_table(context, name)
    if not table.takes_requests or table.definition.membership:
        return False
    async with aclosing(context.store.scan(table, None, consistent=True, wanted=1)) as items:
        return await anext(items, None) is not None


async def _delete_table(context: Context, name: str, request: Document) -> Document:
    table = found(name, await context.catalog.delete(name, _check_deletable))
    description = await _described(context, table)
    return {"TableDescription": {name: part for name, part in description.items() if name not in _SCHEMA}}


async def _list_tables(context: Context, request: Document) -> Document:
    limit = request.get("Limit") or MAX_LISTED_NAMES
    names = await context.catalog.names(request.get("ExclusiveStartTableName"), limit + 1)
    if len(names) <= limit:
        return {"TableNames": names}
    return {"TableNames": names[:limit], "LastEvaluatedTableName": names[limit - 1]}


async def _described(context: Context, table: Table) -> Document:
    description = describe(table, context.region, await count_totals(context.store, table), time.time())
    if table.definition.membership and not table.deleting:
        peers = await context.catalog.peers(table)
        description |= replicas.describe_membership(table, peers, context.home_region)
    return description


def _check_deletable(table: Table) -> None:
    if table.definition.deletion_protection:
        raise ValidationError(
            "Resource cannot be deleted as it is currently protected against deletion. "
            "Disable deletion protection first."
        )
    # Deleting its table is the way to cancel a restore.
    if not table.definition.is_restoring:
        refuse_while(table, "CREATING", "UPDATING")
    if table.definition.is_strong and table.status != "DELETING":
        raise replicas.fixed_members()


OPERATIONS: dict[str, Operation] = {
    "CreateTable": TableOperation(CREATE_TABLE, _create_table, manages_table=True),
    "DescribeTable": TableOperation(Structure({}), _describe_table, manages_table=True),
    "UpdateTable": TableOperation(UPDATE_TABLE, _update_table, manages_table=True),
    "DeleteTable": TableOperation(Structure({}), _delete_table, manages_table=True),
    "ListTables": PlainOperation(_LIST, _list_tables),
}
