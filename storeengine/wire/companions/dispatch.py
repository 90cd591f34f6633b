"""The way in to these services. Operations are named as in IAM, since DynamoDB has some of their names."""

from enum import StrEnum
from typing import Any

import orjson

from storeengine.errors import RequestError, UnknownOperationError
from storeengine.items.types import Document
from storeengine.operations.dispatch import Operations
from storeengine.operations.requests.shapes import quote
from storeengine.operations.scaling import policies, tags, targets
from storeengine.wire import sigv4
from storeengine.wire.companions import kms, sts
from storeengine.wire.keys import Key


class Service(StrEnum):
    """By the name that requests are signed for."""

    SCALING = "application-autoscaling"
    KMS = "kms"
    STS = "sts"


_TARGETS = {b"AnyScaleFrontendService": Service.SCALING, b"TrentService": Service.KMS}
_JSON = b"application/x-amz-json-1.1"
_XML = b"text/xml"
_IDENTITY = "sts:GetCallerIdentity"
_OF_JSON = {
    f"{service}:{name}": operation
    for service, family in (
        (Service.SCALING, targets.OPERATIONS | policies.OPERATIONS | tags.OPERATIONS),
        (Service.KMS, kms.OPERATIONS),
    )
    for name, operation in family.items()
}

OPERATIONS = frozenset({_IDENTITY, *_OF_JSON})


def addressed(headers: sigv4.Headers) -> Service | None:
    if target := headers.get(b"x-amz-target"):
        return _TARGETS.get(target.partition(b".")[0])
    return Service.STS if sigv4.claimed_service(headers) == b"sts" else None


def operation_of(service: Service, headers: sigv4.Headers, request: Any) -> str:
    if service is Service.STS:
        return f"{service}:{request.get('Action', '')}"
    return f"{service}:{headers[b'x-amz-target'].partition(b'.')[2].decode('latin-1')}"


async def call(
    operations: Operations, operation: str, request: Any, zone: str | None, key: Key | None
) -> Document:
    if operation == _IDENTITY:
        return sts.caller_identity(key)
    if (serve := _OF_JSON.get(operation)) is None:
        raise UnknownOperationError(f"Ringside does not support the {quote(operation)} operation")
    return await operations.serve(lambda context: serve(context, request), zone=zone)


def written(
    service: Service, outcome: Document | RequestError, request_id: bytes
) -> tuple[int, bytes, bytes]:
    """The status, the content type and the body."""
    if not isinstance(outcome, RequestError):
        if service is Service.STS:
            return 200, _XML, sts.write_reply(outcome, request_id.decode())
        return 200, _JSON, orjson.dumps(outcome)
    if service is Service.STS:
        status, body = sts.write_error(outcome, request_id.decode())
        return status, _XML, body
    member = "Message" if service is Service.SCALING else "message"
    error = {"__type": outcome.code, member: outcome.message, **outcome.fields}
    return outcome.status, _JSON, orjson.dumps(error)
