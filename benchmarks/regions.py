"""Global tables: `python -m benchmarks.regions [lag] [isolation]`. Exits 1 if a limit is missed.

`lag` times writes from their acknowledgement until the other Region shows them. `isolation` cuts a Region off
while both take writes to the same items, and then sees that they converge.
"""

import argparse
import random
import signal
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

from benchmarks.speed import measures, servers
from console.common import waiting
from console.lab.workloads.base import key_schema, keyed_by
from console.lab.workloads.client import CallError, Client, Endpoint
from storeengine.items.types import Document, Item
from tests.support.cluster import Cluster

REGIONS = ("us-east-1", "eu-west-1")
TABLE = "global"
ITEMS = 2000
LAG_LIMIT_MS = 100

_ROWS = 10
_CATCH_UP_LIMIT_S = 1800


def _key(number: int) -> Item:
    return {"pk": {"S": f"item-{number}"}}


def _create(home: Endpoint) -> None:
    index = {
        "IndexName": "by-colour",
        "Projection": {"ProjectionType": "ALL"},
        "KeySchema": key_schema("colour"),
    }
    creation = {
        "BillingMode": "PAY_PER_REQUEST",
        "GlobalSecondaryIndexes": [index],
        **keyed_by("pk", colour="S"),
    }
    replica = {"ReplicaUpdates": [{"Create": {"RegionName": REGIONS[1]}}]}
    with servers.client(home) as client:

        def is_active() -> bool:
            return bool(
                client.call("DescribeTable", {"TableName": TABLE})["Table"]["TableStatus"] == "ACTIVE"
            )

        for operation, request in (("CreateTable", creation), ("UpdateTable", replica)):
            client.call(operation, {"TableName": TABLE, **request})
            assert waiting.until(is_active, 60)


def _put(client: Client, number: int, value: str) -> Item:
    item = _key(number) | {"colour": {"S": f"colour-{number % 100}"}, "value": {"S": value.ljust(200)}}
    client.call("PutItem", {"TableName": TABLE, "Item": item})
    return item


def _lag(endpoints: list[Endpoint], writes: int) -> bool:
    took_ms = []
    with servers.client(endpoints[0]) as near, servers.client(endpoints[1]) as far:
        for number in range(writes):
            item, began = _put(near, number, f"timed {number}"), time.perf_counter()
            get = {"TableName": TABLE, "Key": _key(number)}
            while far.call("GetItem", get).get("Item") != item:
                assert time.perf_counter() - began < 60
                time.sleep(0.002)
            took_ms.append(1000 * (time.perf_counter() - began))
    p99 = statistics.quantiles(took_ms, n=100)[-1]
    print(f"Lag of {writes} writes: median {statistics.median(took_ms):.0f} ms, p99 {p99:.0f} ms")
    return p99 < LAG_LIMIT_MS


def _write_for(endpoint: Endpoint, seconds: float, rate: float) -> Counter[str]:
    outcomes, began = Counter[str](), time.monotonic()
    with servers.client(endpoint) as client:
        for number in count():
            if time.monotonic() - began >= seconds:
                break
            time.sleep(max(began + number / rate - time.monotonic(), 0))
            try:
                _put(client, random.randrange(ITEMS), f"{endpoint.region} {time.time_ns()}")
                outcomes["acknowledged"] += 1
            except CallError as error:
                outcomes[error.code] += 1
    return outcomes


def _items(endpoint: Endpoint) -> dict[str, Item]:
    items, start = {}, Document()
    with servers.client(endpoint) as client:
        while True:
            page = client.call("Scan", {"TableName": TABLE, "ConsistentRead": True, **start})
            items |= {item["pk"]["S"]: item for item in page["Items"]}
            if "LastEvaluatedKey" not in page:
                return items
            start = {"ExclusiveStartKey": page["LastEvaluatedKey"]}


def _isolation(cluster: Cluster, endpoints: list[Endpoint], minutes: float, rate: float) -> bool:
    _, fault = cluster.rest("POST", "faults/", {"kind": "isolate", "region": REGIONS[1], "seconds": 3600})
    outcomes = Counter[str]()
    print("| Minute | Writes | Memory, MB |\n|---|---|---|")
    with ThreadPoolExecutor(len(endpoints)) as threads:
        for row in range(1, _ROWS + 1):
            for each in threads.map(lambda one: _write_for(one, 60 * minutes / _ROWS, rate), endpoints):
                outcomes += each
            print(
                f"| {row * minutes / _ROWS:g} | {dict(outcomes)} | {measures.memory_mb(cluster):.0f} |",
                flush=True,
            )
    cluster.rest("DELETE", f"faults/{fault['id']}/")
    began = time.monotonic()
    agree = waiting.until(lambda: _items(endpoints[0]) == _items(endpoints[1]), _CATCH_UP_LIMIT_S, every_s=2)
    print(f"{'Converged' if agree else 'Still apart'} after {time.monotonic() - began:.0f} s.")
    print(f"Memory then: {measures.memory_mb(cluster):.0f} MB")
    return agree and outcomes.keys() == {"acknowledged"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.regions", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", default=["lag", "isolation"])
    parser.add_argument("--writes", type=int, default=1000, help="how many `lag` times")
    parser.add_argument("--minutes", type=float, default=30, help="how long `isolation` lasts, up to 55")
    parser.add_argument("--rate", type=float, default=25, help="its writes a second in each Region")
    options = parser.parse_args()
    if unknown := set(options.parts) - {"lag", "isolation"}:
        parser.error(f"there is no part {min(unknown)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with servers.ringside("--nodes", 3, "--regions", ",".join(REGIONS)) as cluster:
        endpoints = [replace(servers.endpoint_of(cluster), region=region) for region in REGIONS]
        _create(endpoints[0])
        held = [
            _lag(endpoints, options.writes)
            if part == "lag"
            else _isolation(cluster, endpoints, options.minutes, options.rate)
            for part in options.parts
        ]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
