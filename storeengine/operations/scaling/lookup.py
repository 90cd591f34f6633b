"""Finding, listing and changing the targets that a request to Application Auto Scaling names."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from storeengine.errors import ObjectNotFoundError, ResourceNotFoundError, ValidationError
from storeengine.items.scaling import ScalingTarget
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.requests.shapes import Choice, Integer, Shape, Text
from storeengine.operations.scaling import names
from storeengine.operations.tables.lookup import change_table, tables_here
from storeengine.operations.tables.scaling import target_of, with_targets, without_target

MAX_LISTED = 50
RESOURCE_ID = Text(1, 1600)

_NAMESPACE = Choice(("dynamodb",), required=True)
LANE: dict[str, Shape] = {
    "ServiceNamespace": _NAMESPACE,
    "ResourceId": replace(RESOURCE_ID, required=True),
    "ScalableDimension": Choice(names.DIMENSIONS, required=True),
}
LISTING: dict[str, Shape] = {
    "ServiceNamespace": _NAMESPACE,
    "ScalableDimension": Choice(names.DIMENSIONS),
    "MaxResults": Integer(1),
    "NextToken": Text(),
}


class InvalidNextTokenError(ValidationError):
    code = "InvalidNextTokenException"


async def change_target(
    context: Context, request: Document, change: Callable[[str, ScalingTarget], ScalingTarget | None]
) -> tuple[str, ScalingTarget | None]:
    """`change` sees the table's name and the target, and removes it with None. Returns both as they end."""
    name, lane = names.parse_lane(request["ResourceId"], request["ScalableDimension"])
    missing = ObjectNotFoundError(
        "No scalable target registered for service namespace: dynamodb, resource ID: "
        f"{request['ResourceId']}, scalable dimension: {request['ScalableDimension']}"
    )

    def changed(table: Table) -> TableDefinition:
        if (old := target_of(table.definition, lane)) is None:
            raise missing
        new = change(name, old)
        return with_targets(table.definition, [new]) if new else without_target(table.definition, lane)

    try:
        return name, target_of((await change_table(context, name, changed)).definition, lane)
    except ResourceNotFoundError:
        raise missing from None


async def listed(
    context: Context,
    request: Document,
    resources: Sequence[str],
    member: str,
    describe: Callable[[str, ScalingTarget], Document | None],
) -> Document:
    """A page of the targets of `resources`, or of all. `describe` leaves one out with None."""
    after = request.get("NextToken") or ""
    if after and not after.startswith("table/"):
        raise InvalidNextTokenError("The NextToken is not one that was given out")
    found = {}
    for table in await _tables(context, resources):
        for target in table.definition.scaling:
            resource, dimension = names.resource_id(table.name, target.lane), names.dimension(target.lane)
            is_wanted = resource in (resources or [resource]) and f"{resource} {dimension}" > after
            if is_wanted and request.get("ScalableDimension") in (None, dimension):
                lane = {
                    "ServiceNamespace": "dynamodb",
                    "ResourceId": resource,
                    "ScalableDimension": dimension,
                }
                if described := describe(table.name, target):
                    found[f"{resource} {dimension}"] = lane | described
    page = sorted(found)[: min(request.get("MaxResults") or MAX_LISTED, MAX_LISTED)]
    reply: Document = {member: [found[place] for place in page]}
    return reply | {"NextToken": page[-1]} if len(page) < len(found) else reply


async def _tables(context: Context, resources: Sequence[str]) -> list[Table]:
    if not resources:
        return tables_here(context)
    wanted = set(filter(None, map(names.table_in, resources)))
    tables = [await context.catalog.table(name, fresh=True) for name in wanted]
    return [table for table in tables if table and not table.deleting]
