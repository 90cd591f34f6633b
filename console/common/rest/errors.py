"""The one place where errors become HTTP replies."""

from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from console.common.pages.large_bodies import GoAhead
from console.common.refusals import problems_in
from storeengine.errors import RequestError, TransactionCancelledError

# The wire protocols answer 400 to all of these. Other errors keep the status that they have on the wire.
_STATUSES = {
    "ResourceNotFoundException": 404,
    "TableNotFoundException": 404,
    "BackupNotFoundException": 404,
    "QueueDoesNotExist": 404,
    "TableInUseException": 409,
    "TableAlreadyExistsException": 409,
    "BackupInUseException": 409,
    "ResourceInUseException": 409,
    "QueueNameExists": 409,
    "ConditionalCheckFailedException": 409,
    "DuplicateItemException": 409,
    "TransactionCanceledException": 409,
    "TransactionConflictException": 409,
    "TransactionInProgressException": 409,
    "ProvisionedThroughputExceededException": 429,
    "RequestLimitExceeded": 429,
    "ThrottlingException": 429,
}


def _reply_to_refusal(error: RequestError) -> Response:
    body = {"detail": error.message, "code": error.code, **error.fields}
    # A transaction that was only throttled is worth sending again, unlike one whose condition failed.
    causes = (
        [cause for cause in error.causes if cause] if isinstance(error, TransactionCancelledError) else []
    )
    causes = causes or [error]
    if any(_STATUSES.get(cause.code) != 429 for cause in causes):
        return Response(body, status=_STATUSES.get(error.code, error.status))
    # DynamoDB spells the member differently in different errors.
    spellings = ("ThrottlingReasons", "throttlingReasons")
    body["reasons"] = [
        reason for cause in causes for name in spellings for reason in cause.fields.get(name, [])
    ]
    return Response(body, status=429, headers={"Retry-After": "1"})


def reply_to(error: Exception, context: dict[str, Any]) -> Response | None:
    """`detail` and `code`, or messages per field. None leaves the error to Django."""
    if isinstance(error, RequestError):
        reply, request = _reply_to_refusal(error), context["request"]
        # A page is told in its own words too. The body is looked at only if the view has parsed it.
        if reply.status_code == 400 and "X-CSRFToken" in request.headers:
            item = request.data.get("Item") if isinstance(request._full_data, dict) else None
            if problems := problems_in(error, item):
                reply.data["problems"] = problems
        return reply
    if isinstance(error, GoAhead):
        return Response(status=error.status, headers=error.headers)
    response = exception_handler(error, context)
    if response is not None and (code := getattr(response.data.get("detail"), "code", None)):
        response.data["code"] = code
    return response
