"""What a global table with strong consistency cannot have. Every such refusal is worded here."""

from storeengine.errors import ValidationError
from storeengine.items.schema import TableDefinition


def check_strong(table: TableDefinition) -> None:
    """For a table that is strong, or is about to be."""
    if table.ttl_attribute is not None:
        raise _lacking(table, "time to live")
    if table.local_indexes:
        raise _lacking(table, "local secondary indexes")


def check_transaction(table: TableDefinition) -> None:
    if table.is_strong:
        raise _lacking(table, "transactions")


def _lacking(table: TableDefinition, feature: str) -> ValidationError:
    return ValidationError(
        f"A global table with MultiRegionConsistency STRONG does not support {feature}. Table: {table.name}"
    )
