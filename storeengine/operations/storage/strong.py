"""Global tables with strong consistency.

A write is one transaction over the replicas that its Region reaches, which must be at least two of the three.
The third gets it through their outboxes. Any two writes share a replica, whose stamp puts them in one order.
Before a replica answers for an item, it makes sure with one peer that nothing is waiting for it there.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakValueDictionary

from storeengine import traces
from storeengine.errors import (
    RegionCutOffError,
    ReplicatedWriteConflictError,
    StaleSchemaError,
    TransactionCancelledError,
    TransactionConflictError,
    UnavailableError,
)
from storeengine.items.keys import ItemKey, prefix_end
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Caller, all_of
from storeengine.leader.decisions import Attempt
from storeengine.leader.intents import Intents, intent_row, intents_of
from storeengine.leader.transactions import Place, Transaction
from storeengine.nodes.records import END_OF_KEYS, INTENT_TABLE, RowId, Span, Writes
from storeengine.operations.storage import rows, stamps
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.stamps import Stamp, Write
from storeengine.operations.storage.store import Decide, Written

_ID_BYTES = 16
_PAUSE_S = 0.01


class _MovedError(TransactionConflictError):
    """A replica's stamp is not the one that the write was built on."""

    def __init__(self, *, is_behind: bool) -> None:
        super().__init__()
        self.is_behind = is_behind


@dataclass(frozen=True, slots=True)
class _Decided:
    written: Written
    base: Stamp | None
    write: Write


class StrongItems:
    def __init__(self, intents: Intents, globe: Globe, random_bytes: Callable[[int], bytes]) -> None:
        self._intents = intents
        self._coordinator = intents.coordinator
        self._globe = globe
        self._random_bytes = random_bytes
        self._turns: WeakValueDictionary[RowId, asyncio.Lock] = WeakValueDictionary()

    async def catch_up(self, caller: Caller, table: Table, partition: bytes | None) -> None:
        """Afterwards this replica has every acknowledged write to the partition, or to the whole table."""
        peer = self._peers(table)[0]
        if delay_s := self._globe.delay_s(table, peer) + self._globe.delay_s(peer, table):
            await asyncio.sleep(delay_s)
            caller.deadline += delay_s
        held: Iterable[tuple[int, Span]] = (
            (one, intents_of(peer.id)) for one in self._coordinator.topology.routes
        )
        if partition is not None:
            prefix = rows.row_id(peer, None, ItemKey(partition)).key
            low = intent_row(RowId(peer.id, prefix)).key
            held = [
                (
                    self._coordinator.range_of(prefix),
                    Span.piece(INTENT_TABLE, low, prefix_end(low) or END_OF_KEYS),
                )
            ]
        await all_of(self._drain(caller, peer, table, range_id, span) for range_id, span in held)

    async def change(
        self, caller: Caller, table: Table, key: ItemKey, decide: Decide
    ) -> tuple[Written, Sequence[Place]]:
        """With the places that were written."""
        # Writers of one Region queue, as they do on any table. Only those of two conflict.
        async with self._turns.setdefault(rows.row_id(table, None, key), asyncio.Lock()):
            caller, spared = self._coordinator.renewed(caller), set[int]()
            while not caller.is_out_of_time:
                await self.catch_up(caller, table, key.partition)
                decided = await self._decide(caller, table, key, decide)
                if isinstance(decided, Written):
                    return decided, ()
                peers = self._peers(table)
                members = [table, *([peer for peer in peers if peer.id not in spared] or peers)]
                places = [self._place(member, key) for member in members]
                try:
                    await self._commit(caller, members, places, decided)
                    for peer in members[1:]:
                        self._globe.on_applied(peer, key, decided.written)
                    return decided.written, places
                except TransactionCancelledError as error:
                    causes = {
                        one.id: cause for one, cause in zip(members, error.causes, strict=True) if cause
                    }
                    if not all(
                        isinstance(cause, _MovedError) and cause.is_behind for cause in causes.values()
                    ):
                        raise ReplicatedWriteConflictError from error
                    spared = set(causes)
                await asyncio.sleep(_PAUSE_S)
        raise UnavailableError("No other Region has caught up with this item yet.")

    def _peers(self, table: Table) -> list[Table]:
        """Those that it can talk with, nearest first."""
        globe = self._globe
        reached = filter(None, (globe.reached(table, peer) for peer in stamps.membership_of(table).peers))
        delays_s = [(globe.delay_s(table, peer) + globe.delay_s(peer, table), peer) for peer in reached]
        peers = [
            peer for delay_s, peer in sorted(delays_s, key=lambda pair: pair[0]) if delay_s < float("inf")
        ]
        if not peers:
            raise RegionCutOffError("This Region cannot reach another Region of the table.")
        return peers

    async def _drain(self, caller: Caller, peer: Table, table: Table, range_id: int, held: Span) -> None:
        serial = next(
            (one.serial for one in stamps.membership_of(peer).peers if one.table_id == table.id), None
        )
        if serial is None:
            raise StaleSchemaError("The table has changed.")
        read = partial(self._coordinator.read, caller, range_id, rows.schema_of(peer), consistent=True)
        outbox = Span(peer.part_id(serial), b"", END_OF_KEYS, forward=False)
        last, intents = await read([outbox, held])
        if intents:
            # A write that has committed keeps its pointer in its intent until that is resolved.
            await self._intents.settle_span(caller, range_id, held)
            (last,) = await read([outbox])
        while last:
            if caller.is_out_of_time:
                raise UnavailableError("This Region is still catching up with the others.")
            await asyncio.sleep(_PAUSE_S)
            (last,) = await read([outbox._replace(high=last[0].key + b"\0")])

    async def _decide(self, caller: Caller, table: Table, key: ItemKey, decide: Decide) -> _Decided | Written:
        place = self._place(table, key)
        spans = [Span(*row) for row in (place.row, *place.beside, intent_row(place.row))]
        while True:
            found = await self._coordinator.read(caller, place.range_id, place.schema, spans, consistent=True)
            if not found[-1]:
                break
            if await self._intents.settle(caller, place.range_id, found[-1]):
                raise ReplicatedWriteConflictError
        value, stamp, floor, _ = (one[0].value if one else None for one in found)
        written = Written(old := rows.item_of(value), decide(old))
        if written.old is written.new:
            return written
        write = self._globe.stamped(
            table, key, written, stamp, floor, by_expiry=False, trace=traces.current()
        )
        return _Decided(written, None if stamp is None else stamps.decode(stamp, Stamp), write)

    async def _commit(
        self, caller: Caller, members: Sequence[Table], places: Sequence[Place], decided: _Decided
    ) -> None:
        ids, base = frozenset(member.id for member in members), decided.base

        def revise(
            member: Table, place: Place, value: bytes | None, number: int, *beside: bytes | None
        ) -> Writes:
            stamp = None if beside[0] is None else stamps.decode(beside[0], Stamp)
            settled_us = stamps.floor_in(beside[1]).settled_us
            # One replica may have dropped a tombstone that another still has.
            is_same = stamp == base or (
                all(one is None or one.gone for one in (stamp, base))
                and (None in (stamp, base) and (stamp or base or stamps.UNSTAMPED).at_us <= settled_us)
            )
            if not is_same:
                raise _MovedError(
                    is_behind=(stamp or stamps.UNSTAMPED).rank < (base or stamps.UNSTAMPED).rank
                )
            own = rows.item_writes(
                member, place.row, rows.item_of(value), decided.written.new, number, by_expiry=False
            )
            return own | self._globe.sending(member, place.row, decided.write, number, but=ids)

        attempt = Attempt(self._random_bytes(_ID_BYTES), self._random_bytes(_ID_BYTES))
        revisions = [partial(revise, *pair) for pair in zip(members, places, strict=True)]
        await Transaction(self._intents, attempt, places, revisions).run(caller, b"")

    def _place(self, table: Table, key: ItemKey) -> Place:
        row = rows.row_id(table, None, key)
        beside = stamps.stamp_row(table, row), stamps.floor_row(table)
        return Place(self._coordinator.range_of(row.key), rows.schema_of(table), row, beside)
