"""Tells the answers that put a call off: below status 500, and yet its caller must ask again."""

from storeengine.errors import (
    IndexBehindError,
    LimitExceededError,
    RequestError,
    ThrottledError,
    TransactionCancelledError,
    TransactionConflictError,
)
from storeengine.items.types import Document
from storeengine.operations.items.batches import MAX_REPLY_BYTES

BATCHES = frozenset({"BatchGetItem", "BatchWriteItem", "BatchExecuteStatement"})

_NOT_NOW = (ThrottledError, IndexBehindError, TransactionConflictError)
# How a batch's reply spells those errors, and an outage.
_STATEMENT_CODES = {
    *("ProvisionedThroughputExceeded", "RequestLimitExceeded", "ThrottlingError", "TransactionConflict"),
    *("InternalServerError", "ServiceUnavailable"),
}


def by_error(operation: str, error: RequestError | None) -> bool:
    if isinstance(error, TransactionCancelledError):
        return any(by_error(operation, cause) for cause in error.causes)
    # A stream's throttle has the name of a quota.
    return isinstance(error, _NOT_NOW) or (
        operation == "GetRecords" and isinstance(error, LimitExceededError)
    )


def in_part(operation: str, reply: Document, size_bytes: int) -> bool:
    """Whether a batch left some of its entries undone."""
    if operation == "BatchExecuteStatement":
        codes = (response["Error"]["Code"] for response in reply["Responses"] if "Error" in response)
        return not _STATEMENT_CODES.isdisjoint(codes)
    # Keys are also left when the reply has no room for their items, and that call was served.
    has_room = size_bytes < MAX_REPLY_BYTES // 2
    return bool(reply.get("UnprocessedItems") or (reply.get("UnprocessedKeys") and has_room))
