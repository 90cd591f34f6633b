"""What an access key may do. A request is allowed or refused as a whole, before any of it is served."""

from dataclasses import dataclass, field
from typing import Any

from storeengine.errors import AccessDeniedError
from storeengine.operations.pacing import paced
from storeengine.operations.shapes import quote
from storeengine.wire.needs import CLASSIFIED, EVERY_TABLE, SQS_READS, needs


@dataclass(frozen=True, slots=True)
class Limits:
    read_only: bool = False
    tables: frozenset[str] | None = None
    """None stands for every table, and for queues."""


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    secret: str = field(repr=False)
    owner: str = ""
    limits: Limits | None = None
    """A key without limits is not checked at all, which keeps its requests fast."""


async def check(limits: Limits, operation: str, request: Any) -> None:
    """Raise AccessDeniedError unless the limits allow this DynamoDB request."""
    action = f"dynamodb:{operation}"
    if operation not in CLASSIFIED:
        raise _denied(quote(action), "a key with limits may not call it")
    async for table, writes in paced(needs(operation, request)):
        if writes and limits.read_only:
            raise _denied(f"{action} on the table {table}", "the key is read-only")
        if limits.tables is None or table in limits.tables:
            continue
        if table == EVERY_TABLE:
            raise _denied(f"{action} on every table", "the key is limited to tables, so give a TableName")
        raise _denied(f"{action} on the table {table}", "the key is limited to other tables")


def check_sqs(limits: Limits, operation: str) -> None:
    if limits.tables is not None:
        raise _denied(quote(f"sqs:{operation}"), "the key is limited to tables")
    if limits.read_only and operation not in SQS_READS:
        raise _denied(quote(f"sqs:{operation}"), "the key is read-only")


def _denied(what: str, reason: str) -> AccessDeniedError:
    return AccessDeniedError(f"Not authorized to perform {what}: {reason}")
