"""Emptying the outboxes of every range. Any number of shippers may run at once, and any may die at any point.

An outbox is made of rows, so however long a Region is away, it holds back no log and takes no memory.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, takewhile

from storeengine.errors import RequestError
from storeengine.items.schema import Peer, Table
from storeengine.leader.coordinator import all_of
from storeengine.nodes.records import ANY_SCHEMA, END_OF_KEYS, PIECE_BYTES, Row, RowId, Span, Writes
from storeengine.operations.global_tables.applying import Applier, Fate
from storeengine.operations.global_tables.losses import Losses
from storeengine.operations.storage import stamps
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.rows import schema_of
from storeengine.operations.storage.stamps import Parts, Pointer, Write

logger = logging.getLogger(__name__)

BATCH_WRITES = 200
_TABLES_PER_READ = 100


@dataclass(frozen=True, slots=True)
class Shipped:
    source: Table
    target: Table
    pointers: Sequence[Pointer]
    writes: Sequence[Write]


@dataclass(slots=True)
class _Source:
    committed: int = 0
    looked_at: int = -1
    """The committed position at which it was last seen to have nothing waiting."""
    worker: asyncio.Task[None] | None = None


class Shipper:
    def __init__(
        self,
        applier: Applier,
        losses: Losses,
        globe: Globe,
        tables: Callable[[], Sequence[Table]],
        on_shipped: Callable[[Shipped], None] = lambda _: None,
    ) -> None:
        """`tables` gives every replica of a global table."""
        self._applier = applier
        self._coordinator = applier.intents.coordinator
        self._losses = losses
        self._globe = globe
        self._tables = tables
        self._on_shipped = on_shipped
        self._sources: defaultdict[int, _Source] = defaultdict(_Source)
        self._known: Sequence[Table] = ()
        self._open: list[list[Peer]] = []
        """The peers of each. Rounds go by this, or a fault between two looks could strand a write."""

    def wake(self, range_id: int, committed: int) -> None:
        """Ship in the background. What cannot go now is tried again at the next call."""
        source = self._sources[range_id]
        source.committed = max(source.committed, committed)
        if source.worker is None and source.looked_at < source.committed and self._known:
            source.worker = asyncio.create_task(self._work(range_id, source))

    def look_around(self) -> None:
        """Call it before a round of `wake`. A change of tables or faults may let old writes go."""
        tables = self._tables()
        links = [self._open_peers(table) for table in tables]
        if tables is not self._known or links != self._open:
            self._known, self._open = tables, links
            for source in self._sources.values():
                source.looked_at = -1

    async def stop(self) -> None:
        workers = [source.worker for source in self._sources.values() if source.worker]
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)

    async def _work(self, range_id: int, source: _Source) -> None:
        try:
            while source.looked_at < source.committed:
                committed, view = source.committed, (self._known, self._open)
                had_work, got_on, is_current = await self._round(range_id, committed)
                if not had_work and is_current and view == (self._known, self._open):
                    source.looked_at = committed
                elif not got_on:
                    return
        except RequestError as error:
            logger.debug("Shipping from range %d stopped: %s", range_id, error)
        except Exception:
            logger.exception("Shipping from range %d failed", range_id)
        finally:
            source.worker = None

    async def _round(self, range_id: int, committed: int) -> tuple[bool, bool, bool]:
        """Whether anything was waiting, whether some of it went, and whether the reads were up to date."""
        caller, is_current = self._coordinator.caller(), True
        tables = list(zip(self._known, self._open, strict=True))
        work: list[tuple[Table, dict[Peer, list[Row]], list[Row], bool]] = []
        for start in range(0, len(tables), _TABLES_PER_READ):
            chunk = tables[start : start + _TABLES_PER_READ]
            spans = [span for table, peers in chunk for span in _spans(table, peers)]
            reply = await self._coordinator.read_any(caller, range_id, ANY_SCHEMA, spans)
            is_current &= reply.state.mark >= committed
            found = iter(reply.spans)
            for table, peers in chunk:
                cuts, refusals = next(found), next(found)
                outboxes = {peer: rows for peer, rows in zip(peers, found, strict=False) if rows}
                if outboxes or cuts:
                    work.append((table, outboxes, cuts, bool(refusals)))
        return bool(work), any(await all_of(self._serve(range_id, *one) for one in work)), is_current

    def _open_peers(self, table: Table) -> list[Peer]:
        return [peer for peer in stamps.membership_of(table).peers if self._globe.reached(table, peer)]

    async def _serve(
        self,
        range_id: int,
        table: Table,
        outboxes: dict[Peer, list[Row]],
        cuts: list[Row],
        has_refusals: bool,
    ) -> bool:
        """One table that is stuck must not hold up the others."""
        got_on = False
        try:
            shipped = await all_of(self._ship(range_id, table, *pair) for pair in outboxes.items())
            for peer, fates in zip(outboxes, shipped, strict=True):
                if fates:
                    has_refusals |= Fate.REFUSED in fates.values()
                    won = await self._acknowledge(range_id, table, peer, fates)
                    got_on = True
                    if has_refusals and won:
                        await self._losses.clear_before(range_id, table, won)
            if cuts:
                await self._losses.list_cuts(range_id, table, cuts)
                got_on = True
        except RequestError as error:
            logger.debug("Shipping %s from range %d stopped: %s", table.name, range_id, error)
        return got_on

    async def _ship(self, range_id: int, table: Table, peer: Peer, waiting: list[Row]) -> dict[Row, Fate]:
        if (target := self._globe.reached(table, peer)) is None:
            return {}
        waiting = _unheld(waiting, self._globe.clock())
        pointers = [stamps.decode(row.value, Pointer) for row in waiting]
        if delay_s := self._globe.delay_s(table, target):
            due_at = self._globe.clock() - delay_s
            pointers = list(takewhile(lambda pointer: pointer.queued_at <= due_at, pointers))
        sizes = accumulate(pointer.size_bytes for pointer in pointers)
        pointers = pointers[: 1 + sum(size < PIECE_BYTES for size in sizes)]
        if not pointers:
            return {}
        spans = [Span(Parts.of(table).journal, pointer.journal_key) for pointer in pointers]
        read = partial(self._coordinator.read, self._coordinator.caller(), range_id, schema_of(table), spans)
        journal = await read(consistent=False)
        if not all(journal):
            journal = await read(consistent=True)
        # One that is no longer in the journal has lost, and its winner goes everywhere.
        fates = {row: Fate.TAKEN for row, found in zip(waiting, journal, strict=False) if not found}
        live = [
            (row, pointer, stamps.decode(found[0].value, Write))
            for row, pointer, found in zip(waiting, pointers, journal, strict=False)
            if found
        ]
        outcomes = await self._applier.apply(target, [write for _, _, write in live])
        done = [(*one, fate) for one, fate in zip(live, outcomes, strict=True) if fate is not Fate.WAITING]
        if done:
            self._on_shipped(Shipped(table, target, [one[1] for one in done], [one[2] for one in done]))
        # The writes of a strong table are in one line, so a later one has always seen this.
        is_strong = stamps.membership_of(table).is_strong
        return fates | {row: Fate.TAKEN if is_strong else fate for row, _, _, fate in done}

    async def _acknowledge(
        self, range_id: int, table: Table, peer: Peer, fates: dict[Row, Fate]
    ) -> list[bytes]:
        """Returns the journal's keys of the writes that have now won everywhere."""
        parts, membership = Parts.of(table), stamps.membership_of(table)
        outboxes = [
            table.part_id(one.serial) for one in (peer, *(one for one in membership.peers if one != peer))
        ]
        keys = {row: stamps.decode(row.value, Pointer).journal_key for row in fates}
        groups = {
            row: [
                RowId(parts.journal, keys[row]),
                RowId(parts.refusals, keys[row]),
                *(RowId(outbox, row.key) for outbox in outboxes),
            ]
            for row in fates
        }
        read = [one for group in groups.values() for one in group]
        won: list[bytes] = []

        def decide(found: list[Row | None]) -> Writes:
            present = {row for row, one in zip(read, found, strict=True) if one}
            writes: Writes = {}
            won.clear()
            for row, (journal, refusal, own, *others) in groups.items():
                if own not in present:
                    continue
                writes[own] = None
                if journal not in present:
                    # It has been listed as lost meanwhile.
                    continue
                if fates[row] is Fate.REFUSED:
                    writes[refusal] = stamps.encode(None)
                elif present.isdisjoint([refusal, *others]):
                    writes[journal] = None
                    won.append(keys[row])
            return writes

        await self._coordinator.update(self._coordinator.caller(), range_id, schema_of(table), read, decide)
        return won


def _unheld(waiting: list[Row], now: float) -> list[Row]:
    held: set[bytes] = set()
    free = []
    for row in waiting:
        pointer = stamps.decode(row.value, Pointer)
        item = stamps.item_id_in(pointer.journal_key)
        if pointer.held_s and now < pointer.queued_at + pointer.held_s:
            held.add(item)
        if item not in held:
            free.append(row)
    return free


def _spans(table: Table, peers: Sequence[Peer]) -> list[Span]:
    parts = Parts.of(table)
    return [
        Span.piece(parts.cuts)._replace(max_rows=BATCH_WRITES),
        Span(parts.refusals, b"", END_OF_KEYS),
        *(Span.piece(table.part_id(peer.serial))._replace(max_rows=BATCH_WRITES) for peer in peers),
    ]
