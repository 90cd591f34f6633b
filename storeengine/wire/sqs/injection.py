"""Serves an SQS request while API faults are set."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from storeengine.errors import ThrottledError
from storeengine.faults.injector import Injector
from storeengine.faults.rules import Part
from storeengine.items.types import Document
from storeengine.wire.errors import InternalError
from storeengine.wire.sqs.calls import Call

RECEIVES = ("ReceiveMessage",)
SENDS = ("SendMessage", "SendMessageBatch")
WRITES = (
    *SENDS,
    "DeleteMessage",
    "DeleteMessageBatch",
    "ChangeMessageVisibility",
    "ChangeMessageVisibilityBatch",
)

_GROUPS = dict.fromkeys(RECEIVES, "reads") | dict.fromkeys(WRITES, "writes")


class RequestThrottledError(ThrottledError):
    code = "RequestThrottled"
    status = 403


async def serve_with_faults(
    injector: Injector, operation: str, serve: Callable[[Call], Awaitable[Document]], call: Call
) -> Document:
    name = call.queue_name if "QueueUrl" in call.request else call.request.get("QueueName")
    traits = frozenset([("queue", name)] if isinstance(name, str) else [])
    parts = {0: Part(operation, _GROUPS.get(operation), traits)}
    await injector.delay(parts)
    if await injector.strikes("error", parts):
        raise InternalError("Internal server error")
    if await injector.strikes("throttle", parts):
        raise RequestThrottledError("Request is throttled.")
    if operation in SENDS and await injector.strikes("duplicate", parts):
        call = replace(call, copies=2)
    reply = await serve(call)
    has_written = operation in WRITES and reply.get("Successful") != []
    if has_written and await injector.strikes("error-after-write", parts):
        raise InternalError("Internal server error")
    return reply
