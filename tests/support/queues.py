"""A queue catalog in memory. Each process caches it, and hears of a change only when it asks."""

from dataclasses import replace
from itertools import count

from storeengine.errors import UnavailableError
from storeengine.queues.definitions import Queue
from storeengine.queues.errors import QueueNotFoundError
from storeengine.queues.messages import Content, Draft


def drafts(*bodies, **options):
    return [Draft(Content(str(body)), **options) for body in bodies]


def grouped(*bodies):
    """For a FIFO queue. A body's first letter is its group, and the whole its deduplication id."""
    return [Draft(Content(body, group=body[0], deduplication_id=body)) for body in bodies]


def bodies(messages):
    return sorted(message.content.body for message in messages)


class QueueRecords:
    def __init__(self, is_down):
        self.is_down = is_down
        self.queues = {}
        self.abandoned = set()
        self.ids = count(1)

    def add(self, name, settings, tags=()):
        queue_id = next(self.ids)
        return self.queues.setdefault(name, Queue(queue_id, name, queue_id, settings, dict(tags)))


class MemoryQueueCatalog:
    def __init__(self, records):
        self._records = records
        self._cache = dict(records.queues)

    @property
    def queues(self):
        return list(self._cache.values())

    def cached(self, name):
        return self._cache.get(name)

    async def reload(self, _=""):
        self._cache = dict(self._source().queues)

    async def create(self, name, settings, tags):
        self._cache[name] = self._source().add(name, settings, tags)
        return self._cache[name]

    async def update(self, name, change):
        if name not in self._source().queues:
            raise QueueNotFoundError(name)
        self._cache[name] = self._records.queues[name] = change(self._records.queues[name])
        return self._cache[name]

    async def abandon(self, name, *, keep_queue):
        old = await self.update(name, lambda queue: queue)
        self._records.abandoned.add(old.storage_id)
        if keep_queue:
            await self.update(name, lambda queue: replace(queue, storage_id=next(self._records.ids)))
        else:
            del self._records.queues[name], self._cache[name]
        return old.storage_id

    async def cleared(self, storage_id):
        self._source().abandoned.discard(storage_id)

    def _source(self):
        if self._records.is_down():
            raise UnavailableError("The control database is unavailable.")
        return self._records
