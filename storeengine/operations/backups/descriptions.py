"""A backup as its operations show it."""

from storeengine.items.backups import Backup
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.backup_names import backup_arn
from storeengine.operations.requests.parameters import table_arn
from storeengine.operations.tables.descriptions import describe as describe_table


def details(backup: Backup, region: str) -> Document:
    return {
        "BackupArn": backup_arn(region, backup.table_name, backup.label),
        "BackupName": backup.name,
        "BackupSizeBytes": backup.size_bytes,
        "BackupStatus": backup.status,
        "BackupType": backup.type,
        "BackupCreationDateTime": round(backup.created_at, 3),
    } | ({} if backup.expires_at is None else {"BackupExpiryDateTime": round(backup.expires_at, 3)})


def summary(backup: Backup, region: str) -> Document:
    return _identity(backup, region) | details(backup, region)


def describe(backup: Backup, region: str) -> Document:
    definition = backup.definition
    table = Table(0, backup.table_uuid, 1, False, backup.table_created_at, definition)
    shown = describe_table(table, region, {}, backup.created_at)
    return {
        "BackupDetails": details(backup, region),
        "SourceTableDetails": {
            **_identity(backup, region),
            **_only(shown, "KeySchema", "Replication"),
            **_capacity(shown),
            "TableCreationDateTime": shown["CreationDateTime"],
            "TableSizeBytes": backup.size_bytes,
            "ItemCount": backup.item_count,
            "BillingMode": definition.billing_mode,
        },
        "SourceTableFeatureDetails": _features(definition, shown),
    }


def _identity(backup: Backup, region: str) -> Document:
    name = backup.table_name
    return {"TableName": name, "TableId": backup.table_uuid, "TableArn": table_arn(region, name)}


def _features(definition: TableDefinition, shown: Document) -> Document:
    features = _only(shown, "SSEDescription")
    live = {index.name for index in definition.live_indexes}
    for member in ("LocalSecondaryIndexes", "GlobalSecondaryIndexes"):
        for index in shown.get(member, ()):
            if index["IndexName"] in live:
                outline = _only(index, "IndexName", "KeySchema", "Projection") | _capacity(index)
                features.setdefault(member, []).append(outline)
    if "StreamSpecification" in shown:
        features["StreamDescription"] = shown["StreamSpecification"]
    if (attribute := definition.ttl_attribute) is not None:
        features["TimeToLiveDescription"] = {"TimeToLiveStatus": "ENABLED", "AttributeName": attribute}
    return features


def _capacity(shown: Document) -> Document:
    capacity = _only(shown, "OnDemandThroughput")
    if units := shown.get("ProvisionedThroughput"):
        capacity["ProvisionedThroughput"] = _only(units, "ReadCapacityUnits", "WriteCapacityUnits")
    return capacity


def _only(document: Document, *members: str) -> Document:
    return {member: document[member] for member in members if member in document}
