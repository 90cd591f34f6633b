"""A table's busiest partition keys, from the usage that the meter stores."""

from collections import defaultdict

from console.data.capacity.models import UsageSample
from console.traffic.designs.drafting.skews import BusyKey
from storeengine.capacity.hot_keys import KEPT
from storeengine.capacity.limits import Direction
from storeengine.capacity.usage import LaneId, Usage
from storeengine.items.indexes import partition_values
from storeengine.items.schema import Table

_LEAST_UNITS = 20
"""With fewer, a key may lead by chance."""


def busy_keys(table: Table, since: float, until: float) -> list[BusyKey] | None:
    """None if nothing is left of that time but sums of minutes, which hold no keys."""
    indexes = {table.storage_id(index): index for index in (None, *table.definition.global_indexes)}
    lanes: defaultdict[LaneId, Usage] = defaultdict(Usage)
    for sample in UsageSample.objects.filter(
        storage_id__in=indexes, span_s=1, at__range=(since - 1, until + 1)
    ):
        sample.add_to(lanes[sample.lane])
    keys = [
        BusyKey(
            index.name if (index := indexes[lane.storage_id]) else "",
            lane.direction is Direction.READ,
            partition_values(table.definition.keys, index, load.partition),
            load.units / usage.units,
        )
        for lane, usage in lanes.items()
        for load in usage.keys.top(KEPT)
        if load.units >= _LEAST_UNITS
    ]
    return keys if lanes else None
