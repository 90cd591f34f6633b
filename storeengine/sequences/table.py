"""The table that holds every sequence. It is made with the first one."""

from contextlib import suppress

from storeengine.errors import ResourceInUseError, ValidationError
from storeengine.items.schema import TableDefinition
from storeengine.operations.context import Context
from storeengine.operations.dispatch import Operations
from storeengine.sequences.records import PARTITION_KEY, SORT_KEY, TABLE, TTL_ATTRIBUTE

_KEYS = {PARTITION_KEY: "HASH", SORT_KEY: "RANGE"}
_DEFINITION = {
    "TableName": TABLE,
    "KeySchema": [{"AttributeName": name, "KeyType": role} for name, role in _KEYS.items()],
    "AttributeDefinitions": [{"AttributeName": name, "AttributeType": "S"} for name in _KEYS],
    "BillingMode": "PAY_PER_REQUEST",
    "DeletionProtectionEnabled": True,
}


def check_definition(definition: TableDefinition) -> None:
    """Somebody may have made another table of this name."""
    keys = [(attribute.name, attribute.type) for attribute in definition.keys.attributes]
    if keys != [(name, "S") for name in _KEYS] or definition.replication or definition.local_indexes:
        raise ValidationError(
            f"The table {TABLE} cannot hold sequences. They need a leader table without local indexes, "
            f"whose keys are the strings {PARTITION_KEY} and {SORT_KEY}. Delete it, and one is made."
        )


async def stored_definition(context: Context) -> TableDefinition | None:
    """Asks no node, so it works whatever state the cluster is in."""
    table = await context.catalog.table(TABLE, fresh=True)
    if table is None or table.deleting:
        return None
    check_definition(table.definition)
    return table.definition


async def prepare(operations: Operations) -> None:
    """Safe beside another call, and finishes what an interrupted one began."""
    if not await operations.serve(stored_definition):
        with suppress(ResourceInUseError):
            await operations.call("CreateTable", _DEFINITION)
    if not await _expires_receipts(operations):
        expiry = {"Enabled": True, "AttributeName": TTL_ATTRIBUTE}
        try:
            await operations.call("UpdateTimeToLive", {"TableName": TABLE, "TimeToLiveSpecification": expiry})
        except ValidationError:
            if not await _expires_receipts(operations):
                raise


async def _expires_receipts(operations: Operations) -> bool:
    definition = await operations.serve(stored_definition)
    return definition is not None and definition.ttl_attribute == TTL_ATTRIBUTE
