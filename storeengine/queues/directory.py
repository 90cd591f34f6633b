"""Creating, finding, changing and deleting queues. `service.Queues` adds the work on messages."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from storeengine import regions
from storeengine.errors import OutcomeUnknownError, UnavailableError
from storeengine.leader.coordinator import Coordinator
from storeengine.queues import surveys
from storeengine.queues.bins import QueueOptions, Storage
from storeengine.queues.catalog import QueueCatalog
from storeengine.queues.definitions import Queue, QueueSettings, check_name, check_tags, is_name
from storeengine.queues.errors import (
    InvalidParameterError,
    InvalidSettingError,
    QueueExistsError,
    QueueNotFoundError,
)

FENCE_WAIT_S = 2.0

_DEFAULTS = QueueSettings()


class Directory:
    def __init__(
        self, catalog: QueueCatalog, coordinator: Coordinator, options: QueueOptions | None = None
    ) -> None:
        self.catalog = catalog
        self._coordinator = coordinator
        self.options = options or QueueOptions()

    async def create(
        self,
        name: str,
        settings: QueueSettings = _DEFAULTS,
        tags: Mapping[str, str] | None = None,
        *,
        compared: Collection[str] = tuple(_DEFAULTS.to_document()),
    ) -> Queue:
        """Returns the queue that has the name already, if the settings named in `compared` are the same."""
        check_name(name)
        check_tags(tags or {})
        settings.check(name)
        await self._check_dead_letter_queue(name, settings)
        queue = await self.catalog.create(name, settings, tags or {})
        if any(getattr(queue.settings, field) != getattr(settings, field) for field in compared):
            raise QueueExistsError(f"A queue named {name} already exists with different attributes.")
        return queue

    async def find(self, name: str, *, fresh: bool = False) -> Queue:
        """From the cache, unless it is not there. With `fresh`, from the catalog if that answers."""
        cached = self.catalog.cached(_named(name))
        if fresh or cached is None:
            try:
                await self.catalog.reload(name)
            except UnavailableError:
                if cached is None:
                    raise
        if (queue := self.catalog.cached(name)) is None:
            raise QueueNotFoundError(name)
        return queue

    async def all(self) -> list[Queue]:
        with suppress(UnavailableError):
            await self.catalog.reload("")
        own = (queue for queue in self.catalog.queues if regions.is_here(queue))
        return sorted(own, key=lambda queue: queue.name)

    async def sources_of(self, name: str) -> list[Queue]:
        """The queues whose dead letters go to this one."""
        await self.find(name)
        return [
            queue
            for queue in await self.all()
            if (policy := queue.settings.dead_letters) is not None and policy.queue == name
        ]

    async def configure(self, name: str, change: Callable[[QueueSettings], QueueSettings]) -> Queue:
        """`change` may run more than once."""
        old = (await self.find(name, fresh=True)).settings
        if (new := change(old)).dead_letters != old.dead_letters:
            await self._check_dead_letter_queue(name, new)

        def configured(queue: Queue) -> Queue:
            (settings := change(queue.settings)).check(name)
            return replace(queue, settings=settings)

        return await self.catalog.update(name, configured)

    async def retag(self, name: str, change: Callable[[Mapping[str, str]], Mapping[str, str]]) -> Queue:
        def retagged(queue: Queue) -> Queue:
            check_tags(tags := change(queue.tags))
            return replace(queue, tags=tags)

        return await self.catalog.update(_named(name), retagged)

    async def purge(self, name: str) -> None:
        await self._abandon(name, keep_queue=True)

    async def delete_queue(self, name: str) -> None:
        await self._abandon(name, keep_queue=False)

    async def clear(self, storage_id: int) -> None:
        """Delete an abandoned storage from its ranges. It may be repeated."""
        await surveys.fence(Storage(self._coordinator, storage_id, self.options))
        await self.catalog.cleared(storage_id)

    async def _abandon(self, name: str, *, keep_queue: bool) -> None:
        storage_id = await self.catalog.abandon(_named(name), keep_queue=keep_queue)
        # A job finishes what a range that is away leaves undone here.
        with suppress(TimeoutError, UnavailableError, OutcomeUnknownError):
            async with asyncio.timeout(FENCE_WAIT_S):
                await self.clear(storage_id)

    async def _check_dead_letter_queue(self, name: str, settings: QueueSettings) -> None:
        if (policy := settings.dead_letters) is None:
            return
        if policy.queue == name:
            raise InvalidSettingError("A queue cannot be its own dead-letter queue.")
        try:
            allowed = (await self.find(policy.queue, fresh=True)).settings.allowed_sources
        except QueueNotFoundError as error:
            raise InvalidSettingError("The dead-letter target does not exist.") from error
        if allowed and not allowed.admits(name):
            raise InvalidParameterError(
                f"The RedriveAllowPolicy of {policy.queue} does not let {name} use it as a dead-letter queue."
            )


def _named(name: str) -> str:
    """Keeps text that no queue can be called, such as U+0000, from the catalog."""
    if not is_name(name):
        raise QueueNotFoundError(ascii(name[:100]))
    return name
