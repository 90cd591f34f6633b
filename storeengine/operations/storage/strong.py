"""Global tables with strong consistency.

A write is one transaction over the replicas that its Region reaches, which must be at least two of the three.
The third gets it through their outboxes. Any two writes share a replica, whose stamp puts them in one order.
Before a replica answers for an item, it makes sure with one peer that nothing is waiting for it there.
"""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from weakref import WeakValueDictionary

from storeengine import authors, traces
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
from storeengine.leader.row_queue import Revise
from storeengine.leader.transactions import Place, Transaction
from storeengine.nodes.records import END_OF_KEYS, INTENT_TABLE, RowId, Span, Writes
from storeengine.operations.storage import rows, stamps
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.history_rows import series_of
from storeengine.operations.storage.layouts import tell_before_writing
from storeengine.operations.storage.stamps import Floor, Write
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
    base: bytes | None
    """The value of the stamp that it was built on."""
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
        if delay_s := self._round_trip_s(table, peer):
            # The parts of a batch share their caller, and wait side by side.
            deadline = caller.deadline + delay_s
            await asyncio.sleep(delay_s)
            caller.deadline = max(caller.deadline, deadline)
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
        self,
        caller: Caller,
        table: Table,
        key: ItemKey,
        decide: Decide,
        along: Sequence[tuple[Place, Revise]] = (),
    ) -> tuple[Written, Sequence[Place]]:
        """With the places that were written. If there are any, the rows `along` were written too."""
        # Writers of one Region queue, as they do on any table. Only those of two conflict.
        async with self._turn(caller, rows.row_id(table, None, key)):
            caller, spared = self._coordinator.renewed(caller), set[int]()
            await self.catch_up(caller, table, key.partition)
            while not caller.is_out_of_time:
                decided = await self._decide(caller, table, key, decide)
                if isinstance(decided, Written):
                    return decided, ()
                peers = self._peers(table)
                members = [table, *([peer for peer in peers if peer.id not in spared] or peers)]
                places = [self._place(member, key) for member in members]
                try:
                    await self._commit(caller, members, places, decided, along)
                    for peer in members[1:]:
                        self._globe.on_applied(peer, key, decided.written)
                    return decided.written, places
                except TransactionCancelledError as error:
                    causes = {
                        one.id: cause for one, cause in zip(members, error.causes, strict=False) if cause
                    }
                    if any(error.causes[len(members) :]) or not all(
                        isinstance(cause, _MovedError) and cause.is_behind for cause in causes.values()
                    ):
                        raise ReplicatedWriteConflictError from error
                    spared = set(causes)
                await asyncio.sleep(_PAUSE_S)
        raise UnavailableError("No other Region has caught up with this item yet.")

    @asynccontextmanager
    async def _turn(self, caller: Caller, row: RowId) -> AsyncIterator[None]:
        """A write whose client has given up must not start."""
        turn = self._turns.setdefault(row, asyncio.Lock())
        try:
            async with asyncio.timeout_at(caller.deadline):
                await turn.acquire()
        except TimeoutError:
            raise UnavailableError("Too many writes of this item are waiting for other Regions.") from None
        try:
            yield
        finally:
            turn.release()

    def _round_trip_s(self, table: Table, peer: Table) -> float:
        return self._globe.delay_s(table, peer) + self._globe.delay_s(peer, table)

    def _peers(self, table: Table) -> list[Table]:
        """Those that it can talk with, nearest first."""
        reached = (self._globe.reached(table, peer) for peer in stamps.membership_of(table).peers)
        peers = [peer for peer in reached if peer and self._round_trip_s(table, peer) < math.inf]
        if not peers:
            raise RegionCutOffError("This Region cannot reach another Region of the table.")
        return sorted(peers, key=partial(self._round_trip_s, table))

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
            table,
            key,
            written,
            stamp,
            floor,
            by_expiry=False,
            trace=traces.current(),
            author=authors.current(),
        )
        return _Decided(written, stamp, write)

    async def _commit(
        self,
        caller: Caller,
        members: Sequence[Table],
        places: Sequence[Place],
        decided: _Decided,
        along: Sequence[tuple[Place, Revise]],
    ) -> None:
        ids = [member.id for member in members]
        for member, place in zip(members, places, strict=True):
            await tell_before_writing(self._coordinator, member, place.range_id)

        def revise(
            member: Table, place: Place, value: bytes | None, number: int, *beside: bytes | None
        ) -> Writes:
            stamp, floor = beside[0], stamps.floor_in(beside[1])
            own_rank, base_rank = _rank(stamp, floor), _rank(decided.base, floor)
            if own_rank != base_rank:
                raise _MovedError(is_behind=own_rank < base_rank)
            if decided.write.stamp.at_us <= floor.least_us:
                # The floors have risen since it was stamped, so it is tried again.
                raise _MovedError(is_behind=True)
            own = rows.item_writes(
                member,
                place.row,
                rows.item_of(value),
                decided.written.new,
                number,
                by_expiry=False,
                note=self._globe.noted(member, decided.write),
            )
            return own | self._globe.sending(member, place.row, value, decided.write, number, but=ids)

        attempt = Attempt(self._random_bytes(_ID_BYTES), self._random_bytes(_ID_BYTES))
        revisions: list[Revise] = [partial(revise, *pair) for pair in zip(members, places, strict=True)]
        revisions += [revision for _, revision in along]
        places = [*places, *(place for place, _ in along)]
        await Transaction(self._intents, attempt, places, revisions).run(caller, b"")

    def _place(self, table: Table, key: ItemKey) -> Place:
        row = rows.row_id(table, None, key)
        beside = stamps.stamp_row(table, row), stamps.floor_row(table)
        range_id = self._coordinator.range_of(row.key)
        return Place(range_id, rows.schema_of(table), row, beside, series_of(table, row))


def _rank(value: bytes | None, floor: Floor) -> tuple[int, str]:
    """A settled tombstone counts as no stamp, because some replicas may have dropped it already."""
    stamp = stamps.stamp_in(value)
    if stamp is None or (stamp.gone and stamp.at_us <= floor.settled_us):
        stamp = stamps.UNSTAMPED
    return stamp.rank
