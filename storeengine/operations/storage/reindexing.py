"""Making a table's global indexes anew, when they can no longer be trusted to match it."""

from dataclasses import replace

from storeengine.items.schema import Index, TableDefinition


def reindexed(table: TableDefinition) -> TableDefinition:
    """Each gets a new serial, and so new rows, cursors and markers. It is unreadable until backfilled."""
    indexes: list[Index] = []
    serial = table.last_serial
    for index in table.indexes:
        if index in table.global_indexes:
            serial += 1
            indexes.append(replace(index, serial=serial, state="building"))
            indexes.append(replace(index, name=f"{index.name}.replaced-{index.serial}", state="deleting"))
        else:
            indexes.append(index)
    return replace(table, indexes=tuple(indexes), last_serial=serial)
