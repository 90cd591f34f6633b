"""CreateBackup, DescribeBackup, ListBackups, DeleteBackup and RestoreTableFromBackup."""

import time
from dataclasses import replace

from storeengine.errors import (
    BackupInUseError,
    BackupNotFoundError,
    ResourceInUseError,
    TableAlreadyExistsError,
    TableInUseError,
    TableNotFoundError,
    ValidationError,
)
from storeengine.items.backups import Backup
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.operations.backups import descriptions
from storeengine.operations.backups.overrides import OVERRIDES, restored_definition
from storeengine.operations.catalogs.backups import Selection
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation, TableOperation
from storeengine.operations.requests.backup_names import parse_arn
from storeengine.operations.requests.parameters import NAME, table_name
from storeengine.operations.requests.shapes import Choice, Integer, Structure, Text, Timestamp
from storeengine.operations.tables.descriptions import describe, empty_totals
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
    backup = await context.catalog.backups.create(name, request["BackupName"], _check_settled)
    if backup is None:
        raise TableNotFoundError(f"Table not found: {name}")
    return {"BackupDetails": descriptions.details(backup, context.region)}


async def _describe_backup(context: Context, request: Document) -> Document:
    return {"BackupDescription": descriptions.describe(await _find(context, request), context.region)}


async def _delete_backup(context: Context, request: Document) -> Document:
    backup = await context.catalog.backups.delete((await _find(context, request)).label)
    if backup is None:
        raise _not_found(request)
    return {"BackupDescription": descriptions.describe(backup, context.region)}


async def _list_backups(context: Context, request: Document) -> Document:
    selection, limit = _selection(request), request.get("Limit") or MAX_LISTED
    if request.get("BackupType") in ("SYSTEM", "AWS_BACKUP"):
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
    definition = restored_definition(backup, request, now)
    check_fits(definition.replication, context.store.node_count)
    try:
        table = await context.catalog.backups.restore(backup.label, definition)
    except ResourceInUseError as error:
        if (holder := await context.catalog.table(definition.name, fresh=True)) is not None:
            _check_settled(holder)
        raise TableAlreadyExistsError(f"Table already exists: {definition.name}") from error
    if table is None:
        raise _not_found(request)
    # As with CreateTable, the reply shows the table as it began.
    begun = replace(table, definition=definition, committed_version=0)
    return {"TableDescription": describe(begun, context.region, empty_totals(begun), now)}


def _selection(request: Document) -> Selection:
    since, before = request.get("TimeRangeLowerBound"), request.get("TimeRangeUpperBound")
    if since is not None and before is not None and since > before:
        raise ValidationError("TimeRangeLowerBound must not be later than TimeRangeUpperBound")
    reference, start = request.get("TableName"), request.get("ExclusiveStartBackupArn")
    names = None if reference is None else frozenset([table_name(reference)])
    return Selection(names, since, before, "" if start is None else parse_arn(start)[1])


async def _find(context: Context, request: Document) -> Backup:
    name, label = parse_arn(request["BackupArn"])
    backup = await context.catalog.backups.find(label)
    # A key that is limited to tables is judged by the name in the ARN, so that name must be true.
    if backup is None or backup.table_name != name:
        raise _not_found(request)
    return backup


def _not_found(request: Document) -> BackupNotFoundError:
    return BackupNotFoundError(f"Backup not found: {request['BackupArn']}")


def _check_settled(table: Table) -> None:
    if not table.is_serving:
        raise TableInUseError(f"Table is being {'deleted' if table.deleting else 'created'}: {table.name}")


OPERATIONS: dict[str, Operation] = {
    "CreateBackup": TableOperation(Structure({"BackupName": _NAME}), _create_backup),
    "DescribeBackup": PlainOperation(_ONE, _describe_backup),
    "ListBackups": PlainOperation(_LIST, _list_backups),
    "DeleteBackup": PlainOperation(_ONE, _delete_backup),
    "RestoreTableFromBackup": PlainOperation(_RESTORE, _restore_table),
}
