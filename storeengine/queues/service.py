"""Queues as the SQS protocol and the console use them. Delivery is at least once. FIFO queues keep order."""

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
from storeengine.queues.definitions import LIMITS, Counts, Limit, Queue, is_fifo
from storeengine.queues.directory import Directory
from storeengine.queues.errors import InvalidParameterError, OverLimitError
from storeengine.queues.fifo import sending
from storeengine.queues.fifo.bins import FifoStorage
from storeengine.queues.fifo.groups import Group, survey
from storeengine.queues.fifo.receiving import FifoOutlet, FifoReceive
from storeengine.queues.messages import Draft, Message, Sent, check_id
from storeengine.queues.moving import Redrive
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

    async def send(self, name: str, drafts: Sequence[Draft], *, zone: str | None = None) -> list[Sent]:
        """Store all of the messages or none, but for those that a FIFO queue drops as repeats."""
        ids = [str(UUID(bytes=self.options.chance.randbytes(16), version=4)) for _ in drafts]

        async def work(storage: Storage, queue: Queue, caller: Caller) -> list[Sent]:
            for draft in drafts:
                draft.check(queue.settings)
            if isinstance(storage, FifoStorage):
                return await sending.send(
                    storage, queue.settings, caller, dict(zip(ids, drafts, strict=True))
                )
            now_ms, letters = self.options.now_ms(), []
            for message_id, draft in zip(ids, drafts, strict=True):
                if draft.content.deduplication_id is not None:
                    raise InvalidParameterError(
                        "Value for parameter MessageDeduplicationId is invalid. "
                        "Reason: The request include parameter that is not valid for this queue type."
                    )
                delay_s = queue.settings.delay_s if draft.delay_s is None else draft.delay_s
                visible_at_ms = now_ms + 1000 * delay_s + draft.mishap.late_ms
                if draft.mishap.place == "first" and not delay_s:
                    visible_at_ms = self._outlet(queue).time_to_overtake(now_ms)
                letters += [(Letter(message_id, draft.content, now_ms), visible_at_ms)] * draft.mishap.copies
            if letters:
                await storage.add(caller, letters, in_line=drafts[0].mishap.place != "any")
            return list(map(Sent, ids))

        sent = await self._using(name, zone, work)
        self._rooms.wake(name)
        return sent

    async def receive(
        self,
        name: str,
        limit: int = 1,
        *,
        visibility_s: int | None = None,
        wait_s: int | None = None,
        attempt: str | None = None,
        zone: str | None = None,
    ) -> list[Message]:
        """None takes the queue's setting. Cancel this to stop waiting.

        A FIFO queue gives a receive that repeats an `attempt` the same messages. A standard one ignores it.
        """
        if is_fifo(name):
            check_id(attempt, "ReceiveRequestAttemptId")
        RECEIVE_LIMIT.check(limit, InvalidParameterError)
        LIMITS["visibility_s"].check(visibility_s or 0, InvalidParameterError)
        LIMITS["wait_s"].check(wait_s or 0, InvalidParameterError, "WaitTimeSeconds")

        async def look(_: Storage, queue: Queue, caller: Caller) -> list[Message]:
            policy = queue.settings.dead_letters
            # With its dead-letter queue deleted, a queue goes on delivering.
            has_target = policy is not None and self.catalog.cached(policy.queue) is not None
            bury = partial(self._bury, policy.queue, zone) if policy and has_target else None
            hide_s = queue.settings.visibility_s if visibility_s is None else visibility_s
            if isinstance(outlet := self._outlet(queue), FifoOutlet):
                return await FifoReceive(outlet, queue, caller, hide_s, bury, attempt=attempt).run(limit)
            return await Receive(outlet, queue, caller, hide_s, bury).run(limit)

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
        outcomes = await self._using(name, zone, partial(settling.delete, handles=receipts))
        if is_fifo(name):
            self._rooms.wake(name)
        return outcomes

    async def change_visibility(
        self, name: str, changes: Sequence[tuple[str, int]], *, zone: str | None = None
    ) -> Outcomes:
        """Hide each (receipt, seconds) for that long from now. Returns why each failed, or None."""
        outcomes = await self._using(name, zone, partial(settling.change_visibility, changes=changes))
        if any(seconds == 0 for _, seconds in changes):
            self._rooms.wake(name)
        return outcomes

    async def give_back(self, name: str, receipts: Sequence[str]) -> None:
        """Undo the receive of messages that no consumer has seen. Their receipts must not be used again."""
        await self._using(name, None, partial(settling.give_back, handles=receipts))
        self._rooms.wake(name)

    async def peek(self, name: str, limit: int = 20, *, zone: str | None = None) -> list[Message]:
        """The oldest messages in any state, or fewer if they are large. It changes nothing."""
        PEEK_LIMIT.check(limit, InvalidParameterError)
        return await self._using(name, zone, partial(surveys.peek, limit=limit))

    async def counts(self, name: str, *, zone: str | None = None) -> Counts:
        storage = self._outlet(await self.find(name)).storage
        return await surveys.count(storage, self._coordinator.caller(zone, COUNT_TIMEOUT_S))

    async def groups(self, name: str, limit: int = 20, *, zone: str | None = None) -> list[Group]:
        """Those of a FIFO queue that have messages, the blocked ones first. It changes nothing."""
        PEEK_LIMIT.check(limit, InvalidParameterError)

        async def work(storage: Storage, _: Queue, caller: Caller) -> list[Group]:
            return await survey(storage, caller, limit) if isinstance(storage, FifoStorage) else []

        return await self._using(name, zone, work)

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
        await self.carry_out(name, order := Redrive(limit, to, only_from), zone=zone)
        return order.moved

    async def carry_out(self, name: str, order: Redrive, *, zone: str | None = None) -> None:
        """`order` says what was done, also after an error."""
        await self.check_destination(name, order.to)
        work = partial(
            surveys.redrive,
            order=order,
            exists=lambda source: self.catalog.cached(source) is not None,
            deliver_to=lambda destination: partial(self._deliver, destination, zone),
        )
        await self._using(name, zone, work)

    async def check_destination(self, name: str, to: str | None) -> None:
        if to == name:
            raise InvalidParameterError("A queue's messages cannot be redriven to itself.")
        if to is not None and (await self.find(to)).is_fifo != is_fifo(name):
            raise InvalidParameterError("Messages cannot move between a FIFO queue and a standard one.")

    async def expire(self, name: str, limit: int = 1000) -> int:
        """Delete about `limit` of the messages that are past the queue's retention. Returns their number."""

        async def work(storage: Storage, queue: Queue, caller: Caller) -> int:
            removed = await surveys.expire(storage, queue, caller, limit)
            if isinstance(storage, FifoStorage) and not removed:
                await storage.bin.forget_memos(caller)
            return removed

        return await self._using(name, None, work)

    async def _bury(self, name: str, zone: str | None, letters: Sequence[Letter]) -> None:
        """Waits for no failover, as the timeouts of the other messages of the receive are running."""
        if not self._outlet(await self.find(name)).storage.working(self._coordinator.caller(zone)):
            raise UnavailableError(f"None of the ranges of {name} is available.")
        await self._deliver(name, zone, letters)

    async def _deliver(self, name: str, zone: str | None, letters: Sequence[Letter]) -> None:
        async def work(storage: Storage, _: Queue, caller: Caller) -> None:
            timed = [(letter, self.options.now_ms()) for letter in letters]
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
            parts = self._coordinator, queue.storage_id, self.options
            outlet = FifoOutlet(FifoStorage(*parts)) if queue.is_fifo else Outlet(Storage(*parts))
            self._outlets[queue.storage_id] = outlet
        return self._outlets[queue.storage_id]
