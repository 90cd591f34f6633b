"""What a test suite waits for, beside moto's server. Runs the parts that are named, or all."""

import argparse
import signal
import statistics
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property, partial
from itertools import chain

from benchmarks.speed import loads, measures, servers
from console.common.jobs.schedule import FIRST_WITHIN_S
from console.lab.workloads.client import Endpoint
from tests.support.cluster import Cluster, ringside
from tests.support.sandboxes import new_sandbox, sandbox

TABLES = [f"table-{number}" for number in range(5)]
ITEMS_EACH = 20
ITEM_BYTES = measures.SMALL_ITEM_BYTES
CHANGED_OF_LARGE = 100

_WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def _timed(took_ms: list[float]) -> Iterator[None]:
    began = time.perf_counter()
    yield
    took_ms.append(1000 * (time.perf_counter() - began))


def _time_entry(took_ms: list[float], context: AbstractContextManager[object]) -> None:
    """Leaving it does not count."""
    with ExitStack() as stack, _timed(took_ms):
        stack.enter_context(context)


def _do(inside: Cluster, verb: str) -> None:
    status, reply = inside.rest("POST", f"sandboxes/{inside.id}/{verb}/")
    assert status == 200, reply


def _seed(endpoint: Endpoint, tables: list[str], items: int) -> None:
    with servers.client(endpoint) as client:
        for table in tables:
            servers.create_table(client, table, throttling=False)
            servers.fill(endpoint, table, range(items), ITEM_BYTES)


def _new_sandboxes(cluster: Cluster, calls: int) -> list[float]:
    took_ms: list[float] = []
    for _ in range(calls):
        _time_entry(took_ms, sandbox(cluster))
    return took_ms


def _resets_to_save(cluster: Cluster, calls: int, tables: list[str], items: int, changed: int) -> list[float]:
    """Before each, `changed` items of each table are overwritten, deleted or added, a third each."""
    took_ms: list[float] = []
    numbers = [(items + at) if at % 3 == 2 else at * items // changed for at in range(changed)]
    with sandbox(cluster) as inside, servers.client(endpoint := servers.endpoint_of(inside)) as client:
        _seed(endpoint, tables, items)
        _do(inside, "save")
        for _ in range(calls):
            for table in tables:
                for at, number in enumerate(numbers):
                    if at % 3 == 1:
                        client.call("DeleteItem", {"TableName": table, "Key": loads.key(number)})
                    else:
                        client.call(
                            "PutItem", {"TableName": table, "Item": loads.item(number, ITEM_BYTES, 1)}
                        )
            with _timed(took_ms):
                _do(inside, "reset")
            for table in tables:
                for number in numbers[:3]:
                    found = client.call("GetItem", {"TableName": table, "Key": loads.key(number)})
                    assert found.get("Item") == (loads.item(number, ITEM_BYTES) if number < items else None)
    return took_ms


def _resets_to_empty(endpoint: Endpoint, calls: int, reset: Callable[[], object]) -> list[float]:
    took_ms: list[float] = []
    with servers.client(endpoint) as client:
        for _ in range(calls):
            _seed(endpoint, TABLES, ITEMS_EACH)
            with _timed(took_ms):
                reset()
            assert client.call("ListTables", {})["TableNames"] == []
    return took_ms


def _own_resets_to_empty(cluster: Cluster, calls: int) -> list[float]:
    with sandbox(cluster) as inside:
        return _resets_to_empty(servers.endpoint_of(inside), calls, partial(_do, inside, "reset"))


class Bench:
    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self.misses: list[str] = []
        self._options = options
        self._stack = stack

    @cached_property
    def _cluster(self) -> Cluster:
        """Started on first use, so that it is not running during the parts that have their own."""
        return self._stack.enter_context(servers.ringside("--nodes", 3))

    def start(self) -> None:
        moto, first, kept, run = ([] for _ in range(4))
        # Once untimed, as that may install it.
        _time_entry([], servers.moto())
        for _ in range(self._options.rounds):
            _time_entry(moto, servers.moto())
            with tempfile.TemporaryDirectory() as empty:
                cache = {"RINGSIDE_POSTGRES_CACHE": empty}
                for took_ms in (first, kept):
                    _time_entry(took_ms, servers.ringside("--nodes", 3, variables=cache))
                self._run_true(run, **cache, RINGSIDE_DATA=f"{empty}/no-cluster")
        self._times("moto's start", moto)
        self._times("A new cluster, the first ever", first)
        self._times("A new cluster, with its preparation kept", kept)
        self._row("That start against moto's", statistics.median(kept) / statistics.median(moto), " times", 4)
        self._times("`ringside run -- true` with no cluster", run)

    def idle(self) -> None:
        """On a cluster of its own, where no other part's leftovers are being cleared."""
        count = self._options.sandboxes
        with servers.ringside("--nodes", 3) as cluster:
            self._row("Idle with no sandbox", none := self._idle_percent(cluster), "% of a core")
            for _ in range(count):
                inside = new_sandbox(cluster)
                _seed(servers.endpoint_of(inside), TABLES[:1], 1)
                _do(inside, "save")
            self._row(f"Idle with {count} sandboxes", many := self._idle_percent(cluster), "% of a core")
        self._row("What idle sandboxes add", many - none, "% of a core", 2)

    def run(self) -> None:
        took_ms: list[float] = []
        for _ in range(self._options.calls):
            self._run_true(took_ms, **self._cluster.env)
        self._times("`ringside run -- true` on a running cluster", took_ms)

    def reset(self) -> None:
        for name, measure, limit_ms in self._small_calls(self._options.calls):
            self._times(name, measure(), limit_ms)
        with servers.moto() as moto:

            def reset() -> None:
                _WITHOUT_PROXY.open(f"{moto.url}/moto-api/reset", b"").close()

            self._times("moto's reset, to empty", _resets_to_empty(moto, self._options.calls, reset))

    def crowd(self) -> None:
        clients = self._options.clients
        for name, measure, _ in self._small_calls(self._options.rounds):
            with ThreadPoolExecutor(clients) as threads:
                work = [threads.submit(measure) for _ in range(clients)]
            self._times(f"{name}, {clients} clients at once", [*chain(*(one.result() for one in work))])

    def large(self) -> None:
        items = self._options.items
        took_ms = _resets_to_save(self._cluster, self._options.rounds, TABLES[:1], items, CHANGED_OF_LARGE)
        self._times(f"A reset of {items:,} items, of which {CHANGED_OF_LARGE} changed", took_ms, 1000)

    def _small_calls(self, calls: int) -> list[tuple[str, Callable[[], list[float]], int]]:
        cluster, reset = (
            self._cluster,
            f"A reset of {len(TABLES)} tables and {len(TABLES) * ITEMS_EACH} items",
        )
        return [
            ("A new sandbox", partial(_new_sandboxes, cluster, calls), 50),
            (f"{reset}, to a save", partial(_resets_to_save, cluster, calls, TABLES, ITEMS_EACH, 3), 100),
            (f"{reset}, to empty", partial(_own_resets_to_empty, cluster, calls), 100),
        ]

    def _run_true(self, took_ms: list[float], **variables: str) -> None:
        with _timed(took_ms):
            done = ringside("run", "--", "true", **variables)
        assert done.returncode == 0, done.stderr

    def _idle_percent(self, cluster: Cluster) -> float:
        # Until every job has run once, and loaded what it needs.
        time.sleep(FIRST_WITHIN_S + 2)
        return 100 * measures.core_share(cluster, self._options.seconds)

    def _times(self, name: str, took_ms: list[float], limit_ms: float | None = None) -> None:
        self._row(name, statistics.median(took_ms), " ms", limit_ms, f"{max(took_ms):,.1f} ms")

    def _row(self, name: str, value: float, unit: str, limit: float | None = None, slowest: str = "") -> None:
        verdict = "" if limit is None else f"{limit:,g}{unit}: {'holds' if value <= limit else 'MISSED'}"
        print(f"| {name} | {value:,.1f}{unit} | {slowest} | {verdict} |", flush=True)
        if limit is not None and value > limit:
            self.misses.append(name)


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in (Bench.start, Bench.idle, Bench.run, Bench.reset, Bench.crowd, Bench.large)
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sandboxes", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for flag, default, meaning in (
        ("--rounds", 3, "of each start, of the large reset, and of each client in a crowd"),
        ("--calls", 15, "of each quick call by one client"),
        ("--clients", 8, "in a crowd"),
        ("--items", 100_000, "of the large table"),
        ("--sandboxes", 200, "that are left idle"),
        ("--seconds", 60, "for which an idle cluster is watched"),
    ):
        parser.add_argument(flag, type=int, default=default, help=f"{meaning} (default: %(default)s)")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}. The parts are {', '.join(PARTS)}.")
    # So that the servers are stopped, as they are on Ctrl+C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("| Measure | Median | Slowest | Limit |\n|---|---|---|---|")
    with ExitStack() as stack:
        bench = Bench(options, stack)
        for name, part in PARTS.items():
            if name in (options.parts or PARTS):
                part(bench)
    print(f"\nMissed: {'; '.join(bench.misses)}." if bench.misses else "\nEvery limit holds.")
    return int(bool(bench.misses))


if __name__ == "__main__":
    sys.exit(main())
