"""How long the estimate takes to follow an edit: `POST designs/analyze/` on a real cluster, per example."""

import statistics
import tempfile
import time
from pathlib import Path

from console.designer.examples import NAMES, example
from console.designer.model.documents import to_document
from tests.support.cluster import Cluster

EDITS = 40


def _measure(cluster: Cluster, name: str) -> list[float]:
    """Milliseconds for each edit, after one that warms the server up."""
    design, times = to_document(example(name)), []
    for _ in range(EDITS + 1):
        design["tables"][0]["entities"][0]["attributes"][-1]["size"] += 1
        started = time.perf_counter()
        status, reply = cluster.rest("POST", "designs/analyze/", {"design": design})
        times.append(1000 * (time.perf_counter() - started))
        if status != 200:
            raise RuntimeError(f"The analysis failed: {reply}")
    return times[1:]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder), "--no-demo", "--nodes", "3")
        try:
            cluster.start()
            print("| Example | Median | Slowest |\n|---|---|---|")
            for name in NAMES:
                times = _measure(cluster, name)
                print(f"| {name} | {statistics.median(times):.0f} ms | {max(times):.0f} ms |", flush=True)
        finally:
            cluster.remove()


if __name__ == "__main__":
    main()
