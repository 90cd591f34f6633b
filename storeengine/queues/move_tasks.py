"""Message move tasks: redrives that go on in the background. The catalog keeps them with their queue."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from uuid import uuid4

from storeengine.errors import OutcomeUnknownError, UnavailableError
from storeengine.queues.definitions import Limit, MoveTask, Queue
from storeengine.queues.errors import InvalidParameterError, NoSuchResourceError, QueueNotFoundError
from storeengine.queues.moving import HIDDEN_MS, Redrive
from storeengine.queues.service import Queues

RATE = Limit("MaxNumberOfMessagesPerSecond", 1, 500)
KEPT = Limit("MaxResults", 1, 10)


async def start(queues: Queues, name: str, to: str | None, rate: int | None) -> MoveTask:
    if rate is not None:
        RATE.check(rate, InvalidParameterError)
    if not await queues.sources_of(name):
        raise InvalidParameterError("Source queue must be configured as a Dead Letter Queue.")
    await queues.check_destination(name, to)
    counts, now_ms = await queues.counts(name), queues.options.now_ms()
    task = MoveTask(str(uuid4()), now_ms, now_ms, counts.waiting, to, rate)

    def started(queue: Queue) -> Queue:
        if queue.active_move:
            raise InvalidParameterError(
                "There is already a task running. Only one active task is allowed for a source queue."
            )
        return replace(queue, moves=(task, *queue.moves[: KEPT.high - 1]))

    await queues.catalog.update(name, started)
    return task


async def cancel(queues: Queues, name: str, task_id: str) -> MoveTask:
    """The step that is under way is finished."""

    def cancelled(task: MoveTask) -> MoveTask:
        return replace(task, status="CANCELLING")

    return await _change(queues, name, task_id, cancelled)


async def advance(queues: Queues, name: str) -> None:
    """Move a second's worth of messages for the queue's task, if it has one, and note what came of it."""
    if (task := (await queues.find(name, fresh=True)).active_move) is None:
        return
    # Messages that fail again and come back are younger than the task, so it ends.
    redrive = Redrive(task.rate or RATE.high, task.to, before_ms=task.started_at_ms + 1, renames=True)
    failure, is_cut_short = "", False
    if task.status == "RUNNING":
        try:
            await queues.carry_out(name, redrive)
        except QueueNotFoundError:
            failure = "AWS.SimpleQueueService.NonExistentQueue"
        except (UnavailableError, OutcomeUnknownError):
            is_cut_short = True
    now_ms = queues.options.now_ms()
    busy_at_ms = now_ms if redrive.moved or is_cut_short or redrive.missed_bins else task.busy_at_ms
    # A step that failed, or whose worker died, leaves its messages hidden for a while.
    may_return = redrive.hidden and now_ms - busy_at_ms < 2 * HIDDEN_MS
    has_more = redrive.moved == redrive.limit or is_cut_short or redrive.missed_bins or may_return
    if redrive.stranded and not has_more:
        failure = "CouldNotDetermineMessageSource"

    def advanced(old: MoveTask) -> MoveTask:
        new = replace(old, moved=old.moved + redrive.moved, busy_at_ms=busy_at_ms)
        if old.status == "CANCELLING":
            return replace(new, status="CANCELLED")
        if failure:
            return replace(new, status="FAILED", failure=failure)
        return new if has_more else replace(new, status="COMPLETED")

    with suppress(NoSuchResourceError):
        await _change(queues, name, task.id, advanced)


async def _change(
    queues: Queues, name: str, task_id: str, change: Callable[[MoveTask], MoveTask]
) -> MoveTask:
    def changed(queue: Queue) -> Queue:
        if (task := queue.active_move) is None or task.id != task_id:
            raise NoSuchResourceError("Task does not exist, or is no longer running.")
        return replace(queue, moves=(change(task), *queue.moves[1:]))

    return (await queues.catalog.update(name, changed)).moves[0]
