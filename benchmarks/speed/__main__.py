"""Runs the parts that are named, or all, and prints their figures as Markdown."""

import argparse
import shutil
import signal
import statistics
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.speed import chart, loads, measures, servers
from benchmarks.speed.loads import GET, PUT, Load
from benchmarks.speed.wrk import Run, loaded, median
from console.lab.workloads.client import Endpoint

FAST = "--nodes", 3, "--any-key"
OURS = "Ringside, three copies"
_RATES = "| Server | Request | A second | p50 | p99 | p99.9 | Refused |\n|---|---|---|---|---|---|---|"


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.misses: list[str] = []
        self._options = options

    def rivals(self) -> None:
        print(_RATES)
        with servers.moto() as moto, servers.dynalite() as dynalite, servers.ringside(*FAST) as cluster:
            epochs, endpoint = measures.epochs(cluster), servers.endpoint_of(cluster)
            endpoints = {"moto, in memory": moto, "dynalite, one copy": dynalite, OURS: endpoint}
            for one in endpoints.values():
                servers.prepare(one)
            rates = {load.name: self._rates(endpoints, load) for load in (PUT, GET)}
            with servers.client(endpoint) as client:
                servers.create_table(client, "hot", throttling=False)
            hot = self._rates({OURS: endpoint}, loads.hot_counter("hot"))[OURS]
            self._at_most("Failovers under load", sum(measures.epochs(cluster)) - sum(epochs), 0)
        self._options.chart.write_text(chart.draw(rates))
        for load, times in ((PUT, 6), (GET, 12)):
            ours, moto = rates[load.name][OURS], rates[load.name]["moto, in memory"]
            self._at_least(f"{load.name}, times moto", ours / moto, times)
        self._at_least("Hot counter, times PutItem", hot / rates[PUT.name][OURS], 0.5)

    def others(self) -> None:
        print(_RATES)
        for name, flags, measured in (
            (OURS, FAST, loads.OTHERS),
            ("Ringside, signed", ("--nodes", 3), (PUT, GET)),
            ("Ringside, six nodes", ("--any-key",), (PUT, GET)),
        ):
            with servers.ringside(*flags) as cluster:
                servers.prepare(endpoint := servers.endpoint_of(cluster))
                for load in measured:
                    self._rates({name: endpoint}, load)

    def idle(self) -> None:
        """The default cluster, of six nodes."""
        with servers.ringside() as cluster:
            footprint = measures.idle(cluster, 8 * self._options.seconds)
            self._at_most("Idle, percent of a core", 100 * footprint.core_share, 10)
            self._at_most("Idle, MB", footprint.memory_mb, 800)

    def pauses(self) -> None:
        with servers.ringside(*FAST) as cluster:
            rounds = self._options.rounds
            self._at_most("A table's life, ms", measures.table_life_ms(cluster, 7 * rounds), 300)
            self._at_most("Longest pause after a kill, s", measures.failover_pause_s(cluster, rounds), 2)

    def consoles(self) -> None:
        with servers.ringside(*FAST) as cluster:
            servers.prepare(endpoint := servers.endpoint_of(cluster))
            shares = []
            with loaded(endpoint, PUT) as wrk:
                # Two runs of the same load differ by more than the limit allows, so it takes more pairs.
                for _ in range(3 * self._options.rounds):
                    alone = wrk.run(self._options.seconds)
                    with measures.five_consoles(cluster):
                        shares.append(wrk.run(self._options.seconds).rate / alone.rate)
            self._at_least("PutItem with five consoles, percent of none", 100 * statistics.median(shares), 90)

    def size(self) -> None:
        sizes = [self._options.items // 10, self._options.items]
        with servers.ringside(*FAST) as cluster:
            for name, (small, large) in measures.times_by_size(cluster, sizes, self._options.seconds).items():
                self._at_most(f"{name}, {small:.2f} ms and then {large:.2f} ms, times", large / small, 1.5)

    def _rates(self, endpoints: dict[str, Endpoint], load: Load) -> dict[str, float]:
        """The servers take turns, so that a machine whose speed drifts favours none."""
        with ExitStack() as stack:
            wrks = [stack.enter_context(loaded(endpoint, load)) for endpoint in endpoints.values()]
            rounds = [[wrk.run(self._options.seconds) for wrk in wrks] for _ in range(self._options.rounds)]
        runs = dict(zip(endpoints, map(median, zip(*rounds, strict=True)), strict=True))
        for server, run in runs.items():
            self._report(server, load, run)
        return {server: run.rate for server, run in runs.items()}

    def _report(self, server: str, load: Load, run: Run) -> None:
        latencies = " | ".join(f"{ms:.1f} ms" for ms in (run.p50_ms, run.p99_ms, run.p999_ms))
        print(f"| {server} | {load.name} | {run.rate:,.0f} | {latencies} | {run.refused} |", flush=True)
        if run.refused and server.startswith("Ringside"):
            self.misses.append(f"{load.name} was refused {run.refused} times")

    def _at_least(self, name: str, value: float, limit: float) -> None:
        self._judge(name, value, f"at least {limit:g}", value >= limit)

    def _at_most(self, name: str, value: float, limit: float) -> None:
        self._judge(name, value, f"at most {limit:g}", value <= limit)

    def _judge(self, name: str, value: float, limit: str, holds: bool) -> None:
        print(f"- {name}: {value:,.2f} ({limit}: {'holds' if holds else 'MISSED'})", flush=True)
        if not holds:
            self.misses.append(name)


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in (Bench.rivals, Bench.others, Bench.idle, Bench.pauses, Bench.consoles, Bench.size)
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seconds", type=int, default=5, help="of each run (default: %(default)s)")
    parser.add_argument(
        "--rounds", type=int, default=3, help="runs to take the median of (default: %(default)s)"
    )
    parser.add_argument(
        "--items", type=int, default=1_000_000, help="of the large table (default: %(default)s)"
    )
    parser.add_argument("--chart", type=Path, default=Path("docs/images/speed.svg"))
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}. The parts are {', '.join(PARTS)}.")
    if missing := [program for program in ("wrk", "npm") if not shutil.which(program)]:
        parser.error(f"install {' and '.join(missing)} first")
    # So that the servers are stopped, as they are on Ctrl+C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    bench = Bench(options)
    for name in options.parts or PARTS:
        print(f"\n## {name}\n", flush=True)
        PARTS[name](bench)
    print(f"\nMissed: {'; '.join(bench.misses)}." if bench.misses else "\nEvery limit holds.")
    return int(bool(bench.misses))


if __name__ == "__main__":
    sys.exit(main())
