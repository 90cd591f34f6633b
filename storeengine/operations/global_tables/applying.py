"""Giving a replica the writes of another Region. The highest stamp wins, so a repeat changes nothing."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from storeengine.errors import RequestError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Caller, all_of
from storeengine.leader.cursors import Backlog
from storeengine.leader.intents import Intents, intent_row
from storeengine.nodes.records import Row, RowId, Writes
from storeengine.operations.storage import rows, stamps
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.history_rows import Note
from storeengine.operations.storage.layouts import tell_before_writing
from storeengine.operations.storage.stamps import Cut, Write
from storeengine.operations.storage.store import Written


class Fate(Enum):
    TAKEN = auto()
    REFUSED = auto()
    """The replica has a later one."""
    WAITING = auto()
    """A transaction holds its item, or its range cannot take it now."""


@dataclass(frozen=True, slots=True)
class Applier:
    """`backlog` should be far stricter than the writers', so that a burst from afar never throttles them."""

    intents: Intents
    globe: Globe
    backlog: Backlog
    on_applied: Callable[[Table, ItemKey, Written], None] = lambda *_: None
    fed_from: Callable[[int], None] = lambda _: None
    heeds_floors: bool = True
    """Once rows have been lost, a floor no longer proves that a replica has had all that is older."""

    async def apply(self, target: Table, writes: Sequence[Write]) -> list[Fate]:
        """Those of one item must be in the order in which their Region made them."""
        coordinator, fates = self.intents.coordinator, [Fate.WAITING] * len(writes)
        shares: defaultdict[int, dict[int, RowId]] = defaultdict(dict)
        for place, write in enumerate(writes):
            row = rows.row_id(target, None, write.key)
            shares[coordinator.range_of(row.key)][place] = row

        async def apply_share(range_id: int, share: dict[int, RowId]) -> None:
            try:
                found = await self._apply_in(coordinator.caller(), target, range_id, share, writes)
            except RequestError:
                return
            for place, fate in found.items():
                fates[place] = fate

        await all_of(map(apply_share, shares, shares.values()))
        return fates

    async def _apply_in(
        self, caller: Caller, target: Table, range_id: int, share: dict[int, RowId], writes: Sequence[Write]
    ) -> dict[int, Fate]:
        indexes = target.definition.global_indexes
        for index in indexes:
            if await self.backlog.is_too_long(caller, range_id, target.storage_id(index)):
                return {}
        await tell_before_writing(self.intents.coordinator, target, range_id)
        items, floor_row = list(dict.fromkeys(share.values())), stamps.floor_row(target)
        read = [floor_row, *items, *(stamps.stamp_row(target, row) for row in items), *map(intent_row, items)]
        fates: dict[int, Fate] = {}
        applied: list[tuple[ItemKey, Written]] = []
        held: list[Row] = []

        def decide(found: list[Row | None]) -> Writes:
            fates.clear()
            applied.clear()
            held[:] = filter(None, found[-len(items) :])
            values = {row: one.value if one else None for row, one in zip(read, found, strict=True)}
            settled_us = stamps.floor_in(values[floor_row]).settled_us if self.heeds_floors else 0
            entry: Writes = {}
            for number, (place, row) in enumerate(share.items()):
                if values[intent_row(row)] is None:
                    write, old = writes[place], rows.item_of(values[row])
                    fates[place], own = _applying(
                        target, row, write, values, settled_us, number, self.globe.noted(target, write)
                    )
                    if own:
                        applied.append((write.key, Written(old, rows.item_of(write.item))))
                    entry |= own
                    values |= own
            return entry

        await self.intents.coordinator.update(caller, range_id, rows.schema_of(target), read, decide)
        if applied and indexes:
            self.fed_from(range_id)
        for key, written in applied:
            self.on_applied(target, key, written)
        if held:
            await self.intents.settle(caller, range_id, held)
        return fates


def _applying(
    target: Table, row: RowId, write: Write, values: Writes, settled_us: int, number: int, note: Note
) -> tuple[Fate, Writes]:
    stamp_row, new = stamps.stamp_row(target, row), write.stamp
    old = stamps.stamp_in(values[stamp_row])
    if old is None and settled_us and new.at_us <= settled_us:
        # A repeat from long ago, whose item has been deleted and its tombstone dropped since.
        return Fate.TAKEN, {}
    if old is not None and old.rank >= new.rank:
        return Fate.TAKEN if old.rank == new.rank else Fate.REFUSED, {}
    items = rows.item_of(values[row]), rows.item_of(write.item)
    writes = rows.item_writes(target, row, *items, number, by_expiry=False, note=note) | {
        stamp_row: stamps.encode(new)
    }
    own_us, seen_us = (one.seen.get(target.region, 0) if one else 0 for one in (old, new))
    if own_us > seen_us:
        key = stamps.timed(stamps.timed(stamps.item_id(row), new.at_us), own_us)
        writes[RowId(stamps.Parts.of(target).cuts, key)] = stamps.encode(Cut(seen_us, own_us, write))
    return Fate.TAKEN, writes
