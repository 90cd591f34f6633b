"""The way in to every operation of SQS."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from storeengine import regions
from storeengine.errors import UnknownOperationError
from storeengine.faults.injector import Injector
from storeengine.items.types import Document
from storeengine.operations.requests.shapes import quote
from storeengine.queues.service import Queues
from storeengine.wire.sqs import messages, move_tasks, queues
from storeengine.wire.sqs.calls import Call, typed
from storeengine.wire.sqs.errors import RefusalError
from storeengine.wire.sqs.injection import serve_with_faults

OPERATIONS: dict[str, Callable[[Call], Awaitable[Document]]] = {
    "CreateQueue": queues.create,
    "GetQueueUrl": queues.get_url,
    "ListQueues": queues.list_all,
    "ListDeadLetterSourceQueues": queues.list_sources,
    "DeleteQueue": queues.delete,
    "PurgeQueue": queues.purge,
    "GetQueueAttributes": queues.get_attributes,
    "SetQueueAttributes": queues.set_attributes,
    "ListQueueTags": queues.list_tags,
    "TagQueue": queues.tag,
    "UntagQueue": queues.untag,
    "SendMessage": messages.send,
    "SendMessageBatch": messages.send_batch,
    "ReceiveMessage": messages.receive,
    "DeleteMessage": messages.delete,
    "DeleteMessageBatch": messages.delete_batch,
    "ChangeMessageVisibility": messages.change_visibility,
    "ChangeMessageVisibilityBatch": messages.change_visibility_batch,
    "StartMessageMoveTask": move_tasks.start,
    "ListMessageMoveTasks": move_tasks.list_all,
    "CancelMessageMoveTask": move_tasks.cancel,
}
UNBUILT = ("AddPermission", "RemovePermission")


@dataclass(frozen=True)
class Sqs:
    queues: Queues
    region: str
    endpoint_url: str
    injector: Injector | None = None

    async def call(self, operation: str, request: Any, *, zone: str | None, sender: str) -> Document:
        if operation in UNBUILT:
            raise RefusalError("UnsupportedOperation", f"Ringside does not support the {operation} operation")
        if operation not in OPERATIONS:
            raise UnknownOperationError(f"SQS has no operation {quote(operation)}")
        members = typed(request, dict, "The request")
        call = Call(self.queues, regions.current() or self.region, self.endpoint_url, zone, sender, members)
        if self.injector is not None and self.injector.is_wanted:
            return await serve_with_faults(self.injector, operation, OPERATIONS[operation], call)
        return await OPERATIONS[operation](call)
