"""Reading and trimming the shards of a stream.

Records stop being served after RETENTION_S, and are removed only an iterator's life later. So a reader that
falls behind finds the record that it missed, and is told, instead of silently skipping it.
"""

from dataclasses import dataclass

from storeengine.errors import TrimmedDataError
from storeengine.items.schema import Stream, Table
from storeengine.items.stream_records import RETENTION_S, StreamRecord
from storeengine.operations.store import ItemStore, ShardPage, Stores
from storeengine.operations.stream_names import (
    FIRST_POSITION,
    ITERATOR_LIFE_S,
    LAST_POSITION,
    invalid_sequence_number,
)

CLOCK_SKEW_S = 60
KEPT_S = RETENTION_S + ITERATOR_LIFE_S + CLOCK_SKEW_S
MAX_PAGE_BYTES = 1 << 20


def stream_status(table: Table, stream: Stream) -> str:
    is_committed = table.committed_version == table.version
    if stream.disabled_at is not None:
        return "DISABLED" if is_committed else "DISABLING"
    return "ENABLED" if is_committed or stream.serial < table.definition.last_serial else "ENABLING"


async def trim_stream(stores: Stores, table: Table, stream: Stream, before: float) -> int:
    """Remove some of every shard's records from before a Unix time. Returns their number."""
    shards = range(stores.acting_from(None).shard_count)
    return sum([await stores.acting_from(None).trim_shard(table, stream, shard, before) for shard in shards])


@dataclass(frozen=True, slots=True)
class Shard:
    """A shard as it is at the Unix time `now`."""

    store: ItemStore
    table: Table
    stream: Stream
    number: int
    now: float

    async def end(self) -> int:
        return await self.store.shard_end(self.table, self.number)

    async def position_at(self, at: float) -> int:
        """Where the records from a Unix time on begin."""
        return FIRST_POSITION if at <= self._horizon else await self._search(at)

    async def check_position(self, position: int) -> None:
        """Refuse a client's position if the shard has not reached it, or no longer holds it."""
        if position == FIRST_POSITION or (position == LAST_POSITION and self.stream.disabled_at is not None):
            return
        if position >= await self.end():
            raise invalid_sequence_number()
        if self.stream.enabled_at < self._horizon or self._starts_too_old(
            await self._page(FIRST_POSITION, 1)
        ):
            oldest = await self._first_from(await self._search(self._horizon))
            if oldest is None or position < oldest[0]:
                raise TrimmedDataError

    async def read(self, position: int, limit: int) -> tuple[list[tuple[int, StreamRecord]], int | None]:
        """Records from a position on, and the position after them: None at the end of a closed shard.

        The first position stands for the oldest record that is still served.
        """
        is_closed = stream_status(self.table, self.stream) == "DISABLED"
        page = await self._page(position, limit)
        while self._starts_too_old(page):
            if position != FIRST_POSITION:
                raise TrimmedDataError
            page = await self._page(await self._search(self._horizon), limit)
        records = _fitting(page.records)
        if is_closed and page.is_last and len(records) == len(page.records):
            return records, None
        return records, records[-1][0] + 1 if records else position

    @property
    def _horizon(self) -> float:
        return self.now - RETENTION_S

    def _starts_too_old(self, page: ShardPage) -> bool:
        return bool(page.records) and page.records[0][1].at < self._horizon

    async def _search(self, at: float) -> int:
        """The position after the last record from before `at`. Records are in order of time, or nearly."""
        low, high = FIRST_POSITION + 1, await self.end()
        while low < high:
            middle = (low + high) // 2
            found = await self._first_from(middle)
            if found is not None and found[1].at < at:
                low = found[0] + 1
            else:
                high = middle
        return low

    async def _first_from(self, position: int) -> tuple[int, StreamRecord] | None:
        return next(iter((await self._page(position, 1)).records), None)

    async def _page(self, position: int, limit: int) -> ShardPage:
        return await self.store.read_shard(self.table, self.stream, self.number, position, limit)


def _fitting(records: list[tuple[int, StreamRecord]]) -> list[tuple[int, StreamRecord]]:
    room_bytes = MAX_PAGE_BYTES
    for count, (_, record) in enumerate(records):
        room_bytes -= record.size
        if room_bytes < 0:
            return records[:count]
    return records
