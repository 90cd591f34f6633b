"""The one place where work on items is admitted, and becomes capacity units.

What work costs is known only afterwards. So admission takes a deposit, which lets the parts of a batch and
requests that arrive together see each other. Deposits that no work used go back when the request ends.
"""

from typing import NamedTuple

from storeengine.capacity.lanes import Lane, Shortage
from storeengine.capacity.limits import Cause, Direction
from storeengine.capacity.throttler import Throttler
from storeengine.capacity.units import index_write_units, read_units, write_units
from storeengine.capacity.usage import LaneId
from storeengine.errors import IndexBehindError, RequestError, ThrottledError
from storeengine.items.indexes import index_changes, index_key
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Index, Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document
from storeengine.operations.metering.consumed import Charge, consumed_capacity
from storeengine.operations.metering.throttles import throttled
from storeengine.operations.storage.store import Written

_READ, _WRITE = Direction.READ, Direction.WRITE
_LEAST_READ_UNITS = read_units(0, consistent=False)
_LEAST_WRITE_UNITS = write_units(0)


class Effect(NamedTuple):
    """A change that a request made to an item."""

    table: Table
    key: ItemKey
    written: Written


class Meter:
    """One request's account. The admit methods raise ThrottledError.

    A transaction is admitted as a whole: its parts leave no deposits, or they could throttle each other.
    """

    __slots__ = (
        "_deposits",
        "_feeding",
        "_is_transaction",
        "_region",
        "_throttler",
        "charges",
        "effects",
        "handled_bytes",
        "scanned",
        "unconfirmed",
    )

    def __init__(self, throttler: Throttler, region: str) -> None:
        self._throttler = throttler
        self._region = region
        self.charges: dict[str, list[Charge]] = {}
        self.effects: list[Effect] | None = None
        """Is filled if it is set."""
        self.unconfirmed: tuple[Effect, ...] = ()
        """The changes that it sent, of which nobody knows whether they landed."""
        self.scanned = 0
        """The items that it has read, before any filter."""
        self._deposits: dict[tuple[Lane, bytes | None], float] = {}
        self._feeding: dict[str, Lane] = {}
        self._is_transaction = False
        self.handled_bytes: int | None = None
        """The size of what it has read and written, once it has done either."""

    def admit_read(
        self,
        table: Table,
        index: Index | None = None,
        partition: bytes | None = None,
        *,
        transactional: bool = False,
    ) -> None:
        """Call before reading. A Scan has no partition."""
        lane, now = self._throttler.lane(table, index, _READ), self._throttler.clock()
        if shortage := lane.shortage(partition, now):
            raise self._refusal([shortage])
        if not transactional:
            self._deposit(lane, partition, _LEAST_READ_UNITS, now)

    def admit_write(
        self, table: Table, key: ItemKey, item: StoredItem | None = None, *, transactional: bool = False
    ) -> None:
        """Call before writing, with the new item if that is known."""
        lane, now = self._throttler.lane(table, None, _WRITE), self._throttler.clock()
        shortages = [lane.shortage(key.partition, now)]
        indexes = table.definition.global_indexes
        for index in indexes:
            self._feeding[index.name] = self._throttler.lane(table, index, _WRITE)
            shortages.append(self._feeding[index.name].back_pressure(now))
        if any(shortages):
            raise self._refusal([shortage for shortage in shortages if shortage])
        if transactional:
            return
        self._deposit(lane, key.partition, write_units(item.size if item else 0), now)
        if item and indexes:
            attributes = item.decode()
            for index in indexes:
                if entry_key := index_key(table.definition.keys, index, attributes):
                    self._deposit(self._feeding[index.name], entry_key.partition, _LEAST_WRITE_UNITS, now)

    def read(
        self,
        table: Table,
        size_bytes: int,
        *,
        consistent: bool,
        index: Index | None = None,
        partition: bytes | None = None,
        transactional: bool = False,
        items: int = 1,
    ) -> None:
        self._is_transaction |= transactional
        if size_bytes:
            self.scanned += items
        self.handled_bytes = (self.handled_bytes or 0) + size_bytes
        units = read_units(size_bytes, consistent=consistent, transactional=transactional)
        self._charge(table, index, _READ, partition, units)

    def write(self, table: Table, key: ItemKey, written: Written, *, transactional: bool = False) -> None:
        """A failed condition or a condition check is a write that leaves the item as it was."""
        self._is_transaction |= transactional
        old, new, definition = written.old, written.new, table.definition
        old_bytes, new_bytes = old.size if old else 0, new.size if new else 0
        handled_bytes = (old_bytes + new_bytes) * (1 + definition.streams_images)
        self.handled_bytes = (
            (self.handled_bytes or 0) + handled_bytes + (old_bytes if definition.recovery else 0)
        )
        units = write_units(old_bytes, new_bytes, transactional=transactional)
        self._charge(table, None, _WRITE, key.partition, units)
        if old is new:
            return
        if self.effects is not None and not (old and new and old.same_as(new)):
            self.effects.append(Effect(table, key, written))
        for change in index_changes(definition.keys, definition.live_indexes, old, new):
            if units := index_write_units(change):
                if change.moves and change.old:
                    removal_units = write_units(change.old.item.size)
                    self._charge(table, change.index, _WRITE, change.old.key.partition, removal_units)
                    units -= removal_units
                entry = change.new or change.old
                self._charge(table, change.index, _WRITE, entry.key.partition if entry else None, units)

    def as_throttle(self, error: IndexBehindError) -> RequestError:
        """The store's refusal of a write that was admitted, as DynamoDB reports back-pressure."""
        lane = self._feeding.get(error.index_name)
        return error if lane is None else self._refusal([Shortage(lane, Cause.BACKLOG)])

    def report(self, request: Document, reply: Document, *, as_list: bool = False) -> Document:
        """Add ConsumedCapacity to the reply if the request asked for it. Batches report a list."""
        detail = request.get("ReturnConsumedCapacity")
        if detail is not None and detail != "NONE":
            tables = [
                consumed_capacity(name, charges, by_index=detail == "INDEXES", split=self._is_transaction)
                for name, charges in self.charges.items()
            ]
            if tables:
                reply["ConsumedCapacity"] = tables if as_list else tables[0]
        return reply

    def close(self) -> None:
        for (lane, partition), units in self._deposits.items():
            lane.take(partition, -units, self._throttler.clock())
        self._deposits.clear()

    def _deposit(self, lane: Lane, partition: bytes | None, units: float, now: float) -> None:
        lane.take(partition, units, now)
        self._deposits[lane, partition] = self._deposits.get((lane, partition), 0) + units

    def _charge(
        self, table: Table, index: Index | None, direction: Direction, partition: bytes | None, units: float
    ) -> None:
        throttler = self._throttler
        lane = throttler.lane(table, index, direction)
        due = units - self._deposits.pop((lane, partition), 0)
        if due > 0:
            lane.take(partition, due, throttler.clock())
        elif due < 0:
            self._deposits[lane, partition] = -due
        self.charges.setdefault(table.name, []).append((index, direction, units))
        throttler.usage[lane.id].count_units(partition, units)
        if index is not None and not index.is_global:
            throttler.usage[LaneId(table.storage_id(index), direction)].count_units(None, units)

    def _refusal(self, shortages: list[Shortage]) -> ThrottledError:
        for shortage in shortages:
            self._throttler.usage[shortage.lane.id].count_throttle(shortage.partition, shortage.cause)
        error = throttled(self._region, shortages)
        error.shortages = shortages
        return error
