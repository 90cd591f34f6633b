"""Creating a queue from the console, where it may bring its dead-letter queue along."""

from storeengine.queues.definitions import LIMITS, Queue, QueueSettings, check_name
from storeengine.queues.errors import InvalidSettingError, QueueExistsError
from storeengine.queues.service import Queues

# Retention counts from the first send, so a dead letter must be kept for longer than its source keeps it.
_FOR_DEAD_LETTERS = QueueSettings(retention_s=LIMITS["retention_s"].high)


async def create(queues: Queues, name: str, settings: QueueSettings, *, with_dead_letters: bool) -> Queue:
    """Unlike CreateQueue, this refuses a name that is taken, whatever the settings."""
    check_name(name)
    settings.check(name)
    taken = {queue.name for queue in await queues.all()}
    if name in taken:
        raise QueueExistsError(f"A queue named {name} already exists.")
    if with_dead_letters:
        if settings.dead_letters is None:
            raise InvalidSettingError("create_dead_letter_queue needs dead_letters, to name that queue.")
        if settings.dead_letters.queue not in {name, *taken}:
            await queues.create(settings.dead_letters.queue, _FOR_DEAD_LETTERS)
    return await queues.create(name, settings)
