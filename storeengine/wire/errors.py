"""Refusals that only the HTTP endpoint makes, and how any error is written in the protocol."""

from storeengine.errors import (
    AccessDeniedError,
    RequestError,
    SerializationError,
    UnknownOperationError,
    ValidationError,
)
from storeengine.items.types import Document


class EndpointError(RequestError):
    """The request was turned away before it reached an operation."""


class MissingAuthenticationError(EndpointError):
    code = "MissingAuthenticationTokenException"


class IncompleteSignatureError(EndpointError):
    code = "IncompleteSignatureException"


class UnrecognizedClientError(EndpointError):
    code = "UnrecognizedClientException"


class InvalidSignatureError(EndpointError):
    code = "InvalidSignatureException"


class RequestTooLargeError(EndpointError):
    code = "RequestEntityTooLargeException"
    status = 413


class RequestTimeoutError(EndpointError):
    code = "RequestTimeoutException"
    status = 408


class NoSuchPathError(UnknownOperationError):
    status = 404


class InternalError(RequestError):
    code = "InternalServerError"
    status = 500


def error_body(error: RequestError) -> Document:
    if isinstance(error, ValidationError):
        namespace = "com.amazon.coral.validate"
    elif isinstance(error, EndpointError | AccessDeniedError | SerializationError | UnknownOperationError):
        namespace = "com.amazon.coral.service"
    else:
        namespace = "com.amazonaws.dynamodb.v20120810"
    return {"__type": f"{namespace}#{error.code}", error.message_member: error.message, **error.fields}
