"""Changes that DynamoDB takes in two requests. In one step, nothing falls between them."""

import time
from dataclasses import replace
from functools import partial

from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.tables.lookup import change_table
from storeengine.operations.tables.updates import updated_definition


def with_stream_view(view: str | None, table: Table) -> TableDefinition:
    """End the present stream, if there is one. With a `view`, the next begins at the same write."""
    if table.definition.stream:
        table = _with_stream(table, StreamEnabled=False)
    if view:
        table = _with_stream(table, StreamEnabled=True, StreamViewType=view)
    return table.definition


async def switch_stream(context: Context, name: str, view: str | None) -> None:
    await change_table(context, name, partial(with_stream_view, view))


async def switch_expiry(context: Context, name: str, attribute: str | None) -> None:
    await change_table(context, name, lambda table: replace(table.definition, ttl_attribute=attribute))


async def switch_settings(context: Context, name: str, members: Document) -> None:
    """The members are UpdateTable's, in any combination, and must be valid."""
    await change_table(context, name, lambda table: updated_definition(table, members, time.time()))


def _with_stream(table: Table, **specification: object) -> Table:
    request = {"StreamSpecification": specification}
    return replace(table, definition=updated_definition(table, request, time.time()))
