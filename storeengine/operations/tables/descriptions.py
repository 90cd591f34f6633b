"""A table as DescribeTable, and the operations that change it, show it."""

import asyncio
from contextlib import suppress
from typing import TypeAlias

from storeengine.errors import UnavailableError
from storeengine.items.schema import Index, Table, TableDefinition, Throughput
from storeengine.items.types import Document
from storeengine.operations.requests.arns import index_arn, kms_key_arn, stream_arn, stream_label
from storeengine.operations.requests.backup_names import backup_arn
from storeengine.operations.requests.parameters import table_arn
from storeengine.operations.storage.store import ItemStore
from storeengine.operations.tables.key_schemas import attributes_in_use, describe_keys
from storeengine.operations.tables.quotas import decreases_today
from storeengine.operations.tables.replication import describe_replication
from storeengine.operations.tables.throughput import warm_throughput

Totals: TypeAlias = dict[int, tuple[int, int]]
"""The count and size in bytes of a table's items and its indexes' entries, by storage id."""

_INDEX_STATUSES = {"building": "CREATING", "active": "ACTIVE", "deleting": "DELETING"}


def empty_totals(table: Table) -> Totals:
    return {table.storage_id(part): (0, 0) for part in (None, *table.definition.indexes)}


async def count_totals(store: ItemStore, table: Table) -> Totals:
    """Clients ask for a table's keys and status during faults too, so what is unknown is left out."""
    if not table.is_serving:
        return empty_totals(table)
    totals: Totals = {}

    async def count(index: Index | None) -> None:
        with suppress(UnavailableError):
            totals[table.storage_id(index)] = await store.totals(table, index)

    await asyncio.gather(*map(count, (None, *table.definition.indexes)))
    return totals


def describe(table: Table, region: str, totals: Totals, now: float) -> Document:
    definition = table.definition
    attributes = attributes_in_use(definition.keys, definition.live_indexes)
    description: Document = {
        "TableName": table.name,
        "TableArn": table_arn(region, table.name),
        "TableId": table.uuid,
        "TableStatus": table.status,
        "CreationDateTime": _moment(table.created_at),
        "AttributeDefinitions": [
            {"AttributeName": name, "AttributeType": attributes[name].type} for name in sorted(attributes)
        ],
        "KeySchema": describe_keys(definition.keys),
        **_capacity(definition, table.status, now),
        **_settings(definition, region),
        **_stream(table, region),
    }
    if definition.replication is not None:
        description["Replication"] = describe_replication(definition.replication)
    if (origin := definition.origin) is not None and table.status == "CREATING":
        summary = description["RestoreSummary"] = {
            "SourceTableArn": table_arn(origin.region or region, origin.table_name),
            "RestoreDateTime": _moment(origin.taken_at),
            "RestoreInProgress": True,
        }
        if origin.label:
            summary["SourceBackupArn"] = backup_arn(region, origin.table_name, origin.label)
    if table.id in totals:
        description["ItemCount"], description["TableSizeBytes"] = totals[table.id]
    for index in definition.indexes:
        member = "GlobalSecondaryIndexes" if index.is_global else "LocalSecondaryIndexes"
        description.setdefault(member, []).append(_index(table, index, region, totals, now))
    return description


def _index(table: Table, index: Index, region: str, totals: Totals, now: float) -> Document:
    description: Document = {
        "IndexName": index.name,
        "IndexArn": index_arn(region, table.name, index.name),
        "KeySchema": describe_keys(index.keys),
        "Projection": {"ProjectionType": index.projection},
    }
    if index.included:
        description["Projection"]["NonKeyAttributes"] = sorted(index.included)
    if (counted := totals.get(table.storage_id(index))) is not None:
        description["ItemCount"], description["IndexSizeBytes"] = counted
    if index.is_global:
        status = _INDEX_STATUSES[index.state] if table.is_serving else table.status
        description |= {"IndexStatus": status, **_capacity(index, status, now)}
        if index.state == "building":
            # The backfill starts once every range knows of the index.
            description["Backfilling"] = table.status == "ACTIVE"
    return description


def _capacity(owner: TableDefinition | Index, status: str, now: float) -> Document:
    units, history, caps = owner.throughput or Throughput(0, 0), owner.history, owner.max_throughput
    provisioned: Document = {
        "NumberOfDecreasesToday": len(decreases_today(history, now)),
        "ReadCapacityUnits": units.read_units,
        "WriteCapacityUnits": units.write_units,
    }
    if history.increased_at is not None:
        provisioned["LastIncreaseDateTime"] = _moment(history.increased_at)
    if history.decreases:
        provisioned["LastDecreaseDateTime"] = _moment(history.decreases[-1])
    warm = warm_throughput(owner)
    description: Document = {
        "ProvisionedThroughput": provisioned,
        "WarmThroughput": {
            "ReadUnitsPerSecond": warm.read_units,
            "WriteUnitsPerSecond": warm.write_units,
            "Status": status,
        },
    }
    for member, cap in (("MaxReadRequestUnits", caps.read_units), ("MaxWriteRequestUnits", caps.write_units)):
        if cap is not None:
            description.setdefault("OnDemandThroughput", {})[member] = cap
    return description


def _settings(definition: TableDefinition, region: str) -> Document:
    description: Document = {"DeletionProtectionEnabled": definition.deletion_protection}
    # DynamoDB leaves this out for a table that has always been provisioned.
    if definition.on_demand_switches:
        description["BillingModeSummary"] = {
            "BillingMode": definition.billing_mode,
            "LastUpdateToPayPerRequestDateTime": _moment(definition.on_demand_switches[-1]),
        }
    if definition.table_class is not None:
        summary: Document = {"TableClass": definition.table_class}
        if definition.table_class_changed_at is not None:
            summary["LastUpdateDateTime"] = _moment(definition.table_class_changed_at)
        description["TableClassSummary"] = summary
    if definition.kms_key is not None:
        description["SSEDescription"] = {
            "Status": "ENABLED",
            "SSEType": "KMS",
            "KMSMasterKeyArn": kms_key_arn(region, definition.kms_key),
        }
    return description


def _stream(table: Table, region: str) -> Document:
    if not table.definition.streams:
        return {}
    latest = table.definition.streams[-1]
    description: Document = {
        "LatestStreamLabel": stream_label(latest),
        "LatestStreamArn": stream_arn(region, table, latest),
    }
    if latest.disabled_at is None:
        description["StreamSpecification"] = {"StreamEnabled": True, "StreamViewType": latest.view}
    return description


def _moment(unix_s: float) -> float:
    return round(unix_s, 3)
