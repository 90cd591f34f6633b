"""Handing out a FIFO queue's messages: from each group in its turn, those at the front that are visible."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from storeengine.leader.coordinator import Caller
from storeengine.nodes.records import Row
from storeengine.queues.fifo.bins import FifoStorage, Front, Note
from storeengine.queues.fifo.rows import ATTEMPT, WINDOW_MS, Memo, group_of, memo_key
from storeengine.queues.messages import Message
from storeengine.queues.receipts import Receipt
from storeengine.queues.receiving import MAX_ROUNDS, Outlet, Receive
from storeengine.queues.rows import KEY_BYTES, Sighting, State, time_of
from storeengine.queues.shortlists import LANDING_MS, LENGTH, REWIND_MS

_SPARE_GROUPS = 2
"""Read beyond what a receive needs, in case another takes some meanwhile."""


class FifoOutlet(Outlet):
    storage: FifoStorage

    def __init__(self, storage: FifoStorage) -> None:
        super().__init__(storage)
        self.being_taken: set[bytes] = set()
        """The groups that a receive of this process is working on, which its others pass over."""
        self._from_ms = self._rewound_at_ms = 0

    async def has_visible(self, caller: Caller) -> bool:
        return bool(await self.due_heads(caller, 1))

    async def due_heads(self, caller: Caller, wanted: int) -> list[bytes]:
        """The heads of the groups whose turn has come. It passes over deleted rows as a shortlist does."""
        now_ms = self.storage.options.now_ms()
        if abs(now_ms - self._rewound_at_ms) > REWIND_MS:
            self._from_ms, self._rewound_at_ms = 0, now_ms
        while True:
            from_ms, limit = self._from_ms, wanted + len(self.being_taken)
            turns = await self.storage.bin.turns(caller, from_ms, now_ms + 1, limit)
            if from_ms == self._from_ms:
                self._from_ms = min(time_of(turns[0].key) if turns else now_ms, now_ms - LANDING_MS)
            free = [row.key[-KEY_BYTES:] for row in turns if group_of(row.key) not in self.being_taken]
            # Otherwise, others took all of these during the read, and there may be more.
            if free or len(turns) < limit:
                return free[:wanted]


@dataclass(slots=True)
class FifoReceive(Receive):
    """It takes all of its messages in one entry, which also notes them under its attempt id."""

    outlet: FifoOutlet
    attempt: str | None = None
    _noted: Row | None = None

    async def run(self, limit: int) -> list[Message]:
        storage, most = self.outlet.storage, limit + _SPARE_GROUPS
        await self.outlet.check_headroom(self.caller)
        for number in range(MAX_ROUNDS):
            self.caller = storage.coordinator.renewed(self.caller)
            if self.attempt is not None and await self._repeat():
                if self._messages:
                    break
                continue
            if not (heads := await self.outlet.due_heads(self.caller, LENGTH if number else most)):
                break
            if number:
                # Another receiver probably came first, and would again.
                storage.options.chance.shuffle(heads)
            await self._claim_fronts(await storage.bin.fronts_from(self.caller, heads[:most], limit), limit)
            if self._messages:
                self.outlet.headroom -= len(self._messages)
                break
        return list(self._messages.values())

    async def _claim_fronts(self, fronts: Mapping[bytes, Front], limit: int) -> None:
        now_ms, outlet = self.outlet.storage.options.now_ms(), self.outlet
        wanted: list[Sighting] = []
        spent: list[Sighting] = []
        for group, front in fronts.items():
            if group in outlet.being_taken or len(wanted) == limit:
                continue
            line = (Sighting(key, 0, state) for key, state in front.states.items())
            visible = list(takewhile(lambda one: one.state.visible_at_ms <= now_ms, line))
            # Nothing may overtake a message on its way out, so its group gives no other in this round.
            if leaving := list(takewhile(self._is_spent, visible)):
                spent += leaving[: limit - len(spent)]
            else:
                wanted += list(takewhile(lambda one: not self._is_spent(one), visible))[: limit - len(wanted)]
        groups = {group_of(one.key) for one in (*wanted, *spent)}
        outlet.being_taken |= groups
        try:
            await self._put_aside(spent)
            await self._take({group_of(one.key): fronts[group_of(one.key)] for one in wanted}, wanted)
        finally:
            outlet.being_taken -= groups

    def _is_spent(self, one: Sighting) -> bool:
        return self._is_expired(one) or self._is_dead(one)

    async def _put_aside(self, spent: Sequence[Sighting]) -> None:
        source = self.outlet.storage.bin
        if expired := [one.key for one in spent if self._is_expired(one)]:
            await source.remove(self.caller, expired)
        if dead := [one for one in spent if one.key not in expired]:
            with await self._make_room(dead):
                letters = await source.letters(self.caller, [one.key for one in dead])
                if len(letters) == len(dead):
                    await self._give_up(source, {one: letters[one.key] for one in dead})

    async def _repeat(self) -> bool:
        """Whether the attempt id names messages that nobody has touched since. It tries to hide them anew."""
        storage = self.outlet.storage
        self._noted = await storage.bin.memo(self.caller, memo_key(ATTEMPT, self.attempt))
        if not (memo := Memo.living(self._noted, storage.options.now_ms())):
            return False
        held = [Sighting(bytes.fromhex(key), 0, State(*state)) for key, state in memo.facts]
        fronts = await storage.bin.fronts_around(self.caller, [one.key for one in held], consistent=True)
        if any(fronts[group_of(one.key)].states.get(one.key) != one.state for one in held):
            return False
        await self._take(fronts, held, first_at_ms=memo.expires_at_ms - WINDOW_MS)
        return True

    async def _take(
        self, fronts: Mapping[bytes, Front], wanted: Sequence[Sighting], first_at_ms: int | None = None
    ) -> None:
        """All or none. With `first_at_ms`, it repeats the receive of that time, and counts as no other."""
        if not wanted:
            return
        storage, states = self.outlet.storage, {one.key: one.state for one in wanted}
        at_ms = 0

        def lease(key: bytes, state: State) -> State:
            nonlocal at_ms
            now_ms = storage.options.now_ms()
            at_ms = first_at_ms or now_ms
            leased = self._leased(state, now_ms)
            states[key] = leased._replace(receives=state.receives) if first_at_ms else leased
            return states[key]

        def memo() -> Memo:
            return Memo(at_ms + WINDOW_MS, [[key.hex(), list(state)] for key, state in states.items()])

        note = None if self.attempt is None else Note(memo_key(ATTEMPT, self.attempt), self._noted, memo)
        with await self._make_room(wanted):
            letters = await storage.bin.letters(self.caller, list(states))
            if len(letters) < len(states):
                return
            if await storage.bin.try_to_revise(self.caller, fronts, list(states), lease, note):
                for key, state in states.items():
                    receipt = Receipt(self.queue.id, 0, key, state.receives, at_ms).encode()
                    self._messages[key] = letters[key].as_message(state, at_ms, receipt)
