"""A pattern as the REST API shows it."""

import msgspec

from console.traffic.model.counts import Counts
from console.traffic.model.patterns import Part
from console.traffic.model.seen import Seen
from storeengine.capacity.limits import Direction
from storeengine.items.types import Document


def describe_pattern(seen: Seen, table: str | None = None) -> Document:
    """With `table`, the units are those of that table alone."""
    pattern, counts = seen.pattern, seen.counts
    first = next(part for part in pattern.parts if table in (None, part.table))
    return {
        "id": seen.id,
        "operation": pattern.operation,
        "table": first.table or None,
        "index": first.index or None,
        "queue": first.queue or None,
        "tables": pattern.tables,
        "parts": [
            describe_part(one) | {"count": n} for one, n in zip(pattern.parts, counts.parts, strict=True)
        ],
        "applications": sorted(seen.applications - {""}),
        **describe_counts(counts, table),
    }


def describe_counts(counts: Counts, table: str | None = None) -> Document:
    return {
        "calls": counts.calls,
        **describe_units(counts, table),
        "scanned": counts.scanned,
        "returned": counts.returned,
        "p50_ms": counts.percentile_ms(50),
        "p99_ms": counts.percentile_ms(99),
        "errors": counts.errors,
        "throttles": counts.throttles,
        "retries": counts.retries,
    }


def describe_part(part: Part) -> Document:
    return msgspec.structs.asdict(part) | {"key": part.key_in_words}


def describe_units(counts: Counts, table: str | None = None) -> Document:
    totals = {
        f"{'failed_' * failed}{direction}_units": counts.total(direction, table, failed=failed)
        for failed in (False, True)
        for direction in Direction
    }
    lanes = [
        {
            "table": lane.table,
            "index": lane.index_name or None,
            "direction": lane.direction,
            "units": lane.units,
        }
        for lane in counts.by_lane()
        if table in (None, lane.table)
    ]
    return totals | {"units": lanes}
