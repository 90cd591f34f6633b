"""The one bin of a FIFO queue. In one range, a message and its deduplication id are stored in one entry."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakValueDictionary

from storeengine.leader.coordinator import Caller, Coordinator
from storeengine.nodes.calls import Measure
from storeengine.nodes.records import END_OF_KEYS, PIECE_BYTES, Row, RowId, Span, Writes
from storeengine.queues.bins import Bin, QueueOptions, Revised, Revision, Storage
from storeengine.queues.fifo.rows import (
    NEVER,
    NO_SIZE,
    SENT,
    SEQUENCE_BYTES,
    TAIL,
    WINDOW_MS,
    FifoTables,
    Memo,
    first_sequence,
    group_hash,
    group_of,
    key_in_line,
    line_end,
    line_key,
    memo_key,
)
from storeengine.queues.messages import Sent
from storeengine.queues.rows import KEY_BYTES, Letter, Sighting, State, time_key

_SWEPT_AT_ONCE = 500


class Front(NamedTuple):
    """A stretch of a group's line, in order. It is true for as long as the gate has not changed."""

    gate: Row | None
    tail: Row | None
    states: dict[bytes, State]

    @property
    def turn(self) -> bytes:
        return self.gate.value[len(NO_SIZE) :] if self.gate else b""

    @property
    def head(self) -> bytes:
        return self.turn[-KEY_BYTES:]


class Arrival(NamedTuple):
    letter: Letter
    visible_at_ms: int
    memo: bytes
    """The key of the memo that makes it a repeat."""


class Note(NamedTuple):
    """A memo to write with a revision, if its row is still as it was read."""

    key: bytes
    row: Row | None
    make: Callable[[], Memo]


class FifoBin(Bin):
    def __init__(
        self, coordinator: Coordinator, storage_id: int, range_id: int, options: QueueOptions
    ) -> None:
        super().__init__(coordinator, storage_id, 0, range_id)
        self._options = options
        self._lines, self._turns, self._memos = FifoTables.of(storage_id)
        self._last_sequence = 0
        self._sending: WeakValueDictionary[frozenset[bytes], asyncio.Lock] = WeakValueDictionary()

    async def append(self, caller: Caller, arrivals: Sequence[Arrival]) -> list[Sent]:
        """Put each at the end of its group's line, unless it is a repeat."""
        groups = [group_hash(one.letter.content.group or "") for one in arrivals]
        keys = list(dict.fromkeys([*(TAIL + group for group in groups), *(one.memo for one in arrivals)]))
        sent: list[Sent] = []

        def decide(found: list[Row | None]) -> Writes:
            now_ms = self._options.now_ms()
            memos = {key: Memo.living(row, now_ms) for key, row in zip(keys, found, strict=True)}
            writes: Writes = {}
            sent.clear()
            for group, (letter, visible_at_ms, memo) in zip(groups, arrivals, strict=True):
                if earlier := memos[memo]:
                    sent.append(Sent(earlier.facts[0], earlier.facts[1], is_repeat=True))
                    continue
                sequence = self._next_sequence(now_ms, memos[TAIL + group])
                key = sequence.to_bytes(SEQUENCE_BYTES) + group
                writes |= self._joining(key, replace(letter, sequence=sequence), visible_at_ms, memos)
                memos[memo] = noted = Memo(now_ms + WINDOW_MS, [letter.id, sequence])
                writes[RowId(self._memos, memo)] = noted.encode()
                sent.append(Sent(letter.id, sequence))
            return writes

        # The senders of a busy group wait here, as their lost races would take the range's time from others.
        async with self._sending.setdefault(frozenset(groups), asyncio.Lock()):
            await self._update_memos(caller, keys, decide)
        return sent

    async def add(self, caller: Caller, letters: Sequence[tuple[bytes, Letter, int]]) -> None:
        """For messages that have their sequence numbers already. They must come in that order."""
        keys = list({TAIL + group_of(key) for key, _, _ in letters})

        def decide(found: list[Row | None]) -> Writes:
            tails = {key: Memo.living(row, 0) for key, row in zip(keys, found, strict=True)}
            return {row: new for one in letters for row, new in self._joining(*one, tails).items()}

        await self._update_memos(caller, keys, decide)

    async def revise(
        self, caller: Caller, keys: Sequence[bytes], revision: Revision, seen: Sequence[Sighting] = ()
    ) -> Revised:
        consistent = False
        while True:
            fronts = await self.fronts_around(caller, keys, consistent=consistent)
            revised = await self.try_to_revise(caller, fronts, keys, revision)
            # Only a write proves that a replica was up to date.
            if revised and (revised.changed or consistent):
                return revised
            consistent = True

    async def try_to_revise(
        self,
        caller: Caller,
        fronts: Mapping[bytes, Front],
        keys: Sequence[bytes],
        revision: Revision,
        note: Note | None = None,
    ) -> Revised | None:
        """None if another writer has changed one of the groups since `fronts` were read."""
        revised, planned = self._plan(fronts, keys, revision)
        if not planned:
            return revised
        expected = {RowId(self._lines, group): front.gate for group, front in fronts.items()}
        tails = {RowId(self._memos, TAIL + group): front.tail for group, front in fronts.items()}
        expected |= {row: tail for row, tail in tails.items() if row in planned}
        if note:
            expected[RowId(self._memos, note.key)] = note.row
        outcome: Revised | None = None

        def decide(found: list[Row | None]) -> Writes:
            nonlocal outcome
            # Planned anew, so that waiting for a failover does not use up a timeout.
            outcome, writes = self._plan(fronts, keys, revision)
            if found != list(expected.values()) or (writes.keys() & tails) - expected.keys():
                outcome = None
                return {}
            if note:
                writes[RowId(self._memos, note.key)] = note.make().encode()
            return writes

        rows, guess = list(expected), list(expected.values())
        await self._coordinator.update(caller, self.range_id, self._schema, rows, decide, guess)
        return outcome

    async def fronts_from(self, caller: Caller, heads: Iterable[bytes], length: int) -> dict[bytes, Front]:
        """By group. Leaves out a group whose head is another by now."""
        spans = {head: [Span(self._lines, group_of(head)), self._stretch(head, length)] for head in heads}
        found = iter(await self._read(caller, [span for pair in spans.values() for span in pair]))
        fronts = {head: Front(_only(next(found)), None, _states(next(found))) for head in spans}
        return {group_of(head): front for head, front in fronts.items() if front.head == head}

    async def fronts_around(
        self, caller: Caller, keys: Sequence[bytes], *, consistent: bool
    ) -> dict[bytes, Front]:
        """By group: these messages, and the one that is the head if they all go."""
        by_group: defaultdict[bytes, list[bytes]] = defaultdict(list)
        for key in sorted(keys):
            by_group[group_of(key)].append(key)
        spans = []
        for group, own in by_group.items():
            spans += [Span(self._lines, group), Span(self._memos, TAIL + group)]
            spans += [self._stretch(own[0], len(own) + 1), *(Span(self._lines, line_key(k)) for k in own[1:])]
        read = self._coordinator.read
        found = iter(await read(caller, self.range_id, self._schema, spans, consistent=consistent))
        return {
            group: Front(_only(next(found)), _only(next(found)), _states(r for _ in own for r in next(found)))
            for group, own in by_group.items()
        }

    async def turns(self, caller: Caller, from_ms: int, before_ms: int | None, limit: int) -> list[Row]:
        """Each is also a sighting of its group's head."""
        high = END_OF_KEYS if before_ms is None else time_key(before_ms)
        (rows,) = await self._read(
            caller, [Span(self._turns, time_key(from_ms), high, True, limit, PIECE_BYTES)]
        )
        return rows

    async def length_of_line(self, caller: Caller, head: bytes) -> int:
        call = Measure(self.range_id, [self._lines], line_key(head), line_end(group_of(head)), 1)
        return (await self._coordinator.ask_any(caller, self.range_id, lambda _: call)).size_bytes or 0

    async def memo(self, caller: Caller, key: bytes) -> Row | None:
        reply = await self._coordinator.read_latest(
            caller, self.range_id, self._schema, [Span(self._memos, key)]
        )
        return _only(reply.spans[0])

    async def forget_memos(self, caller: Caller) -> None:
        """Delete those that have expired."""
        now_ms, renewed = self._options.now_ms(), self._coordinator.renewed

        def decide(found: list[Row | None]) -> Writes:
            return {
                RowId(self._memos, row.key): None for row in found if row and not Memo.living(row, now_ms)
            }

        span = Span.piece(self._memos)._replace(max_rows=_SWEPT_AT_ONCE)
        while True:
            (rows,) = await self._read(renewed(caller), [span])
            if expired := [row.key for row in rows if not Memo.living(row, now_ms)]:
                await self._update_memos(renewed(caller), expired, decide)
            if not span.is_cut_short(rows):
                return
            span = span.past(rows[-1].key)

    async def _update_memos(
        self, caller: Caller, keys: Sequence[bytes], decide: Callable[[list[Row | None]], Writes]
    ) -> None:
        rows = [RowId(self._memos, key) for key in keys]
        await self._coordinator.update(caller, self.range_id, self._schema, rows, decide)

    def _next_sequence(self, now_ms: int, tail: Memo | None) -> int:
        """It rises in a group whatever the senders' clocks say."""
        self._last_sequence = max(self._last_sequence + 1, first_sequence(now_ms))
        return max(self._last_sequence, tail.facts + 1 if tail else 0)

    def _joining(
        self, key: bytes, letter: Letter, visible_at_ms: int, memos: dict[bytes, Memo | None]
    ) -> Writes:
        """Also moves the group's tail in `memos`."""
        tail_key, encoded = TAIL + group_of(key), letter.encode()
        state = State(visible_at_ms, 0, 0, len(encoded))
        writes = {RowId(self._tables.letters, key): encoded} | self._writes(key, None, state)
        if not (old := memos[tail_key]) or old.expires_at_ms != NEVER:
            writes |= self._new_turn(key, state)
        memos[tail_key] = tail = Memo(NEVER, letter.sequence)
        return writes | {RowId(self._memos, tail_key): tail.encode()}

    def _plan(
        self, fronts: Mapping[bytes, Front], keys: Sequence[bytes], revision: Revision
    ) -> tuple[Revised, Writes]:
        revised = Revised([], {})
        writes: Writes = {}
        for key in keys:
            front = fronts[group_of(key)]
            if (old := front.states.get(key)) is None or front.gate is None:
                continue
            revised.present.append(key)
            if (new := revision(key, old)) != old:
                revised.changed[key] = new
                writes |= self._writes(key, old, new)
                writes[RowId(self._lines, group_of(key))] = front.gate.value
        for group, front in fronts.items():
            if front.head in revised.changed:
                writes[RowId(self._turns, front.turn)] = None
                left = ((key, revised.changed.get(key, old)) for key, old in front.states.items())
                head = next(((key, state) for key, state in left if state), None)
                writes |= self._new_turn(*head) if head else self._closing(group, front.tail)
        return revised, writes

    def _new_turn(self, head: bytes, state: State) -> Writes:
        # Never in the past: a group that has been served goes behind the others, however old its backlog is.
        turn = time_key(max(state.visible_at_ms, self._options.now_ms())) + head
        return {RowId(self._turns, turn): state.encode(), RowId(self._lines, group_of(head)): NO_SIZE + turn}

    def _closing(self, group: bytes, last: Row | None) -> Writes:
        tail = Memo(self._options.now_ms() + WINDOW_MS, Memo.decode(last.value).facts if last else 0)
        return {RowId(self._lines, group): None, RowId(self._memos, TAIL + group): tail.encode()}

    def _stretch(self, start: bytes, length: int) -> Span:
        # Not from the line's beginning, where deleted rows stay in PostgreSQL's index until a vacuum.
        return Span(self._lines, line_key(start), line_end(group_of(start)), True, length, PIECE_BYTES)

    def _writes(self, key: bytes, old: State | None, new: State | None) -> Writes:
        copy = new.encode() if new else None
        return super()._writes(key, old, new) | {RowId(self._lines, line_key(key)): copy}


class FifoStorage(Storage):
    def __init__(self, coordinator: Coordinator, storage_id: int, options: QueueOptions) -> None:
        super().__init__(coordinator, storage_id, options)
        self.bin = FifoBin(coordinator, storage_id, self.bins[0].range_id, options)
        self.bins = [self.bin]

    async def add(
        self, caller: Caller, letters: Sequence[tuple[Letter, int]], *, in_line: bool = False
    ) -> None:
        """For letters from another queue. Its sequence numbers tell a move that is repeated after a crash."""
        arrivals = []
        for letter, visible_at_ms in letters:
            content = letter.content
            if letter.dead_letter_source:
                content = replace(content, deduplication_id=letter.id)
            memo = memo_key(SENT, letter.first_id or letter.id, letter.sequence)
            arrivals.append(
                Arrival(replace(letter, content=content, sent_at_ms=visible_at_ms), visible_at_ms, memo)
            )
        await self.bin.append(caller, arrivals)


def _only(rows: Sequence[Row]) -> Row | None:
    return rows[0] if rows else None


def _states(rows: Iterable[Row]) -> dict[bytes, State]:
    return {key_in_line(row): State.decode(row.value) for row in sorted(rows)}
