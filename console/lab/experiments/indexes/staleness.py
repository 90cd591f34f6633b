"""Put orders one by one, and after each ask both indexes at once which orders they have."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field

from console.lab.experiments.indexes import orders
from console.lab.experiments.indexes.orders import GLOBAL, LOCAL
from console.lab.experiments.lab import Lab
from console.lab.workloads.client import Client

_PAUSE_S = 0.04
_PROJECTION = "keys"


@dataclass(slots=True)
class View:
    """What one index showed. A stale read lacked an order that had been acknowledged."""

    stale_reads: int = 0
    counts: list[int] = field(default_factory=list)
    seen_ms: dict[int, float] = field(default_factory=dict)
    """For each order, the time from its acknowledgement until a read first returned it."""


class Watch:
    """Each look adds one to `at_ms`, `written` and every view's `counts`."""

    def __init__(self, lab: Lab, table: str, customer: str) -> None:
        self.views = {LOCAL: View(), GLOBAL: View()}
        self.at_ms: list[float] = []
        self.written: list[int] = []
        self._lab, self._table, self._customer = lab, table, customer
        self._readers = [lab.connect() for _ in self.views]
        self._acknowledged_s: list[float] = []

    def run(self, writes: int) -> None:
        """Ends once both indexes have every order. Raises CallError."""
        writer = self._lab.connect()
        with ThreadPoolExecutor(len(self.views)) as threads:
            for number in range(writes):
                item = orders.order(self._customer, number, size_kb=1)
                writer.send("PutItem", {"TableName": self._table, "Item": item})
                self._acknowledged_s.append(time.monotonic())
                next_write_s = time.monotonic() + _PAUSE_S
                behind = self._look(threads)
                for view in behind:
                    view.stale_reads += 1
                while behind and time.monotonic() < next_write_s:
                    behind = self._look(threads)
                time.sleep(max(0, next_write_s - time.monotonic()))
            self._lab.wait_for(lambda: not self._look(threads), "the global index to catch up")

    def _look(self, threads: ThreadPoolExecutor) -> list[View]:
        """The views that are behind."""
        now, written = time.monotonic(), len(self._acknowledged_s)
        self.at_ms.append(round((now - self._acknowledged_s[0]) * 1000, 1))
        self.written.append(written)
        list(threads.map(self._read, self._readers, self.views))
        return [view for view in self.views.values() if view.counts[-1] < written]

    def _read(self, client: Client, kind: str) -> None:
        # Each is read as strongly as it can be: a global index refuses a consistent read.
        index = orders.index_name(kind, _PROJECTION)
        request = orders.query(self._table, index, self._customer, ConsistentRead=kind == LOCAL)
        seen = [int(item["id"]["N"]) for item in client.items("Query", request)]
        view, now = self.views[kind], time.monotonic()
        view.counts.append(len(seen))
        for number in seen:
            view.seen_ms.setdefault(number, (now - self._acknowledged_s[number]) * 1000)


def watch(lab: Lab, table: str, writes: int, lag_ms: int) -> Watch:
    """`table` is made from `orders.with_every_index`."""
    watched, index = Watch(lab, table, f"lag-{lag_ms}"), orders.index_name(GLOBAL, _PROJECTION)
    with lab.fault("index-lag", table=table, index=index, delay_ms=lag_ms) if lag_ms else nullcontext():
        watched.run(writes)
    return watched
