"""Starting, listing and cancelling the tasks that move messages out of a dead-letter queue."""

from storeengine.items.types import Document
from storeengine.queues import move_tasks
from storeengine.queues.definitions import MoveTask, Queue, is_name
from storeengine.queues.errors import InvalidParameterError, NoSuchResourceError, QueueNotFoundError
from storeengine.wire.sqs.attributes import queue_in
from storeengine.wire.sqs.calls import Call, optional, required


async def start(call: Call) -> Document:
    request = call.request
    source = await _queue(call, required(request, "SourceArn", str), "SourceArn")
    to = None
    if arn := optional(request, "DestinationArn", str):
        to = (await _queue(call, arn, "DestinationArn")).name
    task = await move_tasks.start(call.queues, source.name, to, optional(request, move_tasks.RATE.name, int))
    return {"TaskHandle": _handle(source, task)}


async def list_all(call: Call) -> Document:
    most = optional(call.request, "MaxResults", int)
    if most is not None:
        move_tasks.KEPT.check(most, InvalidParameterError)
    source = await _queue(call, required(call.request, "SourceArn", str), "SourceArn")
    return {"Results": [_write(call, source, task) for task in source.moves[: most or 1]]}


async def cancel(call: Call) -> Document:
    task_id, _, name = required(call.request, "TaskHandle", str).partition("/")
    if not is_name(name):
        raise InvalidParameterError("Value for parameter TaskHandle is invalid.")
    task = await move_tasks.cancel(
        call.queues, (await _queue(call, call.arn(name), "TaskHandle")).name, task_id
    )
    return {"ApproximateNumberOfMessagesMoved": task.moved}


async def _queue(call: Call, arn: str, member: str) -> Queue:
    try:
        return await call.queues.find(queue_in(arn) or "", fresh=True)
    except QueueNotFoundError:
        raise NoSuchResourceError(
            f"The resource that you specified for the {member} parameter doesn't exist."
        ) from None


def _handle(source: Queue, task: MoveTask) -> str:
    return f"{task.id}/{source.name}"


def _write(call: Call, source: Queue, task: MoveTask) -> Document:
    members = {
        "TaskHandle": _handle(source, task) if task.status == "RUNNING" else None,
        "Status": task.status,
        "SourceArn": call.arn(source.name),
        "DestinationArn": task.to and call.arn(task.to),
        move_tasks.RATE.name: task.rate,
        "ApproximateNumberOfMessagesMoved": task.moved,
        "ApproximateNumberOfMessagesToMove": task.to_move,
        "FailureReason": task.failure or None,
        "StartedTimestamp": task.started_at_ms,
    }
    return {name: value for name, value in members.items() if value is not None}
