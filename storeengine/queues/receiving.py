"""Handing out a queue's visible messages, and putting aside those that are too old or too often received."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from storeengine.errors import OutcomeUnknownError, RequestError, StaleSchemaError, UnavailableError
from storeengine.leader.coordinator import Caller, all_of
from storeengine.nodes.memory import CrowdedError, Hold
from storeengine.queues.bins import Bin, Storage
from storeengine.queues.definitions import Queue
from storeengine.queues.errors import OverLimitError, QueueNotFoundError
from storeengine.queues.messages import Message
from storeengine.queues.moving import Deliver, move
from storeengine.queues.receipts import Receipt
from storeengine.queues.rows import Letter, Sighting, State, time_of
from storeengine.queues.shortlists import LANDING_MS, Shortlist

MAX_ROUNDS = 16
TOP_UP_MS = 500
"""A receive that holds some messages stops looking for more after this, as their timeouts are running."""
UNCOUNTED_RECEIVES = 1000
RECOUNT_MS = 1000
OVERTAKEN_MS = 500


class Outlet:
    """What one process keeps between the receives of a queue."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.shortlists = [Shortlist(one, storage.options) for one in storage.bins]
        self.headroom = min(UNCOUNTED_RECEIVES, storage.options.max_in_flight)
        """How many more messages may be handed out before those in flight are counted again."""
        self._full_until_ms = 0
        self._front_ms = 0

    def time_to_overtake(self, now_ms: int) -> int:
        """A time of visibility before those that this gave lately. Reads would miss one too long ago."""
        is_recent = now_ms - LANDING_MS * 0.8 < self._front_ms <= now_ms
        self._front_ms = (self._front_ms if is_recent else now_ms - OVERTAKEN_MS) - 1
        return self._front_ms

    async def has_visible(self, caller: Caller) -> bool:
        lists = [self.shortlists[one.place] for one in self.storage.working(caller)]
        outcomes = await asyncio.gather(
            *(one.refill(caller, one.reads_begun) for one in lists), return_exceptions=True
        )
        if any(one.first for one in lists):
            return True
        for outcome in filter(None, outcomes):
            raise outcome
        return False

    async def check_headroom(self, caller: Caller) -> None:
        options = self.storage.options
        if self.headroom <= 0 and (now_ms := options.now_ms()) >= self._full_until_ms:
            bins = self.storage.working(caller)
            in_flight = await all_of(one.count_hidden(caller, now_ms, received=True) for one in bins)
            self.headroom = options.max_in_flight - sum(in_flight)
            self._full_until_ms = now_ms + RECOUNT_MS if self.headroom <= 0 else 0
        if self.headroom <= 0:
            raise OverLimitError(f"The queue has reached its {options.max_in_flight:,} messages in flight.")


@dataclass(slots=True)
class Receive:
    """One look through a queue's bins. `bury` stores letters in its dead-letter queue, if it has one."""

    outlet: Outlet
    queue: Queue
    caller: Caller
    visibility_s: int
    bury: Deliver | None
    _messages: dict[bytes, Message] = field(default_factory=dict)
    _open: dict[Shortlist, int] = field(default_factory=dict)
    """The lists that have not failed, each with how many reads it had begun when this receive came."""
    _failure: RequestError | None = None

    async def run(self, limit: int) -> list[Message]:
        storage = self.outlet.storage
        await self.outlet.check_headroom(self.caller)
        lists = [self.outlet.shortlists[one.place] for one in await storage.some_working(self.caller)]
        self._open = {one: one.reads_begun for one in lists}
        enough_at_ms = storage.options.now_ms() + TOP_UP_MS
        for _ in range(MAX_ROUNDS):
            self.caller = storage.coordinator.renewed(self.caller)
            try:
                if not (await self._claim_listed(limit - len(self._messages)) or await self._refill()):
                    break
            except CrowdedError:
                if not self._messages:
                    raise
                break
            if len(self._messages) == limit or (self._messages and storage.options.now_ms() > enough_at_ms):
                break
        self.outlet.headroom -= len(self._messages)
        is_refused = not self._open or isinstance(self._failure, StaleSchemaError)
        if self._failure and is_refused and not self._messages:
            raise self._failure
        return list(self._messages.values())

    async def _claim_listed(self, wanted: int) -> bool:
        """Returns whether anything was listed."""
        ages = {one: first.state.visible_at_ms for one in self._open if (first := one.first)}
        taken: dict[Shortlist, list[Sighting]] = {}
        for one in sorted(ages, key=ages.__getitem__):
            if wanted:
                taken[one] = one.take(wanted)
                wanted -= len(taken[one])
        try:
            with await self._make_room([each for seen in taken.values() for each in seen]):
                await all_of(
                    self._trying(one, partial(self._claim, one, seen)) for one, seen in taken.items()
                )
        finally:
            for one, seen in taken.items():
                one.release(seen)
        return bool(taken)

    async def _make_room(self, taken: Sequence[Sighting]) -> Hold:
        storage, sizes = self.outlet.storage, [one.state.letter_bytes for one in taken]
        if sizes:
            storage.usual_letter_bytes = max(*sizes, storage.usual_letter_bytes * 7 // 8)
        # The timeouts of the messages that it has are running.
        hold = await storage.options.budget.take(storage.id, sum(sizes), waits=not self._messages)
        self.caller = storage.coordinator.renewed(self.caller)
        return hold

    async def _refill(self) -> bool:
        """Returns whether any bin had to be read."""
        unread = {one: since for one, since in self._open.items() if not one.has_seen_all(since)}
        await all_of(
            self._trying(one, partial(one.refill, self.caller, since)) for one, since in unread.items()
        )
        return bool(unread)

    async def _trying(self, shortlist: Shortlist, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except (UnavailableError, OutcomeUnknownError) as error:
            del self._open[shortlist]
            self._failure = error

    async def _claim(self, shortlist: Shortlist, taken: Sequence[Sighting]) -> None:
        source = shortlist.bin
        if expired := list(filter(self._is_expired, taken)):
            await source.remove(self.caller, [one.key for one in expired], expired)
        # With a timeout of 0, what this receive holds is visible again already.
        living = [one for one in taken if one not in expired and one.key not in self._messages]
        if not living:
            return
        letters = await source.letters(self.caller, [one.key for one in living])
        found = {one: letters[one.key] for one in living if one.key in letters}
        dead = list(filter(self._is_dead, found))
        won = await self._give_up(source, {one: found[one] for one in dead})
        won += await self._lease(source, {one: found[one] for one in found if one not in dead})
        if won < len(living):
            shortlist.distrust()

    def _is_expired(self, one: Sighting) -> bool:
        return (
            time_of(one.key) < self.outlet.storage.options.now_ms() - 1000 * self.queue.settings.retention_s
        )

    def _is_dead(self, one: Sighting) -> bool:
        policy = self.queue.settings.dead_letters
        return bool(self.bury and policy and one.state.receives >= policy.max_receives)

    def _leased(self, state: State, now_ms: int) -> State:
        return state._replace(
            visible_at_ms=now_ms + 1000 * self.visibility_s,
            receives=state.receives + 1,
            first_received_at_ms=state.first_received_at_ms or now_ms,
        )

    async def _lease(self, source: Bin, letters: Mapping[Sighting, Letter]) -> int:
        if not letters:
            return 0
        seen, storage = {one.key: one for one in letters}, self.outlet.storage

        def lease(key: bytes, state: State) -> State:
            if state != seen[key].state:
                return state
            # Read here, so that waiting for a failover does not use up the timeout.
            return self._leased(state, storage.options.now_ms())

        caller = storage.coordinator.renewed(self.caller)
        leased = (await source.revise(caller, list(seen), lease, list(letters))).changed
        for key, state in leased.items():
            if state is not None:
                at_ms = state.visible_at_ms - 1000 * self.visibility_s
                receipt = Receipt(self.queue.id, source.place, key, state.receives, at_ms).encode()
                self._messages[key] = letters[seen[key]].as_message(state, at_ms, receipt)
        return len(leased)

    async def _give_up(self, source: Bin, letters: Mapping[Sighting, Letter]) -> int:
        if not letters or self.bury is None:
            return 0
        dead = {
            one: replace(
                letter,
                dead_letter_source=self.queue.name,
                earlier_receives=letter.earlier_receives + one.state.receives,
            )
            for one, letter in letters.items()
        }
        try:
            return await move(self.outlet.storage, source, self.caller, dead, self.bury)
        except (UnavailableError, OutcomeUnknownError, QueueNotFoundError):
            # That is no fault of this receive. They stay here, and a later one tries again.
            return 0
