"""What DynamoDB has and Ringside does not. Each is refused by name; building one deletes its entry."""

from storeengine.errors import GlobalTableNotFoundError, RequestError, UnknownOperationError, ValidationError
from storeengine.items.types import Document
from storeengine.operations.requests.shapes import quote

_OF_A_LEGACY_TABLE = (
    "DescribeGlobalTable",
    "DescribeGlobalTableSettings",
    "UpdateGlobalTable",
    "UpdateGlobalTableSettings",
)

OPERATIONS = frozenset(
    {
        # Global tables of version 2017.11.29
        "CreateGlobalTable",
        *_OF_A_LEGACY_TABLE,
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
        "DisableKinesisStreamingDestination",
        "EnableKinesisStreamingDestination",
        "UpdateKinesisStreamingDestination",
        # Vectors
        "SearchVectors",
    }
)

PARAMETERS: dict[str, tuple[str, ...]] = {
    "CreateTable": (
        "GlobalTableSettingsReplicationMode",
        "GlobalTableSourceArn",
        "VectorIndexes",
    ),
    "RestoreTableFromBackup": ("VectorIndexOverride",),
    "RestoreTableToPointInTime": ("VectorIndexOverride",),
    "UpdateTable": (
        "DisassociationProtectionEnabled",
        "GlobalTableSettingsReplicationMode",
        "VectorIndexUpdates",
    ),
}


def refusal(operation: str, request: Document) -> RequestError:
    """For one of OPERATIONS. DynamoDB itself no longer makes global tables of the old version."""
    advice = "UpdateTable's ReplicaUpdates makes a global table of version 2019.11.21."
    if operation == "CreateGlobalTable" or (operation == "UpdateGlobalTable" and _adds_replica(request)):
        return ValidationError(f"DynamoDB global tables version 2017.11.29 is not supported. {advice}")
    if operation in _OF_A_LEGACY_TABLE:
        return GlobalTableNotFoundError(
            f"Global table not found: Global table with name: {quote(request.get('GlobalTableName'))} does "
            f"not exist. None is of version 2017.11.29. {advice}"
        )
    return UnknownOperationError(f"Ringside does not support the {operation} operation")


def _adds_replica(request: Document) -> bool:
    updates = request.get("ReplicaUpdates")
    return isinstance(updates, list) and any(isinstance(one, dict) and one.get("Create") for one in updates)


def refuse_parameters(operation: str, request: Document) -> None:
    for parameter in PARAMETERS.get(operation, ()):
        if request.get(parameter) is not None:
            raise ValidationError(f"Ringside does not support the {parameter} parameter of {operation}")
