"""A pattern's traffic in the Designer's terms: one operation on one table, and its means for a call."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from console.designer.model.design import PAGED_READS, Operation
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import BATCHES, Part
from console.traffic.model.seen import Seen
from storeengine.capacity.limits import Direction

READS = ("get", "query", "scan")

_SINGLE = {
    "get": "GetItem",
    "query": "Query",
    "scan": "Scan",
    "put": "PutItem",
    "update": "UpdateItem",
    "delete": "DeleteItem",
    "check": "TransactWriteItems",
}
_FAILED_CONDITIONS = ("ConditionalCheckFailedException", "TransactionCanceledException")


@dataclass(frozen=True, slots=True)
class Use:
    seen: Seen
    table: str
    operation: Operation
    parts: dict[Part, float]
    """How many of each a call has."""
    calls: float
    """Those that were paid for. All the pages of a Query or Scan are one."""
    units: dict[str, float]
    """Of a call, by index. The table's own are under the empty name."""

    @property
    def first(self) -> Part:
        return next(iter(self.parts))

    @property
    def is_read(self) -> bool:
        return self.first.action in READS

    @property
    def counts(self) -> Counts:
        return self.seen.counts

    @property
    def is_done_in_part(self) -> bool:
        """Then its parts count entries that were never read or written."""
        return self.operation in BATCHES and bool(self.counts.put_off or self.counts.errors)

    @property
    def lacks_entries(self) -> bool:
        """A recording's file does not say how many a batch had. Nor does it have bytes."""
        return self.operation in BATCHES and not self.counts.request_bytes and set(self.parts.values()) == {1}

    @property
    def failed_share(self) -> float:
        return 0 if self.is_read else min(1, _failed_conditions(self.counts) / _paid_calls(self.counts))

    @property
    def missing_share(self) -> float:
        """Of keyed reads."""
        if self.is_done_in_part or self.lacks_entries:
            return 0
        asked = sum(self.counts.parts) * _paid_calls(self.counts) / self.counts.calls
        return max(0, 1 - self.counts.scanned / asked)


def uses_of(seen: Seen) -> Iterator[Use]:
    """A table's units are not counted by part, so its uses share them as their parts do."""
    counts, groups = seen.counts, defaultdict[tuple[str, str, bool], dict[Part, int]](dict)
    for part, count in zip(seen.pattern.parts, counts.parts, strict=True):
        if part.action != "call" and count:
            groups[part.table, _operation(seen.pattern.operation, part), part.consistent][part] = count
    for (table, operation, _), parts in groups.items():
        is_read = next(iter(parts)).action in READS
        alike = [
            one
            for one in groups.values()
            if any(part.table == table and (part.action in READS) == is_read for part in one)
        ]
        share = _weight(parts) / sum(map(_weight, alike))
        calls, of_call = _paid_calls(counts), {part: count / counts.calls for part, count in parts.items()}
        if operation in PAGED_READS:
            calls = max(1, calls - counts.pages_resumed)
        elif not operation.startswith(("Batch", "Transact")):
            # The Designer has no batch of updates, so each is a call.
            total = sum(of_call.values())
            calls, of_call = calls * total, {part: count / total for part, count in of_call.items()}
        units = defaultdict[str, float](float)
        for lane in (*counts.by_lane(), *counts.by_lane(failed=True)):
            if lane.table == table and (lane.direction is Direction.READ) == is_read and calls:
                units[lane.index_name] += lane.units * share / calls
        if any(units.values()):
            yield Use(seen, table, cast("Operation", operation), of_call, calls, dict(units))


def _operation(carrier: str, part: Part) -> str:
    """PartiQL costs what the operation that it means costs."""
    if "Transact" in carrier:
        return "TransactGetItems" if part.action in READS else "TransactWriteItems"
    if carrier in BATCHES and part.action in ("get", "put", "delete"):
        return "BatchGetItem" if part.action == "get" else "BatchWriteItem"
    return _SINGLE[part.action]


def _weight(parts: dict[Part, int]) -> float:
    return sum(count * (1 + part.consistent) for part, count in parts.items())


def _failed_conditions(counts: Counts) -> int:
    return sum(counts.errors.get(code, 0) - counts.vain_errors.get(code, 0) for code in _FAILED_CONDITIONS)


def _paid_calls(counts: Counts) -> float:
    """A throttled call is free. One whose reply was lost is not, and only its units tell the two apart."""
    errors, failed = sum(counts.errors.values()), _failed_conditions(counts)
    done, failed_units = counts.calls - errors, sum(counts.failed_units.values())
    if failed or not failed_units:
        return done + failed
    return done + (min(errors, failed_units * done / sum(counts.units.values())) if counts.units else errors)
