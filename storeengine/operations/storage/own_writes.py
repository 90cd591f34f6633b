"""Lets a read of a global index wait for the writes that this process has just committed.

A writer only leaves its log entry here. The reader works out which partitions of the index that changes, and
watches their markers. It waits for no write that comes after it, so a busy table cannot starve it.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from storeengine import traces
from storeengine.errors import RequestError
from storeengine.items.indexes import index_changes
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Caller, Coordinator, all_of
from storeengine.leader.cursors import marker_row, position_in
from storeengine.nodes.records import ANY_SCHEMA, Change, Shipment, Span
from storeengine.operations.storage.rows import index_writes, item_of
from storeengine.ring.tokens import PREFIX_BYTES

MAX_WAIT_S = 2.0
"""From the write. A feed that takes longer has a backlog."""
BEHIND_S = 30.0
"""A late write counts against its index until it arrives, or a later one has been late for this long."""
MAX_HELD_BYTES = 8 << 20

_CHANGE_BYTES = 300
_FIRST_PAUSE_S = 0.004
_LONGEST_PAUSE_S = 0.05
_SAMPLE_S = 0.25
_UNUSED_S = 30.0
_UNUSED_AND_BEHIND_S = 24 * 3600.0

_Marks: TypeAlias = dict[tuple[int, int], int]
"""The position that a marker has to reach, by its target range and its source range."""


class _Write(NamedTuple):
    at: float
    table: Table
    source: int
    change: Change


@dataclass(slots=True)
class _Due:
    """What one partition of an index has yet to be seen to take. `at` is the time of the last write."""

    at: float = 0.0
    marks: _Marks = field(default_factory=dict)


@dataclass(slots=True)
class _Written:
    table: Table
    used_at: float
    writes: deque[_Write] = field(default_factory=deque)
    held_bytes: int = 0
    due: defaultdict[int, dict[bytes, _Due]] = field(default_factory=lambda: defaultdict(dict))
    """By index id and partition."""
    behind: dict[int, list[_Due]] = field(default_factory=dict)
    """By index id, samples of what it owes, since it was waited for in vain."""

    def take(self) -> _Write:
        self.held_bytes -= _size_of(self.writes[0].change)
        return self.writes.popleft()

    @property
    def kept_until(self) -> float:
        return self.used_at + (_UNUSED_AND_BEHIND_S if self.behind else _UNUSED_S)


class OwnWrites:
    def __init__(
        self, coordinator: Coordinator, is_troubled: Callable[[int], bool], max_wait_s: float = MAX_WAIT_S
    ) -> None:
        """`is_troubled(index_id)` says whether a fault is known that may hold that index back."""
        self._coordinator = coordinator
        self._is_troubled = is_troubled
        self._max_wait_s = max_wait_s
        self._tables: dict[int, _Written] = {}
        self._sweep: asyncio.TimerHandle | None = None
        coordinator.on_commit.append(self._note)

    def close(self) -> None:
        self._coordinator.on_commit.remove(self._note)
        self._tables.clear()

    def expect(self, table: Table) -> None:
        """Call it before each write to a table with a global index."""
        loop = asyncio.get_running_loop()
        if (written := self._tables.get(table.id)) is None:
            self._tables[table.id] = _Written(table, loop.time())
        else:
            written.table, written.used_at = table, loop.time()
        self._sweep = self._sweep or loop.call_later(self._max_wait_s, self._forget_old)

    async def wait(self, caller: Caller, table_id: int, index_id: int, prefix: bytes | None) -> None:
        """For one partition of the index, or for all. The time that it takes is added to the caller's."""
        written = self._tables.get(table_id)
        if written is None or not (dues := self._dues(written, index_id, prefix)):
            return
        if self._is_troubled(index_id):
            _note_unfed(dues)
            return
        loop, marks = asyncio.get_running_loop(), _highest(due.marks for due in dues)
        started, until = loop.time(), max(due.at for due in dues) + self._max_wait_s
        # Its calls keep a whole deadline, because one that misses it has its connection closed.
        watcher = self._coordinator.renewed(caller, 2 * self._max_wait_s)
        is_fed = False
        with suppress(RequestError, TimeoutError):
            async with asyncio.timeout(self._max_wait_s):
                is_behind = await self._is_behind(watcher, written, index_id, marks)
                if not is_behind and await self._watch(watcher, written, index_id, marks, until):
                    is_fed = True
                    for due in dues:
                        due.marks = {pair: at for pair, at in due.marks.items() if at > marks.get(pair, 0)}
        if not is_fed:
            _note_unfed(dues)
        caller.deadline += loop.time() - started

    async def _watch(
        self, caller: Caller, written: _Written, index_id: int, marks: _Marks, until: float
    ) -> bool:
        """Whether the markers got there in time."""
        loop, pause_s = asyncio.get_running_loop(), _FIRST_PAUSE_S
        try:
            while marks := await self._missing(caller, index_id, marks):
                if loop.time() >= until or self._is_troubled(index_id):
                    return False
                await asyncio.sleep(pause_s)
                pause_s = min(1.5 * pause_s, _LONGEST_PAUSE_S)
        finally:
            if marks and loop.time() >= until:
                written.behind.setdefault(index_id, [_Due(until - self._max_wait_s, marks)])
        return True

    async def _is_behind(self, caller: Caller, written: _Written, index_id: int, marks: _Marks) -> bool:
        """Later marks are sampled too, or a feed that moves but stays late would be waited for again."""
        if samples := written.behind.get(index_id):
            now = asyncio.get_running_loop().time()
            overdue = _highest(one.marks for one in samples if now - one.at >= self._max_wait_s / 2)
            if await self._missing(caller, index_id, overdue):
                if now - samples[-1].at >= _SAMPLE_S:
                    samples.append(_Due(now, marks))
                return True
        written.behind.pop(index_id, None)
        return False

    async def _missing(self, caller: Caller, index_id: int, marks: _Marks) -> _Marks:
        """The reads are consistent, so that later ones pass over a replica that lacks what they saw."""
        sources: defaultdict[int, list[int]] = defaultdict(list)
        for target, source in marks:
            sources[target].append(source)

        async def missing_in(target: int) -> _Marks:
            spans = [Span(*marker_row(index_id, source)) for source in sources[target]]
            found = await self._coordinator.read(caller, target, ANY_SCHEMA, spans, consistent=True)
            return {
                (target, source): marks[target, source]
                for source, rows in zip(sources[target], found, strict=True)
                if not rows or position_in(rows[0]) < marks[target, source]
            }

        return _highest(await all_of(map(missing_in, sources)))

    def _dues(self, written: _Written, index_id: int, prefix: bytes | None) -> list[_Due]:
        oldest = asyncio.get_running_loop().time() - self._max_wait_s
        while written.writes:
            if (write := written.take()).at > oldest:
                self._place(written, write)
        partitions = written.due[index_id]
        dues = partitions.values() if prefix is None else filter(None, [partitions.get(prefix)])
        return [due for due in dues if due.marks and due.at > oldest]

    def _place(self, written: _Written, write: _Write) -> None:
        at, table, source, change = write
        definition = table.definition
        # Until every range knows of a new index, a write may come before its cursor, and never be fed.
        is_known = table.committed_version >= table.version
        indexes = [index for index in definition.global_indexes if is_known or index.state == "active"]
        changes = index_changes(definition.keys, indexes, item_of(change.old_value), item_of(change.value))
        for row in index_writes(table, (one for one in changes if not one.is_nothing)):
            due = written.due[row.table_id].setdefault(row.key[:PREFIX_BYTES], _Due())
            pair = self._coordinator.range_of(row.key), source
            due.at, due.marks[pair] = at, max(due.marks.get(pair, 0), change.position)

    def _note(self, range_id: int, entry: Shipment) -> None:
        for change in entry.changes:
            if (written := self._tables.get(change.table_id)) is not None:
                now = asyncio.get_running_loop().time()
                written.writes.append(_Write(now, written.table, range_id, change))
                written.held_bytes += _size_of(change)
                while written.held_bytes > MAX_HELD_BYTES:
                    if (write := written.take()).at > now - self._max_wait_s:
                        self._place(written, write)

    def _forget_old(self) -> None:
        loop = asyncio.get_running_loop()
        now = loop.time()
        self._tables = {key: one for key, one in self._tables.items() if now < one.kept_until}
        for written in self._tables.values():
            while written.writes and now - written.writes[0].at >= self._max_wait_s:
                written.take()
            for index_id, partitions in written.due.items():
                written.due[index_id] = {
                    p: due for p, due in partitions.items() if now - due.at < self._max_wait_s
                }
            for samples in written.behind.values():
                while len(samples) > 1 and now - samples[1].at >= BEHIND_S:
                    del samples[0]
        self._sweep = loop.call_later(self._max_wait_s, self._forget_old) if self._tables else None


def _note_unfed(dues: list[_Due]) -> None:
    if (trace := traces.current()) is not None:
        trace.unfed_s = asyncio.get_running_loop().time() - max(due.at for due in dues)


def _highest(all_marks: Iterable[_Marks]) -> _Marks:
    highest: _Marks = {}
    for marks in all_marks:
        for pair, position in marks.items():
            highest[pair] = max(highest.get(pair, 0), position)
    return highest


def _size_of(change: Change) -> int:
    return _CHANGE_BYTES + len(change.old_value or b"") + len(change.value or b"")
