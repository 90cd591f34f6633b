"""Contributor Insights. Its switch is recorded, and nothing is sent to CloudWatch."""

import time
from dataclasses import replace

from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.schema import Insights, Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation, TableOperation
from storeengine.operations.requests.parameters import NAME, table_name
from storeengine.operations.requests.shapes import Choice, Integer, Structure, Text
from storeengine.operations.tables.lookup import change_table, current_table, tables_here

_MODES = ("ACCESSED_AND_THROTTLED_KEYS", "THROTTLED_KEYS")
_MAX_LISTED = 100

_UPDATE = Structure(
    {
        "IndexName": NAME,
        "ContributorInsightsAction": Choice(("ENABLE", "DISABLE"), required=True),
        "ContributorInsightsMode": Choice(_MODES),
    }
)
_LIST = Structure({"TableName": Text(), "NextToken": Text(), "MaxResults": Integer(0, _MAX_LISTED)})


def enabled_insights(table: TableDefinition) -> dict[str, Insights]:
    """By the name of the index, or "" for the table."""
    names = {serial: name for name, serial in _serials(table).items()}
    return {names[one.serial]: one for one in table.insights if one.serial in names}


def _serials(table: TableDefinition) -> dict[str, int]:
    return {"": 0, **{index.name: index.serial for index in table.global_indexes}}


def _index(table: TableDefinition, request: Document) -> str:
    if (index := request.get("IndexName") or "") not in _serials(table):
        raise ResourceNotFoundError(
            f"Requested resource not found: Index: {index} not found for table: {table.name}"
        )
    return index


def _summary(name: str, index: str, status: str, insights: Insights | None) -> Document:
    return {
        "TableName": name,
        **({"IndexName": index} if index else {}),
        "ContributorInsightsStatus": status,
        **({"ContributorInsightsMode": insights.mode} if insights else {}),
    }


async def _describe(context: Context, name: str, request: Document) -> Document:
    table = (await current_table(context, name)).definition
    index = _index(table, request)
    if (insights := enabled_insights(table).get(index)) is None:
        return _summary(name, index, "DISABLED", None)
    return _summary(name, index, "ENABLED", insights) | {"LastUpdateDateTime": insights.updated_at}


async def _update(context: Context, name: str, request: Document) -> Document:
    is_on = request["ContributorInsightsAction"] == "ENABLE"
    mode = (request.get("ContributorInsightsMode") or _MODES[0]) if is_on else None
    reply: Document = {}

    def change(table: Table) -> TableDefinition:
        index, enabled = _index(table.definition, request), enabled_insights(table.definition)
        old = enabled.pop(index, None)
        if mode == (old and old.mode):
            reply.update(_summary(name, index, "ENABLED" if is_on else "DISABLED", old))
            return table.definition
        if mode is not None:
            enabled[index] = Insights(_serials(table.definition)[index], mode, round(time.time(), 3))
        reply.update(_summary(name, index, "ENABLING" if is_on else "DISABLING", enabled.get(index, old)))
        return replace(table.definition, insights=tuple(enabled.values()))

    await change_table(context, name, change)
    return reply


async def _list(context: Context, request: Document) -> Document:
    named, after = request.get("TableName"), request.get("NextToken")
    if after is not None and "/" not in after:
        raise ValidationError("Invalid NextToken")
    tables = tables_here(context) if named is None else [await current_table(context, table_name(named))]
    found = {
        f"{table.name}/{index}": _summary(table.name, index, "ENABLED", insights)
        for table in tables
        for index, insights in enabled_insights(table.definition).items()
    }
    places = sorted(place for place in found if place > (after or ""))
    page = places[: request.get("MaxResults") or _MAX_LISTED]
    reply: Document = {"ContributorInsightsSummaries": [found[place] for place in page]}
    return reply | {"NextToken": page[-1]} if len(page) < len(places) else reply


OPERATIONS: dict[str, Operation] = {
    "DescribeContributorInsights": TableOperation(Structure({"IndexName": NAME}), _describe),
    "UpdateContributorInsights": TableOperation(_UPDATE, _update),
    "ListContributorInsights": PlainOperation(_LIST, _list),
}
