"""The queue catalog: the control database's rows, behind a cache of all of them."""

from collections.abc import Callable, Mapping

from console.cluster.catalog.queues import entries
from console.common.database import in_control_database
from storeengine.queues.definitions import Queue, QueueSettings


class CachedQueues:
    def __init__(self) -> None:
        self._queues: dict[str, Queue] = {}

    @property
    def queues(self) -> list[Queue]:
        return list(self._queues.values())

    def cached(self, name: str) -> Queue | None:
        return self._queues.get(name)

    async def reload(self, name: str) -> None:
        known = [queue for queue in self._queues.values() if name in ("", queue.name)]
        found = {queue.id: queue for queue in await in_control_database(entries.load, name)}
        for queue in known:
            if queue.id not in found:
                self._forget(queue)
        for queue in found.values():
            self._learn(queue)

    async def create(self, name: str, settings: QueueSettings, tags: Mapping[str, str]) -> Queue:
        return self._learn(await in_control_database(entries.create, name, settings, tags))

    async def update(self, name: str, change: Callable[[Queue], Queue]) -> Queue:
        return self._learn(await in_control_database(entries.update, name, change))

    async def abandon(self, name: str, *, keep_queue: bool) -> int:
        old, new = await in_control_database(entries.abandon, name, keep_queue=keep_queue)
        if new is None:
            self._forget(old)
        else:
            self._learn(new)
        return old.storage_id

    async def cleared(self, storage_id: int) -> None:
        await in_control_database(entries.forget_storage, storage_id)

    def _learn(self, queue: Queue) -> Queue:
        # Reads run on several threads, so an older one may end later.
        known = self._queues.get(queue.name)
        if known is None or (known.id, known.revision) < (queue.id, queue.revision):
            self._queues[queue.name] = queue
        return queue

    def _forget(self, gone: Queue) -> None:
        # Its name may have been given to another since.
        if (known := self._queues.get(gone.name)) is not None and known.id == gone.id:
            del self._queues[gone.name]
