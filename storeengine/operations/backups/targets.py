"""What both kinds of restore say about the table that they make."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from storeengine.errors import ResourceInUseError, TableAlreadyExistsError, TableInUseError
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.tables.descriptions import describe, empty_totals


def check_settled(table: Table) -> None:
    if not table.is_serving:
        raise TableInUseError(f"Table is being {'deleted' if table.deleting else 'created'}: {table.name}")


@asynccontextmanager
async def refusing_taken_names(context: Context, names: Sequence[str]) -> AsyncIterator[None]:
    """A restore has its own errors for what the catalog reports as ResourceInUseError."""
    try:
        yield
    except ResourceInUseError as error:
        for name in names:
            if (holder := await context.catalog.table(name, fresh=True)) is not None:
                check_settled(holder)
        raise TableAlreadyExistsError(error.message) from error


def as_begun(context: Context, table: Table, now: float) -> Document:
    """As with CreateTable, the reply shows the table as the catalog first had it."""
    return describe(table, context.region, empty_totals(table), now)
