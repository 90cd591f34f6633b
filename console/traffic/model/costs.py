"""What calls cost on demand. Storage is no pattern's cost."""

from collections.abc import Mapping

from console.traffic.model.counts import Counts
from storeengine.capacity.prices import Prices

_UNITS_PRICED_TOGETHER = 1_000_000
_STREAM_READS_PRICED_TOGETHER = 100_000


def usd_of(
    operation: str, counts: Counts, prices: Prices, classes: Mapping[str, str], table: str | None = None
) -> float:
    """`classes` has the table class of each table that is not STANDARD."""
    if operation == "GetRecords":
        return counts.calls * prices["stream_reads"] / _STREAM_READS_PRICED_TOGETHER
    usd = sum(
        lane.units * prices.of_class(f"{lane.direction}_request", classes.get(lane.table, "STANDARD"))
        for lane in (*counts.by_lane(), *counts.by_lane(failed=True))
        if table in (None, lane.table)
    )
    return usd / _UNITS_PRICED_TOGETHER
