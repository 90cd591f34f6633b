import time
from typing import Any

from console.lab.experiments.scripts.leaderless import homes, key, table
from console.lab.experiments.scripts.rest import RefusedError, api, fault

N, R, W, SLOPPY, REQUESTS = 3, 2, 2, False, 20
DELAY_MS, LAG_MS = 100, 300
NODE = api("GET", "nodes/")["results"][0]
ZONE = next(zone["name"] for zone in api("GET", "cluster/")["zones"] if zone["name"] != NODE["zone"])


def trial(path: str, condition: str, partitions: list[str]) -> None:
    seconds: dict[str, list[float]] = {"put": [], "get": []}
    failed = stale = 0

    def timed(verb: str, **body: Any) -> Any:
        started = time.perf_counter()
        reply = api("POST", f"{path}{verb}/", **body)
        seconds[verb].append(time.perf_counter() - started)
        return reply

    for number in range(REQUESTS):
        item = key(partitions[number % len(partitions)], f"{condition}{number}")
        try:
            timed("put", Item=item, zone=ZONE)
            stale += not timed("get", Key=item, zone=NODE["zone"])["versions"]
        except RefusedError:
            failed += 1
    medians = {verb: round(1000 * sorted(own)[len(own) // 2]) for verb, own in seconds.items() if own}
    print(f"{condition}: {failed} failed, {stale} stale, median ms {medians}")


with table(N=N, R=R, W=W, Sloppy=SLOPPY) as path:
    partitions = [f"p{number}" for number in range(40)]
    partitions = [one for one in partitions if NODE["name"] in [home["node"] for home in homes(path, one)]]
    trial(path, "healthy", partitions)
    for kind, delay_ms in (("slow", DELAY_MS), ("replica-lag", LAG_MS)):
        with fault(kind, node=NODE["name"], delay_ms=delay_ms):
            trial(path, kind, partitions)
    with fault("crash", node=NODE["name"]):
        trial(path, "crash", partitions)
