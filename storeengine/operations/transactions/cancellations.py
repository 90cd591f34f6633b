"""How DynamoDB reports a cancelled transaction: one reason for each item, in the request's order."""

from collections.abc import Sequence

from storeengine.errors import RequestError, TransactionCancelledError
from storeengine.items.types import Document

# Any other error's reason is its own name without "Exception".
_CODES = {
    "ValidationException": "ValidationError",
    "ThrottlingException": "ThrottlingError",
    "RequestLimitExceeded": "ThrottlingError",
}


def cancellation(causes: Sequence[RequestError | None]) -> TransactionCancelledError:
    reasons = [_reason(cause) for cause in causes]
    codes = ", ".join(reason["Code"] for reason in reasons)
    return TransactionCancelledError(
        causes,
        f"Transaction cancelled, please refer cancellation reasons for specific reasons [{codes}]",
        CancellationReasons=reasons,
    )


def _reason(cause: RequestError | None) -> Document:
    if cause is None:
        return {"Code": "None"}
    reason = {"Code": _CODES.get(cause.code, cause.code.removesuffix("Exception")), "Message": cause.message}
    if "Item" in cause.fields:
        reason["Item"] = cause.fields["Item"]
    return reason
