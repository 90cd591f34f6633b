"""What a replica pays for a write that another Region made.

These units are counted, but take nothing from its buckets: a Region that catches up must throttle no writer.
"""

from storeengine.capacity.limits import Direction
from storeengine.capacity.throttler import Throttler
from storeengine.capacity.units import index_write_units, write_units
from storeengine.capacity.usage import LaneId
from storeengine.items.indexes import index_changes
from storeengine.items.schema import Index, Table
from storeengine.operations.storage.store import Written


def charge_replicated(throttler: Throttler, table: Table, written: Written) -> None:
    """A witness pays nothing, and nor does a replica that is being filled."""
    definition, old, new = table.definition, written.old, written.new
    if definition.is_closed:
        return

    def count(index: Index | None, units: float) -> None:
        throttler.usage[LaneId(table.storage_id(index), Direction.WRITE)].count_replicated(units)

    count(None, write_units(old.size if old else 0, new.size if new else 0))
    for change in index_changes(definition.keys, definition.live_indexes, old, new):
        if units := index_write_units(change):
            count(change.index, units)
            if not change.index.is_global:
                count(None, units)
