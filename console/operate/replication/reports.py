"""What a process says of its flows. Counts are running totals, so a report that nobody reads loses none."""

from collections import Counter, deque
from collections.abc import Mapping
from itertools import count

import msgspec

from console.operate.replication.crossings import Link
from storeengine.nodes.flows import FlowKey, Kind, Ledger
from storeengine.ring.members import node_name

MAX_SAMPLES_PER_REPORT = 48
SAMPLE_LIFE_S = 1.0
RATE_WINDOW_S = 2.0


class Count(msgspec.Struct):
    zone: str
    node: str
    table: str
    kind: Kind
    writes: int
    failed: int
    per_s: float


class Sample(msgspec.Struct):
    id: str
    zone: str
    node: str
    table: str
    kind: Kind
    at: float
    took_ms: float
    rows: int
    arrived: bool


class Report(msgspec.Struct):
    counts: list[Count]
    samples: list[Sample]
    links: list[Link] | None = None
    """Between Regions. Only an engine has them."""


def full_name(sandbox: int, region: str, table: str) -> str:
    """What reports call a table."""
    return f"{sandbox}/{region}/{table}" if sandbox or region else table


class Reporter:
    def __init__(self, ledger: Ledger, name: str) -> None:
        """`name` keeps the ids of its samples apart from those of other processes."""
        self._ledger = ledger
        self._ids = (f"{name}-{number}" for number in count())
        self._history: deque[tuple[float, dict[FlowKey, int]]] = deque()
        self._samples: list[Sample] = []

    def report(self, now: float, table_names: Mapping[int, str]) -> Report:
        """`table_names` are by the ids of tables and their global indexes. Other flows are left out."""

        def named(key: FlowKey) -> tuple[str, str, str, Kind]:
            zone, member, table_id, kind = key
            return zone, node_name(member), table_names[table_id], kind

        flows = {key: flow for key, flow in self._ledger.flows.items() if key[2] in table_names}
        since = max(self._history[-1][0] if self._history else 0, now - SAMPLE_LIFE_S)
        rates = self._rates(now, {key: flow.writes for key, flow in flows.items()})

        self._samples = [sample for sample in self._samples if sample.at > now - SAMPLE_LIFE_S]
        fresh = sorted((key for key in flows if flows[key].last_at > since), key=lambda k: flows[k].last_at)
        for key in _fair_share(fresh):
            flow = flows[key]
            measured = flow.last_at, round(1000 * flow.last_took_s, 2), flow.last_rows, flow.last_arrived
            self._samples.append(Sample(next(self._ids), *named(key), *measured))

        counts = [
            Count(*named(key), flow.writes, flow.failed, rates.get(key, 0.0)) for key, flow in flows.items()
        ]
        return Report(counts, self._samples.copy())

    def _rates(self, now: float, totals: dict[FlowKey, int]) -> dict[FlowKey, float]:
        history = self._history
        # After a time in which nobody watched, an average over that time would pass for the present.
        while history and history[0][0] < now - 2 * RATE_WINDOW_S:
            history.popleft()
        while len(history) > 1 and history[1][0] <= now - RATE_WINDOW_S:
            history.popleft()
        history.append((now, totals))
        then, before = history[0]
        if now <= then:
            return {}
        return {key: (total - before.get(key, 0)) / (now - then) for key, total in totals.items()}


def _fair_share(keys: list[FlowKey]) -> list[FlowKey]:
    """Every table and kind gets a turn before any gets a second, so that a flood hides no rare repair."""
    turns: Counter[tuple[int, Kind]] = Counter()

    def turn(key: FlowKey) -> int:
        turns[key[2:]] += 1
        return turns[key[2:]]

    return sorted(keys, key=turn)[:MAX_SAMPLES_PER_REPORT]
