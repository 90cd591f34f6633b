"""Queues and their messages as the REST API shows them."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict

from django.conf import settings

from storeengine import regions
from storeengine.errors import UnavailableError
from storeengine.items.types import Document
from storeengine.queues.definitions import Counts, Queue
from storeengine.queues.errors import QueueNotFoundError
from storeengine.queues.fifo.groups import Group
from storeengine.queues.messages import Message
from storeengine.queues.service import Queues
from storeengine.wire.sqs.attributes import recorded
from storeengine.wire.sqs.calls import queue_url
from storeengine.wire.sqs.contents import write_attribute

# A long page must not take all of the connections to the nodes.
_COUNTED_AT_ONCE = 8


async def describe(queues: Queues, shown: Sequence[Queue]) -> list[Document]:
    targets = {queue.name: _target(queue) for queue in queues.catalog.queues if regions.is_here(queue)}
    names = list({name for queue in shown for name in (queue.name, _target(queue)) if name in targets})
    turns = asyncio.Semaphore(_COUNTED_AT_ONCE)

    async def count(name: str) -> Counts | None:
        try:
            async with turns:
                return await queues.counts(name)
        except (UnavailableError, QueueNotFoundError):
            return None

    counts = dict(zip(names, await asyncio.gather(*map(count, names)), strict=True))

    def described(queue: Queue) -> Document:
        target = _target(queue)
        dead = counts.get(target)
        return {
            "name": queue.name,
            "fifo": queue.is_fifo,
            "recorded": recorded(queue),
            "move_task": _move_task(queue),
            "url": queue_url(settings.RINGSIDE_API_URL, queue.name),
            "created_at": queue.created_at,
            "tags": queue.tags,
            **queue.settings.to_document(),
            "counts": counts.get(queue.name),
            "dead": dead and dead.waiting + dead.in_flight + dead.delayed,
            "dead_letter_queue_missing": bool(target) and target not in targets,
            "sources": sorted(name for name, other in targets.items() if other == queue.name),
        }

    return list(map(described, shown))


def describe_message(message: Message) -> Document:
    content = message.content
    return {
        "id": message.id,
        "state": message.state,
        "body": content.body,
        "attributes": {name: write_attribute(one) for name, one in content.attributes.items()},
        "size_bytes": content.size_bytes,
        "sent_at": message.sent_at_ms / 1000,
        "visible_at": message.visible_at_ms / 1000,
        "receive_count": message.receive_count,
        "dead_letter_source": message.dead_letter_source,
        "group": content.group,
        "deduplication_id": content.deduplication_id,
        "sequence_number": str(message.sequence) if message.sequence else None,
    }


def describe_group(group: Group) -> Document:
    first = describe_message(group.head)
    return {
        "name": group.name,
        "messages": group.messages,
        "blocked": first["state"] != "waiting",
        "first": first,
    }


def _move_task(queue: Queue) -> Document | None:
    return next(({**asdict(task), "started_at": task.started_at_ms / 1000} for task in queue.moves), None)


def _target(queue: Queue) -> str:
    """The name of its dead-letter queue, or an empty one."""
    return policy.queue if (policy := queue.settings.dead_letters) else ""
