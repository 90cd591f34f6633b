"""CreateBackup, DescribeBackup, ListBackups, DeleteBackup and RestoreTableFromBackup."""

import time
from dataclasses import replace

from storeengine.errors import (
    BackupInUseError,
    BackupNotFoundError,
    TableNotFoundError,
    ValidationError,
)
from storeengine.items.backups import Backup
from storeengine.items.schema import Origin
from storeengine.items.types import Document
from storeengine.operations.backups import descriptions
from storeengine.operations.backups.overrides import OVERRIDES, restored_definition
from storeengine.operations.backups.targets import as_begun, check_settled, refusing_taken_names
from storeengine.operations.catalogs.backups import Selection
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation, TableOperation
from storeengine.operations.requests.backup_names import parse_arn
from storeengine.operations.requests.parameters import NAME, invalid, table_name
from storeengine.operations.requests.shapes import Choice, Integer, Structure, Text, Timestamp
from storeengine.operations.tables.replication import check_fits

MAX_LISTED = 100

_NAME = replace(NAME, required=True)
_ARN = Text(37, 1024, required=True)
_ONE = Structure({"BackupArn": _ARN})
_RESTORE = Structure({"TargetTableName": _NAME, "BackupArn": _ARN, **OVERRIDES})
_LIST = Structure(
    {
        "TableName": Text(),
        "Limit": Integer(1, MAX_LISTED),
        "TimeRangeLowerBound": Timestamp(),
        "TimeRangeUpperBound": Timestamp(),
        "ExclusiveStartBackupArn": replace(_ARN, required=False),
        "BackupType": Choice(("USER", "SYSTEM", "AWS_BACKUP", "ALL")),
    }
)


async def _create_backup(context: Context, name: str, request: Document) -> Document:
    backup = await context.catalog.backups.create(name, request["BackupName"], check_settled)
    if backup is None:
        raise TableNotFoundError(f"Table not found: {name}")
    return {"BackupDetails": descriptions.details(backup, context.region)}


async def _describe_backup(context: Context, request: Document) -> Document:
    return {"BackupDescription": descriptions.describe(await _find(context, request), context.region)}


async def _delete_backup(context: Context, request: Document) -> Document:
    found = await _find(context, request)
    if found.type == "SYSTEM":
        raise ValidationError(
            "Invalid Request: User is not allowed to delete the system backup with arn "
            f"{request['BackupArn']}. It will automatically expire."
        )
    backup = await context.catalog.backups.delete(found.label)
    if backup is None:
        raise _not_found(request)
    return {"BackupDescription": descriptions.describe(backup, context.region)}


async def _list_backups(context: Context, request: Document) -> Document:
    selection, limit = _selection(request), request.get("Limit") or MAX_LISTED
    if request.get("BackupType") == "AWS_BACKUP":
        return {"BackupSummaries": []}
    backups = await context.catalog.backups.select(selection, limit + 1)
    summaries = [descriptions.summary(backup, context.region) for backup in backups[:limit]]
    if len(backups) <= limit:
        return {"BackupSummaries": summaries}
    return {"BackupSummaries": summaries, "LastEvaluatedBackupArn": summaries[-1]["BackupArn"]}


async def _restore_table(context: Context, request: Document) -> Document:
    backup, now = await _find(context, request), time.time()
    if backup.status == "CREATING":
        raise BackupInUseError(f"Backup is being created: {request['BackupArn']}")
    origin = Origin(backup.table_name, backup.label, backup.created_at)
    definition = restored_definition(backup.definition, origin, request, now)
    check_fits(definition.replication, context.store.node_count)
    async with refusing_taken_names(context, [definition.name]):
        table = await context.catalog.backups.restore(backup.label, definition)
    if table is None:
        raise _not_found(request)
    return {"TableDescription": as_begun(context, table, now)}


def _selection(request: Document) -> Selection:
    since, before = request.get("TimeRangeLowerBound"), request.get("TimeRangeUpperBound")
    if since is not None and before is not None and since > before:
        raise invalid("Time range lower bound must be less than or equal to upper bound")
    reference, start = request.get("TableName"), request.get("ExclusiveStartBackupArn")
    names = None if reference is None else frozenset([table_name(reference)])
    is_system = {"SYSTEM": True, "ALL": None}.get(request.get("BackupType") or "USER", False)
    return Selection(names, since, before, "" if start is None else parse_arn(start)[1], is_system)


async def _find(context: Context, request: Document) -> Backup:
    name, label = parse_arn(request["BackupArn"])
    backup = await context.catalog.backups.find(label)
    # A key that is limited to tables is judged by the name in the ARN, so that name must be true.
    if backup is None or backup.table_name != name:
        raise _not_found(request)
    return backup


def _not_found(request: Document) -> BackupNotFoundError:
    return BackupNotFoundError(f"Backup not found: {request['BackupArn']}")


OPERATIONS: dict[str, Operation] = {
    "CreateBackup": TableOperation(Structure({"BackupName": _NAME}), _create_backup),
    "DescribeBackup": PlainOperation(_ONE, _describe_backup),
    "ListBackups": PlainOperation(_LIST, _list_backups),
    "DeleteBackup": PlainOperation(_ONE, _delete_backup),
    "RestoreTableFromBackup": PlainOperation(_RESTORE, _restore_table),
}
