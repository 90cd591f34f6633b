"""The names by which DynamoDB's API refers to a table's indexes, streams and encryption key."""

import re
from datetime import UTC, datetime, timedelta

from storeengine import sandboxes
from storeengine.items.schema import Stream, Table
from storeengine.operations.requests.parameters import invalid, table_arn, table_name

_MAX_QUOTED_CHARACTERS = 400
_EPOCH = datetime.fromtimestamp(0, UTC)
_TABLE_OR_STREAM = re.compile(r"(arn:[^/]+/[^/]+)(?:/stream/([^/]+))?")


def index_arn(region: str, table: str, index_name: str) -> str:
    return f"{table_arn(region, table)}/index/{index_name}"


def stream_label(stream: Stream) -> str:
    """When it was enabled, to the millisecond. No two streams of a table are enabled in the same one."""
    enabled_at = _EPOCH + timedelta(milliseconds=round(stream.enabled_at * 1000))
    return enabled_at.replace(tzinfo=None).isoformat(timespec="milliseconds")


def stream_arn(region: str, table: Table, stream: Stream) -> str:
    return f"{table_arn(region, table.name)}/stream/{stream_label(stream)}"


def table_and_stream(arn: str) -> tuple[str, str | None]:
    """The table's name, and the stream's label if the ARN is a stream's."""
    if (match := _TABLE_OR_STREAM.fullmatch(arn)) is None:
        arn = arn[:_MAX_QUOTED_CHARACTERS]
        if not arn.startswith("arn:"):
            raise invalid(f"ARNs must start with 'arn:': {arn}")
        if "/index/" in arn:
            raise invalid(
                "Invalid resource arn provided, only table or stream is accepted. Provided resource arn: "
                f"{arn}"
            )
        raise invalid(f"Provided Arn is not a DynamoDB resource arn: {arn}")
    return table_name(match[1], "resourceArn"), match[2]


def kms_key_arn(region: str, key: str) -> str:
    """`key` is a key's id, an alias, or the ARN of either."""
    if key.startswith("arn:"):
        return key
    resource = key if key.startswith("alias/") else f"key/{key}"
    return f"arn:aws:kms:{region}:{sandboxes.account()}:{resource}"
