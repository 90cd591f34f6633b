"""What the operations need of storage: items by key, whichever kind of table holds them.

Every method may raise UnavailableError, or its subclass StaleSchemaError. Writes may also raise
OutcomeUnknownError, TransactionConflictError, IndexBehindError and CollectionTooLargeError.
A write keeps the table's indexes and stream up to date by itself.
"""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from msgspec import Struct

from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, Stream, Table
from storeengine.items.stored import StoredItem
from storeengine.items.stream_records import StreamRecord


@dataclass(frozen=True, slots=True)
class SortInterval:
    """The sort keys from `low` up to but not including `high`. The successor of `k` is `k + b"\\0"`."""

    low: bytes = b""
    high: bytes | None = None

    def __contains__(self, sort: bytes) -> bool:
        return self.low <= sort and (self.high is None or sort < self.high)


@dataclass(frozen=True, slots=True)
class Segment:
    """One of `total` equal parts of the ring, for a parallel Scan."""

    number: int = 0
    total: int = 1


WHOLE_RING = Segment()


class Written(Struct, frozen=True):
    old: StoredItem | None
    new: StoredItem | None


Decide: TypeAlias = Callable[[StoredItem | None], StoredItem | None]
"""Gives an item's next state from its current one, or raises a RequestError. It may be called again."""

DecideAll: TypeAlias = Callable[[list[StoredItem | None]], list[StoredItem | None]]
"""The same for several items, except that it may not raise: what it sees is confirmed only afterwards."""


@dataclass(frozen=True, slots=True)
class TransactionPart:
    """One item of a transaction. A condition check is a `decide` that returns what it was given."""

    table: Table
    key: ItemKey
    decide: Decide


@dataclass(frozen=True, slots=True)
class ClientToken:
    """Makes a transaction happen once. `digest` stands for the rest of the request."""

    text: str
    digest: bytes


@dataclass(frozen=True, slots=True)
class ShardPage:
    """Records by ascending sequence number. `is_last` says that the shard held no more.

    Once a stream is disabled in every range, it also says that there will be none.
    """

    records: list[tuple[int, StreamRecord]]
    is_last: bool


class ItemStore(Protocol):
    """Storage as one request sees it: from one zone, and with one deadline."""

    async def get(self, table: Table, key: ItemKey, *, consistent: bool) -> StoredItem | None: ...

    async def replace(self, table: Table, key: ItemKey, item: StoredItem | None) -> Written:
        """Put the item, or delete it if `item` is None, whatever was there."""

    async def change(self, table: Table, key: ItemKey, decide: Decide, *, by_expiry: bool = False) -> Written:
        """Read, decide and write as one atomic step. An error from `decide` is as current as a write."""

    async def change_partition(
        self, table: Table, keys: Sequence[ItemKey], decide: DecideAll
    ) -> list[Written]:
        """`change` for distinct items of one partition, in a leader table without local indexes.

        They share a range, so this is one log entry. Unlike a transaction it holds nothing meanwhile.
        """

    def query(
        self,
        table: Table,
        partition: bytes,
        interval: SortInterval,
        *,
        forward: bool,
        consistent: bool,
        wanted: int | None,
        index: Index | None = None,
    ) -> AsyncGenerator[StoredItem, None]:
        """A partition's items, or an index's entries, in sort order.

        `wanted` only sizes the reads: stop iterating when done.
        """

    def scan(
        self,
        table: Table,
        after: ItemKey | None,
        *,
        consistent: bool,
        wanted: int | None,
        index: Index | None = None,
        segment: Segment = WHOLE_RING,
    ) -> AsyncGenerator[StoredItem, None]:
        """The segment's items or entries past `after`, in a stable order that keeps partitions together."""

    async def totals(self, table: Table, index: Index | None = None) -> tuple[int, int]:
        """The count and size in bytes of its items or entries. They may be a little old."""

    async def collection_gb(self, table: Table, partition: bytes) -> int:
        """The whole gigabytes that a partition takes up in the table and its local indexes."""

    async def transact(
        self, parts: Sequence[TransactionPart], token: ClientToken | None
    ) -> list[Written] | None:
        """Write all of these distinct items or none. Returns None if the token shows it was done before.

        Raises TransactionCancelledError, TransactionInProgressError or TokenMismatchError.
        """

    async def get_together(self, keys: Sequence[tuple[Table, ItemKey]]) -> list[StoredItem | None]:
        """The items as they all were at one moment. Raises TransactionCancelledError on a conflict."""

    @property
    def node_count(self) -> int: ...

    @property
    def shard_count(self) -> int:
        """How many shards every stream has. They are numbered from 0."""

    async def read_shard(
        self,
        table: Table,
        stream: Stream,
        shard: int,
        start: int,
        limit: int,
        *,
        end: int | None = None,
        consistent: bool = False,
    ) -> ShardPage:
        """Up to `limit` records, or about 1 MB, from the sequence number `start` on and before `end`."""

    async def shard_end(self, table: Table, stream: Stream, shard: int) -> int:
        """A sequence number above every record so far, and no higher than any to come."""

    async def stream_bytes(self, table: Table, stream: Stream) -> int:
        """The size of the records that are kept."""

    async def cut_shard(self, table: Table, stream: Stream, shard: int, positions: Sequence[int]) -> None:
        """Remove records, and leave a stub in place of the last."""


class Stores(Protocol):
    @property
    def zones(self) -> tuple[str, ...]: ...

    def acting_from(self, zone: str | None) -> ItemStore:
        """Storage for one request, from `zone` or else from any zone that works."""
