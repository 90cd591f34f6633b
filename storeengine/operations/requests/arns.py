"""The names by which DynamoDB's API refers to a table's indexes, streams and encryption key."""

from datetime import UTC, datetime, timedelta

from storeengine import sandboxes
from storeengine.items.schema import Stream, Table
from storeengine.operations.requests.parameters import table_arn

_EPOCH = datetime.fromtimestamp(0, UTC)


def index_arn(region: str, table_name: str, index_name: str) -> str:
    return f"{table_arn(region, table_name)}/index/{index_name}"


def stream_label(stream: Stream) -> str:
    """When it was enabled, to the millisecond. No two streams of a table are enabled in the same one."""
    enabled_at = _EPOCH + timedelta(milliseconds=round(stream.enabled_at * 1000))
    return enabled_at.replace(tzinfo=None).isoformat(timespec="milliseconds")


def stream_arn(region: str, table: Table, stream: Stream) -> str:
    return f"{table_arn(region, table.name)}/stream/{stream_label(stream)}"


def kms_key_arn(region: str, key: str) -> str:
    """`key` is a key's id, an alias, or the ARN of either."""
    if key.startswith("arn:"):
        return key
    resource = key if key.startswith("alias/") else f"key/{key}"
    return f"arn:aws:kms:{region}:{sandboxes.account()}:{resource}"
