"""Tables, items of exact sizes, and a process whose clock moves only when told to."""

from contextlib import closing

from storeengine.capacity.throttler import Throttler
from storeengine.errors import ThrottledError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import (
    THROTTLING_TAG,
    Index,
    IndexKeys,
    KeyAttribute,
    KeySchema,
    Table,
    TableDefinition,
    Throughput,
)
from storeengine.items.sizes import item_size
from storeengine.items.stored import StoredItem
from storeengine.operations.metering.meter import Meter
from storeengine.operations.storage.store import Written


def sized(item, size_bytes):
    """The item, padded to exactly this size by the attribute `filler`."""
    return item | {"filler": {"S": "x" * (size_bytes - item_size(item) - len("filler"))}}


def table_of(units=None, mode="on", *, table_id=1, revision=0, **more):
    """Keyed by the string pk, with `units` for reads and for writes, or else on demand."""
    keys, throughput = KeySchema(KeyAttribute("pk", "S")), units and Throughput(units, units)
    definition = TableDefinition(f"table{table_id}", keys, throughput, tags={THROTTLING_TAG: mode}, **more)
    return Table(table_id, "uuid", 1, False, 0.0, definition, revision=revision)


def by_colour(units=None):
    keys = IndexKeys((KeyAttribute("colour", "S"),))
    return Index("by-colour", 1, True, keys, throughput=units and Throughput(units, units))


class Process:
    def __init__(self):
        self.now = 0.0
        self.throttler = Throttler(lambda: self.now)

    def meter(self):
        return closing(Meter(self.throttler, "us-east-1"))

    def put(self, table, partition="a", kilobytes=1, **texts):
        """Meter a new item's put. Returns the throttle, or None if it was admitted."""
        item = {name: {"S": text} for name, text in {"pk": partition, **texts}.items()}
        key, stored = ItemKey(partition.encode()), StoredItem.of(item, kilobytes * 1024)
        with self.meter() as meter:
            try:
                meter.admit_write(table, key, stored)
            except ThrottledError as error:
                return error
            meter.write(table, key, Written(None, stored))
        return None

    def drain(self, table, *arguments, **options):
        """Put until throttled. Returns how many were admitted."""
        return next(count for count in range(100_000) if self.put(table, *arguments, **options))
