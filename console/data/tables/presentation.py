"""DynamoDB's description of a table, in the words that pages use."""

from datetime import UTC, datetime
from typing import Any

from console.cluster.catalog import region_list
from console.data.tables.forms import BILLING_NAMES, STREAM_VIEW_NAMES, TYPE_NAMES
from storeengine.items.schema import Index, KeyAttribute, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.tables.replication import describe_replication

CLASS_NAMES = {"STANDARD": "Standard", "STANDARD_INFREQUENT_ACCESS": "Standard, infrequent access"}


def billing_mode_of(description: Document) -> str:
    return str(description.get("BillingModeSummary", {}).get("BillingMode", "PROVISIONED"))


def class_of(description: Document) -> str:
    return str(description.get("TableClassSummary", {}).get("TableClass", "STANDARD"))


def stream_view_of(description: Document) -> str:
    """Empty if the table has no stream."""
    stream = description.get("StreamSpecification", {})
    return str(stream["StreamViewType"]) if stream.get("StreamEnabled") else ""


def outline(table: TableDefinition) -> dict[str, Any]:
    """What every page about a table knows of it, and hands to its scripts."""
    peers = table.membership.peers if table.membership else ()
    return {
        "name": table.name,
        "keys": _keys(table.keys.attributes),
        "indexes": [_index(index) for index in table.live_indexes],
        "is_provisioned": table.throughput is not None,
        "stream_view": table.stream and STREAM_VIEW_NAMES[table.stream.view],
        "ttl_attribute": table.ttl_attribute,
        "recovery_days": table.recovery and table.recovery.days,
        "replication": table.replication and describe_replication(table.replication),
        "replicas": [region_list.name_of(peer.region) for peer in peers if not peer.is_witness],
        "is_strong": table.is_strong,
        "has_history": table.recovery is not None,
    }


def summarize(description: Document) -> dict[str, Any]:
    """The count and the size are None while a range is unavailable."""
    types = {entry["AttributeName"]: entry["AttributeType"] for entry in description["AttributeDefinitions"]}
    partition, *sort = (
        {"name": key["AttributeName"], "type": TYPE_NAMES[types[key["AttributeName"]]]}
        for key in description["KeySchema"]
    )
    billing_mode = billing_mode_of(description)
    return {
        "name": description["TableName"],
        "status": description["TableStatus"].capitalize(),
        "arn": description["TableArn"],
        "id": description["TableId"],
        "created_at": datetime.fromtimestamp(description["CreationDateTime"], UTC),
        "partition_key": partition,
        "sort_key": sort[0] if sort else None,
        "replication": description.get("Replication"),
        "billing": BILLING_NAMES[billing_mode],
        "throughput": description["ProvisionedThroughput"] if billing_mode == "PROVISIONED" else None,
        "item_count": description.get("ItemCount"),
        "size_bytes": description.get("TableSizeBytes"),
        "table_class": CLASS_NAMES[class_of(description)],
        "is_protected": description.get("DeletionProtectionEnabled", False),
    }


def _index(index: Index) -> dict[str, Any]:
    return {
        "name": index.name,
        "is_global": index.is_global,
        "is_ready": index.state == "active",
        "partition": _keys(index.keys.partition),
        "sort": _keys(index.keys.sort),
        "projection": index.projection,
    }


def _keys(keys: tuple[KeyAttribute, ...]) -> list[dict[str, str]]:
    return [{"name": key.name, "type": key.type, "type_name": TYPE_NAMES[key.type]} for key in keys]
