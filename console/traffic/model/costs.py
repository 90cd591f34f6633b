"""What calls cost on demand. Storage is no pattern's cost."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from console.traffic.model.counts import Counts
from storeengine.capacity.limits import Direction
from storeengine.capacity.prices import Prices
from storeengine.items.schema import Table

Peers: TypeAlias = Mapping[str, Sequence[str]]
"""By global table, the class of each of its other replicas. Every one pays for each write."""

_UNITS_PRICED_TOGETHER = 1_000_000
_STREAM_READS_PRICED_TOGETHER = 100_000


def peer_classes(tables: Iterable[Table], known: Iterable[Table] = ()) -> Peers:
    """A peer that is not among `known` is taken to have its table's class."""
    classes = {one.id: one.definition.table_class or "STANDARD" for one in known}
    return {
        table.name: [
            classes.get(peer.table_id, table.definition.table_class or "STANDARD")
            for peer in membership.peers
            if not peer.is_witness
        ]
        for table in tables
        if (membership := table.definition.membership)
    }


def usd_of(
    operation: str,
    counts: Counts,
    prices: Prices,
    classes: Mapping[str, str],
    table: str | None = None,
    peers: Peers | None = None,
) -> float:
    """`classes` has the table class of each table that is not STANDARD."""
    if operation == "GetRecords":
        return counts.calls * prices["stream_reads"] / _STREAM_READS_PRICED_TOGETHER
    usd = sum(
        lane.units * prices.of_class(f"{lane.direction}_request", classes.get(lane.table, "STANDARD"))
        for lane in (*counts.by_lane(), *counts.by_lane(failed=True))
        if table in (None, lane.table)
    )
    if peers:
        # A write that failed its condition is not replicated.
        usd += sum(
            lane.units * prices.of_class("write_request", table_class)
            for lane in counts.by_lane()
            if lane.direction == Direction.WRITE and table in (None, lane.table)
            for table_class in peers.get(lane.table, ())
        )
    return usd / _UNITS_PRICED_TOGETHER
