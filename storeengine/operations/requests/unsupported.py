"""What DynamoDB has and Ringside does not. Each is refused by name; building one deletes its entry."""

from storeengine.errors import ValidationError
from storeengine.items.types import Document

OPERATIONS = frozenset(
    {
        # Point-in-time recovery
        "RestoreTableToPointInTime",
        # Global tables
        "CreateGlobalTable",
        "DescribeGlobalTable",
        "DescribeGlobalTableSettings",
        "DescribeTableReplicaAutoScaling",
        "ListGlobalTables",
        "UpdateGlobalTable",
        "UpdateGlobalTableSettings",
        "UpdateTableReplicaAutoScaling",
        # Imports, exports and bulk operations
        "CancelBulkOperation",
        "DescribeBulkOperation",
        "DescribeExport",
        "DescribeImport",
        "ExportTableToPointInTime",
        "ImportTable",
        "ListBulkOperations",
        "ListExports",
        "ListImports",
        "StartBulkPutItems",
        # Kinesis
        "DescribeKinesisStreamingDestination",
        "DisableKinesisStreamingDestination",
        "EnableKinesisStreamingDestination",
        "UpdateKinesisStreamingDestination",
        # Resource policies
        "DeleteResourcePolicy",
        "GetResourcePolicy",
        "PutResourcePolicy",
        # Contributor Insights
        "DescribeContributorInsights",
        "ListContributorInsights",
        "UpdateContributorInsights",
        # Vectors
        "SearchVectors",
    }
)

PARAMETERS: dict[str, tuple[str, ...]] = {
    "CreateTable": (
        "GlobalTableSettingsReplicationMode",
        "GlobalTableSourceArn",
        "ResourcePolicy",
        "VectorIndexes",
    ),
    "RestoreTableFromBackup": ("VectorIndexOverride",),
    "UpdateTable": (
        "DisassociationProtectionEnabled",
        "GlobalTableSettingsReplicationMode",
        "VectorIndexUpdates",
    ),
}


def refuse_parameters(operation: str, request: Document) -> None:
    for parameter in PARAMETERS.get(operation, ()):
        if request.get(parameter) is not None:
            raise ValidationError(f"Ringside does not support the {parameter} parameter of {operation}")
