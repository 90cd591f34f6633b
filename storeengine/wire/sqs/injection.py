"""Serves an SQS request while API faults are set."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from storeengine import sandboxes
from storeengine.errors import ThrottledError
from storeengine.faults.injector import Injector
from storeengine.faults.marks import mark_of
from storeengine.faults.rules import Part
from storeengine.items.types import Document
from storeengine.queues.definitions import is_fifo
from storeengine.queues.messages import Mishap
from storeengine.wire.errors import InternalError
from storeengine.wire.sqs.attributes import queue_in
from storeengine.wire.sqs.calls import Call
from storeengine.wire.sqs.messages import MAX_ENTRIES

RECEIVES = ("ReceiveMessage",)
SENDS = ("SendMessage", "SendMessageBatch")
BATCHES = ("SendMessageBatch", "DeleteMessageBatch")
WRITES = (
    *SENDS,
    "DeleteMessage",
    "DeleteMessageBatch",
    "ChangeMessageVisibility",
    "ChangeMessageVisibilityBatch",
)
MISHAPS = ("duplicate", "reorder")
"""The kinds of fault that pass a FIFO queue by."""

_GROUPS = dict.fromkeys(RECEIVES, "reads") | dict.fromkeys(WRITES, "writes")


class RequestThrottledError(ThrottledError):
    code = "RequestThrottled"
    status = 403


async def serve_with_faults(
    injector: Injector, operation: str, serve: Callable[[Call], Awaitable[Document]], call: Call
) -> Document:
    await injector.check_region()
    name = call.queue_name if "QueueUrl" in call.request else call.request.get("QueueName")
    name = name or queue_in(call.request.get("SourceArn"))
    traits = frozenset([("queue", name)] if isinstance(name, str) else [])
    parts = {0: Part(operation, _GROUPS.get(operation), traits)}
    injector.meet(parts)
    await injector.delay(parts)
    if await injector.strikes("error", parts):
        raise InternalError("Internal server error")
    if await injector.strikes("throttle", parts):
        raise RequestThrottledError("Request is throttled.")
    if operation in BATCHES:
        call = replace(call, failing_entries=await _failing_entries(injector, parts, call.request))
    if operation in SENDS and not is_fifo(str(name)):
        call = replace(call, mishap=await _mishap(injector, parts))
    if operation in SENDS and injector.redeliver and await injector.strikes("redeliver", parts):
        await injector.redeliver(_marks(call))
    reply = await serve(call)
    has_written = operation in WRITES and reply.get("Successful") != []
    if has_written and await injector.strikes("error-after-write", parts):
        raise InternalError("Internal server error")
    return reply


def _marks(call: Call) -> list[str]:
    """The request has not been validated."""
    entries = call.request.get("Entries")
    given = entries[:MAX_ENTRIES] if isinstance(entries, list) else [call.request]
    bodies = (str(one.get("MessageBody")) for one in given if isinstance(one, dict))
    return [mark_of(call.queue_name, body.encode(errors="replace")) for body in bodies]


async def _failing_entries(injector: Injector, parts: dict[int, Part], request: Document) -> int:
    entries = request.get("Entries")
    most = len(entries) - 1 if isinstance(entries, list) else 0
    for rule, _ in injector.matching("unprocessed", parts):
        if most > 0 and await injector.hits(rule):
            return min(rule.entries, most)
    return 0


async def _mishap(injector: Injector, parts: dict[int, Part]) -> Mishap:
    copies = 2 if await injector.strikes("duplicate", parts) else 1
    for rule, _ in injector.matching("reorder", parts):
        if await injector.hits(rule):
            return Mishap(copies, "last" if rule.delay_s else "first", round(1000 * rule.delay_s))
    return Mishap(copies, "last" if sandboxes.current() in injector.orderly else "any")
