"""What a pattern's calls did in a stretch of time. Counts add up exactly, over time and over processes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from itertools import zip_longest
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from console.cluster.metrics.tally import Tally, bucket_of
from storeengine.capacity.limits import Direction
from storeengine.errors import IndexBehindError, LimitExceededError, ThrottledError
from storeengine.traces import Trace
from storeengine.wire.sqs.errors import code_of

_PAGED = frozenset({"Query", "Scan", "ExecuteStatement"})
_THROTTLES = (ThrottledError, IndexBehindError, LimitExceededError)


class Units(NamedTuple):
    table: str
    index_name: str
    """Empty for the table itself."""
    direction: Direction
    units: float


class Counts(Struct, omit_defaults=True):
    """A stored format. A new field that is a number, or a dict of numbers, is added up like the others."""

    calls: int = 0
    """Every attempt and every page is one."""
    first_at: int = 0
    last_at: int = 0
    """The first and the last second that had a call, in Unix time."""
    parts: list[int] = []
    """How many there were of each of the pattern's parts."""
    errors: dict[str, int] = {}
    put_off: int = 0
    """Throttled, met by a conflict, or done only in part."""
    throttles: int = 0
    retries: int = 0
    """Attempts after the first, as the SDK numbered them."""
    scanned: int = 0
    returned: int = 0
    item_bytes: int = 0
    """Of the items that were read, and of those written, before and after."""
    request_bytes: int = 0
    reply_bytes: int = 0
    units: dict[str, float] = {}
    """What successful calls reported, by "table/index/direction"."""
    failed_units: dict[str, float] = {}
    """AWS also bills a failed condition and a lost reply, and no reply reports those."""
    latencies: dict[int, int] = {}
    pages_offered: int = 0
    """Replies that had a cursor."""
    pages_resumed: int = 0
    """Requests that had one."""
    pages_cut: int = 0
    """Replies that had a cursor, and fewer items than were asked for."""
    limits: int = 0
    """The sum of the calls' `Limit`."""
    ends_reached: float = 0
    """Replies that had no cursor. That of one of a parallel Scan's segments counts as its share."""
    done_in_part: int = 0
    """Batches that left entries unprocessed."""
    vain_errors: dict[str, int] = {}
    vain_scanned: int = 0
    vain_units: dict[str, float] = {}
    """The shares of `errors`, `scanned` and `failed_units` of attempts that clients simply send again."""
    recorded: int = 0
    """The calls that left a record."""

    def count(self, trace: Trace) -> None:
        self.calls += 1
        self.request_bytes += trace.request_bytes
        self.reply_bytes += trace.reply_bytes
        bucket = bucket_of(trace.seconds)
        self.latencies[bucket] = self.latencies.get(bucket, 0) + 1
        if (attempt := trace.headers.get(b"amz-sdk-request")) and attempt_of(attempt) > 1:
            self.retries += 1
        units, failure = self.units, trace.failure
        if failure is not None:
            units = self.failed_units
            code = code_of(failure)
            self.errors[code] = self.errors.get(code, 0) + 1
        if trace.is_put_off:
            self.put_off += 1
            self.throttles += is_throttled(trace)
            self.done_in_part += failure is None
        if (meter := trace.meter) is not None:
            self.item_bytes += meter.handled_bytes or 0
            self.scanned += meter.scanned
            _add_charges(units, meter)
        if failure is not None:
            if trace.is_put_off or failure.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                self._count_vain(code_of(failure), meter)
            return
        if trace.operation in _PAGED:
            self._count_page(trace.request, trace.reply)
        elif meter is not None and trace.planned:
            self.returned += meter.scanned
        else:
            self.returned += len(trace.reply.get("Messages") or trace.reply.get("Records") or ())

    def _count_vain(self, code: str, meter: Any) -> None:
        self.vain_errors[code] = self.vain_errors.get(code, 0) + 1
        if meter is not None:
            self.vain_scanned += meter.scanned
            _add_charges(self.vain_units, meter)

    def _count_page(self, request: dict[str, Any], reply: dict[str, Any]) -> None:
        returned, limit = reply["Count"] if "Count" in reply else len(reply["Items"]), request.get("Limit")
        self.returned += returned
        if "LastEvaluatedKey" in reply or "NextToken" in reply:
            self.pages_offered += 1
            self.pages_cut += not limit or returned < limit
        else:
            segments = request.get("TotalSegments")
            self.ends_reached += 1 / segments if type(segments) is int and segments > 0 else 1
        self.pages_resumed += bool(request.get("ExclusiveStartKey") or request.get("NextToken"))
        self.limits += limit or 0

    def count_parts(self, counts: list[int]) -> None:
        self.parts = [sum(pair) for pair in zip_longest(self.parts, counts, fillvalue=0)]

    def add(self, other: "Counts") -> None:
        """Both must be of the same pattern, or `parts` must be set afterwards."""
        first_at = min(self.first_at or other.first_at, other.first_at or self.first_at)
        last_at = max(self.last_at, other.last_at)
        for name in self.__struct_fields__:
            if not (theirs := getattr(other, name)):
                continue
            if isinstance(theirs, dict):
                mine = getattr(self, name)
                for key, amount in theirs.items():
                    mine[key] = mine.get(key, 0) + amount
            elif isinstance(theirs, list):
                self.count_parts(theirs)
            else:
                setattr(self, name, getattr(self, name) + theirs)
        self.first_at, self.last_at = first_at, last_at

    def by_lane(self, *, failed: bool = False) -> Iterator[Units]:
        for lane, amount in sorted((self.failed_units if failed else self.units).items()):
            table, index, direction = lane.split("/")
            yield Units(table, index, Direction(direction), amount)

    def total(self, direction: Direction, table: str | None = None, *, failed: bool = False) -> float:
        """A table's units include those of its indexes."""
        lanes = self.by_lane(failed=failed)
        return sum(one.units for one in lanes if one.direction is direction and table in (None, one.table))

    def percentile_ms(self, percent: int) -> float | None:
        return Tally(self.calls, latencies=defaultdict(int, self.latencies)).percentile_ms(percent)


def _add_charges(units: dict[str, float], meter: Any) -> None:
    for table, charges in meter.charges.items():
        for index, direction, amount in charges:
            lane = (f"{table}/{index.name}/" if index else table + "//") + direction
            units[lane] = units.get(lane, 0) + amount


def sum_of(many: Sequence[Counts]) -> Counts:
    """What adding each in turn gives, but field by field, which is several times quicker."""
    total = Counts(*map(_sum_field, zip(*map(astuple, many), strict=True)))
    total.first_at = min((one.first_at for one in many if one.first_at), default=0)
    total.last_at = max((one.last_at for one in many), default=0)
    return total


def _sum_field(values: tuple[Any, ...]) -> Any:
    if isinstance(values[0], list):
        return list(map(sum, zip_longest(*values, fillvalue=0)))
    if not isinstance(values[0], dict):
        return sum(values)
    total: defaultdict[Any, float] = defaultdict(int)
    for value in filter(None, values):
        for key, amount in value.items():
            total[key] += amount
    return dict(total)


def attempt_of(header: bytes) -> int:
    """From `amz-sdk-request`, such as `attempt=2; max=4`."""
    digits = header.partition(b"attempt=")[2].partition(b";")[0].strip()
    return int(digits) if digits.isdigit() and len(digits) < 5 else 1


def is_throttled(trace: Trace) -> bool:
    """Of a request that was put off. A batch that was done in part counts, as it does in CloudWatch."""
    causes = getattr(trace.failure, "causes", None) or [trace.failure]
    return trace.failure is None or any(isinstance(cause, _THROTTLES) for cause in causes)
