"""DescribeLimits, DescribeEndpoints and ListGlobalTables."""

from urllib.parse import urlsplit

from storeengine.capacity.limits import TABLE_QUOTA_UNITS
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.requests.shapes import Integer, Structure, Text

_MAX_ACCOUNT_UNITS = 80_000
_ENDPOINT_CACHE_MINUTES = 1440


async def _describe_limits(context: Context, request: Document) -> Document:
    return {
        "AccountMaxReadCapacityUnits": _MAX_ACCOUNT_UNITS,
        "AccountMaxWriteCapacityUnits": _MAX_ACCOUNT_UNITS,
        "TableMaxReadCapacityUnits": TABLE_QUOTA_UNITS,
        "TableMaxWriteCapacityUnits": TABLE_QUOTA_UNITS,
    }


async def _describe_endpoints(context: Context, request: Document) -> Document:
    address = urlsplit(context.endpoint_url).netloc
    return {"Endpoints": [{"Address": address, "CachePeriodInMinutes": _ENDPOINT_CACHE_MINUTES}]}


async def _list_global_tables(context: Context, request: Document) -> Document:
    """It lists only those of version 2017.11.29."""
    return {"GlobalTables": []}


_LIST = Structure({"ExclusiveStartGlobalTableName": Text(3, 255), "Limit": Integer(1), "RegionName": Text()})

OPERATIONS: dict[str, Operation] = {
    "ListGlobalTables": PlainOperation(_LIST, _list_global_tables),
    "DescribeLimits": PlainOperation(Structure({}), _describe_limits),
    "DescribeEndpoints": PlainOperation(Structure({}), _describe_endpoints),
}
