"""DescribeKinesisStreamingDestination. Enabling one is refused, so no table has any."""

from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, TableOperation
from storeengine.operations.requests.shapes import Structure
from storeengine.operations.tables.lookup import current_table


async def _describe(context: Context, name: str, request: Document) -> Document:
    return {"TableName": (await current_table(context, name)).name, "KinesisDataStreamDestinations": []}


OPERATIONS: dict[str, Operation] = {
    "DescribeKinesisStreamingDestination": TableOperation(Structure({}), _describe)
}
