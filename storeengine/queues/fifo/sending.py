"""What a FIFO queue asks of the messages that are sent to it, and what makes one a repeat."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256

from storeengine.leader.coordinator import Caller
from storeengine.queues.definitions import QueueSettings
from storeengine.queues.errors import InvalidParameterError, MissingParameterError
from storeengine.queues.fifo.bins import Arrival, FifoStorage
from storeengine.queues.fifo.rows import SENT, memo_key
from storeengine.queues.messages import Content, Draft, Sent
from storeengine.queues.rows import Letter


async def send(
    storage: FifoStorage, settings: QueueSettings, caller: Caller, drafts: Mapping[str, Draft]
) -> list[Sent]:
    """`drafts` are by their ids. No mishap befalls them."""
    now_ms, arrivals = storage.options.now_ms(), []
    for message_id, draft in drafts.items():
        content = _completed(draft, settings)
        scope = content.group if settings.deduplicates_by_group else None
        memo = memo_key(SENT, scope, content.deduplication_id)
        arrivals.append(Arrival(Letter(message_id, content, now_ms), now_ms + 1000 * settings.delay_s, memo))
    return await storage.bin.append(caller, arrivals) if arrivals else []


def _completed(draft: Draft, settings: QueueSettings) -> Content:
    content = draft.content
    if content.group is None:
        raise MissingParameterError("The request must contain the parameter MessageGroupId.")
    if draft.delay_s:
        raise InvalidParameterError(
            f"Value {draft.delay_s} for parameter DelaySeconds is invalid. "
            "Reason: The request include parameter that is not valid for this queue type."
        )
    if content.deduplication_id is not None:
        return content
    if not settings.content_deduplication:
        raise InvalidParameterError(
            "The queue should either have ContentBasedDeduplication enabled or "
            "MessageDeduplicationId provided explicitly."
        )
    return replace(content, deduplication_id=sha256(content.body.encode()).hexdigest())
