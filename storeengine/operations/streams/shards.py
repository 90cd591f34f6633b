"""Reading the shards of a stream.

A reader gets TrimmedDataError exactly when a record at or after its position is gone. The newest record that
a shard has lost leaves a stub, so such a reader meets that first, and no other reader does.

Readers start within RETENTION_S, and records stay for an iterator's life longer. So an iterator at the oldest
record of a busy shard is still good when it is used.
"""

from dataclasses import dataclass

from storeengine.errors import TrimmedDataError
from storeengine.items.schema import Stream, Table
from storeengine.items.stream_records import RETENTION_S, StreamRecord
from storeengine.operations.storage.store import ItemStore, ShardPage
from storeengine.operations.streams.stream_names import (
    FIRST_POSITION,
    ITERATOR_LIFE_S,
    LAST_POSITION,
    invalid_sequence_number,
)

CLOCK_SKEW_S = 60
KEPT_S = RETENTION_S + ITERATOR_LIFE_S + CLOCK_SKEW_S
MAX_PAGE_BYTES = 1 << 20


def stream_status(table: Table, stream: Stream) -> str:
    is_committed = stream.is_settled or table.committed_version == table.version
    if stream.disabled_at is None and table.deleting:
        return "DISABLING"
    if stream.disabled_at is not None:
        return "DISABLED" if is_committed else "DISABLING"
    return "ENABLED" if is_committed else "ENABLING"


@dataclass(frozen=True, slots=True)
class Shard:
    """A shard as it is at the Unix time `now`. Unless it is `consistent`, it may lack its newest records."""

    store: ItemStore
    table: Table
    stream: Stream
    number: int
    now: float
    consistent: bool = False

    async def end(self) -> int:
        return await self.store.shard_end(self.table, self.stream, self.number)

    async def oldest(self) -> int:
        """Where the records of the last RETENTION_S begin."""
        return await self.position_at(self.now - RETENTION_S)

    async def position_at(self, at: float) -> int:
        """Where the records from a Unix time on begin, as far as they are of the last RETENTION_S."""
        at = max(at, self.now - RETENTION_S)
        first = await self._first_from(FIRST_POSITION)
        if first is not None and first[1].is_stub:
            start, first = first[0] + 1, await self._first_from(first[0] + 1)
        else:
            start = FIRST_POSITION + 1
        return start if first is None or not _is_before(first[1], at) else await self._search(at)

    async def position_by(self, named: int, *, is_after: bool) -> int:
        """Where a reader starts at or after a position that it names, unless it would miss a record."""
        if named == LAST_POSITION and self.stream.disabled_at is not None:
            return named
        if named != FIRST_POSITION:
            if named >= await self.end():
                raise invalid_sequence_number()
            if await self._was_removed_without_stub(named):
                raise TrimmedDataError
        start = max(named + is_after, FIRST_POSITION + 1)
        self._check_whole(await self._page(start, 1))
        return start

    async def read(self, position: int, limit: int) -> tuple[list[tuple[int, StreamRecord]], int | None]:
        """Records from a position on, and the position after them: None at the end of a closed shard.

        The first position is no place yet. It stands for the oldest record.
        """
        is_closed = stream_status(self.table, self.stream) == "DISABLED"
        if position == FIRST_POSITION:
            position = await self.oldest()
        page = await self._page(position, limit)
        self._check_whole(page)
        records = _fitting(page.records)
        if is_closed and page.is_last and len(records) == len(page.records):
            return records, None
        return records, records[-1][0] + 1 if records else position

    def _check_whole(self, page: ShardPage) -> None:
        if page.records and _is_before(page.records[0][1], self.now - KEPT_S):
            raise TrimmedDataError

    async def _was_removed_without_stub(self, position: int) -> bool:
        """Data folders of format 1 have such gaps, in which any number of records may have followed it."""
        if self.stream.enabled_at >= self.now - KEPT_S:
            return False
        first = await self._first_from(FIRST_POSITION)
        return first is None or position < first[0]

    async def _search(self, at: float) -> int:
        """The position after the last record from before `at`. Records are in order of time, or nearly."""
        low, high = FIRST_POSITION + 1, await self.end()
        while low < high:
            middle = (low + high) // 2
            # Without an end, most steps would fetch the same record, which may be large.
            found = await self._first_from(middle, high)
            if found is not None and _is_before(found[1], at):
                low = found[0] + 1
            else:
                high = middle
        return low

    async def _first_from(self, position: int, end: int | None = None) -> tuple[int, StreamRecord] | None:
        return next(iter((await self._page(position, 1, end)).records), None)

    async def _page(self, position: int, limit: int, end: int | None = None) -> ShardPage:
        return await self.store.read_shard(
            self.table, self.stream, self.number, position, limit, end=end, consistent=self.consistent
        )


def _is_before(record: StreamRecord, at: float) -> bool:
    return record.is_stub or record.at < at


def _fitting(records: list[tuple[int, StreamRecord]]) -> list[tuple[int, StreamRecord]]:
    room_bytes = MAX_PAGE_BYTES
    for count, (_, record) in enumerate(records):
        room_bytes -= record.size
        if room_bytes < 0:
            return records[:count]
    return records
