"""What an access key may do. A request is allowed or refused as a whole, before any of it is served."""

from typing import Any

from storeengine.errors import AccessDeniedError
from storeengine.operations.requests.pacing import paced
from storeengine.operations.requests.shapes import quote
from storeengine.wire.keys import Access, Limits
from storeengine.wire.needs import CLASSIFIED, needs, sqs_need

_CEILINGS = {
    Access.READ: "the key is read-only, or its owner is a viewer",
    Access.WRITE: "only an admin's key manages tables, backups and queues",
}


async def check(limits: Limits, operation: str, request: Any) -> None:
    """Raise AccessDeniedError unless the limits allow this DynamoDB request."""
    action = f"dynamodb:{operation}"
    if operation not in CLASSIFIED:
        raise _denied(quote(action), "a key with limits may not call it")
    async for table, access in paced(needs(operation, request)):
        if access > limits.access:
            raise _denied(f"{action} on the table {table}", _CEILINGS[limits.access])
        if limits.tables is not None and table not in limits.tables:
            raise _denied(f"{action} on the table {table}", "the key is limited to other tables")


def check_sqs(limits: Limits, operation: str) -> None:
    if limits.tables is not None:
        raise _denied(quote(f"sqs:{operation}"), "the key is limited to tables")
    if sqs_need(operation) > limits.access:
        raise _denied(quote(f"sqs:{operation}"), _CEILINGS[limits.access])


def check_companion(limits: Limits, operation: str) -> None:
    """A limit to tables is left to the catalog that such a key sees."""
    only_reads = operation.partition(":")[2].startswith(("Describe", "Get", "List"))
    if not only_reads and limits.access < Access.MANAGE:
        raise _denied(quote(operation), _CEILINGS[limits.access])


def _denied(what: str, reason: str) -> AccessDeniedError:
    return AccessDeniedError(f"Not authorized to perform {what}: {reason}")
