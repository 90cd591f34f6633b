"""The queue catalog: the control database's rows, behind a cache of all of them."""

from collections.abc import Callable, Mapping

from console.cluster.catalog.copies import Copies
from console.cluster.catalog.queues import entries
from console.common.database import in_control_database
from storeengine.queues.definitions import Queue, QueueSettings


class CachedQueues(Copies[Queue]):
    def __init__(self) -> None:
        super().__init__(entries.load, entries.in_sandbox, entries.everywhere)

    @property
    def queues(self) -> list[Queue]:
        return list(self._known.values())

    async def create(self, name: str, settings: QueueSettings, tags: Mapping[str, str]) -> Queue:
        self._learn([queue := await in_control_database(entries.create, name, settings, tags)])
        return queue

    async def update(self, name: str, change: Callable[[Queue], Queue]) -> Queue:
        self._learn([queue := await in_control_database(entries.update, name, change)])
        return queue

    async def abandon(self, name: str, *, keep_queue: bool) -> int:
        old, new = await in_control_database(entries.abandon, name, keep_queue=keep_queue)
        if new is None:
            self._forget(old)
        else:
            self._learn([new])
        return old.storage_id

    async def cleared(self, storage_id: int) -> None:
        await in_control_database(entries.forget_storage, storage_id)
