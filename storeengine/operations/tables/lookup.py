"""Finding and changing a table for an operation that manages it."""

from collections.abc import Callable

from storeengine import regions
from storeengine.errors import ResourceInUseError, ResourceNotFoundError
from storeengine.items.schema import Table, TableDefinition
from storeengine.operations.context import Context
from storeengine.operations.plans.leader_only import check_definition
from storeengine.operations.plans.strong_refusals import check_strong
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.tables.replication import check_fits

_BUSY = {
    "CREATING": "Table is being created",
    "UPDATING": "Table is being updated",
    "DELETING": "Table is being deleted",
}


class TableChangedError(Exception):
    """The table is no longer as `Context.expected` has it. Nothing was changed."""


def found(name: str, table: Table | None) -> Table:
    if table is None:
        raise ResourceNotFoundError(f"Requested resource not found: Table: {name} not found")
    return table


def refuse_while(table: Table, *statuses: str) -> None:
    if table.status in statuses:
        raise ResourceInUseError(
            f"Attempt to change a resource which is still in use: {_BUSY[table.status]}: {table.name}"
        )


def check_change(old: TableDefinition, new: TableDefinition, node_count: int) -> None:
    """Refuse what this kind of table cannot have."""
    check_definition(new)
    check_fits(new.replication, node_count, old.replication)
    if new.is_strong:
        check_strong(new)
    elif new.membership and new.stream != old.stream:
        raise invalid("Disabling Stream is not allowed for a Global Table replica.")


async def current_table(context: Context, name: str) -> Table:
    return found(name, await context.catalog.table(name, fresh=True))


def tables_here(context: Context) -> list[Table]:
    """Those of the current sandbox and Region, from the cache."""
    return [table for table in context.catalog.tables if regions.is_here(table) and not table.deleting]


async def change_table(context: Context, name: str, change: Callable[[Table], TableDefinition]) -> Table:
    def checked(table: Table) -> TableDefinition:
        refuse_while(table, "DELETING")
        if context.expected not in (None, table.definition):
            raise TableChangedError
        definition = change(table)
        check_change(table.definition, definition, context.store.node_count)
        return definition

    return found(name, await context.catalog.update(name, checked))
