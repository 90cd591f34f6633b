"""A run's own traffic: its workloads, each on a scratch table or queue."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import orjson
from django.conf import settings
from django.db import connection

from console.access.accounts.own_client import access_key
from console.data.regions.models import LostWrite
from console.lab.drills import statistics
from console.lab.drills.objectives import RECENT_S
from console.lab.drills.plan import Load
from console.lab.drills.report import Series, Totals
from console.lab.drills.roles import OTHER_REGION, Cast
from console.lab.drills.traffic import Reading, Wait, ongoing_s
from console.lab.history import History
from console.lab.workloads.base import Workload, WorkloadError
from console.lab.workloads.client import Endpoint
from console.lab.workloads.registry import WORKLOADS
from storeengine.items.types import Document

# The run as a whole needs more. This keeps one starved workload from passing on the others' traffic.
_MIN_ACKNOWLEDGED_EACH = 20
_FINAL_READS_S = 60
_CHECK_S = 60
_MIN_RECENT_CALLS = 5


def _discarded(table: str) -> list[Document]:
    """It is called in a workload's own thread."""
    try:
        items = list(LostWrite.objects.filter(table_name=table).values_list("item", flat=True))
    finally:
        connection.close()
    if None in items:
        raise WorkloadError("More writes were lost than a table's conflicts keep whole. Lower `rate`.")
    return [orjson.loads(item) for item in items if item]


class OwnTraffic:
    def __init__(self, loads: Sequence[Load], prefix: str, cast: Cast, seed: int) -> None:
        url, region = settings.RINGSIDE_API_URL, settings.RINGSIDE_REGION
        endpoint = Endpoint(
            url,
            *access_key(),
            region,
            tuple(cast.zones),
            "ringside-drill",
            cast.region(OTHER_REGION),
            _discarded,
        )
        self.workloads: dict[str, Workload] = {}
        for load in loads:
            options = {"seed": seed, **load.settings}
            if "zone" in options:
                options["zone"] = cast.zone(options["zone"])
            self.workloads[load.name] = WORKLOADS[load.kind](endpoint, History(), prefix + load.name, options)
        self._stop = threading.Event()
        self._running: list[Future[None]] = []

    def create(self) -> None:
        with ThreadPoolExecutor(len(self.workloads)) as threads:
            list(threads.map(lambda workload: workload.create(), self.workloads.values()))

    def begin(self) -> float:
        threads = ThreadPoolExecutor(len(self.workloads), thread_name_prefix="workload")
        histories = [History() for _ in self.workloads]
        for workload, history in zip(self.workloads.values(), histories, strict=True):
            workload.history = history
            self._running.append(threads.submit(workload.run, self._stop))
        threads.shutdown(wait=False)
        return histories[0].began_at

    def fetch(self) -> None:
        """It keeps everything in memory."""

    def read(self, until_s: float) -> Reading:
        if self._stop.is_set():
            # A client that dies stops them all, and this raises its error.
            self.end()
        histories = [workload.history.operations() for workload in self.workloads.values()]
        operations = [one for history in histories for one in history]
        steps = statistics.intervals(operations, until_s=math.floor(until_s))
        whole = statistics.summarize(operations)
        latest = statistics.summarize(one for one in operations if one.ended_s > until_s - RECENT_S)
        waits = [
            Wait(pause.started_s, pause.ended_s, pause.recovered)
            for history in histories
            for pause in statistics.pauses(history)
        ]
        series: Series = {
            "step_s": 1,
            "at": list(range(len(steps))),
            "ok": [step.served for step in steps],
            "errors": [step.errors for step in steps],
            "p50_ms": [step.p50_ms for step in steps],
            "p99_ms": [step.p99_ms for step in steps],
        }
        totals: Totals = {
            "calls": whole.calls,
            "errors": whole.errors,
            "error_rate": whole.error_rate,
            "p50_ms": whole.p50_ms,
            "p99_ms": whole.p99_ms,
            "acknowledged": whole.acknowledged,
            "lost": None,
            "stale_reads": None,
        }
        error_rate = latest.error_rate if latest.calls >= _MIN_RECENT_CALLS else None
        recent = {"outage_s": ongoing_s(waits), "error_rate": error_rate, "p99_ms": latest.p99_ms}
        is_short = any(
            sum(one.acknowledged_writes for one in history) < workload.quota
            for workload, history in zip(self.workloads.values(), histories, strict=True)
        )
        return Reading(series, totals, waits, recent, is_short)

    def end(self) -> None:
        self._stop.set()
        for running in self._running:
            running.result()

    def check(self) -> list[Document]:
        with ThreadPoolExecutor(len(self.workloads)) as threads:
            list(threads.map(lambda workload: workload.finish(_FINAL_READS_S), self.workloads.values()))
        return [
            {"workload": name, **workload.check(_CHECK_S, _MIN_ACKNOWLEDGED_EACH).to_json()}
            for name, workload in self.workloads.items()
        ]

    def histories(self) -> dict[str, list[Document]]:
        return {
            name: [one.to_json() for one in workload.history.operations()]
            for name, workload in self.workloads.items()
        }
