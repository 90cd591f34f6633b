"""UpdateTimeToLive and DescribeTimeToLive."""

from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, TableOperation
from storeengine.operations.requests.shapes import Boolean, Structure, Text
from storeengine.operations.tables.lookup import change_table, current_table

_SPECIFICATION = Structure(
    {"Enabled": Boolean(required=True), "AttributeName": Text(1, 255, required=True)}, required=True
)
_UPDATE = Structure({"TimeToLiveSpecification": _SPECIFICATION})


async def _update_time_to_live(context: Context, name: str, request: Document) -> Document:
    specification = request["TimeToLiveSpecification"]
    attribute, enabled = specification["AttributeName"], specification["Enabled"]
    await change_table(context, name, lambda table: _with_expiry(table, attribute, enabled=enabled))
    return {"TimeToLiveSpecification": {"Enabled": enabled, "AttributeName": attribute}}


def _with_expiry(table: Table, attribute: str, *, enabled: bool) -> TableDefinition:
    current = table.definition.ttl_attribute
    if current not in (None, attribute):
        raise ValidationError(
            f"TimeToLive is active on a different AttributeName: current AttributeName is {current}"
        )
    if enabled == (current is not None):
        raise ValidationError(f"TimeToLive is already {'enabled' if enabled else 'disabled'}")
    return replace(table.definition, ttl_attribute=attribute if enabled else None)


async def _describe_time_to_live(context: Context, name: str, request: Document) -> Document:
    attribute = (await current_table(context, name)).definition.ttl_attribute
    if attribute is None:
        return {"TimeToLiveDescription": {"TimeToLiveStatus": "DISABLED"}}
    return {"TimeToLiveDescription": {"TimeToLiveStatus": "ENABLED", "AttributeName": attribute}}


OPERATIONS: dict[str, Operation] = {
    "UpdateTimeToLive": TableOperation(_UPDATE, _update_time_to_live),
    "DescribeTimeToLive": TableOperation(Structure({}), _describe_time_to_live),
}
