"""What queues need of their catalog. Its methods raise UnavailableError when it is down."""

from collections.abc import Callable, Mapping
from typing import Protocol

from storeengine.queues.definitions import Queue, QueueSettings


class QueueCatalog(Protocol):
    @property
    def queues(self) -> list[Queue]:
        """Every queue of every sandbox, from a cache that may be old."""

    async def reload(self, name: str) -> None:
        """Read one queue again, or all of the current sandbox if `name` is empty."""

    def cached(self, name: str) -> Queue | None: ...

    async def create(self, name: str, settings: QueueSettings, tags: Mapping[str, str]) -> Queue:
        """Add a queue, or return the one that has the name."""

    async def update(self, name: str, change: Callable[[Queue], Queue]) -> Queue:
        """Replace its settings, tags and moves at once. Raises QueueNotFoundError, or what `change` does."""

    async def abandon(self, name: str, *, keep_queue: bool) -> int:
        """Give up a queue's storage, and either give it another or delete it. Returns the old storage's id.

        The catalog remembers that id until it is `cleared`. Raises QueueNotFoundError.
        """

    async def cleared(self, storage_id: int) -> None:
        """Note that every range has committed the storage's deletion."""
