"""A bin is the share of a queue that one range holds. Each change here is one entry in that range's log."""

import random
import time
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, TypeAlias

from storeengine.errors import StaleSchemaError, UnavailableError
from storeengine.leader.coordinator import RETRY_S, Caller, Coordinator
from storeengine.nodes.calls import Measure
from storeengine.nodes.memory import MemoryBudget
from storeengine.nodes.records import END_OF_KEYS, PIECE_BYTES, Row, RowId, SchemaVersion, Span, Writes
from storeengine.queues.rows import RANDOM_BYTES, Letter, Sighting, State, Tables, ranges_of, time_key

Revision: TypeAlias = Callable[[bytes, State], State | None]
"""Gives the next state of the message with a key. None deletes it."""


class Revised(NamedTuple):
    present: list[bytes]
    changed: dict[bytes, State | None]


@dataclass(frozen=True, slots=True)
class QueueOptions:
    """Simulations bring their own time and chance, and tests make the limit small."""

    clock: Callable[[], float] = time.time
    chance: random.Random = field(default_factory=random.SystemRandom)
    max_in_flight: int = 120_000
    budget: MemoryBudget = field(default_factory=MemoryBudget)

    def now_ms(self) -> int:
        return int(self.clock() * 1000)


class Bin:
    def __init__(self, coordinator: Coordinator, storage_id: int, place: int, range_id: int) -> None:
        self.place = place
        self.range_id = range_id
        self._coordinator = coordinator
        self._tables = Tables.of(storage_id)
        self._schema = SchemaVersion(storage_id, 1)

    async def add(self, caller: Caller, letters: Sequence[tuple[bytes, Letter, int]]) -> None:
        """Store each (key, letter, time at which it is visible)."""
        writes: Writes = {}
        for key, letter, visible_at_ms in letters:
            writes[RowId(self._tables.letters, key)] = encoded = letter.encode()
            writes |= self._writes(key, None, State(visible_at_ms, 0, 0, len(encoded)))
        await self._coordinator.write(caller, self.range_id, self._schema, writes)

    async def revise(
        self, caller: Caller, keys: Sequence[bytes], revision: Revision, seen: Sequence[Sighting] = ()
    ) -> Revised:
        """Revise those of the messages that exist.

        `revision` runs again whenever another writer came first. `seen`, one for each key, saves a read.
        """
        revised = Revised([], {})

        def decide(found: list[Row | None]) -> Writes:
            nonlocal revised
            revised = Revised([row.key for row in found if row], {})
            writes: Writes = {}
            for row in filter(None, found):
                old = State.decode(row.value)
                if (new := revision(row.key, old)) != old:
                    revised.changed[row.key] = new
                    writes |= self._writes(row.key, old, new)
            return writes

        rows = [RowId(self._tables.states, key) for key in keys]
        guess = [Row(one.key, one.version, one.state.encode()) for one in seen] or None
        await self._coordinator.update(caller, self.range_id, self._schema, rows, decide, guess)
        return revised

    async def remove(self, caller: Caller, keys: Sequence[bytes], seen: Sequence[Sighting] = ()) -> int:
        return len((await self.revise(caller, keys, lambda _key, _state: None, seen)).changed)

    async def letters(self, caller: Caller, keys: Sequence[bytes]) -> dict[bytes, Letter]:
        """Leaves out those that are gone, or that have yet to reach the replica that answers."""
        spans = await self._read(caller, [Span(self._tables.letters, key) for key in keys])
        return {row.key: Letter.decode(row.value) for rows in spans for row in rows}

    async def visible(
        self, caller: Caller, from_ms: Sequence[int], now_ms: int, limit: int
    ) -> list[list[Sighting]]:
        """The first slots of unreceived and of received messages, each from its own time up to now."""
        tables = self._tables.unreceived_slots, self._tables.received_slots
        spans = [
            Span(table_id, time_key(low_ms), time_key(now_ms + 1), True, limit, PIECE_BYTES)
            for table_id, low_ms in zip(tables, from_ms, strict=True)
        ]
        return [list(map(Sighting.of, rows)) for rows in await self._read(caller, spans)]

    async def by_age(
        self, caller: Caller, page: int, from_ms: int = 0, before_ms: int | None = None
    ) -> AsyncIterator[list[Sighting]]:
        """Pages of the messages that were sent between two times, whatever their state."""
        high = END_OF_KEYS if before_ms is None else time_key(before_ms)
        span = Span(self._tables.states, time_key(from_ms), high, True, page, PIECE_BYTES)
        while True:
            (rows,) = await self._read(self._coordinator.renewed(caller), [span])
            yield list(map(Sighting.of, rows))
            if not span.is_cut_short(rows):
                return
            span = span.past(rows[-1].key)

    async def count_hidden(self, caller: Caller, now_ms: int, *, received: bool) -> int:
        table_id = self._tables.received_slots if received else self._tables.unreceived_slots
        call = Measure(self.range_id, [table_id], time_key(now_ms + 1), END_OF_KEYS, 1)
        return (await self._coordinator.ask_any(caller, self.range_id, lambda _: call)).size_bytes or 0

    async def _read(self, caller: Caller, spans: Sequence[Span]) -> list[list[Row]]:
        # Any replica will do, as nothing is handed out or removed without a compare-and-set on the leader.
        return await self._coordinator.read(caller, self.range_id, self._schema, spans, consistent=False)

    def _writes(self, key: bytes, old: State | None, new: State | None) -> Writes:
        writes: Writes = {} if old is None else {self._slot(key, old): None}
        if new is None:
            return writes | {RowId(self._tables.states, key): None, RowId(self._tables.letters, key): None}
        return writes | dict.fromkeys([RowId(self._tables.states, key), self._slot(key, new)], new.encode())

    def _slot(self, key: bytes, state: State) -> RowId:
        table_id = self._tables.received_slots if state.receives else self._tables.unreceived_slots
        return RowId(table_id, time_key(state.visible_at_ms) + key)


class Storage:
    """All the bins of a queue."""

    def __init__(self, coordinator: Coordinator, storage_id: int, options: QueueOptions) -> None:
        self.id = storage_id
        self.coordinator = coordinator
        self.options = options
        self.usual_letter_bytes = 0
        """The size of the letters that were received lately. It rises at once, and sinks slowly."""
        self._numbers = count()
        range_ids = ranges_of(storage_id, len(coordinator.topology.routes))
        self.bins = [Bin(coordinator, storage_id, *numbered) for numbered in enumerate(range_ids)]

    def working(self, caller: Caller) -> list[Bin]:
        return [one for one in self.bins if self.coordinator.seems_available(caller, one.range_id)]

    async def some_working(self, caller: Caller) -> list[Bin]:
        """Those that seem to work. If none does, this waits for a failover until the caller's deadline."""
        while not (working := self.working(caller)):
            if caller.is_out_of_time:
                raise UnavailableError(f"None of the queue's ranges is available from zone {caller.zone}.")
            await self.coordinator.topology.wait_for_change(RETRY_S)
        return working

    async def add(
        self, caller: Caller, letters: Sequence[tuple[Letter, int]], *, in_line: bool = False
    ) -> None:
        """Store each (letter, time at which it is visible), all in one bin.

        Those that are stored `in_line` share a bin, and are received strictly in the order of their times.
        """
        chance = self.options.chance

        def key_of(letter: Letter) -> bytes:
            number = (next(self._numbers) % 2**32).to_bytes(4) if in_line else b""
            return time_key(letter.sent_at_ms) + number + chance.randbytes(RANDOM_BYTES - len(number))

        keyed = [(key_of(letter), letter, visible_at_ms) for letter, visible_at_ms in letters]
        working = await self.some_working(caller)
        first = working[0] if in_line else chance.choice(working)
        try:
            await first.add(caller, keyed)
        except StaleSchemaError:
            raise
        except UnavailableError:
            # It failed before the detector knew. Nothing was written, so another may take them.
            if not (others := [one for one in self.working(caller) if one is not first]):
                raise
            await chance.choice(others).add(self.coordinator.renewed(caller), keyed)
