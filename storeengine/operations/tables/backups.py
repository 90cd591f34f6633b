"""Point-in-time recovery is always off. Deployment tools ask, and turn it off again to be sure."""

from storeengine.errors import TableNotFoundError, ValidationError
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, TableOperation
from storeengine.operations.requests.shapes import Boolean, Integer, Structure

_SPECIFICATION = Structure(
    {"PointInTimeRecoveryEnabled": Boolean(required=True), "RecoveryPeriodInDays": Integer(1, 35)},
    required=True,
)
_UPDATE = Structure({"PointInTimeRecoverySpecification": _SPECIFICATION})


async def _describe_continuous_backups(context: Context, name: str, request: Document) -> Document:
    if await context.catalog.table(name, fresh=True) is None:
        raise TableNotFoundError(f"Table not found: {name}")
    return {
        "ContinuousBackupsDescription": {
            # DynamoDB says this of every table. Only the status below tells whether one can be restored.
            "ContinuousBackupsStatus": "ENABLED",
            "PointInTimeRecoveryDescription": {"PointInTimeRecoveryStatus": "DISABLED"},
        }
    }


async def _update_continuous_backups(context: Context, name: str, request: Document) -> Document:
    description = await _describe_continuous_backups(context, name, request)
    if request["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]:
        raise ValidationError("Ringside does not support PointInTimeRecoveryEnabled")
    return description


OPERATIONS: dict[str, Operation] = {
    "DescribeContinuousBackups": TableOperation(Structure({}), _describe_continuous_backups),
    "UpdateContinuousBackups": TableOperation(_UPDATE, _update_continuous_backups),
}
