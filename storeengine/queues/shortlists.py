"""The messages of a bin that a process means to hand out next.

Receivers take different messages from one list, so they share its read and do not fight for the first.
"""

import asyncio
from collections import deque
from collections.abc import Iterable

from storeengine.leader.coordinator import Caller
from storeengine.queues.bins import Bin, QueueOptions
from storeengine.queues.rows import Sighting

LENGTH = 40
FRESH_MS = 1000
LANDING_MS = 5000
"""A slot is rarely written later than this after the time that it names."""
REWIND_MS = 10_000


class Shortlist:
    def __init__(self, of_bin: Bin, options: QueueOptions) -> None:
        self.bin = of_bin
        self.reads_begun = 0
        self._options = options
        self._listed: deque[Sighting] = deque()
        self._being_taken: set[bytes] = set()
        self._reading = asyncio.Lock()
        self._read_at_ms = 0
        self._last_whole_read = 0
        self._is_contested = False
        # Deleted slots stay in PostgreSQL's index until a vacuum, just where a read would start. So reads
        # start where the last one found something, and only now and then from the beginning.
        self._from_ms = [0, 0]
        self._rewound_at_ms = 0

    @property
    def first(self) -> Sighting | None:
        if self._listed and abs(self._options.now_ms() - self._read_at_ms) > FRESH_MS:
            self._discard()
        return self._listed[0] if self._listed else None

    def has_seen_all(self, since_read: int) -> bool:
        """Whether a read that began after `since_read` listed every visible message."""
        return self._last_whole_read > since_read

    def take(self, count: int) -> list[Sighting]:
        """No other receiver of this process is offered these until they are released."""
        taken = [self._listed.popleft() for _ in range(min(count, len(self._listed)))]
        self._being_taken.update(one.key for one in taken)
        return taken

    def release(self, taken: Iterable[Sighting]) -> None:
        self._being_taken.difference_update(one.key for one in taken)

    def distrust(self) -> None:
        """Another process came first, and is probably working through the same list."""
        self._discard()
        self._is_contested = True

    async def refill(self, caller: Caller, since_read: int) -> None:
        async with self._reading:
            if self.first is None and not self.has_seen_all(since_read):
                await self._read(caller)

    def _discard(self) -> None:
        self._listed.clear()
        self._last_whole_read = 0

    async def _read(self, caller: Caller) -> None:
        self.reads_begun += 1
        now_ms, busy = self._options.now_ms(), set(self._being_taken)
        if abs(now_ms - self._rewound_at_ms) > REWIND_MS:
            self._from_ms, self._rewound_at_ms = [0, 0], now_ms
        limit = LENGTH + len(busy)
        kinds = await self.bin.visible(caller, self._from_ms, now_ms, limit)
        self._from_ms = [
            min(found[0].state.visible_at_ms if found else now_ms, now_ms - LANDING_MS) for found in kinds
        ]
        listed = [one for found in kinds for one in found if one.key not in busy]
        if self._is_contested:
            self._options.chance.shuffle(listed)
        else:
            listed.sort(key=lambda one: one.state.visible_at_ms)
        self._listed, self._read_at_ms, self._is_contested = deque(listed), self._options.now_ms(), False
        self._last_whole_read = self.reads_begun if all(len(found) < limit for found in kinds) else 0
