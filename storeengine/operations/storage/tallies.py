"""Writes that must happen once, however often they are tried. A tally is a stored format.

A job numbers its items within each range, and has a *tally* there, under a storage id of its own. A step
writes some items together with the tally, and only if that stands at the first of them. So a step that is
repeated, is late or has a rival writes nothing, and learns from the tally how the real one ended.
"""

from collections.abc import Callable, Sequence
from typing import Self, TypeAlias

from msgspec import Struct, structs

from storeengine.errors import (
    ConditionFailedError,
    RequestError,
    ResourceNotFoundError,
    TransactionConflictError,
)
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leader.schemas import schema_row
from storeengine.leader.transactions import Place
from storeengine.nodes.records import ANY_SCHEMA, RowId, SchemaVersion, Writes
from storeengine.operations.storage import stamps
from storeengine.operations.storage.leader_store import LeaderStore, LeaderStores
from storeengine.operations.storage.rows import item_of, schema_of
from storeengine.operations.storage.store import Decide, Written

_MAX_REASON_CHARACTERS = 500
_MAX_RACES = 2

Changes: TypeAlias = list[tuple[ItemKey, Written]]
"""An item that was not written has the same `old` and `new`."""
Price: TypeAlias = Callable[[Changes], float]


class Miss(Struct, array_like=True, frozen=True):
    """An item that was not written. It was skipped if its condition did not hold, and otherwise failed."""

    number: int
    is_skipped: bool
    reason: str

    @classmethod
    def of(cls, number: int, error: RequestError) -> Self:
        return cls(number, isinstance(error, ConditionFailedError), error.message[:_MAX_REASON_CHARACTERS])


class Tally(Struct, array_like=True, frozen=True):
    """`misses` and `units` are those of the last step, so note them before taking the next."""

    done: int = 0
    misses: tuple[Miss, ...] = ()
    units: float = 0.0
    is_closed: bool = False

    def stands_at(self, number: int) -> bool:
        if self.done < number and not self.is_closed:
            raise ResourceNotFoundError(
                "A range has lost its data, and with it the count of what was written."
            )
        return self.done == number and not self.is_closed


class TalliedStore(LeaderStore):
    """One job's storage in one range, with one deadline."""

    def __init__(self, shared: LeaderStores, tally_id: int, range_id: int) -> None:
        super().__init__(shared, shared.coordinator.caller())
        self._tally = Place(range_id, SchemaVersion(tally_id, 0), RowId(tally_id, range_id.to_bytes(4)))

    async def step(
        self, table: Table, start: int, items: Sequence[tuple[ItemKey, Decide]], price: Price
    ) -> tuple[Tally, Changes]:
        """Change at least the first of these distinct items, whose number is `start`, unless that is done.

        Returns the tally as it then is, and what this very call did.
        """
        if table.definition.is_strong:
            return await self._step_strong(table, start, *items[0], price)
        while True:
            try:
                return await self._step_together(table, start, items, price)
            except TransactionConflictError:
                # Fewer items are less often in use by others.
                if not (items := items[: len(items) // 2]):
                    raise

    async def close(self) -> Tally:
        """No step lands after this, not even one that is on its way."""
        return await self._change_tally(lambda tally: structs.replace(tally, is_closed=True))

    async def _step_together(
        self, table: Table, start: int, items: Sequence[tuple[ItemKey, Decide]], price: Price
    ) -> tuple[Tally, Changes]:
        revisions = [await self._revision(table, key, decide) for key, decide in items]
        held = [self._tally.row, *(one.place.row for one in revisions)]
        beside = [self._discarded, *dict.fromkeys(row for one in revisions for row in one.place.beside)]
        tally, changes, races = Tally(), Changes(), -1

        def revise(found: list[bytes | None]) -> Writes:
            nonlocal tally, races
            values = dict(zip([*held, *beside], found, strict=True))
            tally, races = _tally_in(values[self._tally.row], values[self._discarded]), races + 1
            changes.clear()
            if not tally.stands_at(start):
                return {}
            if races >= _MAX_RACES and len(items) > 1:
                raise TransactionConflictError
            writes: Writes = {}
            misses = []
            for number, one in enumerate(revisions):
                value = values[one.place.row]
                try:
                    writes |= one(value, number, *map(values.__getitem__, one.place.beside))
                except RequestError as error:
                    misses.append(Miss.of(start + number, error))
                    one.written = Written(old := item_of(value), old)
                changes.append((one.key, one.written))
            tally = Tally(start + len(items), tuple(misses), price(changes))
            return writes | {self._tally.row: stamps.encode(tally)}

        range_id = self._tally.range_id
        await self._shared.rows.change_several(self._caller, range_id, schema_of(table), held, revise, beside)
        self._announce(table, revisions[0].place)
        return tally, changes

    async def _step_strong(
        self, table: Table, start: int, key: ItemKey, decide: Decide, price: Price
    ) -> tuple[Tally, Changes]:
        """Such a write is a transaction over its Regions, and the tally joins that."""
        tally = before = await self._change_tally(lambda tally: tally)
        if not before.stands_at(start):
            return before, []

        def decide_and_count(old: StoredItem | None) -> StoredItem | None:
            nonlocal tally
            try:
                new, misses = decide(old), tuple[Miss, ...]()
            except RequestError as error:
                new, misses = old, (Miss.of(start, error),)
            tally = Tally(start + 1, misses, price([(key, Written(old, new))]))
            return new

        def count(value: bytes | None, _number: int, /, *_: bytes | None) -> Writes:
            if _tally_in(value, None) != before:
                raise TransactionConflictError
            return {self._tally.row: stamps.encode(tally)}

        await self._before_write(table, self._place(table, key))
        written, places = await self._shared.strong.change(
            self._caller, table, key, decide_and_count, [(self._tally, count)]
        )
        for place in places:
            self._shared.fed_from(place.range_id)
        if not places:
            tally = await self._change_tally(lambda found: tally if found == before else found)
        return tally, [(key, written)]

    async def _change_tally(self, change: Callable[[Tally], Tally]) -> Tally:
        tally = Tally()

        def revise(values: list[bytes | None]) -> Writes:
            nonlocal tally
            tally = change(found := _tally_in(*values))
            return {} if tally == found else {self._tally.row: stamps.encode(tally)}

        # As the engine's own work, which neither a nearly full disk nor the table's end refuses.
        await self._shared.rows.change_several(
            self._caller, self._tally.range_id, ANY_SCHEMA, [self._tally.row], revise, [self._discarded]
        )
        return tally

    @property
    def _discarded(self) -> RowId:
        """It exists once the job's tallies are being cleared, when their absence no longer means zero."""
        return schema_row(self._tally.row.table_id)


def _tally_in(value: bytes | None, discarded: bytes | None) -> Tally:
    if discarded is not None:
        return Tally(is_closed=True)
    return Tally() if value is None else stamps.decode(value, Tally)
