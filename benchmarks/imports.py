"""Whether an import's memory depends on its size: `python -m benchmarks.imports [ROWS] [--readers]`.

It imports a tenth of ROWS, then ROWS (1,000,000 by default), each into a fresh cluster, and compares the peak
memory of `worker`, `web` and the command. `--readers` runs each format's reader alone, with no cluster.
The exit status is 1 if a peak grows by more than half.
"""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from console.data.transfers.formats.reading import open_items
from console.data.transfers.formats.rows import ReadOptions
from console.data.transfers.formats.writing import FORMATS
from tests.support.cluster import RINGSIDE, Cluster, clean_environment
from tests.support.item_files import TABLE, order
from tests.support.tables import rest_table

MAX_GROWTH = 1.5

Measured = tuple[float, dict[str, int]]
"""Seconds, and each process's peak in bytes."""


def _write(path: Path, name: str, rows: int) -> None:
    with path.open("wb") as file:
        file.writelines(FORMATS[name].write(map(order, range(rows)), TABLE))


def _read(path: Path, rows: int) -> Measured:
    process, peak, began = psutil.Process(), 0, time.process_time()

    def sample() -> None:
        nonlocal peak
        peak = max(peak, process.memory_info().rss)

    with path.open("rb") as file:
        assert sum(row.item is not None for row in open_items(file, TABLE, ReadOptions(), sample)) == rows
    return time.process_time() - began, {"reader": peak}


def _read_alone(path: Path, rows: int) -> Measured:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_read, path, rows).result()


def _import(path: Path, rows: int) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        cluster = Cluster(Path(folder), "--no-demo", "--nodes", 3)
        try:
            with rest_table(cluster.start(), id="S") as table:
                began = time.monotonic()
                command = subprocess.Popen(
                    [*RINGSIDE, "import", path, "--table", table.name],
                    env=clean_environment() | cluster.env,
                    stdout=subprocess.DEVNULL,
                )
                pids = cluster.pids()
                peaks = _peaks(
                    command, {"worker": pids["worker"], "web": pids["web"], "command": command.pid}
                )
                seconds = time.monotonic() - began
                assert (command.returncode, table.describe()["ItemCount"]) == (0, rows)
                return seconds, peaks
        finally:
            cluster.remove()


def _peaks(command: subprocess.Popen[bytes], pids: dict[str, int]) -> dict[str, int]:
    processes = {name: psutil.Process(pid) for name, pid in pids.items()}
    peaks = dict.fromkeys(pids, 0)
    while command.poll() is None:
        for name, process in processes.items():
            with suppress(psutil.NoSuchProcess):
                peaks[name] = max(peaks[name], process.memory_info().rss)
        time.sleep(0.02)
    return peaks


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("rows", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--readers", nargs="*", choices=FORMATS, metavar="FORMAT")
    options = parser.parse_args()
    names, measure = (
        (["scan"], _import) if options.readers is None else (options.readers or FORMATS, _read_alone)
    )
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            results = []
            for rows in (options.rows // 10, options.rows):
                _write(Path(folder, name), name, rows)
                results.append(measure(Path(folder, name), rows))
            (_, small), (seconds, large) = results
            print(f"{name}: {options.rows:,} rows at {options.rows / seconds:,.0f} a second", flush=True)
            for process, peak in large.items():
                worst = max(worst, growth := peak / small[process])
                print(f"  {process}: {small[process] >> 20} MB, then {peak >> 20} MB ({growth:.2f} times)")
    return int(worst > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
