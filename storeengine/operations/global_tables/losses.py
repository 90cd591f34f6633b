"""Listing the writes that last-writer-wins threw away.

Only a write's own Region lists it, when an item that was built on it is replaced there by one that was not.
So no write is listed twice, and none that was simply overwritten.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from storeengine.items.keys import prefix_end
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Coordinator
from storeengine.nodes.records import END_OF_KEYS, Row, RowId, Span, Writes
from storeengine.operations.storage import stamps
from storeengine.operations.storage.rows import row_id, schema_of
from storeengine.operations.storage.stamps import Cut, Parts, Stamp, Write

_ROWS_PER_STEP = 200
_SPANS_PER_READ = 8


class Loss(NamedTuple):
    loser: Write
    winner: Write


@dataclass(frozen=True, slots=True)
class Losses:
    """`keep` may be given a loss again, and raises a RequestError if it cannot keep them."""

    coordinator: Coordinator
    keep: Callable[[Table, Sequence[Loss]], Awaitable[None]]

    async def list_cuts(self, range_id: int, table: Table, cuts: Sequence[Row]) -> None:
        """Do a bounded piece of the work that the first of a range's cuts stand for."""
        parts, caller = Parts.of(table), self.coordinator.caller()
        # An item's later cut may cover the same writes, which lost to the earlier one.
        firsts = {stamps.item_id_in(row.key): row for row in reversed(cuts)}
        chosen = {row: stamps.decode(row.value, Cut) for row in list(firsts.values())[-_SPANS_PER_READ:]}
        spans = [
            Span.piece(
                parts.journal,
                *(stamps.timed(stamps.item_id_in(row.key), at + 1) for at in (cut.after_us, cut.through_us)),
            )._replace(max_rows=_ROWS_PER_STEP)
            for row, cut in chosen.items()
        ]
        found = await self.coordinator.read(caller, range_id, schema_of(table), spans, consistent=True)
        losses: list[Loss] = []
        writes: Writes = {}
        for (row, cut), span, journal in zip(chosen.items(), spans, found, strict=True):
            losers = (stamps.decode(one.value, Write) for one in journal)
            losses += (Loss(loser, cut.winner) for loser in losers if not loser.by_expiry)
            writes |= _forgetting(parts, journal)
            if not span.is_cut_short(journal):
                writes[RowId(parts.cuts, row.key)] = None
        if losses:
            await self.keep(table, losses)
        await self.coordinator.write(self.coordinator.caller(), range_id, schema_of(table), writes)

    async def clear_before(self, range_id: int, table: Table, won: Sequence[bytes]) -> None:
        """These writes have won everywhere, so those that they were built on can no longer lose."""
        parts, latest = Parts.of(table), {stamps.item_id_in(key): key for key in sorted(won)}
        while latest:
            spans = [
                span
                for item, key in latest.items()
                for span in (
                    Span.piece(parts.refusals, item, key)._replace(max_rows=_ROWS_PER_STEP),
                    _cuts_of(parts, item),
                )
            ]
            caller = self.coordinator.caller()
            found = await self.coordinator.read(caller, range_id, schema_of(table), spans, consistent=True)
            cleared = {
                item: refused
                for item, refused, cuts in zip(latest, found[::2], found[1::2], strict=True)
                if refused and not cuts
            }
            if writes := _forgetting(parts, [row for refused in cleared.values() for row in refused]):
                await self.coordinator.write(caller, range_id, schema_of(table), writes)
            latest = {
                item: latest[item] for item, refused in cleared.items() if len(refused) == _ROWS_PER_STEP
            }


async def forget_settled(
    coordinator: Coordinator, table: Table, range_id: int, refusals: Sequence[Row], settled_us: int
) -> None:
    """A refused write can no longer lose once its item has come to rest everywhere, and has no cut."""
    parts = Parts.of(table)
    for start in range(0, len(refusals), _SPANS_PER_READ):
        share = refusals[start : start + _SPANS_PER_READ]
        read = partial(coordinator.read, coordinator.caller(), range_id, schema_of(table), consistent=True)
        journal = await read([Span(parts.journal, row.key) for row in share])
        keys = {row.key: stamps.decode(row.value, Write).key for rows in journal for row in rows}
        spans = [
            span
            for journal_key, key in keys.items()
            for span in (
                Span(*stamps.stamp_row(table, row_id(table, None, key))),
                _cuts_of(parts, stamps.item_id_in(journal_key)),
            )
        ]
        found = await read(spans)
        unsettled = {
            key
            for key, stamp, cuts in zip(keys, found[::2], found[1::2], strict=True)
            if cuts or (stamp and stamps.decode(stamp[0].value, Stamp).at_us > settled_us)
        }
        if writes := _forgetting(parts, [row for row in share if row.key not in unsettled]):
            await coordinator.write(coordinator.caller(), range_id, schema_of(table), writes)


def _cuts_of(parts: Parts, item: bytes) -> Span:
    return Span(parts.cuts, item, prefix_end(item) or END_OF_KEYS)


def _forgetting(parts: Parts, rows: Sequence[Row]) -> Writes:
    return {RowId(part, row.key): None for row in rows for part in (parts.journal, parts.refusals)}
