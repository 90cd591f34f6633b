"""UpdateContinuousBackups and DescribeContinuousBackups."""

import time
from dataclasses import replace

from storeengine.errors import ContinuousBackupsUnavailableError, TableNotFoundError, ValidationError
from storeengine.items.schema import MAX_RECOVERY_DAYS, Recovery, Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.history.window import described_window
from storeengine.operations.operation import Operation, TableOperation
from storeengine.operations.requests.shapes import Boolean, Integer, Structure
from storeengine.operations.tables.lookup import change_table

_SPECIFICATION = Structure(
    {
        "PointInTimeRecoveryEnabled": Boolean(required=True),
        "RecoveryPeriodInDays": Integer(1, MAX_RECOVERY_DAYS),
    },
    required=True,
)
_UPDATE = Structure({"PointInTimeRecoverySpecification": _SPECIFICATION})


def check_recovery(definition: TableDefinition, days: int) -> None:
    _SPECIFICATION.validate({"PointInTimeRecoveryEnabled": True, "RecoveryPeriodInDays": days})
    if definition.replication:
        raise ValidationError(
            f"{definition.name} is a leaderless table. Its writes have no one order, so it keeps no history."
        )


def with_recovery(definition: TableDefinition, days: int | None, now: float) -> TableDefinition:
    """None switches it off. What has once fallen out of the period stays out."""
    recovery = definition.recovery
    if days is None:
        dropped = (recovery.serial,) if recovery else ()
        return replace(definition, recovery=None, dropped_serials=(*definition.dropped_serials, *dropped))
    check_recovery(definition, days)
    if recovery is None:
        serial = definition.last_serial + 1
        return replace(definition, recovery=Recovery(serial, days), last_serial=serial)
    if recovery.days == days:
        return definition
    since = recovery.earliest(round(now, 3))
    return replace(definition, recovery=replace(recovery, days=days, since=since))


def with_new_history(definition: TableDefinition, now: float) -> TableDefinition:
    """For a table whose history can no longer be trusted to be whole."""
    recovery = definition.recovery
    return with_recovery(with_recovery(definition, None, now), recovery.days if recovery else None, now)


async def _table(context: Context, name: str) -> Table:
    table = await context.catalog.table(name, fresh=True)
    if table is None:
        raise TableNotFoundError(f"Table not found: {name}")
    return table


async def _describe_continuous_backups(context: Context, name: str, request: Document) -> Document:
    table = await _table(context, name)
    recovery = table.definition.recovery
    description: Document = {"PointInTimeRecoveryStatus": "ENABLED" if recovery else "DISABLED"}
    if recovery:
        description["RecoveryPeriodInDays"] = recovery.days
    if recovery and recovery.since is not None:
        earliest, latest = described_window(table, time.time())
        description |= {"EarliestRestorableDateTime": earliest, "LatestRestorableDateTime": latest}
    return {
        "ContinuousBackupsDescription": {
            # DynamoDB says this of every table. Only the status below tells whether one can be restored.
            "ContinuousBackupsStatus": "ENABLED",
            "PointInTimeRecoveryDescription": description,
        }
    }


async def _update_continuous_backups(context: Context, name: str, request: Document) -> Document:
    wanted = request["PointInTimeRecoverySpecification"]
    days = wanted.get("RecoveryPeriodInDays")
    if wanted["PointInTimeRecoveryEnabled"]:
        days = days or MAX_RECOVERY_DAYS
    elif days is not None:
        raise ValidationError(
            "Invalid Request: Cannot specify RecoveryPeriodInDays when disabling point-in-time recovery."
        )
    if (await _table(context, name)).status == "CREATING":
        raise ContinuousBackupsUnavailableError(
            f"Backups are being enabled for the table: {name}. Please retry later"
        )
    await change_table(context, name, lambda table: with_recovery(table.definition, days, time.time()))
    return await _describe_continuous_backups(context, name, request)


OPERATIONS: dict[str, Operation] = {
    "DescribeContinuousBackups": TableOperation(Structure({}), _describe_continuous_backups),
    "UpdateContinuousBackups": TableOperation(_UPDATE, _update_continuous_backups),
}
