"""Counts the writes that the engine carries between Regions. It is all in memory until somebody asks."""

import time
from bisect import bisect_left
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

import msgspec
import orjson

from console.data.regions.losses import key_of
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.operations.global_tables.shipping import Shipped

LATENCY_BOUNDS_S = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, 600.0)
RECENT_S = 5
_SAMPLES_PER_LINK = 8


class Crossing(msgspec.Struct):
    """One write that arrived."""

    id: str
    key: str
    """JSON, as jsonb rejects U+0000."""
    request: str
    is_delete: bool
    at: float
    took_s: float


class Link(msgspec.Struct):
    """What one replica has sent to another, by their table ids."""

    source: int
    target: int
    latencies: list[int]
    """Writes up to each of LATENCY_BOUNDS_S and above the one before it. The last are slower than all."""
    seconds: float
    recent_writes: int
    recent_seconds: float
    samples: list[Crossing]


@dataclass(slots=True)
class _Second:
    start: int
    writes: int = 0
    seconds: float = 0.0


@dataclass(slots=True)
class _Tally:
    source: Table
    latencies: list[int] = field(default_factory=lambda: [0] * (len(LATENCY_BOUNDS_S) + 1))
    seconds: float = 0.0
    recent: deque[_Second] = field(default_factory=lambda: deque(maxlen=RECENT_S))
    samples: deque[tuple[ItemKey, Crossing]] = field(default_factory=lambda: deque(maxlen=_SAMPLES_PER_LINK))


class Crossings:
    def __init__(self) -> None:
        self._tallies: dict[tuple[int, int], _Tally] = {}

    def add(self, shipped: Shipped) -> None:
        now, ends = time.time(), (shipped.source.id, shipped.target.id)
        tally = self._tallies.get(ends) or self._tallies.setdefault(ends, _Tally(shipped.source))
        if not tally.recent or tally.recent[-1].start != int(now):
            tally.recent.append(_Second(int(now)))
        took = [max(now - pointer.queued_at, 0.0) for pointer in shipped.pointers]
        for took_s in took:
            tally.latencies[bisect_left(LATENCY_BOUNDS_S, took_s)] += 1
        tally.seconds += sum(took)
        tally.recent[-1].writes += len(took)
        tally.recent[-1].seconds += sum(took)
        last, name = shipped.writes[-1], f"{ends[1]}-{shipped.pointers[-1].journal_key.hex()}"
        tally.samples.append(
            (last.key, Crossing(name, "", last.stamp.request, last.item is None, now, took[-1]))
        )

    def keep_only(self, table_ids: Collection[int]) -> None:
        self._tallies = {
            ends: tally for ends, tally in self._tallies.items() if all(one in table_ids for one in ends)
        }

    def report(self, now: float) -> list[Link]:
        return [_link(*ends, tally, now) for ends, tally in self._tallies.items()]


def _link(source: int, target: int, tally: _Tally, now: float) -> Link:
    recent = [second for second in tally.recent if second.start > now - RECENT_S]
    samples = [
        msgspec.structs.replace(sample, key=orjson.dumps(key_of(tally.source, key)).decode())
        for key, sample in tally.samples
    ]
    writes, seconds = sum(one.writes for one in recent), sum(one.seconds for one in recent)
    return Link(source, target, tally.latencies.copy(), tally.seconds, writes, seconds, samples)
