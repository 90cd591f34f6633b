"""RestoreTableToPointInTime, and restoring several tables to one moment."""

import time
from collections.abc import Sequence
from dataclasses import replace

from storeengine import regions
from storeengine.errors import TableNotFoundError, ValidationError
from storeengine.items.schema import Origin, Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.backups.overrides import OVERRIDES, restored_definition
from storeengine.operations.backups.targets import as_begun, refusing_taken_names
from storeengine.operations.context import Context
from storeengine.operations.history.window import checked_us, window_of
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.requests.parameters import NAME, table_in_any_region
from storeengine.operations.requests.shapes import Boolean, Structure, Text, Timestamp
from storeengine.operations.storage.history_rows import history_id

RESTORE = Structure(
    {
        "SourceTableArn": Text(1, 1024),
        "SourceTableName": NAME,
        "TargetTableName": replace(NAME, required=True),
        "UseLatestRestorableTime": Boolean(),
        "RestoreDateTime": Timestamp(),
        **OVERRIDES,
    }
)


async def restore_to_moment(
    context: Context, requests: Sequence[Document], at: float | None
) -> list[Document]:
    """Start all of them or none, and describe the new tables. Without `at`, to the latest moment."""
    sources = [await _source(context, request) for request in requests]
    now = time.time()
    wanted = [_defined(context, *pair, now) for pair in zip(sources, requests, strict=True)]
    latest = max(window_of(source, now)[1] for source in sources)
    # A time in the second in which a history began is moved to that beginning, for all tables alike.
    at_us = max(checked_us(source, latest if at is None else at) for source in sources)
    definitions = [
        replace(table, origin=replace(table.origin, taken_at=at_us / 1e6, history_id=history_id(source)))
        for source, table in zip(sources, wanted, strict=True)
        if table.origin
    ]
    async with refusing_taken_names(context, [table.name for table in definitions]):
        tables = await context.catalog.backups.restore_from_history(definitions)
    return [as_begun(context, table, now) for table in tables]


async def _source(context: Context, request: Document) -> Table:
    arn, name = request.get("SourceTableArn"), request.get("SourceTableName")
    if (arn is None) == (name is None):
        raise ValidationError("Invalid Request: Must provide exactly one of: sourceTableArn, sourceTableName")
    region, name = table_in_any_region(str(arn or name))
    if region != regions.current() and request.get("SSESpecificationOverride") is None:
        raise ValidationError(
            "Invalid Request: sseSpecificationOverride must be provided for cross-region restores"
        )
    with regions.entered(region):
        table = await context.catalog.table(name, fresh=True)
    if table is None or table.status == "DELETING":
        raise TableNotFoundError(f"Table not found: {name}")
    return table


def _defined(context: Context, source: Table, request: Document, now: float) -> TableDefinition:
    """Its origin has no moment yet, as faults in the overrides are reported before those in the time."""
    region = None if regions.is_here(source) else source.region or context.home_region
    return restored_definition(source.definition, Origin(source.name, "", 0, region=region), request, now)


async def _restore_table(context: Context, request: Document) -> Document:
    at = request.get("RestoreDateTime")
    if (at is not None) == bool(request.get("UseLatestRestorableTime")):
        raise ValidationError(
            "Invalid Request: Either one of RestoreDateTime or UseLatestRestorableTime must be specified, "
            "but not both"
        )
    (description,) = await restore_to_moment(context, [request], at)
    return {"TableDescription": description}


OPERATIONS: dict[str, Operation] = {"RestoreTableToPointInTime": PlainOperation(RESTORE, _restore_table)}
