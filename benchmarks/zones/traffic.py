"""The drills' workloads, with each one's clients dealt over all `api` processes and judged together."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from benchmarks.zones.deployment import Deployment
from benchmarks.zones.network import Machine
from benchmarks.zones.waiting import FailedError, wait_until
from console.lab.checkers.result import Result
from console.lab.drills.statistics import longest_pause
from console.lab.history import History, Operation
from console.lab.workloads.base import Workload
from console.lab.workloads.client import Client, Endpoint
from console.lab.workloads.registry import WORKLOADS

T = TypeVar("T")

_ON_LEADER_TABLES = ("registers", "counters", "sets", "transfers", "gsi")
_KINDS = (*_ON_LEADER_TABLES, "carts", "queue")
# Of four clients of a queue, one sends.
_CLIENTS_PER_API = 4
_TIMEOUT_S = 15
_WRITES_AS_PROOF = 3


def _api_of(client: int, apis: Sequence[T]) -> T:
    return apis[client // _CLIENTS_PER_API % len(apis)]


def _spread(kind: str, endpoints: Sequence[Endpoint], history: History, rate: int) -> Workload:
    class Spread(WORKLOADS[kind]):  # type: ignore[misc, valid-type]
        def client(self, number: int | None = None, zone: str | None = None, **options: Any) -> Client:
            number = self.options["clients"] if number is None else number
            return Client(
                _api_of(number, endpoints), history, number, zone=zone, timeout_s=_TIMEOUT_S, **options
            )

    settings = {"clients": _CLIENTS_PER_API * len(endpoints), "rate": rate, "zone": "any"}
    return Spread(endpoints[0], history, f"zones-{kind}", settings)


class Traffic:
    def __init__(self, deployment: Deployment, rate: int) -> None:
        self._apis = deployment.apis
        endpoints = deployment.endpoints()
        self._workloads = {kind: _spread(kind, endpoints, History(), rate) for kind in _KINDS}

    @contextmanager
    def running(self) -> Iterator[None]:
        for workload in self._workloads.values():
            workload.create()
        stop = threading.Event()
        with ThreadPoolExecutor(len(self._workloads)) as threads:
            runs = [threads.submit(workload.run, stop) for workload in self._workloads.values()]
            try:
                yield
            finally:
                stop.set()
        for run in runs:
            run.result()

    def now(self) -> float:
        """The histories began together, and so share this clock."""
        return self._workloads[_KINDS[0]].history.now()

    def wait_served(self, apis: Sequence[Machine], since_s: float) -> None:
        """Wait until every client of these processes has been served again, and each workload has written."""

        def is_served(kind: str, api: Machine) -> bool:
            calls = [one for one in self._through(api, kind) if one.started_s > since_s]
            clients = {one.client for one in calls if one.is_served}
            writes = sum(one.is_acknowledged for one in calls)
            return writes >= _WRITES_AS_PROOF and len(clients) == _CLIENTS_PER_API

        for api in apis:
            for kind in _KINDS:
                try:
                    wait_until(partial(is_served, kind, api), f"{kind} to be served through zone {api.name}")
                except FailedError as error:
                    last = "".join(f"\n  {call}" for call in self._through(api, kind)[-8:])
                    raise FailedError(f"{error} Its last calls were:{last}\n") from None

    def acknowledged_by_leaders(self, api: Machine, since_s: float) -> int:
        calls = (one for kind in _ON_LEADER_TABLES for one in self._through(api, kind))
        return sum(one.is_acknowledged and one.started_s > since_s for one in calls)

    def longest_pause_s(self, apis: Sequence[Machine], since_s: float) -> float:
        """Of single-item calls to leader tables. A transaction also waits for abandoned ones to time out."""
        histories = (self._through(api, kind) for api in apis for kind in ("registers", "counters", "sets"))
        pauses = (longest_pause(history, since_s=since_s) for history in histories)
        return max((pause.ended_s - max(since_s, pause.started_s) for pause in pauses if pause), default=0)

    def judge(self) -> dict[str, Result]:
        for workload in self._workloads.values():
            workload.finish(timeout_s=120)
        return {kind: workload.check(time_limit_s=120) for kind, workload in self._workloads.items()}

    def _through(self, api: Machine, kind: str) -> list[Operation]:
        calls = self._workloads[kind].history.operations()
        return [one for one in calls if _api_of(one.client, self._apis) == api]
