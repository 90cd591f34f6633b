"""Queues as the SQS protocol and the console use them. Delivery is at least once, in no promised order."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar
from uuid import UUID

from storeengine.errors import StaleSchemaError, UnavailableError
from storeengine.leader.coordinator import Caller, Coordinator
from storeengine.queues import settling, surveys
from storeengine.queues.bins import QueueOptions, Storage
from storeengine.queues.catalog import QueueCatalog
from storeengine.queues.definitions import LIMITS, Counts, Limit, Queue
from storeengine.queues.directory import Directory
from storeengine.queues.errors import InvalidParameterError, OverLimitError
from storeengine.queues.messages import Draft, Message
from storeengine.queues.receiving import Outlet, Receive
from storeengine.queues.rows import Letter
from storeengine.queues.settling import Outcomes
from storeengine.queues.waiting import WaitingRooms

T = TypeVar("T")

RECEIVE_LIMIT = Limit("MaxNumberOfMessages", 1, 10)
PEEK_LIMIT = Limit("limit", 1, 100)
REDRIVE_LIMIT = Limit("limit", 1, 100_000)
COUNT_TIMEOUT_S = 2.0

_MAX_RELOADS = 2


class Queues(Directory):
    def __init__(
        self, catalog: QueueCatalog, coordinator: Coordinator, options: QueueOptions | None = None
    ) -> None:
        super().__init__(catalog, coordinator, options)
        self.keeps_order: Callable[[], bool] = lambda: False
        """Whether the messages that are moved between the current sandbox's queues must stay in line."""
        self._outlets: dict[int, Outlet] = {}
        self._rooms = WaitingRooms(self._has_visible)

    async def send(self, name: str, drafts: Sequence[Draft], *, zone: str | None = None) -> list[str]:
        """Store all of the messages or none, and return their ids."""
        ids = [str(UUID(bytes=self._options.chance.randbytes(16), version=4)) for _ in drafts]

        async def work(storage: Storage, queue: Queue, caller: Caller) -> None:
            now_ms, letters = self._options.now_ms(), []
            for message_id, draft in zip(ids, drafts, strict=True):
                draft.check(queue.settings)
                delay_s = queue.settings.delay_s if draft.delay_s is None else draft.delay_s
                visible_at_ms = now_ms + 1000 * delay_s + draft.mishap.late_ms
                if draft.mishap.place == "first" and not delay_s:
                    visible_at_ms = self._outlet(queue).time_to_overtake(now_ms)
                letters += [(Letter(message_id, draft.content, now_ms), visible_at_ms)] * draft.mishap.copies
            if letters:
                await storage.add(caller, letters, in_line=drafts[0].mishap.place != "any")
                self._rooms.wake(name)

        await self._using(name, zone, work)
        return ids

    async def receive(
        self,
        name: str,
        limit: int = 1,
        *,
        visibility_s: int | None = None,
        wait_s: int | None = None,
        zone: str | None = None,
    ) -> list[Message]:
        """None takes the queue's setting. Cancel this to stop waiting."""
        RECEIVE_LIMIT.check(limit, InvalidParameterError)
        LIMITS["visibility_s"].check(visibility_s or 0, InvalidParameterError)
        LIMITS["wait_s"].check(wait_s or 0, InvalidParameterError, "WaitTimeSeconds")

        async def look(_: Storage, queue: Queue, caller: Caller) -> list[Message]:
            policy = queue.settings.dead_letters
            # With its dead-letter queue deleted, a queue goes on delivering.
            has_target = policy is not None and self.catalog.cached(policy.queue) is not None
            bury = partial(self._bury, policy.queue, zone) if policy and has_target else None
            hide_s = queue.settings.visibility_s if visibility_s is None else visibility_s
            return await Receive(self._outlet(queue), queue, caller, hide_s, bury).run(limit)

        async def look_patiently() -> list[Message]:
            with suppress(OverLimitError):
                return await self._using(name, zone, look)
            return []

        if wait_s is None:
            wait_s = (await self.find(name)).settings.wait_s
        if wait_s:
            return await self._rooms.wait(name, wait_s, limit, look_patiently)
        return await self._using(name, zone, look)

    def stop_waiting(self) -> None:
        """For shutdown: long polls return at once, now and from now on."""
        self._rooms.close()

    async def delete(self, name: str, receipts: Sequence[str], *, zone: str | None = None) -> Outcomes:
        """Returns why each failed, or None."""
        return await self._using(name, zone, partial(settling.delete, handles=receipts))

    async def change_visibility(
        self, name: str, changes: Sequence[tuple[str, int]], *, zone: str | None = None
    ) -> Outcomes:
        """Hide each (receipt, seconds) for that long from now. Returns why each failed, or None."""
        outcomes = await self._using(name, zone, partial(settling.change_visibility, changes=changes))
        if any(seconds == 0 for _, seconds in changes):
            self._rooms.wake(name)
        return outcomes

    async def peek(self, name: str, limit: int = 20, *, zone: str | None = None) -> list[Message]:
        """The oldest messages in any state, or fewer if they are large. It changes nothing."""
        PEEK_LIMIT.check(limit, InvalidParameterError)
        return await self._using(name, zone, partial(surveys.peek, limit=limit))

    async def counts(self, name: str, *, zone: str | None = None) -> Counts:
        storage = self._outlet(await self.find(name)).storage
        return await surveys.count(storage, self._coordinator.caller(zone, COUNT_TIMEOUT_S))

    async def redrive(
        self,
        name: str,
        *,
        to: str | None = None,
        only_from: str | None = None,
        limit: int = 1000,
        zone: str | None = None,
    ) -> int:
        """Move waiting messages to the queues that gave up on them, or all `to` one. Returns their number.

        Without `to`, a message stays if it came from no queue, or from one that is gone.
        """
        REDRIVE_LIMIT.check(limit, InvalidParameterError)
        if to == name:
            raise InvalidParameterError("A queue's messages cannot be redriven to itself.")
        if to is not None:
            await self.find(to)

        def destination_of(letter: Letter) -> str | None:
            source = letter.dead_letter_source
            if only_from not in (None, source):
                return None
            return to or (source if source and self.catalog.cached(source) else None)

        work = partial(
            surveys.redrive,
            limit=limit,
            destination_of=destination_of,
            deliver_to=lambda destination: partial(self._deliver, destination, zone),
        )
        return await self._using(name, zone, work)

    async def expire(self, name: str, limit: int = 1000) -> int:
        """Delete about `limit` of the messages that are past the queue's retention. Returns their number."""
        return await self._using(name, None, partial(surveys.expire, limit=limit))

    async def _bury(self, name: str, zone: str | None, letters: Sequence[Letter]) -> None:
        """Waits for no failover, as the timeouts of the other messages of the receive are running."""
        if not self._outlet(await self.find(name)).storage.working(self._coordinator.caller(zone)):
            raise UnavailableError(f"None of the ranges of {name} is available.")
        await self._deliver(name, zone, letters)

    async def _deliver(self, name: str, zone: str | None, letters: Sequence[Letter]) -> None:
        async def work(storage: Storage, _: Queue, caller: Caller) -> None:
            timed = [(letter, self._options.now_ms()) for letter in letters]
            await storage.add(caller, timed, in_line=self.keeps_order())

        await self._using(name, zone, work)
        self._rooms.wake(name)

    async def _has_visible(self, name: str) -> bool:
        return await self._using(name, None, lambda _, queue, caller: self._outlet(queue).has_visible(caller))

    async def _using(
        self, name: str, zone: str | None, work: Callable[[Storage, Queue, Caller], Awaitable[T]]
    ) -> T:
        """Run `work` on the queue, and again if a node says that it has been purged or deleted since."""
        queue = await self.find(name)
        for _ in range(_MAX_RELOADS):
            caller = self._coordinator.caller(zone)
            with suppress(StaleSchemaError):
                return await work(self._outlet(queue).storage, queue, caller)
            queue = await self.find(name, fresh=True)
        return await work(self._outlet(queue).storage, queue, self._coordinator.caller(zone))

    def _outlet(self, queue: Queue) -> Outlet:
        if queue.storage_id not in self._outlets:
            in_use = {one.storage_id for one in self.catalog.queues}
            self._outlets = {key: outlet for key, outlet in self._outlets.items() if key in in_use}
            self._outlets[queue.storage_id] = Outlet(
                Storage(self._coordinator, queue.storage_id, self._options)
            )
        return self._outlets[queue.storage_id]
