"""Storage for both kinds of table. It only picks: a call is handed on with no coroutine of its own."""

from collections.abc import Coroutine, Sequence
from typing import Any, TypeAlias, TypeVar

from storeengine.errors import ValidationError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, Stream, Table
from storeengine.items.stored import StoredItem
from storeengine.leaderless import census
from storeengine.leaderless.coordinator import QuorumCoordinator
from storeengine.operations.storage.leader_store import LeaderStores
from storeengine.operations.storage.leaderless_store import Items, LeaderlessStore
from storeengine.operations.storage.store import (
    WHOLE_RING,
    ClientToken,
    Decide,
    DecideAll,
    ItemStore,
    Segment,
    ShardPage,
    SortInterval,
    TransactionPart,
    Written,
)

T = TypeVar("T")
Pending: TypeAlias = Coroutine[Any, Any, T]


class EitherStores:
    def __init__(self, leaders: LeaderStores, quorums: QuorumCoordinator) -> None:
        self.leaders = leaders
        self.quorums = quorums
        self.intents = leaders.intents

    @property
    def zones(self) -> tuple[str, ...]:
        return self.leaders.zones

    def acting_from(self, zone: str | None) -> ItemStore:
        return _EitherStore(self, zone)


class _EitherStore:
    __slots__ = ("_leader", "_made", "_shared", "_zone")

    def __init__(self, shared: EitherStores, zone: str | None) -> None:
        self._shared = shared
        self._zone = zone
        self._leader = shared.leaders.acting_from(zone)
        self._made: LeaderlessStore | None = None

    @property
    def _leaderless(self) -> LeaderlessStore:
        if self._made is None:
            quorums = self._shared.quorums
            self._made = LeaderlessStore(quorums, quorums.caller(self._zone), self._shared.leaders.peeks)
        return self._made

    def get(self, table: Table, key: ItemKey, *, consistent: bool) -> Pending[StoredItem | None]:
        if table.definition.replication:
            return self._leaderless.get(table, key)
        return self._leader.get(table, key, consistent=consistent)

    def replace(self, table: Table, key: ItemKey, item: StoredItem | None) -> Pending[Written]:
        return (self._leaderless if table.definition.replication else self._leader).replace(table, key, item)

    def change(
        self, table: Table, key: ItemKey, decide: Decide, *, by_expiry: bool = False
    ) -> Pending[Written]:
        store = self._leaderless if table.definition.replication else self._leader
        return store.change(table, key, decide, by_expiry=by_expiry)

    def change_partition(
        self, table: Table, keys: Sequence[ItemKey], decide: DecideAll
    ) -> Pending[list[Written]]:
        _check_have_leaders([table])
        return self._leader.change_partition(table, keys, decide)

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
    ) -> Items:
        if table.definition.replication:
            return self._leaderless.query(table, partition, interval, forward, wanted)
        return self._leader.query(
            table, partition, interval, forward=forward, consistent=consistent, wanted=wanted, index=index
        )

    def scan(
        self,
        table: Table,
        after: ItemKey | None,
        *,
        consistent: bool,
        wanted: int | None,
        index: Index | None = None,
        segment: Segment = WHOLE_RING,
    ) -> Items:
        if table.definition.replication:
            return self._leaderless.scan(table, after, wanted, segment)
        return self._leader.scan(
            table, after, consistent=consistent, wanted=wanted, index=index, segment=segment
        )

    def totals(self, table: Table, index: Index | None = None) -> Pending[tuple[int, int]]:
        if table.definition.replication:
            return census.totals(self._shared.quorums.replicas, table)
        return self._leader.totals(table, index)

    def transact(
        self, parts: Sequence[TransactionPart], token: ClientToken | None
    ) -> Pending[list[Written] | None]:
        _check_have_leaders([part.table for part in parts])
        return self._leader.transact(parts, token)

    def get_together(self, keys: Sequence[tuple[Table, ItemKey]]) -> Pending[list[StoredItem | None]]:
        _check_have_leaders([table for table, _ in keys])
        return self._leader.get_together(keys)

    @property
    def node_count(self) -> int:
        return self._leader.node_count

    def collection_gb(self, table: Table, partition: bytes) -> Pending[int]:
        return self._leader.collection_gb(table, partition)

    @property
    def shard_count(self) -> int:
        return self._leader.shard_count

    def read_shard(
        self,
        table: Table,
        stream: Stream,
        shard: int,
        start: int,
        limit: int,
        *,
        end: int | None = None,
        consistent: bool = False,
    ) -> Pending[ShardPage]:
        return self._leader.read_shard(table, stream, shard, start, limit, end=end, consistent=consistent)

    def shard_end(self, table: Table, stream: Stream, shard: int) -> Pending[int]:
        return self._leader.shard_end(table, stream, shard)

    def stream_bytes(self, table: Table, stream: Stream) -> Pending[int]:
        return self._leader.stream_bytes(table, stream)

    def cut_shard(self, table: Table, stream: Stream, shard: int, positions: Sequence[int]) -> Pending[None]:
        return self._leader.cut_shard(table, stream, shard, positions)


def _check_have_leaders(tables: Sequence[Table]) -> None:
    for table in tables:
        if table.definition.replication:
            raise ValidationError(f"{table.name} is a leaderless table, which cannot be in a transaction.")
