"""The table that holds every sequence. It is made with the first one."""

from contextlib import suppress

from console.cluster import runtime
from console.data.sequences.records import PARTITION_KEY, SORT_KEY, TABLE, TTL_ATTRIBUTE
from console.data.tables import directory
from storeengine.errors import ResourceInUseError, ResourceNotFoundError, ValidationError
from storeengine.items.schema import TableDefinition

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


def exists() -> bool:
    return _definition() is not None


def prepare() -> None:
    """Safe beside another call, and finishes what an interrupted one began."""
    if not exists():
        with suppress(ResourceInUseError):
            runtime.call("CreateTable", _DEFINITION)
    if not _expires_receipts():
        try:
            directory.set_time_to_live(TABLE, {"Enabled": True, "AttributeName": TTL_ATTRIBUTE})
        except ValidationError:
            if not _expires_receipts():
                raise


def _expires_receipts() -> bool:
    return directory.identify(TABLE).definition.ttl_attribute == TTL_ATTRIBUTE


def _definition() -> TableDefinition | None:
    try:
        definition = directory.identify(TABLE).definition
    except ResourceNotFoundError:
        return None
    check_definition(definition)
    return definition
