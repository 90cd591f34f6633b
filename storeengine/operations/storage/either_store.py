"""Storage for both kinds of table. It only picks: a call is handed on with no coroutine of its own."""

from collections.abc import Coroutine, Sequence
from typing import Any, TypeAlias, TypeVar

from storeengine.errors import ValidationError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, Table
from storeengine.items.stored import StoredItem
from storeengine.leaderless import census
from storeengine.leaderless.coordinator import QuorumCoordinator
from storeengine.operations.storage.leader_store import LeaderStore, LeaderStores
from storeengine.operations.storage.leaderless_store import Items, LeaderlessStore
from storeengine.operations.storage.store import (
    WHOLE_RING,
    ClientToken,
    Decide,
    DecideAll,
    ItemStore,
    Segment,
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


class _EitherStore(LeaderStore):
    """Turns aside the calls about leaderless tables."""

    def __init__(self, shared: EitherStores, zone: str | None) -> None:
        super().__init__(shared.leaders, shared.leaders.coordinator.caller(zone))
        self._quorums = shared.quorums
        self._zone = zone
        self._made: LeaderlessStore | None = None

    @property
    def _leaderless(self) -> LeaderlessStore:
        if self._made is None:
            self._made = LeaderlessStore(self._quorums, self._quorums.caller(self._zone), self._shared.peeks)
        return self._made

    def get(self, table: Table, key: ItemKey, *, consistent: bool) -> Pending[StoredItem | None]:
        if table.definition.replication:
            return self._leaderless.get(table, key)
        return super().get(table, key, consistent=consistent)

    def replace(self, table: Table, key: ItemKey, item: StoredItem | None) -> Pending[Written]:
        replace = self._leaderless.replace if table.definition.replication else super().replace
        return replace(table, key, item)

    def change(
        self, table: Table, key: ItemKey, decide: Decide, *, by_expiry: bool = False
    ) -> Pending[Written]:
        change = self._leaderless.change if table.definition.replication else super().change
        return change(table, key, decide, by_expiry=by_expiry)

    def change_partition(
        self, table: Table, keys: Sequence[ItemKey], decide: DecideAll
    ) -> Pending[list[Written]]:
        _check_have_leaders([table])
        return super().change_partition(table, keys, decide)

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
        return super().query(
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
        return super().scan(table, after, consistent=consistent, wanted=wanted, index=index, segment=segment)

    def totals(self, table: Table, index: Index | None = None) -> Pending[tuple[int, int]]:
        if table.definition.replication:
            return census.totals(self._quorums.replicas, table)
        return super().totals(table, index)

    def transact(
        self, parts: Sequence[TransactionPart], token: ClientToken | None
    ) -> Pending[list[Written] | None]:
        _check_have_leaders([part.table for part in parts])
        return super().transact(parts, token)

    def get_together(self, keys: Sequence[tuple[Table, ItemKey]]) -> Pending[list[StoredItem | None]]:
        _check_have_leaders([table for table, _ in keys])
        return super().get_together(keys)


def _check_have_leaders(tables: Sequence[Table]) -> None:
    for table in tables:
        if table.definition.replication:
            raise ValidationError(f"{table.name} is a leaderless table, which cannot be in a transaction.")
