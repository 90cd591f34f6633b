"""`make soak`: the `random` drill over many seeds, on a cluster of its own."""

import argparse
import json
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from console.commands.client import RestClient, RestError
from console.commands.drill import follow
from tests.support.cluster import Cluster

DOWNLOADS = {"html": "report.html", "history": "history.json"}


def main() -> int:
    options = _parse()
    # So that the cluster is stopped, as it is on Ctrl+C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    seeds = list(range(options.first, options.first + options.seeds))
    passed = acknowledged = 0
    while seeds:
        with _cluster(options.nodes) as cluster:
            client = RestClient(cluster.url, cluster.env["RINGSIDE_TOKEN"])
            while seeds:
                run = _run(client, options.drill, seed := seeds.pop(0))
                print(f"seed {seed:<6} {run['verdict']:8} {_in_words(run)}", flush=True)
                if run["verdict"] != "passed":
                    _keep(cluster, client, run, options.keep / f"seed-{seed}")
                    # What it may have left behind must not be blamed on the next seed.
                    break
                passed, acknowledged = passed + 1, acknowledged + run["acknowledged"]
    print(f"{passed} of {options.seeds} seeds passed, with {acknowledged:,} acknowledged writes.")
    if passed < options.seeds:
        print(f"The reports and logs of the others are in {options.keep}.")
    return int(passed < options.seeds)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--seeds", type=int, default=30, help="how many (default: %(default)s)")
    parser.add_argument("--first", type=int, default=1, help="the first seed (default: %(default)s)")
    parser.add_argument("--nodes", type=int, default=6, help="the cluster's size (default: %(default)s)")
    parser.add_argument("--drill", default="random", help="another built-in drill to repeat")
    parser.add_argument("--keep", type=Path, default=Path("soak-results"), help="default: %(default)s")
    options = parser.parse_args()
    if options.seeds < 1 or options.first < 0:
        parser.error("--seeds must be at least 1, and --first at least 0")
    return options


@contextmanager
def _cluster(nodes: int) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="ringside-soak-") as folder:
        cluster = Cluster(Path(folder), "--no-demo", "--nodes", nodes)
        try:
            yield cluster.start()
        finally:
            cluster.remove()


def _run(client: RestClient, drill: str, seed: int) -> dict[str, Any]:
    try:
        return follow(client, client.call("POST", f"drills/{drill}/runs/", {"seed": seed}), lambda _: None)
    except RestError as error:
        return {"verdict": "unknown", "summary": str(error)}


def _in_words(run: dict[str, Any]) -> str:
    if run["verdict"] != "passed":
        return run["summary"]
    faults = sum(not fault["refusal"] for fault in run["report"]["faults"])
    return (
        f"{faults} faults, {run['acknowledged']:,} writes acknowledged, {run['lost']} lost, "
        f"longest recovery {run['recovery_seconds']:.1f} s"
    )


def _keep(cluster: Cluster, client: RestClient, run: dict[str, Any], folder: Path) -> None:
    shutil.copytree(cluster.data / "logs", folder / "logs", dirs_exist_ok=True)
    (folder / "run.json").write_text(json.dumps(run, indent=2), encoding="utf-8")
    for kind, name in DOWNLOADS.items() if "id" in run else ():
        with suppress(RestError), (folder / name).open("wb") as target:
            client.download(f"runs/{run['id']}/{kind}/", target)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
