"""One table's stored usage: columns for charts, its throttles, and its hottest keys."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from time import time

from django.db.models import F, Max, QuerySet, Sum

from console.cluster.metrics.series import steps
from console.data.capacity.explanations import explain
from console.data.capacity.models import UsageSample
from console.data.capacity.provisions import provisioned
from storeengine.capacity.hot_keys import KEPT
from storeengine.capacity.limits import Cause, Direction
from storeengine.capacity.usage import LaneId, Usage
from storeengine.items.indexes import partition_values
from storeengine.items.schema import Index, Table, kind_of
from storeengine.items.types import Document
from storeengine.operations.metering.throttles import reason_name

HOT_KEYS = 10
HOT_KEYS_WINDOW_S = 300

_Sources = Mapping[int, Index | None]
_Step = tuple[int, str, int]
"""A storage id, a direction and a step's start."""


def table_metrics(table: Table, window_s: int) -> Document:
    """Charts have the window's complete steps. The throttles and the keys also cover the time since."""
    starts = steps(window_s)
    indexes = (*table.definition.global_indexes, *table.definition.local_indexes)
    sources = {table.storage_id(index): index for index in (None, *indexes)}
    samples = UsageSample.objects.filter(storage_id__in=sources, at__gte=starts.start)
    throttled = list(samples.exclude(throttles={}).values_list("storage_id", "direction", "at", "throttles"))
    counts: Counter[_Step] = Counter()
    for storage_id, direction, at, causes in throttled:
        counts[storage_id, direction, at - at % starts.step] += sum(causes.values())
    units, lags_ms = _by_step(samples, starts.step)

    def columns(storage_id: int, index: Index | None) -> Document:
        limits = provisioned(storage_id, starts)
        source: Document = {"index": index and index.name, "kind": kind_of(index)}
        for direction in Direction:
            source[direction] = {
                "consumed": [units.get((storage_id, direction, at), 0) / starts.step for at in starts],
                "provisioned": limits[direction],
                "throttled": [counts[storage_id, direction, at] / starts.step for at in starts],
            }
        return source | {"lag_ms": [lags_ms.get((storage_id, Direction.WRITE, at)) for at in starts]}

    keys_window_s = min(window_s, HOT_KEYS_WINDOW_S)
    return {
        "billing_mode": table.definition.billing_mode,
        "throttling": table.definition.throttling,
        "step_s": starts.step,
        "at": list(starts),
        "sources": [columns(storage_id, index) for storage_id, index in sources.items()],
        "throttles": _throttles(sources, throttled),
        "hot_keys_window_s": keys_window_s,
        "hot_keys": _hot_keys(table, sources, samples.filter(at__gte=int(time()) - keys_window_s)),
    }


def _by_step(samples: QuerySet[UsageSample], step_s: int) -> tuple[dict[_Step, float], dict[_Step, float]]:
    """The units of each step, and its worst lag in milliseconds."""
    grouped = samples.annotate(start=F("at") - F("at") % step_s).values_list(
        "storage_id", "direction", "start"
    )
    units, lags_ms = {}, {}
    for storage_id, direction, start, total, lag_s in grouped.annotate(Sum("units"), Max("lag_s")):
        units[storage_id, direction, start] = total
        if lag_s is not None:
            lags_ms[storage_id, direction, start] = round(lag_s * 1000, 2)
    return units, lags_ms


def _throttles(sources: _Sources, throttled: list[tuple[int, str, int, dict[str, int]]]) -> list[Document]:
    """One for each source, direction and cause, the latest first."""
    found: dict[tuple[int, Direction, Cause], tuple[int, int]] = {}
    for storage_id, direction_name, at, causes in throttled:
        for cause_name, count in causes.items():
            kind = storage_id, Direction(direction_name), Cause(cause_name)
            last_at, total = found.get(kind, (0, 0))
            found[kind] = max(last_at, at), total + count
    throttles = []
    for kind in sorted(found, key=found.__getitem__, reverse=True):
        (storage_id, direction, cause), (last_at, count) = kind, found[kind]
        index = sources[storage_id]
        throttles.append(
            {
                "index": index and index.name,
                "direction": direction,
                "cause": cause,
                "reason": reason_name(cause, direction, of_index=index is not None),
                "count": count,
                "last_at": last_at,
                **explain(index, direction, cause),
            }
        )
    return throttles


def _hot_keys(table: Table, sources: _Sources, samples: QuerySet[UsageSample]) -> list[Document]:
    lanes: defaultdict[LaneId, Usage] = defaultdict(Usage)
    for sample in samples:
        sample.add_to(lanes[sample.lane])
    loads: defaultdict[tuple[int, bytes], dict[str, float]] = defaultdict(
        lambda: {"read_units": 0, "write_units": 0, "throttles": 0}
    )
    for lane, usage in lanes.items():
        for load in usage.keys.top(KEPT):
            loads[lane.storage_id, load.partition][f"{lane.direction}_units"] += load.units
            loads[lane.storage_id, load.partition]["throttles"] += load.throttles
    hottest = []
    for storage_id, partition in sorted(loads, key=lambda one: (-sum(loads[one].values()), one))[:HOT_KEYS]:
        index = sources[storage_id]
        key = partition_values(table.definition.keys, index, partition)
        hottest.append({"index": index and index.name, "key": key, **loads[storage_id, partition]})
    return hottest
